#include "cli/open.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/heap.h"
#include "cli/import_summary.h"
#include "cli/meter.h"
#include "db/reader.h"
#include "import/import.h"
#include "import/provenance.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char default_recording[] = "perf.data", default_database[] = "perf.db";

/* Whether the input has no lasting name, and so no place beside it. */
static bool is_stream(const char *input)
{
    struct stat status;
    return strcmp(input, "-") == 0 || strcmp(input, "/dev/stdin") == 0 ||
           text_starts_with(input, "/dev/fd/") || text_starts_with(input, "/proc/self/fd/") ||
           (stat(input, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static char *database_beside(const char *input)
{
    if (is_stream(input))
        return string_copy(default_database);
    size_t length = strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    AUTO_FREE char *stem = string_copy_n(input, length);
    if (text_ends_with(stem, ".data"))
        stem[length - strlen(".data")] = '\0';
    return string_format("%s.db", stem);
}

/* Root may write anywhere, but should respect a directory that was made read-only. */
static bool can_create(const char *path)
{
    AUTO_FREE char *copy = string_copy(path);
    const char *directory = dirname(copy);
    struct stat status;
    return stat(directory, &status) == 0 && status.st_mode & 0222 && access(directory, W_OK) == 0;
}

static Error *usual_database(const char *input, char **database)
{
    *database = database_beside(input);
    AUTO_FREE char *cache = directory_for_cache();
    if (can_create(*database) || !cache)
        return NULL;
    AUTO_FREE char *beside = *database;
    AUTO_FREE char *absolute = absolute_path(input);
    AUTO_FREE char *directory = string_format("%s/databases", cache);
    *database = string_format("%s/%016" PRIx64 "-%s", directory,
                              hash_bytes(absolute, strlen(absolute)), path_base_name(beside));
    return directory_create(directory);
}

static Profile *peek(const char *database)
{
    Profile *profile = NULL;
    Error *error = database_peek(database, &profile);
    error_free(error);
    return error ? NULL : profile;
}

/* Refuses before the work is done. The notes are looked for again at its end. */
static Error *check_output(const char *input, const char *output, const ImportOptions *options)
{
    struct stat old, source;
    if (stat(output, &old) != 0)
        return NULL;
    if (stat(input, &source) == 0 && source.st_dev == old.st_dev && source.st_ino == old.st_ino)
        return error_new("%s is the input itself; choose another name with -o", output);
    if (options->force)
        return NULL;
    AUTO_PROFILE Profile *earlier = peek(output);
    if (!earlier || !provenance_is_of(earlier, input))
        return error_new("%s exists and was not imported from %s; pass --force to replace it, or "
                         "use `stackview import -o` to choose another name",
                         output, input);
    if (earlier->notes.count > 1 || earlier->bookmarks.count > 1)
        return error_new("%s holds notes or bookmarks, and importing %s again would replace it; "
                         "open it by its own name, rename it, or pass --force",
                         output, input);
    return NULL;
}

static Error *check_input_exists(const char *input)
{
    if (strcmp(input, "-") == 0 || access(input, F_OK) == 0)
        return NULL;
    return error_new("cannot open %s: %s; check the name, or record with "
                     "`stackview record -- COMMAND`",
                     input, strerror(errno));
}

static Error *import_with_meter(ImportJob job, bool is_kept, Profile *profile)
{
    Meter meter;
    job.progress = &meter.progress;
    meter_start(&meter);
    Error *error = import_run(&job, profile);
    uint64_t elapsed = meter_stop(&meter);
    if (!error && !(job.database && *job.database))
        import_summary_print(profile, is_kept ? job.output : NULL, elapsed);
    return error;
}

static ImportJob replacing_job(const char *input, const char *output, const ImportOptions *options)
{
    return (ImportJob){.input = input,
                       .output = output,
                       .replacement = options->force ? REPLACE_KEEPING_OLD : REPLACE_UNLESS_NOTED,
                       .options = options};
}

Error *import_over_any(const char *input, const char *output, const ImportOptions *options)
{
    AUTO_PROFILE Profile *imported = profile_new();
    return import_with_meter(replacing_job(input, output, options), true, imported);
}

Error *import_to_database(const char *input, const char *output, const ImportOptions *options,
                          Profile **profile)
{
    TRY(check_input_exists(input));
    AUTO_FREE char *usual = NULL;
    if (!output)
        TRY(usual_database(input, &usual));
    ImportJob job = replacing_job(input, output ? output : usual, options);
    job.database = profile;
    TRY(check_output(input, job.output, options));

    AUTO_PROFILE Profile *imported = profile_new();
    TRY(import_with_meter(job, true, imported));
    if (profile && !*profile) {
        TRY(database_attach(job.output, imported));
        *profile = imported;
        imported = NULL;
    }
    return NULL;
}

/* The database has a name only between being finished and being opened. */
static Error *open_stream(const char *input, const ImportOptions *options, Profile **profile)
{
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return error_system(errno, "cannot name a temporary file");
    AUTO_FREE char *pattern = temporary_pattern();
    AUTO_FREE char *temporary = string_format("%s-%016" PRIx64, pattern, unique);
    if (!can_create(temporary))
        return error_new("cannot write a temporary file in %s; set TMPDIR", dirname(temporary));
    ImportJob job = {.input = input,
                     .output = temporary,
                     .replacement = REPLACE_NOTHING,
                     .options = options,
                     .database = profile};
    AUTO_PROFILE Profile *imported = profile_new();
    mode_t usual = umask(0077);
    Error *error = import_with_meter(job, false, imported);
    umask(usual);
    if (error || *profile)
        return error;
    TRY(database_attach_temporary(temporary, imported));
    imported->path = profile_text(imported, strcmp(input, "-") == 0 ? "/dev/stdin" : input);
    *profile = imported;
    imported = NULL;
    return NULL;
}

static Error *load_database(const char *path, Profile **profile)
{
    enum {
        HEAP_BYTES_A_FILE_BYTE = 8,
        MOST_HEAP = 512 << 20
    };
    struct stat status;
    if (stat(path, &status) == 0)
        heap_prepare(MIN(HEAP_BYTES_A_FILE_BYTE * (size_t)status.st_size, MOST_HEAP));
    return database_load(path, profile);
}

Error *open_database(const char *path, Profile **profile)
{
    *profile = NULL;
    if (!database_is_sqlite(path))
        TRY(import_load_database(path, profile));
    return *profile ? NULL : load_database(path, profile);
}

static bool is_reusable(const char *database, const char *input, const ImportOptions *options)
{
    AUTO_PROFILE Profile *earlier = options->force ? NULL : peek(database);
    return earlier && provenance_is_current(earlier, input, options);
}

static Error *open_recording(const char *input, const ImportOptions *options, Profile **profile)
{
    if (is_stream(input))
        return open_stream(input, options, profile);
    AUTO_FREE char *beside = database_beside(input);
    if (is_reusable(beside, input, options))
        return load_database(beside, profile);
    AUTO_FREE char *usual = NULL;
    TRY(usual_database(input, &usual));
    if (strcmp(usual, beside) != 0 && is_reusable(usual, input, options))
        return load_database(usual, profile);
    return import_to_database(input, usual, options, profile);
}

static const char *default_file(void)
{
    struct stat recording, database;
    if (stat(default_database, &database) != 0)
        return default_recording;
    if (stat(default_recording, &recording) != 0)
        return default_database;
    int order = COMPARE(recording.st_mtim.tv_sec, database.st_mtim.tv_sec);
    if (order ? order > 0 : recording.st_mtim.tv_nsec > database.st_mtim.tv_nsec)
        return default_recording;
    return default_database;
}

Error *open_profile(const Arguments *arguments, const char *path, Profile **profile)
{
    AUTO_IMPORT_OPTIONS ImportOptions options = {0};
    TRY(import_options_from_arguments(arguments, &options));
    if (!path && access(default_recording, F_OK) != 0 && access(default_database, F_OK) != 0)
        return error_new("there is no perf.db or perf.data here; name a file, or record with "
                         "`stackview record -- COMMAND`");
    path = path ? path : default_file();
    TRY(check_input_exists(path));
    *profile = NULL;
    if (database_is_sqlite(path))
        return load_database(path, profile);
    return open_recording(path, &options, profile);
}
