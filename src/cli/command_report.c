#include "cli/commands.h"

static Error *run_report(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command report_command = {
    .name = "report",
    .operands = "FILE",
    .summary = "print the call tree or another view",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_report,
};
