#include "analysis/diff/diff.h"
#include "analysis/diff/counterpart.h"
#include "analysis/diff/wait_rows.h"
#include "analysis/flat.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"
#include "output/report/report.h"
#include "ui/browse.h"

enum {
    MOST_PERCENT = 1000000
};

typedef struct {
    ReportRequest request;
    DiffBasis basis;
    Profile *profiles[2];
    Analysis *analyses[2];
    Shape shape;
    Analysis *diff;
} Comparison;

static void comparison_free(Comparison *comparison)
{
    analysis_free(comparison->diff);
    shape_free(&comparison->shape);
    for (size_t side = 0; side < 2; side++) {
        analysis_free(comparison->analyses[side]);
        profile_free(comparison->profiles[side]);
    }
}

static Error *read_options(const Arguments *arguments, Comparison *comparison)
{
    /* In the order of the words of --view. */
    static const ReportView views[] = {REPORT_FLAT,    REPORT_TREE,     REPORT_TREE,
                                       REPORT_CALLERS, REPORT_FUNCTION, REPORT_LINES};
    bool has_function = option_given(arguments, "function");
    ReportView view = comparison->request.view = has_function && !option_given(arguments, "view")
                                                     ? REPORT_FUNCTION
                                                     : views[option_choice(arguments, "view")];
    if (view == REPORT_FUNCTION && !has_function)
        return error_usage("--view function needs --function NAME");
    if (has_function && (view == REPORT_FLAT || view == REPORT_TREE))
        return error_usage("--function does not apply to --view %s",
                           option_text(arguments, "view", ""));
    if (option_given(arguments, "rows") && view != REPORT_FLAT)
        return error_usage("--rows applies only to --view flat");
    comparison->request.by = option_choice(arguments, "rows");
    comparison->request.format = option_choice(arguments, "format");
    comparison->basis = option_choice(arguments, "by");
    comparison->request.fail_above = -1;
    TRY(option_percent(arguments, "fail-above", MOST_PERCENT, &comparison->request.fail_above));
    TRY(min_percent_from_arguments(arguments, &comparison->request.min_percent));
    AUTO_SHAPE Shape shape = {0};
    return lone_shape_from_arguments(arguments, NULL, &shape);
}

static void say_what_failed(const Diff *diff, const FlatRow *culprit, double limit)
{
    if (culprit->name)
        print_notice("%s grew by %.2f%% of the total, more than --fail-above %g", culprit->name,
                     values_change(&culprit->values, PART_SELF).percent, limit);
    else
        print_notice("the total grew by %.2f%%, more than --fail-above %g", diff->total.percent,
                     limit);
}

static Error *print_comparison(const Arguments *arguments, Comparison *comparison, int *status)
{
    for (size_t side = 0; side < 2; side++) {
        TRY(error_context(analysis_new(comparison->profiles[side], &comparison->shape, NULL, NULL,
                                       &comparison->analyses[side]),
                          "%s", operand_at(arguments, side)));
        TRY(analysis_reveal(&comparison->analyses[side], option_text(arguments, "function", NULL)));
    }
    TRY(diff_new(&comparison->analyses[0], &comparison->analyses[1], comparison->basis,
                 &comparison->diff));
    AUTO_BUFFER Buffer command = {0};
    append_command(&command, arguments, &diff_command, &arguments->operands);
    ReportRequest request = comparison->request;
    request.command = buffer_text(&command);
    if (option_given(arguments, "function"))
        TRY(analysis_find_label(comparison->diff, option_text(arguments, "function", ""),
                                &request.function));
    TRY(report_write(comparison->diff, &request, stdout));
    FlatRow culprit;
    if (request.fail_above >= 0 && diff_exceeds(comparison->diff, request.fail_above, &culprit)) {
        fflush(stdout);
        say_what_failed(comparison->diff->diff, &culprit, request.fail_above);
        *status = STATUS_THRESHOLD;
    }
    return NULL;
}

static Error *run_diff(const Arguments *arguments, int *status)
{
    SCOPED(comparison_free) Comparison comparison = {0};
    TRY(read_options(arguments, &comparison));
    for (size_t side = 0; side < 2; side++)
        TRY(open_profile(arguments, operand_at(arguments, side), &comparison.profiles[side]));
    Profile *old = comparison.profiles[0], *new = comparison.profiles[1];
    counterparts_share_keys(old, new);
    wait_rows_add(old);
    wait_rows_add(new);
    TRY(lone_shape_from_arguments(arguments, bookmark_from_arguments(arguments, old) ? old : new,
                                  &comparison.shape));

    if (option_given(arguments, "format") || comparison.request.fail_above >= 0 ||
        option_given(arguments, "rows") || !browse_is_possible())
        return print_comparison(arguments, &comparison, status);
    BrowseStart start = {
        .shape = &comparison.shape,
        .view = option_text(arguments, "view", report_view_name(comparison.request.view)),
        .function = option_text(arguments, "function", NULL),
        .min_percent = option_given(arguments, "min-percent") ? comparison.request.min_percent : 0,
    };
    return browse_diff(old, new, comparison.basis, &start);
}

const Command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "compare two profiles",
    .description =
        "Matches functions by name across rebuilds, and tells changes from sampling "
        "noise. On a terminal it opens the browser, unless --format, --rows or --fail-above "
        "asks for a report.",
    .least_operands = 2,
    .most_operands = 2,
    .options =
        (const Option[]){
            {"view", "flat|tree|flame|callers|function|lines",
             "what to show; a report prints flame as the tree", 0},
            {"function", "NAME", "the subject of the function, callers or lines view", 0},
            {"rows", "function|module|file|package", "print the flat view with these rows", 0},
            {"by", "weight|share", "compare absolute weights, or shares of each total", 0},
            {"fail-above", "PERCENT",
             "exit 3 if a function or the total grew by more than this much of the old total", 0},
            {"format", "text|json|markdown", "print a report in this form", 0},
            {"min-percent", "P", "leave out rows below this share (default 0.5)", 0},
            {0},
        },
    .shared = {&shape_options, &import_options},
    .run = run_diff,
};
