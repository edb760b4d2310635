/* One CPU's buffer, which the kernel fills with the records of all our counters there. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>

typedef struct {
    int descriptor; /* of an event of our own, so the buffer outlives any recorded thread */
    uint32_t cpu;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* a power of two */
    uint64_t head, tail;
    uint64_t refreshed_tail; /* as it was at ring_refresh */
    Buffer unwrapped;
} Ring;

/* Returns an errno value. Whether or not it succeeds, call ring_close. */
int ring_open(Ring *ring, uint32_t cpu, size_t size);

/* Makes what the kernel has written so far available to ring_next. */
void ring_refresh(Ring *ring);

/* The next record in one piece, valid until the next call; then NULL. Its room goes back to the
 * kernel with that next call. */
const struct perf_event_header *ring_next(Ring *ring);

/* Whether the kernel may have lacked room for a record, up to now. Ask once ring_next has given
 * NULL: a reader that is held up midway frees room after the loss. */
bool ring_may_have_filled(const Ring *ring);

void ring_close(Ring *ring);

/* Sets the attributes' size, and the clock that all our records share. */
struct perf_event_attr perf_event_complete(struct perf_event_attr attributes);

/* The system call, on completed attributes. Returns a descriptor, or -1. */
int perf_event_open(struct perf_event_attr attributes, int pid, int cpu, unsigned long flags);
