#include "cli/commands.h"

static Error *run_import(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command import_command = {
    .name = "import",
    .operands = "[INPUT|-]",
    .summary = "turn a recording into a database",
    .least_operands = 0,
    .most_operands = 1,
    .run = run_import,
};
