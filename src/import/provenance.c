#include "import/provenance.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char input_key[] = "import_input";
static const char fingerprint_key[] = "import_fingerprint";
static const char missing_key[] = "import_missing_files";

char *absolute_path(const char *path)
{
    char *resolved = strcmp(path, "-") == 0 ? NULL : realpath(path, NULL);
    return resolved ? resolved : string_copy(path);
}

static char *safe_absolute_path(const char *path)
{
    AUTO_FREE char *absolute = absolute_path(path);
    Buffer safe = {0};
    text_append_safe(&safe, absolute, strlen(absolute), TEXT_ONE_LINE);
    return buffer_take(&safe);
}

static void describe_file(Buffer *facts, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    AUTO_FREE char *absolute = absolute_path(path);
    buffer_format(facts, "%s %jd %ju", absolute, (intmax_t)status.st_size,
                  (uintmax_t)status.st_ino);
    buffer_format(facts, " %jd.%ld\n", (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static void describe_paths(Buffer *facts, const char *option, const StringVec *paths)
{
    VEC_EACH (path, paths) {
        struct stat status;
        AUTO_FREE char *absolute = absolute_path(*path);
        buffer_format(facts, "%s %s\n", option, absolute);
        if (stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            describe_file(facts, *path);
    }
}

static NumberText fingerprint(const char *input, const ImportOptions *options)
{
    AUTO_BUFFER Buffer facts = {0};
    const CaptureOptions *capture = &options->capture;
    const char *servers = getenv("DEBUGINFOD_URLS");
    buffer_format(&facts, "%s %d %d %d %s\n", PACKAGE_VERSION, capture->no_source, capture->no_code,
                  capture->all_code, servers ? servers : "");
    describe_file(&facts, input);
    describe_paths(&facts, "symfs", &options->search.symfs);
    describe_paths(&facts, "debug-dir", &options->search.debug_dirs);
    describe_paths(&facts, "binary", &options->search.binaries);
    describe_paths(&facts, "source-dir", &capture->source_dirs);
    describe_paths(&facts, "source-map", &capture->source_maps);
    NumberText hex;
    snprintf(hex.text, sizeof hex.text, "%016" PRIx64, hash_bytes(facts.data, facts.length));
    return hex;
}

void provenance_note_input(Profile *profile, const char *input, const ImportOptions *options)
{
    AUTO_FREE char *path = safe_absolute_path(input);
    profile_set_meta(profile, input_key, path);
    profile_set_meta(profile, fingerprint_key, fingerprint(input, options).text);
}

/* A path that is there but could not be used would otherwise look new at every start. */
void provenance_note_missing_files(Profile *profile, BinaryFinder *finder)
{
    AUTO_VEC StringVec paths = {0};
    finder_missing_paths(finder, &paths);
    AUTO_BUFFER Buffer lines = {0};
    VEC_EACH (path, &paths)
        if (text_is_safe(*path, strlen(*path), TEXT_ONE_LINE) && access(*path, F_OK) != 0)
            buffer_format(&lines, "%s\n", *path);
    profile_set_meta(profile, missing_key, buffer_text(&lines));
}

bool provenance_is_of(const Profile *database, const char *input)
{
    AUTO_FREE char *path = safe_absolute_path(input);
    return strcmp(profile_meta(database, input_key), path) == 0;
}

static bool can_be_read_again(const char *input)
{
    struct stat status;
    return strcmp(input, "-") != 0 && stat(input, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

bool provenance_is_current(const Profile *database, const char *input, const ImportOptions *options)
{
    if (!can_be_read_again(input) ||
        strcmp(profile_meta(database, fingerprint_key), fingerprint(input, options).text) != 0)
        return false;
    AUTO_FREE char *lines = string_copy(profile_meta(database, missing_key));
    char *rest = lines;
    for (const char *path; (path = strsep(&rest, "\n"));)
        if (access(path, F_OK) == 0)
            return false;
    return true;
}
