/* Records that wait to be put in time order. perf copies each CPU's buffer whole, so a file is a
 * series of long runs that are sorted already: the queue keeps only where each run lies, and
 * merges them. */
#pragma once

#include "input/records/catalogue.h"
#include "input/records/chunk.h"

typedef struct {
    uint64_t time;     /* of the first record */
    uint64_t sequence; /* keeps the file's order among equal times */
    const uint8_t *at, *end;
    Chunk *chunk;
} Run;

/* Start with only `catalogue` set. */
typedef struct {
    const Catalogue *catalogue;
    VEC(Run) heap;
    Run growing; /* not yet in the heap; has no chunk if there is none */
    uint64_t latest_in_growing;
    uint64_t runs_started;
} Queue;

void queue_start_run(Queue *queue, const RawRecord *record, uint64_t time, Chunk *chunk);

/* The record can be taken after the next queue_settle. */
static inline void queue_add(Queue *queue, const RawRecord *record, uint64_t time, Chunk *chunk)
{
    Run *run = &queue->growing;
    if (run->chunk == chunk && run->end == record->body.at - RECORD_HEADER_SIZE &&
        time >= queue->latest_in_growing)
        run->end += record->size;
    else
        queue_start_run(queue, record, time, chunk);
    queue->latest_in_growing = time;
}

void queue_settle(Queue *queue);

/* The run that starts with the earliest record, or NULL. */
static inline const Run *queue_first(const Queue *queue)
{
    return queue->heap.count ? queue->heap.items : NULL;
}

/* The body overruns only if the file has changed since the record was added. */
static inline RawRecord run_record(const Queue *queue, const Run *run)
{
    Cursor cursor =
        cursor_over(run->at, (size_t)(run->end - run->at), queue->catalogue->header.swapped);
    return raw_record_take(&cursor);
}

/* Removes the earliest record, which the caller has read with run_record. */
void queue_remove_first(Queue *queue, const RawRecord *record);

void queue_free(Queue *queue);
