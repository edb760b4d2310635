#include "cli/commands.h"

static Error *run_export(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "write the profile for another tool",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_export,
};
