/* The lines of a text input, without line ends, byte-order marks or double spacing. */
#pragma once

#include "input/text/text_input.h"

enum {
    TEXT_LIMIT_LINE_LENGTH = 16 << 20
};

typedef struct {
    TextInput input;
    VEC(char) buffer;
    size_t start; /* of the next line */
    char line_end;
    bool is_double_spaced; /* then the first blank line after any other does not count */
    bool expects_spacing;
    uint64_t number; /* of the line last given, from 1 */
    bool has_ended;
    bool lacks_line_end; /* of the line last given */
    bool is_cut;         /* the text broke off: the input says so, or a reader has seen it */
    Error *error;        /* why the lines ended early; lines_close hands it over */
} Lines;

/* Reads the first part of the input. Call lines_close whatever happens. */
void lines_open(Lines *lines, const TextInput *input);

/* The part that lines_open read, to tell the form by: whole lines, unless there is only one. */
Span lines_preview(const Lines *lines);

/* Takes a line off the front of a preview. */
Span lines_take(const Lines *lines, Span *text);

/* The line is valid until the next call. Returns false at the end or on an error. */
bool lines_next(Lines *lines, Span *line);

/* Whether the line after the one last given starts with a tab. */
bool lines_precede_tab(const Lines *lines);

MUST_USE Error *lines_close(Lines *lines);
