/* An entry is the section's bytes and then their hash. */
#include "symbols/dwarf/section_cache.h"

#include "base/interner.h"
#include "base/memory.h"
#include "base/os/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE_VARIABLE "STACKVIEW_CACHE_SIZE"

static const uint64_t DEFAULT_LIMIT = UINT64_C(2) << 30;
enum {
    SMALLEST_ENTRY = 256 * 1024
};

static bool parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMG";
    char *end;
    *size = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]))
        return false;
    if (!*end)
        return true;
    const char *unit = strchr(units, toupper((unsigned char)*end));
    return unit && !end[1] &&
           !__builtin_mul_overflow(*size, UINT64_C(1024) << 10 * (unit - units), size);
}

Error *section_cache_open(SectionCache *cache)
{
    *cache = (SectionCache){.limit = DEFAULT_LIMIT};
    const char *size = getenv(SIZE_VARIABLE);
    if (size && *size && !parse_size(size, &cache->limit))
        return error_new(SIZE_VARIABLE " is \"%s\": give a size such as 500M or 4G, or 0", size);
    AUTO_FREE char *parent = directory_for_cache();
    if (parent && cache->limit)
        cache->directory = string_format("%s/sections", parent);
    return NULL;
}

void section_cache_close(SectionCache *cache)
{
    free(cache->directory);
}

bool section_cache_wants(const SectionCache *cache, size_t size)
{
    return cache->directory && size >= SMALLEST_ENTRY && size + sizeof(uint64_t) <= cache->limit;
}

static bool map_if_intact(int descriptor, void *place, size_t size)
{
    uint64_t hash;
    if (pread(descriptor, &hash, sizeof hash, (off_t)size) != sizeof hash)
        return false;
    int flags = MAP_PRIVATE | MAP_FIXED;
    if (mmap(place, size, PROT_READ, flags | MAP_POPULATE, descriptor, 0) != MAP_FAILED &&
        hash_bytes(place, size) == hash)
        return true;
    if (mmap(place, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        memory_exhausted();
    return false;
}

bool section_cache_map(const SectionCache *cache, const char *key, void *place, size_t size)
{
    AUTO_FREE char *path = string_format("%s/%s", cache->directory, key);
    int descriptor = file_open_regular(path, NULL);
    if (descriptor < 0)
        return false;
    bool is_intact = map_if_intact(descriptor, place, size);
    if (is_intact)
        futimens(descriptor, NULL);
    else
        unlink(path);
    close(descriptor);
    return is_intact;
}

typedef struct {
    const char *name;
    uint64_t size;
    struct timespec used;
} Entry;

static int compare_newest_first(const void *left, const void *right)
{
    struct timespec a = ((const Entry *)left)->used, b = ((const Entry *)right)->used;
    return a.tv_sec != b.tv_sec ? COMPARE(b.tv_sec, a.tv_sec) : COMPARE(b.tv_nsec, a.tv_nsec);
}

static void shrink_to(const SectionCache *cache, uint64_t limit)
{
    DIR *directory = opendir(cache->directory);
    if (!directory)
        return;
    AUTO_VEC VEC(Entry) entries = {0};
    Arena names = {0};
    struct stat status;
    for (const struct dirent *item; (item = readdir(directory));)
        if (fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            vec_push(&entries,
                     (Entry){arena_string(&names, item->d_name), status.st_size, status.st_mtim});
    vec_sort(&entries, compare_newest_first);
    uint64_t total = 0;
    VEC_EACH (entry, &entries) {
        total += entry->size;
        if (total > limit)
            unlinkat(dirfd(directory), entry->name, 0);
    }
    arena_free(&names);
    closedir(directory);
}

void section_cache_store(const SectionCache *cache, const char *key, Blob bytes)
{
    error_free(directory_create(cache->directory));
    /* The file has no name until it is whole, so a killed import leaves nothing behind. */
    int descriptor = open(cache->directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    uint64_t hash = hash_bytes(bytes.bytes, bytes.size);
    if (file_write_all(descriptor, bytes.bytes, bytes.size) &&
        file_write_all(descriptor, &hash, sizeof hash)) {
        AUTO_FREE char *nameless = string_format("/proc/self/fd/%d", descriptor);
        AUTO_FREE char *path = string_format("%s/%s", cache->directory, key);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
            shrink_to(cache, cache->limit);
    }
    close(descriptor);
}
