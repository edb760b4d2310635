#include "cli/commands.h"

static Error *run_browse(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command browse_command = {
    .name = "browse",
    .operands = "[FILE]",
    .summary = "explore a profile in the terminal",
    .least_operands = 0,
    .most_operands = 1,
    .run = run_browse,
};
