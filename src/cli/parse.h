/* GNU-style parsing of one command's words. */
#pragma once

#include "cli/command.h"

typedef VEC(Option) OptionVec;

/* The options of a group, or all of a command with --help last. The caller frees the vector. */
OptionVec group_options(const OptionGroup *group);
OptionVec command_options(const Command *command);

/* The command's own options and --help. */
OptionVec command_own_options(const Command *command);

/* Whether the option's `value` lists the only words that it accepts. */
bool option_has_choices(const Option *option);

/* Options and operands may be mixed, and "--" ends the options. Long names are not abbreviated,
 * so that a later option cannot break a script. With --help, operands are not counted. The caller
 * calls arguments_free, even after an error. */
MUST_USE Error *arguments_parse(const Command *command, int count, char *const *words,
                                Arguments *arguments);
void arguments_free(Arguments *arguments);

/* The candidate that `word` most likely stands for, or NULL if none is close. */
const char *closest_word(const char *word, const StringVec *candidates);
