#include "cli/commands.h"

static Error *run_note(const Arguments *arguments, int *status)
{
    (void)status;
    return error_new("%s is not available yet", arguments->command->name);
}

const Command note_command = {
    .name = "note",
    .operands = "DB [TEXT]",
    .summary = "list or leave notes",
    .least_operands = 1,
    .most_operands = 2,
    .run = run_note,
};
