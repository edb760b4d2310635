/* Whatever database loads must be valid and safe to print, with its samples and annotations. */
#include "base/memory.h"
#include "db/reader.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static char *scratch_path;

static void remove_scratch(void)
{
    unlink(scratch_path);
}

static void write_scratch(const uint8_t *bytes, size_t size)
{
    if (!scratch_path) {
        scratch_path = string_format("input-%d.db", getpid());
        atexit(remove_scratch);
    }
    int descriptor = open(scratch_path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    REQUIRE(ftruncate(descriptor, (off_t)size) == 0);
    close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Profile *profile;
    write_scratch(bytes, size);
    if (!succeeded(database_load(scratch_path, &profile)))
        return 0;
    require_sound(profile);
    SampleSink sink = {require_known_totals, profile};
    succeeded(profile->store->scan_samples(profile, 0, UINT64_MAX, sink, NULL));
    succeeded(profile->store->load_annotations(profile));
    profile_free(profile);
    return 0;
}
