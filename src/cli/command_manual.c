#include "cli/commands.h"

static Error *run_manual(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "print the man page or a completion script",
    .least_operands = 0,
    .most_operands = 0,
    .run = run_manual,
};
