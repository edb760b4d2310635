#include "names/fit.h"

#include "base/text.h"
#include "names/managed.h"
#include "names/parse.h"

enum {
    DEEPEST_KEPT_BRACKETS = 3
};

static size_t character_size(Span text, size_t *cells)
{
    uint32_t character;
    size_t size = text_decode(text.start, span_length(text), &character);
    *cells = size ? (size_t)text_character_width(character) : 1;
    return MAX(size, 1);
}

static size_t span_width(Span text)
{
    size_t width = 0;
    for (size_t cells; text.start < text.end; width += cells)
        text.start += character_size(text, &cells);
    return width;
}

/* As much of the text's start, or of its end, as fits. */
static Span front_of(Span text, size_t width)
{
    Span rest = text;
    for (size_t cells, size; rest.start < rest.end; rest.start += size, width -= cells) {
        size = character_size(rest, &cells);
        if (cells > width)
            break;
    }
    return (Span){text.start, rest.start};
}

static Span back_of(Span text, size_t width)
{
    for (size_t left = span_width(text), cells; left > width; left -= cells)
        text.start += character_size(text, &cells);
    return text;
}

/* The function's own name within the whole. A short name may end in a label: "init (a.c:10)". */
static Span find_own_name(Span name)
{
    ParsedName native;
    ManagedName managed;
    const char *open = memrchr(name.start, '(', span_length(name));
    Span unlabelled = {name.start,
                       open && open > name.start && open[-1] == ' ' ? open - 1 : name.end};
    if (name_parse(name, &native) || name_parse(unlabelled, &native))
        return native.parts[native.count - 1].word;
    if (managed_parse(unlabelled, &managed) && span_length(managed.own))
        return managed.own;
    return name;
}

/* Appends the text with what lies within more than `depth` brackets left out. */
static void append_shallow(Buffer *out, Span text, int depth, const char *ellipsis)
{
    while (text.start < text.end) {
        if (!is_opening(*text.start)) {
            buffer_add_char(out, *text.start++);
            continue;
        }
        const char *end = span_group_end(text);
        if (!end)
            break;
        Span inside = span_inside((Span){text.start, end});
        buffer_add_char(out, *text.start);
        if (depth > 0)
            append_shallow(out, inside, depth - 1, ellipsis);
        else if (span_length(inside) > 3 && *text.start != '{')
            buffer_add(out, ellipsis);
        else
            span_append(out, inside);
        buffer_add_char(out, end[-1]);
        text.start = end;
    }
    span_append(out, text);
}

static void append_without_middle(Buffer *out, Span text, size_t width, const char *ellipsis)
{
    size_t mark = text_width(ellipsis);
    if (span_width(text) <= width || width <= mark) {
        span_append(out, front_of(text, width));
        return;
    }
    Span front = front_of(text, (width - mark) / 2);
    span_append(out, front);
    buffer_add(out, ellipsis);
    span_append(out, back_of(text, width - mark - span_width(front)));
}

static void append_cut(Buffer *out, Span name, size_t width, const char *ellipsis)
{
    Span own = find_own_name(name);
    size_t mark = text_width(ellipsis), own_width = span_width(own);
    if (own_width + mark > width) {
        append_without_middle(out, own, width, ellipsis);
        return;
    }
    size_t room = width - own_width;
    AUTO_BUFFER Buffer head = {0}, tail = {0};
    for (int depth = DEEPEST_KEPT_BRACKETS; depth >= 0; depth--) {
        buffer_truncate(&head, 0);
        buffer_truncate(&tail, 0);
        /* The brackets of a leading <Type as Trait> hold the path itself. */
        append_shallow(&head, (Span){name.start, own.start}, depth + (*name.start == '<'),
                       ellipsis);
        append_shallow(&tail, (Span){own.end, name.end}, depth, ellipsis);
        if (text_width(buffer_text(&head)) + text_width(buffer_text(&tail)) <= room)
            break;
    }
    Span before = span_of(buffer_text(&head)), after = span_of(buffer_text(&tail));
    if (span_width(after) + MIN(span_width(before), mark) > room)
        after = room >= mark + MIN(span_width(before), mark) ? span_of(ellipsis) : (Span){0};
    room -= span_width(after);
    if (span_width(before) > room) {
        buffer_add(out, ellipsis);
        before = back_of(before, room - mark);
    }
    span_append(out, before);
    span_append(out, own);
    span_append(out, after);
}

size_t names_fit(Buffer *out, const char *name, size_t width, const char *ellipsis)
{
    size_t start = out->length, whole = text_width(name);
    if (whole <= width) {
        buffer_add(out, name);
        return whole;
    }
    append_cut(out, span_of(name), width, ellipsis);
    return text_width(buffer_text(out) + start);
}
