#include "input/text/lines.h"

#include <inttypes.h>

enum {
    LOOK_AHEAD = 8, /* enough to reach the next line over a blank one */
    PREVIEW_SIZE = 256 << 10,
    READ_SIZE = 128 << 10
};

static void read_more(Lines *lines)
{
    size_t kept = lines->buffer.count - lines->start, count = 0;
    if (lines->start > 0)
        memmove(lines->buffer.items, lines->buffer.items + lines->start, kept);
    lines->start = 0;
    vec_reserve(&lines->buffer, kept + READ_SIZE);
    if (lines->input.read)
        lines->error = lines->input.read(lines->input.context, lines->buffer.items + kept,
                                         READ_SIZE, &count, &lines->is_cut);
    lines->buffer.count = kept + count;
    lines->has_ended = count == 0 || lines->error;
}

static Span unread(const Lines *lines)
{
    return (Span){lines->buffer.items + lines->start, lines->buffer.items + lines->buffer.count};
}

static bool is_blank(Span line)
{
    return span_is_empty(span_trim(line));
}

static bool is_double_spaced(const Lines *lines)
{
    bool follows_text = false;
    for (Span text = lines_preview(lines); !span_is_empty(text);) {
        bool is_text = !is_blank(lines_take(lines, &text));
        if (is_text && follows_text)
            return false;
        follows_text = is_text;
    }
    return true;
}

void lines_open(Lines *lines, const TextInput *input)
{
    *lines = (Lines){.input = *input};
    vec_reserve(&lines->buffer, span_length(input->start) + READ_SIZE);
    lines->buffer.count = span_length(input->start);
    if (lines->buffer.count > 0)
        memcpy(lines->buffer.items, input->start.start, lines->buffer.count);
    while (!lines->has_ended && lines->buffer.count < PREVIEW_SIZE)
        read_more(lines);
    /* A folded line's count comes last, so the preview must hold a whole line if there is one. */
    size_t searched = 0;
    while (!lines->has_ended && searched < TEXT_LIMIT_LINE_LENGTH &&
           !memchr(lines->buffer.items + searched, '\n', lines->buffer.count - searched)) {
        searched = lines->buffer.count;
        read_more(lines);
    }

    Span text = unread(lines);
    lines->line_end = !span_find(text, "\n") && span_find(text, "\r") ? '\r' : '\n';
    lines->is_double_spaced = is_double_spaced(lines);
}

Span lines_preview(const Lines *lines)
{
    Span text = unread(lines);
    const char *last = memrchr(text.start, lines->line_end, span_length(text));
    if (last && (!lines->has_ended || lines->is_cut))
        text.end = last;
    return text;
}

/* Files joined with cat keep their byte-order marks. */
static Span bare(Span line)
{
    while (span_take_suffix(&line, "\r") || span_take(&line, "\xef\xbb\xbf"))
        continue;
    return line;
}

Span lines_take(const Lines *lines, Span *text)
{
    const char line_end[] = {lines->line_end, '\0'};
    Span line = bare(span_split(text, line_end)), rest = *text;
    if (lines->is_double_spaced && !is_blank(line) && is_blank(bare(span_split(&rest, line_end))))
        *text = rest;
    return line;
}

static bool next_of_any(Lines *lines, Span *line)
{
    for (size_t searched = 0; !lines->error; read_more(lines)) {
        Span text = unread(lines);
        size_t length = span_length(text);
        const char *end = searched < length
                              ? memchr(text.start + searched, lines->line_end, length - searched)
                              : NULL;
        searched = end ? (size_t)(end - text.start) : length;
        if (searched > TEXT_LIMIT_LINE_LENGTH) {
            lines->error = error_new("line %" PRIu64 " passes the limit of %d MB",
                                     lines->number + 1, TEXT_LIMIT_LINE_LENGTH >> 20);
            return false;
        }
        if (!end && lines->has_ended && (length == 0 || lines->is_cut))
            return false;
        if (searched + LOOK_AHEAD < length || lines->has_ended) {
            *line = bare((Span){text.start, text.start + searched});
            lines->start += searched + (end != NULL);
            lines->number++;
            lines->lacks_line_end = !end;
            return true;
        }
    }
    return false;
}

bool lines_next(Lines *lines, Span *line)
{
    if (!next_of_any(lines, line) ||
        (lines->expects_spacing && is_blank(*line) && !next_of_any(lines, line)))
        return false;
    lines->expects_spacing = lines->is_double_spaced && !is_blank(*line);
    return true;
}

bool lines_precede_tab(const Lines *lines)
{
    const char line_end[] = {lines->line_end, '\0'};
    Span text = unread(lines);
    if (lines->expects_spacing)
        span_split(&text, line_end);
    return span_starts(text, "\t");
}

Error *lines_close(Lines *lines)
{
    vec_free(&lines->buffer);
    return lines->error;
}
