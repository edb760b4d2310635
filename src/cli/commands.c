#include "cli/commands.h"

const Command *const all_commands[] = {
    &browse_command,
    &record_command,
    &top_command,
    &cargo_command,
    &import_command,
    &info_command,
    &report_command,
    &check_command,
    &annotate_command,
    &diff_command,
    &export_command,
    &note_command,
    &share_command,
    &merge_command,
    &symbolize_command,
    &manual_command,
    NULL,
};
