#include "ui/browse.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"

#include <string.h>

/* Hands the same options to the command that prints the view. A flame graph prints as a tree. */
static Error *print_instead(const Arguments *arguments, int *status)
{
    const char *view = option_text(arguments, "view", "");
    const char *function = option_text(arguments, "function", NULL);
    bool annotating = strcmp(view, "annotate") == 0;
    if (annotating && !function)
        return error_usage("without a terminal, --view annotate needs --function");
    Arguments printing = {.command = annotating ? &annotate_command : &report_command};
    VEC_EACH (option, &arguments->options)
        if (strcmp(option->name, "view") != 0 || (!annotating && strcmp(view, "flame") != 0))
            vec_push(&printing.options, *option);
    vec_push(&printing.operands, operand_at(arguments, 0));
    if (annotating)
        vec_push(&printing.operands, function);
    Error *error = printing.command->run(&printing, status);
    vec_free(&printing.options);
    vec_free(&printing.operands);
    return error;
}

static Error *run_browse(const Arguments *arguments, int *status)
{
    if (!browse_is_possible())
        return print_instead(arguments, status);
    AUTO_SHAPE Shape checked = {0}, shape = {0};
    BrowseStart start = {.shape = &shape,
                         .view = option_text(arguments, "view", NULL),
                         .function = option_text(arguments, "function", NULL)};
    if (start.view && strcmp(start.view, "critical-path") == 0)
        start.view = "tree";
    TRY(option_percent(arguments, "min-percent", 100, &start.min_percent));
    TRY(shape_from_arguments(arguments, NULL, &checked));
    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, operand_at(arguments, 0), &profile));
    TRY(shape_from_arguments(arguments, profile, &shape));
    start.bookmark = bookmark_from_arguments(arguments, profile);
    AUTO_BUFFER Buffer options = {0};
    append_shape_options(&options, arguments);
    start.options = start.bookmark ? NULL : buffer_text(&options);
    return browse_profile(profile, &start);
}

const Command browse_command = {
    .name = "browse",
    .operands = "[FILE]",
    .summary = "explore a profile in the terminal",
    .description =
        "FILE is a database, a recording, or - for standard input. Without it, the newer "
        "of perf.db and perf.data opens. Press ? for the keys.\n"
        "When standard output is not a terminal, the view is printed as a report.",
    .least_operands = 0,
    .most_operands = 1,
    .options =
        (const Option[]){
            {"view",
             "tree|callers|flat|flame|timeline|types|costs|waits|memory|branches|summary|function|"
             "lines|annotate|critical-path",
             "the view to open", 0},
            {"function", "FUNCTION", "the function to select", 0},
            {"min-percent", "P", "gather rows below this share of the view's root", 0},
            {0},
        },
    .shared = {&shape_options, &import_options},
    .run = run_browse,
};
