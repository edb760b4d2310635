#include "cli/commands.h"

static Error *run_info(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command info_command = {
    .name = "info",
    .operands = "FILE",
    .summary = "say what a file holds",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_info,
};
