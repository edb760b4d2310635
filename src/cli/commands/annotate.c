#include "output/report/annotate.h"
#include "analysis/flat.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"
#include "output/report/report.h"

static const Option annotate_options[] = {
    {"show", "both|source|instructions", "what to list", 0},
    {"syntax", "att|intel", "of x86-64 instructions", 0},
    {"context", "N", "leave out rows more than N from a sample (default: show all)", 0},
    {"format", "text|json", "how to print it", 0},
    {0},
};

static Error *run_annotate(const Arguments *arguments, int *status)
{
    (void)status;
    uint32_t context = CONTEXT_ALL;
    TRY(option_unsigned(arguments, "context", 0, INT32_MAX, &context));
    AUTO_SHAPE Shape checked = {0};
    TRY(shape_from_arguments(arguments, NULL, &checked));

    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, operand_at(arguments, 0), &profile));
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(column_set_from_arguments(arguments, profile, &analysis));
    TRY(analysis_reveal(&analysis, operand_at(arguments, 1)));
    ListingRequest request = {.syntax = option_choice(arguments, "syntax")};
    TRY(analysis_find_label(analysis, operand_at(arguments, 1), &request.label));
    const Label *label = &analysis->labels.items[request.label];
    if (label->kind != LABEL_FUNCTION && !label->address)
        return error_new("%s is not a function, so it has no code to show", label->name);

    AUTO_CODE_STORE CodeStore *store = NULL;
    TRY(code_store_open(profile, &store));
    SCOPED(listing_release) Listing listing = {0};
    TRY(listing_build(analysis, store, request, &listing));
    if (option_choice(arguments, "format") == FORMAT_JSON) {
        report_annotate_json(stdout, &listing, option_choice(arguments, "show"));
    } else {
        print_caveats(analysis);
        report_annotate_text(stdout, &listing, option_choice(arguments, "show"), context);
    }
    return NULL;
}

const Command annotate_command = {
    .name = "annotate",
    .operands = "FILE FUNCTION",
    .summary = "show a function's source and instructions with their cost",
    .description =
        "Lists a function, inlined or not, with the samples on each line and instruction "
        "and the data types that its memory accesses touch. FUNCTION is a name, the end "
        "of a name, or a regular expression. It needs only the database.",
    .least_operands = 2,
    .most_operands = 2,
    .options = annotate_options,
    .shared = {&shape_options, &import_options},
    .run = run_annotate,
};
