#include "output/report/check.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/shape_options.h"

enum {
    DEFAULT_LIMIT = 10
};

static Error *run_check(const Arguments *arguments, int *status)
{
    (void)status;
    bool as_json = option_given(arguments, "json");
    uint32_t limit = as_json ? UINT32_MAX : DEFAULT_LIMIT;
    TRY(option_unsigned(arguments, "limit", 0, UINT32_MAX, &limit));
    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_profile(arguments, operand_at(arguments, 0), &profile));
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(analysis_from_arguments(arguments, profile, &analysis));
    print_caveats(analysis);
    (as_json ? report_check_json : report_check_text)(stdout, analysis, limit);
    return NULL;
}

const Command check_command = {
    .name = "check",
    .operands = "FILE",
    .summary = "say how far the stacks can be trusted",
    .description = "Every caller-callee edge is checked against the machine code at import. This "
                   "prints the share of samples under each verdict, every suspicious recursion, "
                   "and the heaviest other findings, each with its cause and what to change.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const Option[]){
            {.name = "json", .help = "print JSON"},
            {.name = "limit",
             .value = "N",
             .help = "list N findings (default 10; all with --json)"},
            {0},
        },
    .shared = {&shape_options, &import_options},
    .run = run_check,
};
