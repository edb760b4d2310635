#include "analysis/select/selection.h"
#include "analysis/select/shape_text.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/output.h"
#include "db/writer.h"
#include "profile/build/trim.h"
#include "profile/cell.h"
#include "profile/copy/copier.h"
#include "profile/copy/redact.h"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Passes on the samples of a time range, and of a wait the part that lies inside it. */
typedef struct {
    Profile *profile;
    const Shape *shape;
    bool redacts;
    SampleSink next;
} Trim;

static Error *trim_samples(void *context, const Sample *samples, size_t count)
{
    const Trim *trim = context;
    AUTO_VEC VEC(Sample) kept = {0};
    for (size_t at = 0; at < count; at++) {
        Sample sample = samples[at];
        if (profile_cut_sample(trim->profile, &sample, trim->shape->from, trim->shape->to))
            vec_push(&kept, sample);
    }
    if (trim->redacts)
        redact_numbers(&sample_table, kept.items, kept.count);
    return trim->next.take(trim->next.context, kept.items, kept.count);
}

static Error *scan_range(Trim trim)
{
    return trim.profile->store->scan_samples(trim.profile, trim.shape->from, UINT64_MAX,
                                             (SampleSink){trim_samples, &trim}, NULL);
}

/* Leaves in the totals only what the shape picks, of every event. */
static Error *cut_totals(Profile *profile, const Shape *shape)
{
    SCOPED(selection_free) Selection selection = {0};
    TRY(selection_build(profile, shape, NULL, &selection));
    if (shape_has_range(shape)) {
        VEC_EACH (total, &profile->totals)
            total->samples = total->weight = 0;
        TRY(scan_range((Trim){profile, shape, false, {trim_add_to_totals, profile}}));
    }
    bool any_left = false;
    VEC_EACH (total, &profile->totals) {
        if (!selection.threads[total->thread])
            total->samples = total->weight = 0;
        any_left |= total->samples > 0;
    }
    return any_left ? NULL : error_new("no sample is left after the cut; widen it");
}

static Error *cut_profile(const Arguments *arguments, Profile *profile, Shape *shape)
{
    static const char *const names[] = {"thread", "process", "recording", "time"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        AUTO_VEC StringVec values = option_texts(arguments, names[at]);
        VEC_EACH (value, &values)
            TRY(shape_set(shape, names[at], *value));
    }
    AUTO_BUFFER Buffer spelling = {0};
    shape_print(shape, SHAPE_AS_SHELL, &spelling);
    if (!spelling.length)
        return NULL;
    shape->idle = IDLE_INCLUDE;
    profile_warn(profile, 0, WARNING_NOTICE, "an excerpt",
                 "this file is an excerpt, made by `stackview share%s`", spelling.data);
    return cut_totals(profile, shape);
}

static Error *choose_annotations(const Arguments *arguments, Profile *profile)
{
    TRY(profile->store->load_annotations(profile));
    if (option_given(arguments, "no-source"))
        table_clear(&source_text_table, profile);
    if (option_given(arguments, "no-code"))
        VEC_EACH (bundle, &profile->annotations.bundles)
            bundle->code = (Blob){0};
    return NULL;
}

/* Whoever shares a file has most likely made it, so their own names count too. */
static size_t redact(const Arguments *arguments, Profile *profile)
{
    RedactionHints hints = {.insisted = option_texts(arguments, "redact-name")};
    struct utsname machine;
    const struct passwd *account = getpwuid(getuid());
    const char *const own[] = {uname(&machine) == 0 ? machine.nodename : NULL, getenv("USER"),
                               getenv("SUDO_USER"), account ? account->pw_name : NULL};
    for (size_t at = 0; at < COUNT_OF(own); at++)
        if (own[at])
            vec_push(&hints.names, own[at]);
    size_t left = profile_redact(profile, &hints);
    vec_free(&hints.names);
    vec_free(&hints.insisted);
    return left;
}

/* `rows` includes row 0. */
static void print_count(const char *what, size_t rows, const char *details)
{
    if (rows > 1)
        printf("  %-16s%9s%s%s\n", what, text_count(rows - 1).text, *details ? "  " : "", details);
}

static void print_contents(const char *path, const Profile *copy, bool redacted)
{
    struct stat status = {0};
    stat(path, &status);
    AUTO_BUFFER Buffer name = {0};
    text_append_safe(&name, path, strlen(path), TEXT_ONE_LINE);
    printf("%s (%s) holds:\n", name.data, text_size((uint64_t)status.st_size).text);
    print_count("recordings", copy->recordings.count,
                redacted ? "file name, date, kernel and perf versions"
                         : "path, host name, command line, date, versions");
    bool has_commands = false;
    VEC_EACH (process, &copy->processes)
        has_commands |= process->command && *process->command;
    print_count("processes", copy->processes.count,
                has_commands ? "name, PID and command line" : "name and PID");
    print_count("threads", copy->threads.count, "name and TID");
    print_count("binaries", copy->modules.count, "path and build ID");
    print_count("functions", copy->functions.count, "name, line numbers and sampled addresses");
    print_count("source files", copy->files.count, "path");
    print_count("stacks", copy->totals.count, "with their samples");
    print_count("tags", copy->tag_keys.count, "with their values, such as tracepoints' arguments");
    print_count("branch stacks", copy->branch_stacks.count, "with the addresses of their branches");
    print_count("locks", copy->wait_objects.count,
                redacted ? "name, if a global" : "address, and name if a global");
    print_count("data", copy->data_regions.count,
                redacted ? "names of globals and their fields"
                         : "names of globals and fields, mapped files, addresses");
    print_count("warnings", copy->warnings.count, "");
    print_count("notes", copy->notes.count, "with their text");
    print_count("bookmarks", copy->bookmarks.count, "");
    size_t code = 1;
    VEC_EACH (bundle, &copy->annotations.bundles)
        code += bundle->code.size > 0;
    print_count("machine code", code, "groups of sampled functions");
    print_count("source text", copy->annotations.sources.count, "files, in excerpts");
    print_count("type layouts", copy->annotations.types.count, "");
    if (redacted)
        puts("Removed: host and user names, command lines, source text, machine code, type\n"
             "layouts, tags, addresses of locks and data, and the names of directories and\n"
             "threads that are not known to be harmless. Read the notes before you publish\n"
             "them.");
}

static Error *run_share(const Arguments *arguments, int *status)
{
    (void)status;
    const char *output = option_text(arguments, "output", NULL);
    if (!output)
        return error_usage("share needs -o OUT");
    Replacement replacement;
    TRY(output_check(arguments, output, &replacement));
    AUTO_PROFILE Profile *original = NULL;
    TRY(open_database(operand_at(arguments, 0), &original));
    AUTO_SHAPE Shape shape = {0};
    TRY(cut_profile(arguments, original, &shape));
    bool redacts = option_given(arguments, "redact") || option_given(arguments, "redact-name");
    if (!redacts)
        TRY(choose_annotations(arguments, original));
    size_t names_left = redacts ? redact(arguments, original) : 0;

    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(output, &writer));
    AUTO_PROFILE Profile *copy = profile_new();
    AUTO_COPIER Copier *copier = copier_new(copy);
    copier_add(copier, original);
    TRY(scan_range((Trim){original, &shape, redacts,
                          copier_samples(copier, database_writer_samples(writer))}));
    TRY(database_writer_finish(writer, copy, replacement));
    print_contents(output, copy, redacts);
    if (names_left)
        printf("%zu function names hold an everyday word that is also a user's or host's name.\n"
               "To replace it there too, pass it to --redact-name.\n",
               names_left);
    return NULL;
}

static const Option options[] = {
    {"output", "OUT", "the database to write", 'o'},
    OPTION_FORCE,
    {"thread", "TID|NAME", "keep only this thread; repeatable", 0},
    {"process", "PID|NAME", "keep only this process; repeatable", 0},
    {"recording", "NUMBER|NAME", "keep only this part of a merged file; repeatable", 0},
    {"time", "FROM-TO", "keep only this range, in seconds from the start", 0},
    {"no-source", NULL, "leave out source text", 0},
    {"no-code", NULL, "leave out machine code", 0},
    {"redact", NULL,
     "keep only what is known to be harmless: no host or user names, private directories, command "
     "lines, source text, machine code or type layouts",
     0},
    {"redact-name", "NAME", "--redact, and replace this name wherever it is a word; repeatable", 0},
    {0},
};

const Command share_command = {
    .name = "share",
    .operands = "DB",
    .summary = "write a smaller or redacted copy",
    .description = "Writes a new database with only what the chosen samples need, and lists what "
                   "it holds. Notes and bookmarks are kept.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run_share,
};
