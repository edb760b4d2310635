#include "cli/commands.h"
#include "cli/import_options.h"
#include "cli/parse.h"
#include "cli/record/cargo_build.h"
#include "cli/record/perf_run.h"
#include "cli/record/record_run.h"
#include "db/reader.h"

#include <unistd.h>

/* As perf does with perf.data, a run replaces the last one's database and keeps it as NAME.old. */
static Error *check_database(const char *path, bool force)
{
    if (force || access(path, F_OK) != 0)
        return NULL;
    AUTO_PROFILE Profile *earlier = NULL;
    error_free(database_peek(path, &earlier));
    if (earlier && earlier->notes.count == 1 && earlier->bookmarks.count == 1)
        return NULL;
    return error_new("%s %s; pass --force to replace it, or name another file with -o", path,
                     earlier ? "holds notes or bookmarks" : "exists and is no database of ours");
}

static Error *browse(const char *database, int *status)
{
    SCOPED(arguments_free) Arguments arguments = {.command = &browse_command};
    vec_push(&arguments.operands, database);
    return browse_command.run(&arguments, status);
}

static Error *run_record(const Arguments *arguments, int *status)
{
    const char *database = option_text(arguments, "output", "perf.db");
    bool needs_perf = option_given(arguments, "perf-args") || option_given(arguments, "keep");
    SCOPED(record_options_free) RecordOptions recording = {0};
    AUTO_IMPORT_OPTIONS ImportOptions options = {0};
    TRY(record_options_read(arguments, &recording));
    if (needs_perf && recording.plan.sampling.has_wall)
        return error_usage(
            "--wall needs stackview's own recorder, which --perf-args and --keep turn off; leave "
            "those out, or give perf the scheduler's events yourself");
    if (!needs_perf)
        TRY(record_options_read_events(arguments, &recording));
    TRY(import_options_from_arguments(arguments, &options));
    TRY(check_database(database, options.force));
    SCOPED(cargo_build_free) CargoBuild build = {0};
    if (arguments->command == &cargo_command) {
        TRY(cargo_build(&build, &arguments->operands));
        recording.plan.target.command = &build.command;
    }
    bool should_exit = false;
    TRY(needs_perf ? perf_run(arguments, &recording, &options, database)
                   : record_run(&recording, &options, database, &should_exit));
    if (should_exit || option_given(arguments, "no-browse") || !isatty(STDOUT_FILENO))
        return NULL;
    return browse(database, status);
}

static Error *run_cargo(const Arguments *arguments, int *status)
{
    AUTO_VEC StringVec words = {0};
    vec_push(&words, "cargo");
    VEC_EACH (word, &arguments->operands)
        vec_push(&words, *word);
    Arguments whole = *arguments;
    whole.operands = words;
    return run_record(&whole, status);
}

static const Option options[] = {
    {"output", "DB", "the database to write (default: perf.db)", 'o'},
    {"no-browse", NULL, "stop when the database is written", 0},
    {"perf-args", "ARGS", "record with perf, and give it these options too; repeatable", 0},
    {"keep", "FILE", "record with perf, and keep its recording under this name", 0},
    {0},
};

const Command record_command = {
    .name = "record",
    .operands = "[-- COMMAND...]",
    .summary = "record a program, then browse it",
    .description =
        "Samples stacks and writes a database; perf need not be installed. Ctrl-C ends "
        "the recording early and keeps it. An earlier database becomes DB.old, unless it "
        "holds notes. The browser opens if standard output is a terminal.",
    .most_operands = ANY_NUMBER,
    .operands_are_command = true,
    .options = options,
    .shared = {&record_options, &import_options},
    .run = run_record,
};

const Command cargo_command = {
    .name = "cargo",
    .operands = "run|test|bench [ARGS...]",
    .summary = "build a Rust program, then record and browse it",
    .description = "Has cargo build with debug info, without a change to the manifest, and then "
                   "records only the programs that it would have run, as `stackview record` does. "
                   "Our options go before cargo's subcommand. Documentation tests are left out.",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .operands_are_command = true,
    .options = options,
    .shared = {&record_options, &import_options},
    .run = run_cargo,
};
