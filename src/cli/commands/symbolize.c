#include "cli/commands.h"
#include "cli/import_options.h"
#include "cli/meter.h"
#include "cli/open.h"
#include "cli/output.h"
#include "db/writer.h"
#include "import/symbolise_again.h"
#include "profile/copy/copier.h"

static Error *nothing_found(const char *input, const Profile *profile)
{
    AUTO_BUFFER Buffer wanted = {0};
    size_t count = 0;
    VEC_EACH (module, &profile->modules)
        if (module->kind == MODULE_USER && *module->path && module->symbols < SYMBOLS_LINES &&
            !count++)
            buffer_format(&wanted, "%s (build ID %s)", module->path,
                          *module->build_id ? module->build_id : "unknown");
    if (!count)
        return error_new("every program and library in %s has its names and lines already", input);
    return error_new("found nothing to add to %s: pass the debug file of %s%s through --binary or "
                     "--debug-dir",
                     input, buffer_text(&wanted),
                     count > 1 ? ", or of another module that `stackview info` lists," : "");
}

static Error *write_copy(Profile *profile, DatabaseWriter *writer, Replacement replacement)
{
    AUTO_PROFILE Profile *copy = profile_new();
    AUTO_COPIER Copier *copier = copier_new(copy);
    copier_add(copier, profile);
    SampleSink samples = copier_samples(copier, database_writer_samples(writer));
    TRY(profile->store->scan_samples(profile, 0, UINT64_MAX, samples, NULL));
    return database_writer_finish(writer, copy, replacement);
}

static void print_summary(const char *output, const Profile *profile, const U32Vec *improved)
{
    print_notice("wrote %s", output);
    VEC_EACH (id, improved) {
        const Module *module = &profile->modules.items[*id];
        fprintf(stderr, "  %s: %s\n", module->path, module->symbol_source);
    }
    VEC_EACH (warning, &profile->warnings)
        if (*warning->text)
            print_notice("warning: %s", warning->text);
}

static Error *run_symbolize(const Arguments *arguments, int *status)
{
    (void)status;
    const char *input = operand_at(arguments, 0);
    const char *output = option_text(arguments, "output", NULL);
    if (!output)
        return error_usage("symbolize needs -o OUT");
    AUTO_IMPORT_OPTIONS ImportOptions options = {0};
    TRY(import_options_from_arguments(arguments, &options));
    Replacement replacement;
    TRY(output_check(arguments, output, &replacement));
    AUTO_PROFILE Profile *profile = NULL;
    TRY(open_database(input, &profile));
    TRY(profile->store->load_annotations(profile));
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(output, &writer));

    AUTO_VEC U32Vec improved = {0};
    Meter meter;
    meter_start(&meter);
    Error *error = symbolise_again(profile, &options, &meter.progress, &improved);
    meter_stop(&meter);
    TRY(error);
    if (!improved.count)
        return nothing_found(input, profile);
    TRY(write_copy(profile, writer, replacement));
    print_summary(output, profile, &improved);
    return NULL;
}

const Command symbolize_command = {
    .name = "symbolize",
    .operands = "DB",
    .summary = "add names to a database imported without them",
    .description = "Looks for each module's binary and debug file by build ID, and writes a copy "
                   "of DB with the names, inline chains and source that they add. The recording "
                   "is not needed. Stacks are not unwound again.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const Option[]){{"output", "OUT", "the database to write", 'o'}, {0}},
    .shared = {&import_options},
    .run = run_symbolize,
};
