/* Commands and their options, as data. Parsing, --help, the man page and the shell completions
 * all follow from these descriptions. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *name; /* without the dashes */
    /* NULL for a flag. Lower-case words between bars, such as "on|off", are the only values
     * accepted. Anything else is a placeholder: DIR completes to directories, and FILE, DB and OUT
     * to files. */
    const char *value;
    /* One phrase in lower case, with no final full stop. If the values add up, it ends in
     * "; repeatable": option_text, which drops all but the last, refuses such an option. */
    const char *help;
    char letter; /* the short form, or 0 */
} Option;

/* Gives either `options`, ended by {0}, or `option_at`, which yields {0} past the last. */
typedef struct {
    const char *title; /* "Import options" */
    const Option *options;
    Option (*option_at)(size_t index);
} OptionGroup;

typedef struct Command Command;

typedef struct {
    const char *name;
    const char *value; /* "" for a flag */
} GivenOption;

/* A parsed command line. The texts live as long as the process. */
typedef struct {
    const Command *command;
    VEC(GivenOption) options; /* in the order given */
    StringVec operands;
} Arguments;

enum {
    STATUS_SUCCESS,
    STATUS_FAILURE,
    STATUS_USAGE,
    STATUS_THRESHOLD, /* --fail-above tripped */
};

enum {
    ANY_NUMBER = INT32_MAX
};

struct Command {
    const char *name;
    const char *operands;    /* "OLD NEW", "[INPUT|-]" */
    const char *summary;     /* one phrase in lower case, under 64 characters */
    const char *description; /* sentences; a newline starts a paragraph. May be NULL. */
    size_t least_operands, most_operands;
    bool operands_are_command;    /* the first operand ends the options */
    const Option *options;        /* its own, ended by {0}; may be NULL. --help is implied. */
    const OptionGroup *shared[4]; /* groups that other commands have too */

    /* `status` starts as STATUS_SUCCESS. An error is printed, and decides the status by its kind.
     * Failed writes to stdout are noticed afterwards, so commands need not check them. */
    Error *(*run)(const Arguments *arguments, int *status);
};

/* These find an option by its long name, which must be one of the command's. */

bool option_given(const Arguments *arguments, const char *name);

/* The last value of an option that is not repeatable, or `otherwise`. */
const char *option_text(const Arguments *arguments, const char *name, const char *otherwise);

/* Every value of a repeatable option. The caller frees the vector. */
StringVec option_texts(const Arguments *arguments, const char *name);

/* The value's position among the option's words; 0 if it was not given. */
unsigned option_choice(const Arguments *arguments, const char *name);

/* Leave `*number` alone if the option was not given. A value out of range is a usage error. */
MUST_USE Error *option_unsigned(const Arguments *arguments, const char *name, uint32_t least,
                                uint32_t most, uint32_t *number);
MUST_USE Error *option_real(const Arguments *arguments, const char *name, double least, double most,
                            double *number);

/* As option_unsigned, for one of a repeatable option's values. */
MUST_USE Error *option_read_unsigned(const char *name, const char *text, uint32_t least,
                                     uint32_t most, uint32_t *number);

/* As option_real from 0, with or without a percent sign. */
MUST_USE Error *option_percent(const Arguments *arguments, const char *name, double most,
                               double *percent);

/* The operand at that position, or NULL. */
const char *operand_at(const Arguments *arguments, size_t index);

/* Prints "stackview: ", the message as safe text, and a newline on stderr. */
void print_notice(const char *format, ...) PRINTF_LIKE(1, 2);
