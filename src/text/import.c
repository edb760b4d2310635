#include "text/import.h"

#include "profile/validate.h"
#include "text/folded.h"
#include "text/script.h"

/* How many of the first lines speak for each form. */
typedef struct {
    size_t lines, folded, script;
    size_t timed_headers, event_headers;
} Votes;

static bool is_surely_a_frame(Span line)
{
    ScriptFrame frame;
    return script_parse_frame(line, &frame) &&
           (*line.start == '\t' || (!span_is_empty(frame.module) && span_ends(line, ")")));
}

static void vote(Votes *votes, Span line, Span next_line)
{
    ScriptHeader header;
    bool is_timed = *line.start != '\t' && script_parse_header(line, LANDMARK_TIME, &header);
    bool is_frame = !is_timed && is_surely_a_frame(line);
    bool has_chain = !is_frame && is_surely_a_frame(next_line);
    bool has_event = !is_timed && !is_frame && script_parse_header(line, LANDMARK_EVENT, &header) &&
                     !span_is_empty(header.event) &&
                     (has_chain || header.tid || header.has_period || !span_is_empty(header.frame));
    bool has_frame = !is_timed && !has_event && script_parse_header(line, LANDMARK_NONE, &header) &&
                     !span_is_empty(header.frame) && *line.start == ' ';
    votes->lines++;
    votes->folded += folded_is_line(line);
    votes->script += is_timed || is_frame || has_chain || has_event || has_frame;
    votes->timed_headers += is_timed;
    votes->event_headers += has_event;
}

static Votes count_votes(const Lines *lines)
{
    enum {
        ENOUGH_LINES = 500
    };
    Votes votes = {0};
    for (Span text = lines_preview(lines); !span_is_empty(text) && votes.lines < ENOUGH_LINES;) {
        Span line = lines_take(lines, &text), rest = text;
        ScriptSource source;
        if (!folded_is_filler(line) && !script_is_decoration(line) &&
            !script_parse_source(line, &source))
            vote(&votes, line, lines_take(lines, &rest));
    }
    return votes;
}

static Error *explain_foreign(const Lines *lines, Votes votes)
{
    Span text = lines_preview(lines);
    if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff"))
        return error_new("the text is in UTF-16; convert it with `iconv -f utf-16 -t utf-8`");
    if (lines->is_cut && votes.lines <= 1)
        return error_new("the gzip data is cut off before its first stack; copy the file again");
    if (lines->buffer.count == 0)
        return error_new("the file is empty; check that the command which wrote it succeeded");
    if (votes.lines == 0)
        return error_new("the text holds no stacks, only comments and blank lines");
    return error_new("not a perf.data file, `perf script` output, folded stacks or a stackview "
                     "database; make a recording with `perf record -g`");
}

static Id add_recording(Profile *profile, const char *name)
{
    Recording recording = {.name = profile_text(profile, name), .call_graph = CALL_GRAPH_TEXT};
    recording.host = recording.architecture = recording.kernel = recording.perf_version = "";
    recording.command = recording.clock = "";
    return table_add(&profile->recordings, recording);
}

static bool has_majority(Votes votes)
{
    return votes.lines > 0 && 2 * MAX(votes.folded, votes.script) >= votes.lines;
}

bool text_is_stacks(Span start)
{
    Lines lines;
    lines_open(&lines, &(TextInput){.start = start});
    bool is_stacks = has_majority(count_votes(&lines));
    error_free(lines_close(&lines));
    return is_stacks;
}

static Error *read_text(Scribe *scribe, SampleSink sink)
{
    Votes votes = count_votes(scribe->lines);
    if (!has_majority(votes))
        return explain_foreign(scribe->lines, votes);
    scribe->recording = add_recording(scribe_profile(scribe), scribe->lines->input.name);
    Landmark landmark = votes.timed_headers   ? LANDMARK_TIME
                        : votes.event_headers ? LANDMARK_EVENT
                                              : LANDMARK_NONE;
    TRY(votes.folded > votes.script ? folded_read(scribe) : script_read(scribe, landmark, sink));
    scribe_warn(scribe);
    return profile_validate(scribe_profile(scribe));
}

Error *text_import(const TextInput *input, ProfileBuilder *builder, SampleSink sink)
{
    Lines lines;
    lines_open(&lines, input);
    Scribe scribe = {.builder = builder, .lines = &lines};
    Error *error = lines.error ? NULL : read_text(&scribe, sink);
    scribe_free(&scribe);
    Error *reading_error = lines_close(&lines);
    if (!reading_error)
        return error;
    error_free(error);
    return reading_error;
}
