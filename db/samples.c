/* Scans the samples of a time range, passing over the blocks that lie outside it. */
#include "db/store.h"
#include "profile/validate.h"

typedef struct {
    Connection *connection;
    uint64_t from, to;
    SampleSink sink;
    const Progress *progress;

    RowLoad blocks, samples;
    uint64_t samples_wanted, samples_seen, weight;
} Scan;

static Error *bad_row(const Scan *scan, const Table *table, uint64_t id, const char *column)
{
    return connection_damaged(scan->connection, impossible_cell(table, id, column));
}

static Error *pass_on(void *context)
{
    Scan *scan = context;
    Sample *samples = (void *)scan->samples.rows.items;
    size_t count = scan->samples.rows.count, kept = 0;
    uint64_t first_id = scan->samples.next - count;
    TRY(connection_damaged(scan->connection, validate_rows(scan->samples.profile, &sample_table,
                                                           samples, count, first_id)));
    for (size_t at = 0; at < count; at++) {
        if (__builtin_add_overflow(scan->weight, samples[at].weight, &scan->weight))
            return bad_row(scan, &sample_table, first_id + at, "weight");
        if (samples[at].time >= scan->from && samples[at].time < scan->to)
            samples[kept++] = samples[at];
    }
    if (kept)
        TRY(scan->sink.take(scan->sink.context, samples, kept));
    scan->samples.rows.count = 0;
    scan->samples_seen += count;
    return progress_update(scan->progress, "reading samples", scan->samples_seen,
                           scan->samples_wanted);
}

/* Blocks count from 0 here. */
static bool is_wanted(const Scan *scan, size_t block)
{
    const BlockTimes *times = (const void *)scan->blocks.rows.items;
    return block < scan->blocks.rows.count && times[block].latest >= scan->from &&
           times[block].earliest < scan->to;
}

static Error *scan_blocks(Scan *scan)
{
    TRY(load_rows(scan->connection, &scan->blocks));
    size_t blocks = scan->blocks.rows.count;
    for (size_t block = 0; block < blocks; block++)
        scan->samples_wanted += is_wanted(scan, block) ? SAMPLES_PER_BLOCK : 0;
    for (size_t first = 0, end; first < blocks; first = end + 1) {
        for (end = first; is_wanted(scan, end);)
            end++;
        if (end == first)
            continue;
        scan->samples.next = first * SAMPLES_PER_BLOCK + 1;
        scan->samples.last = end * SAMPLES_PER_BLOCK;
        TRY(load_rows(scan->connection, &scan->samples));
        if (scan->samples.next <= scan->samples.last - (end == blocks ? SAMPLES_PER_BLOCK - 1 : 0))
            return bad_row(scan, &sample_table, scan->samples.next, "id");
    }
    return pass_on(scan);
}

Error *database_scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                             const Progress *progress)
{
    const Database *database = profile->store_state;
    Scan scan = {
        database->connection,
        from,
        to,
        sink,
        progress,
        .blocks = {&sample_block_table, 1, .last = INT64_MAX},
        .samples = {&sample_table, .profile = profile, .drain = pass_on, .context = &scan}};
    Error *error = scan_blocks(&scan);
    vec_free(&scan.blocks.rows);
    vec_free(&scan.samples.rows);
    return error;
}
