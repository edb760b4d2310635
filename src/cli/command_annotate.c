#include "cli/commands.h"

static Error *run_annotate(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command annotate_command = {
    .name = "annotate",
    .operands = "FILE FUNCTION",
    .summary = "show a function's source and instructions with their cost",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_annotate,
};
