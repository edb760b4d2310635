#include "input/perf/scanner.h"

#include "base/memory.h"
#include "input/records/bounds.h"
#include "input/records/decode.h"
#include "input/records/dropped.h"
#include "input/records/metadata.h"

/* The most that one advance reads. */
enum {
    STEP_SIZE = 256 << 10
};

void scanner_init(Scanner *scanner, Input *input)
{
    *scanner = (Scanner){.input = input,
                         .queue = {.catalogue = input->catalogue},
                         .clocks = NEW_ARRAY(StreamClock, input->streams.count)};
}

/* In a round perf empties every CPU's buffer once. So what is still to come was not yet in a
 * buffer during the round before, and is later than all that was. */
static void finish_round(StreamClock *clock)
{
    clock->complete = clock->latest_of_last_round;
    clock->latest_of_last_round = clock->latest;
}

static void note_deferred_chain(Scanner *scanner, const RawRecord *record, Chunk *chunk)
{
    const EventLayout *layout = catalogue_event_of(scanner->input->catalogue, record);
    DeferredChain chain = {.chunk = chunk};
    if (layout && decode_deferred_chain(layout, record, &chain))
        deferred_add(&scanner->deferred, chain);
}

static inline void enqueue(Scanner *scanner, const RawRecord *record, Chunk *chunk)
{
    StreamClock *clock = &scanner->clocks[scanner->slowest];
    uint64_t time = catalogue_sort_time(scanner->input->catalogue, record);
    if (time > clock->latest && time < TIME_OF_OFF_CPU_SUMS)
        clock->latest = time;
    queue_add(&scanner->queue, record, time, chunk);
    if (record->type == RECORD_CALLCHAIN_DEFERRED)
        note_deferred_chain(scanner, record, chunk);
}

static Error *take_record(Scanner *scanner, const RawRecord *record, Chunk *chunk)
{
    Catalogue *catalogue = scanner->input->catalogue;
    uint32_t type = record->type;
    if (type == RECORD_SAMPLE || type == RECORD_CALLCHAIN_DEFERRED || is_side_record(type))
        enqueue(scanner, record, chunk);
    else if (type >= RECORD_FIRST_OF_TOOL && type <= RECORD_LAST_OF_TOOL)
        return metadata_read_record(catalogue, *record);
    else if (type <= RECORD_LAST_OF_KERNEL)
        catalogue->trouble.dropped |= dropped_with_record(type);
    else if (catalogue->trouble.unknown_records++ == 0)
        catalogue->trouble.first_unknown_type = type;
    return NULL;
}

static Error *read_step(Scanner *scanner)
{
    Stream *stream = &scanner->input->streams.items[scanner->slowest];
    StreamClock *clock = &scanner->clocks[scanner->slowest];
    for (size_t size = 0; size < STEP_SIZE;) {
        RawRecord record;
        Chunk *chunk;
        if (!stream_next(stream, &record, &chunk)) {
            const Feed *feed = scanner->input->feed;
            scanner->is_paused = feed && !feed->has_ended && !stream->source.error;
            if (scanner->is_paused)
                return NULL;
            *clock = (StreamClock){.complete = UINT64_MAX, .has_ended = true};
            return stream_close(stream);
        }
        if (record.type == RECORD_FINISHED_ROUND) {
            finish_round(clock);
            return NULL;
        }
        TRY(take_record(scanner, &record, chunk));
        size += record.size;
    }
    /* A directory's further files have no rounds, but each is one CPU's and so nearly sorted. */
    if (scanner->slowest > 0)
        finish_round(clock);
    return NULL;
}

Error *scanner_advance(Scanner *scanner)
{
    Error *error = read_step(scanner);
    queue_settle(&scanner->queue);
    for (size_t index = 0; index < scanner->input->streams.count; index++)
        if (scanner->clocks[index].complete < scanner->clocks[scanner->slowest].complete)
            scanner->slowest = index;
    scanner->complete = scanner->clocks[scanner->slowest].complete;
    scanner->has_ended = scanner->clocks[scanner->slowest].has_ended;
    return error;
}

bool scanner_is_full(const Scanner *scanner)
{
    return scanner->queue.heap.count >= PERF_LIMIT_RUNS ||
           scanner->deferred.alive >= PERF_LIMIT_DEFERRED_CHAINS - STEP_SIZE / 16 ||
           chunk_pool_is_full(&scanner->input->pool);
}

uint64_t scanner_position(const Scanner *scanner)
{
    uint64_t position = 0;
    VEC_EACH (stream, &scanner->input->streams)
        position += stream->source.offset;
    return position;
}

void scanner_free(Scanner *scanner)
{
    queue_free(&scanner->queue);
    deferred_free(&scanner->deferred);
    free(scanner->clocks);
}
