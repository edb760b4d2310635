#include "analysis/about_text.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "output/report/report.h"

static Error *run_info(const Arguments *arguments, int *status)
{
    (void)status;
    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, operand_at(arguments, 0), &profile));
    if (option_given(arguments, "json"))
        return report_write_info_json(profile, stdout);
    AUTO_BUFFER Buffer text = {0};
    TRY(about_text(profile, &text));
    fputs(buffer_text(&text), stdout);
    return NULL;
}

const Command info_command = {
    .name = "info",
    .operands = "[FILE]",
    .summary = "say what a file holds",
    .description = "Prints the command, host and date of the recording, its events, each module "
                   "with its share and the source of its symbols, and the file's warnings, notes "
                   "and bookmarks.",
    .most_operands = 1,
    .options = (const Option[]){{"json", NULL, "print JSON", 0}, {0}},
    .shared = {&import_options},
    .run = run_info,
};
