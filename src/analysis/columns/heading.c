#include "analysis/columns/heading.h"

#include "analysis/columns/column_set.h"
#include "analysis/select/event.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* Drops the last character of the longest word, or of the text once all words are letters. */
static void drop_character(char *text)
{
    char *end = text + strlen(text);
    size_t longest = 2;
    for (char *word = text; *word; word += *word != 0) {
        size_t length = strcspn(word, "-_.:/ ");
        word += length;
        if (length >= longest) {
            longest = length;
            end = word;
        }
    }
    char *start = end - 1;
    while (start > text && (*start & 0xc0) == 0x80)
        start--;
    memmove(start, end, strlen(end) + 1);
}

/* The part of a name that is most likely to tell it from the others. */
static Span essence_of(const Analysis *analysis, size_t column)
{
    const char *name = analysis->columns.items[column].name;
    const Event *events = analysis->profile->events.items;
    const Event *event = &events[analysis_selection(analysis, column)->event];
    if (strcmp(name, event->name) != 0) {
        const char *extension = strrchr(name, '.');
        return extension && extension != name ? (Span){name, extension} : span_of(name);
    }
    Span base = event_base(event);
    for (size_t other = 0; other < analysis->columns.count; other++) {
        Span rival = event_base(&events[analysis_selection(analysis, other)->event]);
        if (other != column && span_length(rival) == span_length(base) &&
            memcmp(rival.start, base.start, span_length(base)) == 0)
            return span_of(name);
    }
    static const char call[] = "syscalls:sys_enter_";
    const char *colon = memchr(base.start, ':', span_length(base));
    const char *start = span_starts(base, call) ? base.start + strlen(call)
                        : colon                 ? colon + 1
                                                : base.start;
    return start < base.end ? (Span){start, base.end} : base;
}

static NumberText shortened(const Analysis *analysis, size_t column, size_t width)
{
    enum {
        LONGEST = 60
    };
    NumberText text;
    Span essence = essence_of(analysis, column);
    size_t length = MIN(span_length(essence), LONGEST);
    while (length && (essence.start[length] & 0xc0) == 0x80)
        length--;
    AUTO_FREE char *name = string_copy_n(essence.start, length);
    while (text_width(name) > width || strlen(name) + 4 > sizeof text.text)
        drop_character(name);
    snprintf(text.text, sizeof text.text, "%s", name);
    return text;
}

NumberText heading_of_column(const Analysis *analysis, size_t column, size_t width)
{
    NumberText text = shortened(analysis, column, width);
    size_t position = 0, alike = 0;
    for (size_t at = 0; at < analysis->columns.count; at++) {
        size_t other = column_set_at(analysis, at);
        position = other == column ? at + 1 : position;
        alike += strcmp(shortened(analysis, other, width).text, text.text) == 0;
    }
    if (alike > 1) {
        text = shortened(analysis, column, width - (position < 10 ? 2 : 3));
        size_t length = strlen(text.text);
        snprintf(text.text + length, sizeof text.text - length, "#%zu", position % 100);
    }
    return text;
}
