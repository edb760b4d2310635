#include "input/perf/reader.h"

#include "base/memory.h"
#include "input/perf/scanner.h"
#include "input/records/decode.h"
#include "input/records/group.h"
#include "input/records/tracepoints.h"

enum {
    BATCH_RECORDS = 4096,
    BATCH_BYTES = 16 << 20
};

typedef struct {
    PerfBatch visible;
    PerfRecords records;
    VEC(Chunk *) chunks;
    uint64_t number;
    size_t size;     /* of its records in the input */
    size_t stranded; /* bytes of chunks that only this batch keeps */
    bool is_alive;
} Batch;

/* The kernel reports a full buffer as it happens, and a newer perf adds the sum at the end. */
typedef struct {
    uint64_t in_buffers, summed_by_perf, in_hardware;
} Losses;

typedef struct {
    RecordSource source;
    Catalogue catalogue;
    Input input;
    Scanner scanner;
    GroupCounts group_counts;
    PerfStatus status;
    Losses losses;
    VEC(Batch *) batches;
    uint64_t batches_started;
    uint64_t latest_time;
    bool has_hurried; /* records have left the queue before it was complete */
    bool has_finished;
} PerfReader;

static Batch *start_batch(PerfReader *reader)
{
    Batch *batch = NULL;
    VEC_EACH (known, &reader->batches)
        if (!(*known)->is_alive)
            batch = *known;
    if (!batch) {
        batch = NEW(Batch);
        vec_push(&reader->batches, batch);
    }
    batch->is_alive = true;
    batch->number = ++reader->batches_started;
    return batch;
}

static void release_batch(RecordSource *source, PerfBatch *used)
{
    (void)source;
    Batch *batch = (Batch *)used;
    if (!batch)
        return;
    VEC_EACH (chunk, &batch->chunks)
        chunk_drop(*chunk);
    batch->records.count = batch->chunks.count = batch->size = batch->stranded = 0;
    batch->is_alive = false;
}

static inline void keep_chunk(Batch *batch, Chunk *chunk)
{
    if (chunk->last_batch != batch->number) {
        chunk->last_batch = batch->number;
        vec_push(&batch->chunks, chunk_hold(chunk));
    }
}

/* Reads ahead for the chain, so that the sample keeps its place in time. */
static Error *join_deferred_chain(PerfReader *reader, Batch *batch, PerfRecord *record,
                                  uint64_t cookie)
{
    Scanner *scanner = &reader->scanner;
    const DeferredChain *chain;
    while (!(chain = deferred_find(&scanner->deferred, record->tid, cookie))) {
        if (scanner->has_ended || scanner->is_paused || scanner_is_full(scanner)) {
            reader->catalogue.trouble.unjoined_chains++;
            return NULL;
        }
        TRY(scanner_advance(scanner));
    }
    record->sample.deferred = chain->addresses;
    keep_chunk(batch, chain->chunk);
    return NULL;
}

static inline void note_time(PerfReader *reader, uint64_t time)
{
    if (time >= reader->latest_time)
        reader->latest_time = time;
    else if (time && reader->has_hurried)
        reader->catalogue.trouble.misplaced_records++;
}

static inline PerfRecord *next_slot(Batch *batch)
{
    vec_reserve(&batch->records, batch->records.count + 1);
    return &batch->records.items[batch->records.count];
}

static inline Error *add_sample(PerfReader *reader, Batch *batch, EventLayout *layout,
                                const RawRecord *raw)
{
    PerfRecord *record = next_slot(batch);
    SampleExtras extras;
    if (!decode_sample(layout, raw, record, &extras)) {
        reader->catalogue.trouble.bad_records++;
        return NULL;
    }
    layout->has_samples = true;
    reader->catalogue.trouble.dropped |= extras.dropped;
    if (record->time >= TIME_OF_OFF_CPU_SUMS)
        record->time = reader->latest_time;
    note_time(reader, record->time);
    if (extras.is_deferred)
        TRY(join_deferred_chain(reader, batch, record, extras.cookie));
    if (extras.counts.left > 0 && layout->read_format & READ_ID) {
        PerfRecord leader = *record;
        return group_expand(&reader->group_counts, &reader->catalogue, &leader, extras.counts,
                            &batch->records);
    }
    batch->records.count++;
    return NULL;
}

static uint64_t add_within_range(uint64_t sum, uint64_t more)
{
    return more > INT64_MAX - sum ? INT64_MAX : sum + more;
}

static void count_loss(PerfReader *reader, const EventLayout *layout, uint32_t type,
                       const PerfRecord *record)
{
    Losses *losses = &reader->losses;
    bool is_sum = layout->read_format & READ_LOST && record->time == 0;
    uint64_t *kind = type == RECORD_LOST ? &losses->in_buffers
                     : is_sum            ? &losses->summed_by_perf
                                         : &losses->in_hardware;
    *kind = add_within_range(*kind, record->lost.count);
    reader->status.lost =
        add_within_range(MAX(losses->in_buffers, losses->summed_by_perf), losses->in_hardware);
}

static void add_side_record(PerfReader *reader, Batch *batch, const EventLayout *layout,
                            const RawRecord *raw)
{
    Trouble *trouble = &reader->catalogue.trouble;
    PerfRecord *record = next_slot(batch);
    if (!decode_side_record(layout, raw, record)) {
        trouble->bad_records++;
        return;
    }
    batch->records.count++;
    if (record->time >= TIME_OF_OFF_CPU_SUMS)
        record->time = 0;
    note_time(reader, record->time);
    if (record->kind == PERF_LOST)
        count_loss(reader, layout, raw->type, record);
    reader->status.throttled += record->kind == PERF_THROTTLE;
    trouble->maps_timed_out |= record->kind == PERF_MMAP && raw->misc & MISC_MAPS_TIMED_OUT;
}

static Error *move_first_record(PerfReader *reader, Batch *batch)
{
    Queue *queue = &reader->scanner.queue;
    const Run *run = queue_first(queue);
    Chunk *chunk = run->chunk;
    RawRecord raw = run_record(queue, run);
    keep_chunk(batch, chunk);
    queue_remove_first(queue, &raw);
    batch->size += raw.size;
    if (chunk->holders == 1)
        batch->stranded += chunk->size;

    EventLayout *layout = catalogue_event_of(&reader->catalogue, &raw);
    DeferredChain chain;
    if (layout && raw.type == RECORD_SAMPLE)
        return add_sample(reader, batch, layout, &raw);
    if (layout && raw.type != RECORD_CALLCHAIN_DEFERRED)
        add_side_record(reader, batch, layout, &raw);
    else if (layout && decode_deferred_chain(layout, &raw, &chain))
        deferred_remove(&reader->scanner.deferred, chain.tid, chain.cookie);
    else
        reader->catalogue.trouble.bad_records++;
    return NULL;
}

static bool is_full(const Batch *batch)
{
    return batch->records.count >= BATCH_RECORDS || batch->size >= BATCH_BYTES ||
           batch->stranded >= 2 * BATCH_BYTES;
}

static Error *fill_batch(PerfReader *reader, Batch *batch)
{
    Scanner *scanner = &reader->scanner;
    while (!is_full(batch)) {
        const Run *first = queue_first(&scanner->queue);
        bool is_due = first && first->time <= scanner->complete;
        if (is_due || (first && scanner_is_full(scanner))) {
            reader->has_hurried |= !is_due;
            TRY(move_first_record(reader, batch));
        } else if (scanner->has_ended || scanner->is_paused ||
                   (batch->records.count > 0 && reader->input.size == 0)) {
            break; /* a pipe may keep us waiting, so hand over what there is */
        } else {
            TRY(scanner_advance(scanner));
        }
    }
    return input_check(&reader->input);
}

static Error *finish_reading(PerfReader *reader)
{
    Catalogue *catalogue = &reader->catalogue;
    if (catalogue->header.events.count == 0)
        return error_new("the recording ends before it describes any event; check that perf "
                         "record succeeded");
    if (!reader->has_finished) {
        catalogue->trouble.is_hybrid = catalogue_is_hybrid(catalogue);
        trouble_describe(&catalogue->trouble, &reader->status, &catalogue->storage);
    }
    reader->has_finished = true;
    return NULL;
}

static Error *next_batch(RecordSource *source, PerfBatch **next)
{
    PerfReader *reader = (PerfReader *)source;
    const Trouble *trouble = &reader->catalogue.trouble;
    *next = NULL;
    while (!reader->scanner.has_ended || queue_first(&reader->scanner.queue)) {
        Batch *batch = start_batch(reader);
        Error *error = fill_batch(reader, batch);
        reader->status.bytes_done = scanner_position(&reader->scanner);
        reader->status.skipped = trouble->bad_records + trouble->unknown_records;
        if (!error && batch->records.count > 0) {
            batch->visible = (PerfBatch){batch->records.items, batch->records.count};
            *next = &batch->visible;
            return NULL;
        }
        release_batch(source, &batch->visible);
        if (error || reader->scanner.is_paused) {
            reader->scanner.is_paused = false;
            return error;
        }
    }
    TRY(input_check(&reader->input));
    return finish_reading(reader);
}

static void close_reader(RecordSource *source)
{
    PerfReader *reader = (PerfReader *)source;
    VEC_EACH (batch, &reader->batches) {
        release_batch(source, &(*batch)->visible);
        vec_free(&(*batch)->records);
        vec_free(&(*batch)->chunks);
        free(*batch);
    }
    vec_free(&reader->batches);
    vec_free(&reader->status.warnings);
    group_counts_free(&reader->group_counts);
    scanner_free(&reader->scanner);
    input_close(&reader->input);
    tracepoints_free(&reader->catalogue);
    catalogue_free(&reader->catalogue);
    free(reader);
}

static PerfReader *reader_new(void)
{
    PerfReader *reader = NEW(PerfReader);
    reader->source = (RecordSource){&reader->catalogue.header, &reader->status, next_batch,
                                    release_batch, close_reader};
    catalogue_init(&reader->catalogue);
    reader->input.catalogue = &reader->catalogue;
    return reader;
}

static Error *finish_opening(PerfReader *reader, Error *error, RecordSource **source)
{
    *source = error ? NULL : &reader->source;
    scanner_init(&reader->scanner, &reader->input);
    reader->status.bytes_total = reader->input.size;
    if (error)
        close_reader(&reader->source);
    return error;
}

Error *perf_reader_open(const char *path, RecordSource **source)
{
    PerfReader *reader = reader_new();
    return finish_opening(reader, input_open_path(&reader->input, path), source);
}

Error *perf_reader_open_descriptor(int descriptor, const void *prefix, size_t prefix_size,
                                   RecordSource **source)
{
    PerfReader *reader = reader_new();
    Error *error = input_open_descriptor(&reader->input, descriptor, prefix, prefix_size);
    return finish_opening(reader, error, source);
}

Error *perf_reader_open_memory(const void *bytes, size_t size, RecordSource **source)
{
    PerfReader *reader = reader_new();
    return finish_opening(reader, input_open_memory(&reader->input, bytes, size), source);
}

RecordSource *perf_reader_open_feed(const Feed *feed)
{
    PerfReader *reader = reader_new();
    input_open_feed(&reader->input, feed);
    scanner_init(&reader->scanner, &reader->input);
    return &reader->source;
}
