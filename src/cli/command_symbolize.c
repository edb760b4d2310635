#include "cli/commands.h"

static Error *run_symbolize(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command symbolize_command = {
    .name = "symbolize",
    .operands = "DB",
    .summary = "add names to a database imported without them",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_symbolize,
};
