#include "analysis/flame_chart.h"

#include "analysis/tree/threads.h"
#include "base/map.h"
#include "base/memory.h"
#include "profile/wall.h"

#include <string.h>

typedef struct {
    Slice slice;         /* all of one total in one bucket */
    size_t first, depth; /* in the builder's `traces` */
    uint32_t key;        /* what it is at the level in hand */
} Candidate;

typedef struct {
    const Id *threads; /* by thread: its last row */
    Id thread;
    Map places;
    VEC(Candidate) candidates;
    U32Vec traces;
} Builder;

static void builder_free(Builder *builder)
{
    map_free(&builder->places);
    vec_free(&builder->candidates);
    vec_free(&builder->traces);
}

static void take_slice(void *context, const Slice *slice)
{
    Builder *builder = context;
    Id thread = slice->source->profile->totals.items[slice->total].thread;
    if (builder->threads[thread] != builder->thread)
        return;
    uint32_t fresh = (uint32_t)builder->candidates.count + 1;
    uint32_t place =
        map_get_or_put(&builder->places, map_pair((uint32_t)slice->bucket, slice->total), fresh);
    if (place == fresh)
        vec_push(&builder->candidates, (Candidate){.slice = *slice});
    else
        builder->candidates.items[place - 1].slice.amount += slice->amount;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *one = left, *other = right;
    int order = COMPARE(one->slice.bucket, other->slice.bucket);
    order = order ? order : COMPARE(one->key, other->key);
    order = order ? order : COMPARE(other->slice.amount, one->slice.amount);
    return order ? order : COMPARE(one->slice.total, other->slice.total);
}

/* Narrows the candidates to those whose key has the most time, and returns their count. */
static size_t keep_heaviest(Candidate **candidates, size_t count)
{
    Candidate *all = *candidates;
    qsort(all, count, sizeof *all, compare_candidates);
    size_t kept = 0;
    uint64_t most = 0, sum = 0;
    for (size_t at = 0, first = 0; at < count; at++) {
        if (all[at].key != all[first].key) {
            first = at;
            sum = 0;
        }
        sum += all[at].slice.amount;
        if (sum >= most) {
            most = sum;
            *candidates = all + first;
            kept = at - first + 1;
        }
    }
    return kept;
}

static void trace(Builder *builder, Candidate *candidate, U32Vec *links)
{
    const Analysis *source = candidate->slice.source;
    analysis_trace(source, candidate->slice.total, links);
    candidate->first = builder->traces.count;
    VEC_EACH (link, links)
        if (label_is_frame(&source->labels.items[source->links.items[*link].label]))
            vec_push(&builder->traces, *link);
    candidate->depth = builder->traces.count - candidate->first;
}

static void fill_column(Builder *builder, Candidate *candidates, size_t count, FlameChart *chart)
{
    /* Labels of different analyses cannot be compared. */
    for (size_t at = 0; at < count; at++)
        candidates[at].key = candidates[at].slice.source->selection.event;
    count = keep_heaviest(&candidates, count);
    const Analysis *source = candidates->slice.source;
    AUTO_VEC U32Vec links = {0};
    builder->traces.count = 0;
    for (size_t at = 0; at < count; at++)
        trace(builder, &candidates[at], &links);
    ChartColumn column = {.source = source, .first = chart->links.count};
    for (;; column.depth++) {
        for (Candidate *each = candidates; each < candidates + count; each++)
            each->key =
                column.depth < each->depth
                    ? source->links.items[builder->traces.items[each->first + column.depth]].label
                    : 0;
        count = keep_heaviest(&candidates, count);
        if (!candidates->key)
            break;
        vec_push(&chart->links, builder->traces.items[candidates->first + column.depth]);
    }
    for (size_t at = 0; at < count; at++)
        candidates[at].key = candidates[at].slice.state;
    keep_heaviest(&candidates, count);
    column.total = candidates->slice.total;
    column.state = candidates->slice.state;
    chart->columns.items[candidates->slice.bucket] = column;
}

Error *flame_chart_build(const Chronology *chronology, const TimeAxis *axis, Id thread,
                         const Progress *progress, FlameChart *chart)
{
    AUTO_FREE Id *threads = thread_groups(chronology->view->profile, GROUP_THREAD);
    SCOPED(builder_free) Builder builder = {.threads = threads, .thread = threads[thread]};
    vec_resize(&chart->columns, axis->buckets);
    TRY(chronology_scan(chronology, axis, (SliceSink){take_slice, &builder, true}, progress));
    vec_sort(&builder.candidates, compare_candidates);
    Candidate *candidates = builder.candidates.items;
    for (size_t first = 0, end = 0; first < builder.candidates.count; first = end) {
        while (end < builder.candidates.count &&
               candidates[end].slice.bucket == candidates[first].slice.bucket)
            end++;
        fill_column(&builder, candidates + first, end - first, chart);
    }
    return NULL;
}

void flame_chart_free(FlameChart *chart)
{
    vec_free(&chart->columns);
    vec_free(&chart->links);
}

const Link *flame_chart_link(const FlameChart *chart, size_t bucket, size_t level)
{
    const ChartColumn *column = &chart->columns.items[bucket];
    return level < column->depth
               ? &column->source->links.items[chart->links.items[column->first + level]]
               : NULL;
}

const char *flame_chart_name(const FlameChart *chart, size_t bucket, size_t level)
{
    const ChartColumn *column = &chart->columns.items[bucket];
    if (level < column->depth)
        return column->source->labels.items[flame_chart_link(chart, bucket, level)->label].name;
    if (level > column->depth || column->state == WAIT_NONE)
        return NULL;
    return column->state == WAIT_OTHER ? "waiting" : wait_cause_name(column->state);
}

size_t flame_chart_shared(const FlameChart *chart, size_t bucket)
{
    size_t level = 0;
    for (; bucket; level++) {
        const char *own = flame_chart_name(chart, bucket, level);
        const char *last = flame_chart_name(chart, bucket - 1, level);
        if (!own || !last || strcmp(own, last) != 0 ||
            !flame_chart_link(chart, bucket, level) != !flame_chart_link(chart, bucket - 1, level))
            break;
    }
    return level;
}
