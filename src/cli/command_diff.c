#include "cli/commands.h"

static Error *run_diff(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "compare two profiles",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_diff,
};
