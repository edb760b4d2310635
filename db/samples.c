/* Scans the samples of a time range, passing over the blocks that lie outside it. */
#include "base/memory.h"
#include "db/numbers.h"
#include "db/store.h"

#include <inttypes.h>

typedef struct {
    uint64_t first, last; /* ids of sample_block */
} BlockRun;

typedef struct {
    Connection *connection;
    const Profile *profile;
    uint64_t from, to;
    SampleSink sink;
    const Progress *progress;

    VEC(BlockRun) runs;
    uint64_t blocks_seen, blocks_wanted;
    uint64_t next_id, samples_seen, weight;
    size_t count;
    Sample batch[SAMPLES_PER_BLOCK];
} Scan;

static Error *bad_row(const Scan *scan, const char *table, uint64_t id)
{
    return connection_damaged(scan->connection,
                              error_new("row %" PRIu64 " of table %s is impossible", id, table));
}

static Error *visit_block(void *context, const NumberRow *row)
{
    Scan *scan = context;
    uint64_t id = row->id, earliest = row->values[0], latest = row->values[1];
    if (id != scan->blocks_seen + 1 ||
        scan->blocks_seen * SAMPLES_PER_BLOCK > scan->connection->file_size)
        return bad_row(scan, "sample_block", scan->blocks_seen + 1);
    scan->blocks_seen++;
    if (latest < scan->from || earliest >= scan->to)
        return NULL;
    scan->blocks_wanted++;
    if (scan->runs.count && vec_last(&scan->runs).last == id - 1)
        vec_last(&scan->runs).last = id;
    else
        vec_push(&scan->runs, (BlockRun){id, id});
    return NULL;
}

static Error *flush_batch(Scan *scan)
{
    if (scan->count)
        TRY(scan->sink.take(scan->sink.context, scan->batch, scan->count));
    scan->count = 0;
    return progress_update(scan->progress, "reading samples", scan->samples_seen,
                           scan->blocks_wanted * SAMPLES_PER_BLOCK);
}

static Error *visit_sample(void *context, const NumberRow *row)
{
    enum {
        TIME,
        TOTAL,
        CPU,
        WEIGHT
    };
    Scan *scan = context;
    const uint64_t *values = row->values;
    if (row->id != scan->next_id || !values[TOTAL] ||
        values[TOTAL] >= scan->profile->totals.count || values[CPU] > INT32_MAX ||
        __builtin_add_overflow(scan->weight, values[WEIGHT], &scan->weight))
        return bad_row(scan, "sample", scan->next_id);
    scan->next_id++;
    int32_t cpu = row->nulls & 1U << CPU ? -1 : (int32_t)values[CPU];
    if (values[TIME] >= scan->from && values[TIME] < scan->to)
        scan->batch[scan->count++] = (Sample){values[TIME], values[WEIGHT], (Id)values[TOTAL], cpu};
    return ++scan->samples_seen % SAMPLES_PER_BLOCK ? NULL : flush_batch(scan);
}

static Error *scan_runs(Scan *scan)
{
    TRY(scan_numbers(scan->connection,
                     &(NumberScan){&sample_block_table, 1, INT64_MAX, visit_block, scan}));
    VEC_EACH (run, &scan->runs) {
        scan->next_id = (run->first - 1) * SAMPLES_PER_BLOCK + 1;
        uint64_t last = run->last * SAMPLES_PER_BLOCK;
        TRY(scan_numbers(scan->connection,
                         &(NumberScan){&sample_table, scan->next_id, last, visit_sample, scan}));
        uint64_t at_least = run->last == scan->blocks_seen ? last - SAMPLES_PER_BLOCK + 1 : last;
        if (scan->next_id <= at_least)
            return bad_row(scan, "sample", scan->next_id);
    }
    return flush_batch(scan);
}

Error *database_scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                             const Progress *progress)
{
    const Database *database = profile->store_state;
    AUTO_FREE Scan *scan = NEW(Scan);
    scan->connection = database->connection;
    scan->profile = profile;
    scan->from = from;
    scan->to = to;
    scan->sink = sink;
    scan->progress = progress;
    Error *error = scan_runs(scan);
    vec_free(&scan->runs);
    return error;
}
