#include "cli/commands.h"
#include "cli/help.h"

static Error *run_manual(const Arguments *arguments, int *status)
{
    (void)status;
    static void (*const printers[])(FILE *) = {print_man_page, print_bash_completion,
                                               print_zsh_completion, print_fish_completion};
    printers[option_choice(arguments, "format")](stdout);
    return NULL;
}

const Command manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "print the man page or a completion script",
    .description = "For a copy of stackview that was not installed. Read the page with "
                   "'stackview manual | man -l -', and turn completion on with "
                   "'source <(stackview manual --format bash)'.",
    .options =
        (const Option[]){{"format", "man|bash|zsh|fish", "what to print (default: man)", 0}, {0}},
    .run = run_manual,
};
