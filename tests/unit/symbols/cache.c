#include "base/memory.h"
#include "symbols/dwarf/section_cache.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    SIZE = 300 * 1024
};

static void store(const SectionCache *cache, const char *key, time_t used)
{
    AUTO_FREE uint8_t *bytes = memset(memory_alloc(SIZE, 1), key[0], SIZE);
    section_cache_store(cache, key, (Blob){bytes, SIZE});
    AUTO_FREE char *path = string_format("%s/%s", cache->directory, key);
    if (utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_sec = used}, {.tv_sec = used}}, 0) != 0)
        skip(); /* the file system has no O_TMPFILE */
}

static bool holds(const SectionCache *cache, const char *key, size_t size)
{
    uint8_t *place = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_held = section_cache_map(cache, key, place, size);
    assert_int_equal(place[size - 1], is_held ? key[0] : 0);
    munmap(place, size);
    return is_held;
}

TEST(the_least_recently_used_entry_makes_room)
{
    setenv("XDG_CACHE_HOME", unit_scratch_path("cache"), 1);
    setenv("STACKVIEW_CACHE_SIZE", "700k", 1);
    SectionCache cache;
    assert_ok(section_cache_open(&cache));
    assert_true(section_cache_wants(&cache, SIZE));
    assert_false(section_cache_wants(&cache, (size_t)3 * SIZE));
    store(&cache, "a", 1);
    store(&cache, "b", 2);
    assert_true(holds(&cache, "a", SIZE));
    store(&cache, "c", 3);
    assert_false(holds(&cache, "b", SIZE));
    assert_true(holds(&cache, "a", SIZE));
    assert_true(holds(&cache, "c", SIZE));
    assert_false(holds(&cache, "c", SIZE - 8));
    assert_false(holds(&cache, "a", SIZE + 8));
    section_cache_close(&cache);
}

TEST(bad_sizes_are_refused)
{
    const char *sizes[] = {"-1", "1X", "G", "1GB", "99999999999999G"};
    for (size_t at = 0; at < COUNT_OF(sizes); at++) {
        SectionCache cache;
        setenv("STACKVIEW_CACHE_SIZE", sizes[at], 1);
        assert_fails(section_cache_open(&cache), "give a size");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_entry_makes_room),
        cmocka_unit_test(bad_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
