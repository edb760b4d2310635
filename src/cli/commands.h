/* The table of commands. Each is defined in cli/commands. */
#pragma once

#include "cli/command.h"

extern const Command browse_command, import_command, record_command, top_command, cargo_command,
    info_command, report_command, export_command, check_command, annotate_command, diff_command,
    merge_command, share_command, symbolize_command, note_command, manual_command;

/* In the order of --help, ended by NULL. `browse` is first, and runs when none is named. */
extern const Command *const all_commands[];
