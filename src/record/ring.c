#include "record/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct perf_event_attr perf_event_complete(struct perf_event_attr attributes)
{
    attributes.size = PERF_ATTR_SIZE_VER5;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC; /* as in a jitdump */
    return attributes;
}

int perf_event_open(struct perf_event_attr attributes, int pid, int cpu, unsigned long flags)
{
    attributes = perf_event_complete(attributes);
    return (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

int ring_open(Ring *ring, uint32_t cpu, size_t size)
{
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = (uint32_t)(size / 4)};
    *ring = (Ring){.descriptor = perf_event_open(owner, 0, (int)cpu, 0), .cpu = cpu, .size = size};
    if (ring->descriptor < 0)
        return errno;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    if (memory == MAP_FAILED)
        return errno;
    ring->control = memory;
    ring->data = (const uint8_t *)memory + page;
    return 0;
}

static uint64_t kernel_head(const Ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void ring_refresh(Ring *ring)
{
    ring->head = kernel_head(ring);
    ring->refreshed_tail = ring->tail;
}

const struct perf_event_header *ring_next(Ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (ring->tail == ring->head)
        return NULL;
    size_t start = ring->tail & (ring->size - 1), before_end = ring->size - start;
    const struct perf_event_header *record = (const void *)(ring->data + start);
    ring->tail += record->size;
    if (record->size <= before_end)
        return record;
    buffer_truncate(&ring->unwrapped, 0);
    buffer_append(&ring->unwrapped, record, before_end);
    buffer_append(&ring->unwrapped, ring->data, record->size - before_end);
    return (const void *)ring->unwrapped.data;
}

bool ring_may_have_filled(const Ring *ring)
{
    return kernel_head(ring) - ring->refreshed_tail + UINT16_MAX > ring->size;
}

void ring_close(Ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)sysconf(_SC_PAGESIZE) + ring->size);
    if (ring->descriptor >= 0)
        close(ring->descriptor);
    buffer_free(&ring->unwrapped);
}
