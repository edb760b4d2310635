#include "cli/commands.h"

static Error *run_record(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command record_command = {
    .name = "record",
    .operands = "[-- COMMAND...]",
    .summary = "record a program with perf, then import and browse",
    .least_operands = 0,
    .most_operands = ANY_NUMBER,
    .run = run_record,
};
