#include "cli/commands.h"

static Error *run_share(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command share_command = {
    .name = "share",
    .operands = "DB",
    .summary = "write a smaller or redacted copy",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_share,
};
