#include "output/report/report.h"
#include "analysis/flat.h"
#include "analysis/node_path.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"

#include <string.h>

enum {
    DEFAULT_BUCKETS = 60,
    MOST_BUCKETS = 10000
};

static const Option report_options[] = {
    {"view",
     "tree|callers|flat|lines|types|function|timeline|threads|costs|summary|waits|critical-path|"
     "memory|branches",
     "what to show", 0},
    {"function", "NAME", "the subject of the function, callers, lines or memory view", 0},
    {"format", "text|json|markdown", "how to print it", 0},
    {"min-percent", "P", "leave out rows below this share (default 0.5)", 0},
    {"percent-of", "profile|root|parent", "what is 100%", 0},
    {"by", "function|module|file|package", "the rows of the flat view", 0},
    {"sort", "self|total|name", "the order of a list", 0},
    {"buckets", "N", "columns of the timeline (default 60)", 0},
    {0},
};

static ReportView choose_view(const Arguments *arguments, const Bookmark *bookmark)
{
    if (option_given(arguments, "view"))
        return option_choice(arguments, "view");
    if (option_given(arguments, "function"))
        return REPORT_FUNCTION;
    for (ReportView view = 0; bookmark && view < REPORT_VIEW_COUNT; view++)
        if (strcmp(bookmark->view, report_view_name(view)) == 0)
            return view;
    return option_given(arguments, "by") ? REPORT_FLAT : REPORT_TREE;
}

static Error *check_fit(const Arguments *arguments, const ReportRequest *request)
{
    static const struct {
        const char *option;
        unsigned views;
    } fits[] = {
        {"function",
         1 << REPORT_FUNCTION | 1 << REPORT_CALLERS | 1 << REPORT_LINES | 1 << REPORT_MEMORY},
        {"sort", 1 << REPORT_FUNCTION | 1 << REPORT_FLAT | 1 << REPORT_LINES},
        {"columns", REPORT_VIEWS_WITH_COLUMNS},
        {"by", 1 << REPORT_FLAT},
        {"buckets", 1 << REPORT_TIMELINE},
    };
    const char *view = report_view_name(request->view);
    for (size_t at = 0; at < COUNT_OF(fits); at++)
        if (option_given(arguments, fits[at].option) && !(fits[at].views >> request->view & 1))
            return error_usage("--%s does not apply to --view %s", fits[at].option, view);
    if (request->percent_of == PERCENT_OF_PARENT && request->view > REPORT_CALLERS)
        return error_usage("--percent-of parent does not apply to --view %s", view);
    return NULL;
}

static Error *read_request(const Arguments *arguments, ReportRequest *request)
{
    *request = (ReportRequest){
        .format = option_choice(arguments, "format"),
        .percent_of = option_choice(arguments, "percent-of"),
        .by = option_choice(arguments, "by"),
        .order = option_choice(arguments, "sort"),
        .is_sorted = option_given(arguments, "sort"),
        .buckets = DEFAULT_BUCKETS,
    };
    TRY(min_percent_from_arguments(arguments, &request->min_percent));
    TRY(option_unsigned(arguments, "buckets", 1, MOST_BUCKETS, &request->buckets));
    AUTO_SHAPE Shape shape = {0};
    return shape_from_arguments(arguments, NULL, &shape);
}

static Error *find_subject(const Arguments *arguments, const Analysis *analysis,
                           const Bookmark *bookmark, ReportRequest *request)
{
    if (bookmark)
        request->cursor = analysis_find_path(analysis, bookmark->path);
    if (option_given(arguments, "function"))
        return analysis_find_label(analysis, option_text(arguments, "function", ""),
                                   &request->function);
    if (request->view == REPORT_FUNCTION || request->view == REPORT_LINES)
        request->function = analysis->tree->nodes.items[request->cursor].label;
    if (request->view == REPORT_FUNCTION && !request->function)
        return error_usage("--view function needs --function NAME");
    return NULL;
}

static Error *run_report(const Arguments *arguments, int *status)
{
    (void)status;
    ReportRequest request;
    TRY(read_request(arguments, &request));
    const char *file = operand_at(arguments, 0);
    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, file, &profile));
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(column_set_from_arguments(arguments, profile, &analysis));
    TRY(analysis_reveal(&analysis, option_text(arguments, "function", NULL)));

    const Bookmark *bookmark = bookmark_from_arguments(arguments, profile);
    request.view = choose_view(arguments, bookmark);
    TRY(check_fit(arguments, &request));
    TRY(find_subject(arguments, analysis, bookmark, &request));

    AUTO_BUFFER Buffer command = {0};
    file = file ? file : profile->path;
    append_command(&command, arguments, &report_command, &(StringVec){&file, 1, 1});
    request.command = buffer_text(&command);
    return report_write(analysis, &request, stdout);
}

const Command report_command = {
    .name = "report",
    .operands = "[FILE]",
    .summary = "print the call tree or another view",
    .description = "Prints what the browser shows, for scripts and for pasting. The Markdown form "
                   "includes the file's notes and the command that reproduces it.",
    .most_operands = 1,
    .options = report_options,
    .shared = {&shape_options, &import_options},
    .run = run_report,
};
