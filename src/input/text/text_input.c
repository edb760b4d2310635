#include "input/text/text_input.h"

#include "input/text/folded.h"
#include "input/text/script.h"
#include "profile/validate.h"

/* How many of the first headers have a landmark, and what they show if it is the true one. */
typedef struct {
    size_t headers;
    bool is_sure;
    ScriptLayout layout;
} Ballot;

/* How many of the first lines speak for each form. */
typedef struct {
    size_t lines, folded, script, comma_counts;
    Ballot by_landmark[LANDMARK_TIME + 1];
} Votes;

static bool is_surely_a_frame(Span line)
{
    ScriptFrame frame;
    return script_parse_frame(line, &frame) &&
           (*line.start == '\t' || (!span_is_empty(frame.module) && span_ends(line, ")")));
}

/* Whether a line reads as a header with this landmark, which is then no mere part of a name. */
static bool is_header(Span line, Landmark landmark, bool has_chain, ScriptHeader *header)
{
    if (!script_parse_header(line, (ScriptLayout){.landmark = landmark}, header))
        return false;
    bool has_frame = !span_is_empty(header->frame), has_event = !span_is_empty(header->event);
    bool is_in_place = header->is_sure || !header->has_rest || has_frame;
    if (landmark == LANDMARK_TIME)
        return *line.start != '\t' && (is_in_place || has_event || header->has_period ||
                                       !span_is_empty(header->side_record));
    if (landmark == LANDMARK_EVENT)
        return has_event &&
               (header->tid || header->has_period || has_frame || (has_chain && is_in_place));
    return has_chain || (has_frame && *line.start == ' ');
}

static void vote(Votes *votes, Span line, Span next_line)
{
    bool is_frame = is_surely_a_frame(line), is_script = false;
    bool has_chain = is_surely_a_frame(next_line);
    for (int landmark = LANDMARK_TIME; landmark >= LANDMARK_NONE; landmark--) {
        ScriptHeader header;
        if ((is_frame && landmark != LANDMARK_TIME) ||
            !is_header(line, (Landmark)landmark, has_chain, &header))
            continue;
        Ballot *ballot = &votes->by_landmark[landmark];
        ballot->headers += !is_script;
        ballot->is_sure |= header.is_sure;
        bool is_sample = span_is_empty(header.side_record) && !span_is_empty(header.command);
        ballot->layout.lacks_tasks |= is_sample && !header.has_task;
        ballot->layout.lacks_cpus |= is_sample && !header.has_cpu;
        is_script = true;
    }
    Span stack = line, count = span_take_last_word(&stack);
    uint64_t number;
    votes->comma_counts += span_find(stack, ";") &&
                           span_to_decimal(span_split(&count, ","), &number) &&
                           !span_is_empty(count);
    votes->lines++;
    votes->folded += folded_is_line(line);
    votes->script += is_script || is_frame;
}

/* A landmark that only a few headers have, within the length of a name, is part of that name. */
static ScriptLayout elect_layout(const Votes *votes)
{
    const Ballot *ballots = votes->by_landmark;
    const Ballot *timed = &ballots[LANDMARK_TIME], *event = &ballots[LANDMARK_EVENT];
    size_t bare = ballots[LANDMARK_NONE].headers;
    Landmark landmark =
        timed->is_sure || timed->headers >= MAX(event->headers + bare, 1)      ? LANDMARK_TIME
        : (event->is_sure && event->headers) || event->headers >= MAX(bare, 1) ? LANDMARK_EVENT
                                                                               : LANDMARK_NONE;
    ScriptLayout layout = ballots[landmark].layout;
    layout.landmark = landmark;
    return layout;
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
        Span next_line = lines_take(lines, &rest);
        bool is_filler = folded_is_filler(line) || script_is_decoration(line);
        bool heads_chain = !span_is_empty(span_trim(line)) && span_starts(next_line, "\t");
        if ((!is_filler || heads_chain) && !script_parse_source(line, &source))
            vote(&votes, line, next_line);
    }
    return votes;
}

static Error *explain_foreign(const Lines *lines, Votes votes)
{
    Span text = lines_preview(lines);
    if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff"))
        return error_new("the text is in UTF-16; convert it with `iconv -f utf-16 -t utf-8`");
    if (span_starts(text, "heap profile:"))
        return error_new("a heap profile in pprof's old text form; convert it with "
                         "`go tool pprof -proto PROGRAM FILE > heap.pb.gz`");
    if (span_starts(text, "heap_v2/"))
        return error_new("a heap profile in jemalloc's text form; convert it with "
                         "`jeprof --collapsed PROGRAM FILE > heap.folded`");
    if (lines->is_cut && votes.lines <= 1)
        return error_new("the gzip data is cut off before its first stack; copy the file again");
    if (lines->buffer.count == 0)
        return error_new("the file is empty; check that the command which wrote it succeeded");
    if (votes.lines == 0)
        return error_new("the text holds no stacks, only comments and blank lines");
    if (2 * votes.comma_counts >= votes.lines)
        return error_new(
            "the counts have commas, which may mark thousands or fractions; write them "
            "as 1234.5");
    return error_new("not a perf.data file, `perf script` output, folded stacks, a pprof "
                     "profile or a stackview database; make a recording with `perf record -g`");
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

static Error *read_text(TextBuilder *text_builder, SampleSink sink)
{
    Votes votes = count_votes(text_builder->lines);
    if (!has_majority(votes))
        return explain_foreign(text_builder->lines, votes);
    text_builder->recording =
        add_recording(text_builder_profile(text_builder), text_builder->lines->input.name);
    TRY(votes.folded > votes.script ? folded_read(text_builder)
                                    : script_read(text_builder, elect_layout(&votes), sink));
    text_builder_warn(text_builder);
    return profile_validate(text_builder_profile(text_builder));
}

Error *text_import(const TextInput *input, ProfileBuilder *builder, SampleSink sink)
{
    Lines lines;
    lines_open(&lines, input);
    TextBuilder text_builder = {.builder = builder, .lines = &lines};
    Error *error = lines.error ? NULL : read_text(&text_builder, sink);
    text_builder_free(&text_builder);
    Error *reading_error = lines_close(&lines);
    if (!reading_error)
        return error;
    error_free(error);
    return reading_error;
}
