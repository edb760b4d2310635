#include "text/lines.h"

#include <inttypes.h>

enum {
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
    span_take(&text, "\xef\xbb\xbf");
    lines->start = (size_t)(text.start - lines->buffer.items);
    lines->line_end = !span_find(text, "\n") && span_find(text, "\r") ? '\r' : '\n';
}

Span lines_preview(const Lines *lines)
{
    Span text = unread(lines);
    const char *last = memrchr(text.start, lines->line_end, span_length(text));
    if (last && (!lines->has_ended || lines->is_cut))
        text.end = last;
    return text;
}

static Span without_returns(Span line)
{
    while (span_take_suffix(&line, "\r"))
        continue;
    return line;
}

Span lines_take(const Lines *lines, Span *text)
{
    const char line_end[] = {lines->line_end, '\0'};
    return without_returns(span_split(text, line_end));
}

bool lines_next(Lines *lines, Span *line)
{
    for (size_t searched = 0; !lines->error; read_more(lines)) {
        Span text = unread(lines);
        size_t length = span_length(text);
        const char *end = memchr(text.start + searched, lines->line_end, length - searched);
        if ((end ? (size_t)(end - text.start) : length) > TEXT_LIMIT_LINE_LENGTH) {
            lines->error = error_new("line %" PRIu64 " passes the limit of %d MB",
                                     lines->number + 1, TEXT_LIMIT_LINE_LENGTH >> 20);
            return false;
        }
        if (!end && lines->has_ended && (length == 0 || lines->is_cut))
            return false;
        if (end || lines->has_ended) {
            *line = without_returns((Span){text.start, end ? end : text.end});
            lines->start += end ? (size_t)(end - text.start) + 1 : length;
            lines->number++;
            lines->lacks_line_end = !end;
            return true;
        }
        searched = length;
    }
    return false;
}

Error *lines_close(Lines *lines)
{
    vec_free(&lines->buffer);
    return lines->error;
}
