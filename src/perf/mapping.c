#include "perf/mapping.h"

#include "base/memory.h"
#include "perf/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    _Atomic(const uint8_t *) start; /* NULL marks a free slot */
    atomic_size_t size;
    atomic_bool has_failed;
} Guard;

static Guard guards[2 * PERF_LIMIT_DIRECTORY_FILES];
static struct sigaction earlier_action;
static size_t page_size;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    for (Guard *guard = guards; guard < guards + COUNT_OF(guards); guard++) {
        const uint8_t *start = guard->start;
        size_t offset = (uintptr_t)info->si_addr - (uintptr_t)start;
        if (!start || offset >= guard->size)
            continue;
        offset -= offset % page_size;
        guard->has_failed = true;
        if (mmap((void *)(start + offset), guard->size - offset, PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void install_handler(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

Error *mapping_open(int descriptor, uint64_t size, MappedFile *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *file = (MappedFile){0};
    if (size == 0)
        return NULL;
    pthread_once(&once, install_handler);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_system(errno, "cannot map the recording into memory");
    for (Guard *guard = guards; guard < guards + COUNT_OF(guards); guard++) {
        const uint8_t *none = NULL;
        if (atomic_compare_exchange_strong(&guard->start, &none, bytes)) {
            guard->has_failed = false;
            guard->size = size;
            *file = (MappedFile){bytes, size};
            return NULL;
        }
    }
    munmap(bytes, size);
    return error_new("too many recordings are open at once");
}

static Guard *guard_of(const MappedFile *file)
{
    Guard *guard = guards;
    while (guard->start != file->bytes)
        guard++;
    return guard;
}

bool mapping_has_failed(const MappedFile *file)
{
    return file->bytes && guard_of(file)->has_failed;
}

void mapping_close(MappedFile *file)
{
    if (file->bytes) {
        Guard *guard = guard_of(file);
        guard->size = 0;
        guard->start = NULL;
    }
    file_unmap(file);
}

int temporary_file_open(void)
{
    /* Not /tmp, which is often held in memory. */
    const char *directory = getenv("TMPDIR");
    AUTO_FREE char *path =
        string_format("%s/stackview-XXXXXX", directory && *directory ? directory : "/var/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}
