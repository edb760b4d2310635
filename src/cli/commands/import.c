#include "cli/commands.h"
#include "cli/open.h"

static Error *run_import(const Arguments *arguments, int *status)
{
    (void)status;
    AUTO_IMPORT_OPTIONS ImportOptions options = {0};
    TRY(import_options_from_arguments(arguments, &options));
    const char *input = operand_at(arguments, 0);
    return import_to_database(input ? input : "perf.data", option_text(arguments, "output", NULL),
                              &options, NULL);
}

const Command import_command = {
    .name = "import",
    .operands = "[INPUT|-]",
    .summary = "turn a recording into a database",
    .description =
        "INPUT is a perf.data (the default name), a pprof profile, the output of perf script, or "
        "folded stacks; - is standard input. NAME.data becomes NAME.db, and any other name gains "
        ".db.\n"
        "A database made earlier from the same path is replaced and kept as NAME.db.old. Any other "
        "file, and a database with notes, is replaced only with --force.",
    .most_operands = 1,
    .options = (const Option[]){{"output", "DB", "write the database to DB", 'o'}, {0}},
    .shared = {&import_options},
    .run = run_import,
};
