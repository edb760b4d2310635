#include "cli/commands.h"

static Error *run_check(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command check_command = {
    .name = "check",
    .operands = "FILE",
    .summary = "say how far the stacks can be trusted",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_check,
};
