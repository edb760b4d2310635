/* Scans the samples of a time range, passing over the blocks that lie outside it. */
#include "base/memory.h"
#include "db/seal.h"
#include "db/store.h"
#include "db/stretch.h"
#include "profile/validate.h"

typedef struct {
    Connection *connection;
    uint64_t from, to;
    SampleSink sink;
    const StretchSink *stretches; /* or NULL */
    const Progress *progress;

    RowLoad blocks, samples;
    bool *summed; /* by block: the sink has taken its sums */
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
    return block < scan->blocks.rows.count && !scan->summed[block] &&
           times[block].latest >= scan->from && times[block].earliest < scan->to;
}

static Error *scan_blocks(Scan *scan)
{
    TRY(load_rows(scan->connection, &scan->blocks));
    size_t blocks = scan->blocks.rows.count;
    scan->summed = NEW_ARRAY(bool, blocks);
    if (scan->stretches && seal_is_intact(scan->connection->db))
        TRY(stretches_read(scan->connection, scan->samples.profile, *scan->stretches, scan->summed,
                           blocks));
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

static Error *scan_every_row(Scan *scan)
{
    scan->samples.next = 1;
    scan->samples.last = INT64_MAX;
    scan->samples.allows_gaps = true;
    TRY(load_rows(scan->connection, &scan->samples));
    return pass_on(scan);
}

static void scan_start(Scan *scan, Profile *profile)
{
    scan->connection = ((const Database *)profile->store_state)->connection;
    scan->blocks = (RowLoad){&sample_block_table, 1, .last = INT64_MAX};
    scan->samples = (RowLoad){&sample_table, .profile = profile, .drain = pass_on, .context = scan};
}

static void scan_free(Scan *scan)
{
    free(scan->summed);
    vec_free(&scan->blocks.rows);
    vec_free(&scan->samples.rows);
}

Error *database_scan_stretches(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                               const StretchSink *stretches, const Progress *progress)
{
    const Database *database = profile->store_state;
    SCOPED(scan_free)
    Scan scan = {
        .from = from, .to = to, .sink = sink, .stretches = stretches, .progress = progress};
    scan_start(&scan, profile);
    return database->has_edited_samples ? scan_every_row(&scan) : scan_blocks(&scan);
}

Error *database_scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                             const Progress *progress)
{
    return database_scan_stretches(profile, from, to, sink, NULL, progress);
}

typedef struct {
    uint64_t samples, weight;
} Tally;

typedef struct {
    const Scan *scan;
    Tally *tallies; /* for each total */
    uint64_t count;
    bool fits_blocks;
} Audit;

static Error *tally(void *context, const Sample *samples, size_t count)
{
    Audit *audit = context;
    const BlockTimes *times = (const void *)audit->scan->blocks.rows.items;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        size_t block = audit->count++ / SAMPLES_PER_BLOCK;
        audit->fits_blocks &= block < audit->scan->blocks.rows.count &&
                              sample->time >= times[block].earliest &&
                              sample->time <= times[block].latest;
        audit->tallies[sample->total].samples++;
        audit->tallies[sample->total].weight += sample->weight;
    }
    return NULL;
}

/* A recording without a duration, as from folded text, may have totals alone. */
static bool bears_out_totals(const Profile *profile, const Tally *tallies)
{
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        Id process = profile->threads.items[total->thread].process;
        Id recording = profile->processes.items[process].recording;
        if ((tallies[id].samples || profile->recordings.items[recording].duration) &&
            (tallies[id].samples * profile->events.items[total->event].scale != total->samples ||
             tallies[id].weight != total->weight))
            return false;
    }
    return true;
}

void database_audit_samples(Profile *profile)
{
    static const char summary[] = "samples edited by hand, so views may disagree";
    Database *database = profile->store_state;
    if (seal_is_intact(database->connection->db))
        return;
    AUTO_FREE Tally *tallies = NEW_ARRAY(Tally, profile->totals.count);
    SCOPED(scan_free) Scan scan = {.to = UINT64_MAX};
    Audit audit = {&scan, tallies, .fits_blocks = true};
    scan.sink = (SampleSink){tally, &audit};
    scan_start(&scan, profile);
    Error *error = load_rows(scan.connection, &scan.blocks);
    if (!error)
        error = scan_every_row(&scan);
    database->has_edited_samples = error || !audit.fits_blocks ||
                                   scan.samples.next != audit.count + 1 ||
                                   !bears_out_totals(profile, tallies);
    error_free(error); /* a view that needs the samples meets it again */
    bool needs_warning = database->has_edited_samples;
    EACH_ID (id, &profile->warnings)
        needs_warning &= strcmp(profile->warnings.items[id].summary, summary) != 0;
    if (needs_warning)
        profile_warn(profile, 0, WARNING_DISTORTS, summary,
                     "table sample or stack_total was changed after the import: --time and the "
                     "timeline count the first and other views the second, so they may disagree; "
                     "import again, and leave samples out with `stackview share`");
}
