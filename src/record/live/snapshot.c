#include "record/live/snapshot.h"

#include "base/memory.h"
#include "db/reader.h"
#include "db/writer.h"

typedef struct {
    Live *live;
    Samples samples;
    size_t archived; /* after those, the first so many of the archive */
    bool has_annotations, was_annotated;
} Snapshot;

typedef struct {
    uint64_t from, to;
    SampleSink next;
} Range;

static Error *pass_range(void *context, const Sample *samples, size_t count)
{
    const Range *range = context;
    AUTO_VEC Samples inside = {0};
    for (size_t at = 0; at < count; at++)
        if (samples[at].time >= range->from && samples[at].time < range->to)
            vec_push(&inside, samples[at]);
    return inside.count ? range->next.take(range->next.context, inside.items, inside.count) : NULL;
}

static Error *scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                           const Progress *progress)
{
    (void)progress;
    const Snapshot *snapshot = profile->store_state;
    Range range = {from, to, sink};
    TRY(pass_range(&range, snapshot->samples.items, snapshot->samples.count));
    return history_scan(snapshot->live->history, snapshot->archived,
                        (SampleSink){pass_range, &range});
}

Error *snapshot_annotate(Profile *profile)
{
    Snapshot *snapshot = profile->store_state;
    if (snapshot->has_annotations)
        return NULL;
    snapshot->has_annotations = true;
    pthread_mutex_lock(&snapshot->live->lock);
    Error *error = pipeline_annotate(snapshot->live->pipeline, profile);
    pthread_mutex_unlock(&snapshot->live->lock);
    return error;
}

static Error *load_annotations(Profile *profile)
{
    ((Snapshot *)profile->store_state)->was_annotated = true;
    return snapshot_annotate(profile);
}

static Error *save_as(Profile *profile, const char *path)
{
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(path, &writer));
    TRY(snapshot_annotate(profile));
    TRY(scan_samples(profile, 0, UINT64_MAX, database_writer_samples(writer), NULL));
    TRY(database_writer_finish(writer, profile, REPLACE_NOTHING));
    return database_attach(path, profile);
}

static void close_store(Profile *profile)
{
    Snapshot *snapshot = profile->store_state;
    vec_free(&snapshot->samples);
    free(snapshot);
}

static const ProfileStore store = {.scan_samples = scan_samples,
                                   .load_annotations = load_annotations,
                                   .save_as = save_as,
                                   .close = close_store};

Error *snapshot_take(Live *live, bool is_whole, Profile **profile)
{
    pthread_mutex_lock(&live->lock);
    Error *error = pipeline_snapshot(live->pipeline, profile);
    SCOPED(history_free) History open = {0};
    if (!error)
        error = pipeline_add_open_spans(live->pipeline, *profile, history_sink(&open));
    pthread_mutex_unlock(&live->lock);
    TRY(error);
    Snapshot *snapshot = NEW(Snapshot);
    snapshot->live = live;
    VEC_EACH (sample, &open.newest)
        vec_push(&snapshot->samples, *sample);
    if (is_whole)
        snapshot->archived = live->history->archived;
    else
        history_cut(live->history, live_now(live), *profile, &snapshot->samples);
    live_describe(live, *profile);
    (*profile)->store = &store;
    (*profile)->store_state = snapshot;
    return NULL;
}

bool snapshot_was_annotated(const Profile *profile)
{
    return profile->store == &store && ((const Snapshot *)profile->store_state)->was_annotated;
}
