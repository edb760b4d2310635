#include "cli/commands.h"

static Error *run_merge(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command merge_command = {
    .name = "merge",
    .operands = "DB...",
    .summary = "join databases into one",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run_merge,
};
