#include "tests/support/unit.h"

#include "base/arena.h"
#include "base/map.h"
#include "base/memory.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void unit_expect_error(Error *error, const char *words, const char *file, int line)
{
    bool expected = words ? error && strstr(error->message, words) : !error;
    if (!expected)
        print_error("expected %s, got %s\n", words ? words : "success",
                    error ? error->message : "success");
    error_free(error);
    if (!expected)
        _fail(file, line);
}

uint64_t unit_random(uint64_t *seed, uint64_t bound)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_mix(*seed) % bound;
}

static char *scratch_directory;
static Arena scratch_paths;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch_directory);
    arena_free(&scratch_paths);
}

const char *unit_scratch_path(const char *name)
{
    if (!scratch_directory) {
        const char *parent = getenv("TMPDIR");
        scratch_directory = string_format("%s/stackview-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(scratch_directory));
        atexit(remove_scratch);
    }
    AUTO_FREE char *path = string_format("%s/%s", scratch_directory, name);
    return arena_string(&scratch_paths, path);
}
