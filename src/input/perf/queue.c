#include "input/perf/queue.h"

#include "input/perf/byte_source.h"

static bool comes_before(const Run *left, const Run *right)
{
    return left->time != right->time ? left->time < right->time : left->sequence < right->sequence;
}

static void swap_runs(Run *left, Run *right)
{
    Run held = *left;
    *left = *right;
    *right = held;
}

void queue_settle(Queue *queue)
{
    if (!queue->growing.chunk)
        return;
    vec_push(&queue->heap, queue->growing);
    queue->growing.chunk = NULL;
    Run *runs = queue->heap.items;
    for (size_t at = queue->heap.count - 1; at > 0; at = (at - 1) / 2) {
        if (!comes_before(&runs[at], &runs[(at - 1) / 2]))
            break;
        swap_runs(&runs[at], &runs[(at - 1) / 2]);
    }
}

void queue_start_run(Queue *queue, const RawRecord *record, uint64_t time, Chunk *chunk)
{
    queue_settle(queue);
    const uint8_t *start = record->body.at - RECORD_HEADER_SIZE;
    queue->growing =
        (Run){time, queue->runs_started++, start, start + record->size, chunk_hold(chunk)};
}

static void sink_first(Queue *queue)
{
    Run *runs = queue->heap.items;
    for (size_t at = 0, child = 1; child < queue->heap.count; at = child, child = 2 * at + 1) {
        if (child + 1 < queue->heap.count && comes_before(&runs[child + 1], &runs[child]))
            child++;
        if (!comes_before(&runs[child], &runs[at]))
            break;
        swap_runs(&runs[at], &runs[child]);
    }
}

void queue_remove_first(Queue *queue, const RawRecord *record)
{
    Run *run = queue->heap.items;
    run->at = record->body.overrun ? run->end : run->at + record->size;
    if (run->at < run->end) {
        prefetch_headers(run->at, (size_t)(run->end - run->at), record->size);
        RawRecord next = run_record(queue, run);
        run->time = catalogue_sort_time(queue->catalogue, &next);
    } else {
        chunk_drop(run->chunk);
        *run = queue->heap.items[--queue->heap.count];
    }
    sink_first(queue);
}

void queue_free(Queue *queue)
{
    queue_settle(queue);
    VEC_EACH (run, &queue->heap)
        chunk_drop(run->chunk);
    vec_free(&queue->heap);
}
