/* Shapes as options: one table both parses and prints them. */
#pragma once

#include "analysis/select/shape.h"

typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* "REGEX", or the choices with the default first: "on|off" */
    const char *help;
} ShapeOption;

/* The options in the order of --help; NULL past the last. */
const ShapeOption *shape_option(size_t index);

/* Applies one option. Those that make lists or steps add to them. Errors are ERROR_USAGE. */
MUST_USE Error *shape_set(Shape *shape, const char *name, const char *value);

/* Applies `--name=value` options, one a line, as a Bookmark holds them. */
MUST_USE Error *shape_parse(Shape *shape, const char *lines);

/* For an option that has choices: its present value, and a move to the next one. */
NumberText shape_choice(const Shape *shape, const char *name);
void shape_cycle(Shape *shape, const char *name);

typedef enum {
    SHAPE_AS_LINES, /* for shape_parse */
    SHAPE_AS_SHELL, /* each option quoted for a shell, after a space */
} ShapeSpelling;

/* Appends the options in which the shape differs from the default. */
void shape_print(const Shape *shape, ShapeSpelling spelling, Buffer *out);

/* Appends, for a shell, the choices in which the shape has the default and `base` has not. */
void shape_print_resets(const Shape *shape, const Shape *base, Buffer *out);

/* Appends a word so that a shell reads it back unchanged. */
void shell_quote(Buffer *out, const char *word);
