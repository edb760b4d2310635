#include "symbols/elf/range_index.h"

#include "base/bisect.h"

void range_index_add(RangeIndex *index, Range range)
{
    if (range.start < range.end)
        vec_push(index, range);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const Range *)left)->start, ((const Range *)right)->start);
}

static void sort_by_start(RangeIndex *index)
{
    for (size_t at = 1; at < index->count; at++) {
        if (index->items[at].start < index->items[at - 1].start) {
            vec_sort(index, compare_starts);
            return;
        }
    }
}

static void heap_push(RangeIndex *heap, Range range)
{
    size_t at = heap->count;
    vec_push(heap, range);
    for (; at && heap->items[(at - 1) / 2].rank < range.rank; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = range;
}

static void heap_pop(RangeIndex *heap)
{
    Range last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && heap->items[child + 1].rank > heap->items[child].rank)
            child++;
        if (heap->items[child].rank <= last.rank)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

/* Sweeps upwards, keeping the ranges that have begun in a heap with the winner on top. */
void range_index_finish(RangeIndex *index)
{
    sort_by_start(index);
    RangeIndex pieces = {0};
    AUTO_VEC RangeIndex open = {0};
    vec_reserve(&pieces, index->count);
    uint64_t address = 0;
    for (size_t next = 0; next < index->count || open.count;) {
        if (!open.count)
            address = index->items[next].start;
        while (next < index->count && index->items[next].start <= address)
            heap_push(&open, index->items[next++]);
        Range piece = open.items[0];
        piece.start = address;
        if (next < index->count)
            piece.end = MIN(piece.end, index->items[next].start);
        vec_push(&pieces, piece);
        address = piece.end;
        while (open.count && open.items[0].end <= address)
            heap_pop(&open);
    }
    vec_free(index);
    *index = pieces;
}

const Range *range_index_find(const RangeIndex *index, uint64_t address)
{
    size_t found = BISECT(at, index->count, index->items[at].end <= address);
    return found < index->count && index->items[found].start <= address ? &index->items[found]
                                                                        : NULL;
}

size_t first_at_least(const uint64_t *numbers, size_t count, uint64_t wanted)
{
    return BISECT(at, count, numbers[at] < wanted);
}
