/* A scan statistic. For each function, running sums (Page's test) propose the stretches in which it
 * is more common than usual, and a likelihood ratio scores them. */
#include "analysis/spike.h"

#include "analysis/tree/threads.h"
#include "base/map.h"
#include "base/memory.h"

#include <math.h>

enum {
    BUCKET_NANOSECONDS = 1000000, /* also the time that counts as one observation */
    LEAST_BUCKETS = 64,
    MOST_BUCKETS = 8192,
    MOST_SLICES = 1 << 22, /* of waits, which reach into every bucket for each thread */
    LEAST_RISE = 2,        /* with many samples, even a slight drift is no chance */
    LEAST_SCORE = 12,      /* one in 160,000 by chance */
};

/* By how much a function's odds may have risen. */
static const double RISES[] = {3, 16, 256};

typedef struct {
    uint32_t bucket;
    Id total;
    double count;
} Tally;

typedef struct {
    double sum, hits;
    size_t first;
} Run;

typedef struct {
    double all, here; /* observations, in the whole and in the present bucket */
    size_t stamp;     /* the last tally that it was counted for, against recursion */
    size_t next;      /* the bucket after its last */
    Run runs[COUNT_OF(RISES)];
} Suspect;

typedef struct {
    const Analysis *source;
    bool has_spans;
    TimeAxis axis;
    Map places;
    VEC(Tally) tallies;
    double *before; /* by bucket: all observations before it */
    Suspect *suspects;
    size_t stamp;
    U32Vec present;
    Spike best;
} Finder;

static void finder_free(Finder *finder)
{
    map_free(&finder->places);
    vec_free(&finder->tallies);
    vec_free(&finder->present);
    free(finder->before);
    free(finder->suspects);
}

/* When a thread lacks a CPU depends on other programs, and says nothing about this one. */
static void take_slice(void *context, const Slice *slice)
{
    Finder *finder = context;
    if (slice->source != finder->source || slice->state == WAIT_PREEMPTED ||
        (finder->has_spans && slice->amount == slice->delay))
        return;
    uint32_t bucket = (uint32_t)slice->bucket, fresh = (uint32_t)finder->tallies.count + 1;
    uint32_t place = map_get_or_put(&finder->places, map_pair(bucket, slice->total), fresh);
    if (place == fresh)
        vec_push(&finder->tallies, (Tally){bucket, slice->total, 0});
    double count =
        finder->has_spans ? (double)(slice->amount - slice->delay) / BUCKET_NANOSECONDS : 1;
    /* However long a thread ran, one sample is all that says where. */
    if (slice->state == WAIT_NONE && slice->length > BUCKET_NANOSECONDS)
        count *= BUCKET_NANOSECONDS / (double)slice->length;
    finder->tallies.items[place - 1].count += count;
    finder->before[bucket + 1] += count;
}

static int compare_tallies(const void *left, const void *right)
{
    const Tally *one = left, *other = right;
    return COMPARE(map_pair(one->bucket, one->total), map_pair(other->bucket, other->total));
}

static void count_functions(Finder *finder, const Tally *tally)
{
    const Analysis *source = finder->source;
    finder->stamp++;
    for (LinkId id = analysis_leaves(source)[tally->total]; id;
         id = source->links.items[id].parent) {
        LabelId label = source->links.items[id].label;
        Suspect *suspect = &finder->suspects[label];
        if (suspect->stamp == finder->stamp || source->labels.items[label].kind == LABEL_MARKER ||
            !label_is_frame(&source->labels.items[label]))
            continue;
        suspect->stamp = finder->stamp;
        if (suspect->here == 0)
            vec_push(&finder->present, label);
        suspect->here += tally->count;
    }
}

static double surprise(double seen, double expected)
{
    return seen > 0 ? seen * log(seen / expected) : 0;
}

static double stacks_score(double hits, double count, double usual)
{
    return surprise(hits, count * usual) + surprise(count - hits, count * (1 - usual));
}

/* More work than usual adds to the score, but at most as much as the stacks gave. */
static void judge(Finder *finder, LabelId label, const Run *run, size_t end)
{
    double all = finder->before[finder->axis.buckets];
    double count = finder->before[end] - finder->before[run->first];
    double usual = finder->suspects[label].all / all;
    if (run->hits < LEAST_RISE * count * usual)
        return;
    double score = stacks_score(run->hits, count, usual);
    double even = all * (double)(end - run->first) / (double)finder->axis.buckets;
    if (!finder->has_spans && count > even)
        score += MIN(score, surprise(count, even) - count + even);
    /* Of the frames of one stack, the innermost of the user's comes to be named. */
    bool is_mine = finder->source->labels.items[label].origin == ORIGIN_MINE;
    score *= is_mine ? 1.001 : 1;
    if (score > finder->best.score)
        finder->best = (Spike){time_axis_start(&finder->axis, run->first),
                               time_axis_start(&finder->axis, end),
                               finder->source,
                               label,
                               0,
                               0,
                               MIN(run->hits / count, 1),
                               usual,
                               score};
}

static void advance(Finder *finder, LabelId label, size_t bucket)
{
    Suspect *suspect = &finder->suspects[label];
    const double *before = finder->before;
    double usual = suspect->all / before[finder->axis.buckets];
    for (size_t at = 0; at < COUNT_OF(RISES) && usual * LEAST_RISE <= 1; at++) {
        Run *run = &suspect->runs[at];
        double cost = log1p(usual * (RISES[at] - 1));
        run->sum -= cost * (before[bucket] - before[suspect->next]);
        if (run->sum <= 0)
            *run = (Run){.first = bucket};
        double gain = suspect->here * log(RISES[at]) - cost * (before[bucket + 1] - before[bucket]);
        run->sum += gain;
        run->hits += suspect->here;
        if (gain > 0)
            judge(finder, label, run, bucket + 1);
    }
    suspect->next = bucket + 1;
}

static void search(Finder *finder)
{
    vec_sort(&finder->tallies, compare_tallies);
    for (size_t bucket = 0; bucket < finder->axis.buckets; bucket++)
        finder->before[bucket + 1] += finder->before[bucket];
    const Profile *profile = finder->source->profile;
    AUTO_FREE double *sums = NEW_ARRAY(double, profile->totals.count);
    VEC_EACH (tally, &finder->tallies)
        sums[tally->total] += tally->count;
    EACH_ID (id, &profile->totals)
        if (sums[id] > 0)
            count_functions(finder, &(Tally){.total = id, .count = sums[id]});
    VEC_EACH (label, &finder->present)
        finder->suspects[*label] = (Suspect){.all = finder->suspects[*label].here};
    finder->present.count = 0;
    VEC_EACH (tally, &finder->tallies) {
        count_functions(finder, tally);
        if (tally != &vec_last(&finder->tallies) && tally[1].bucket == tally->bucket)
            continue;
        VEC_EACH (label, &finder->present) {
            advance(finder, *label, tally->bucket);
            finder->suspects[*label].here = 0;
        }
        finder->present.count = 0;
    }
}

static bool is_inside(const Finder *finder, const Tally *tally)
{
    uint64_t start = time_axis_start(&finder->axis, tally->bucket);
    return start >= finder->best.from && start < finder->best.to;
}

/* The label's innermost link in a stack of the spike, or 0. */
static LinkId link_in_spike(const Finder *finder, const Tally *tally, LabelId label)
{
    const Analysis *source = finder->source;
    LinkId link = is_inside(finder, tally) ? analysis_leaves(source)[tally->total] : 0;
    while (link && source->links.items[link].label != label)
        link = source->links.items[link].parent;
    return link;
}

/* Names the spike after this function instead, if it marks the stretch at least half as well. */
static bool rename_spike(Finder *finder, LabelId label)
{
    double hits = 0, count = 0;
    VEC_EACH (tally, &finder->tallies) {
        count += is_inside(finder, tally) ? tally->count : 0;
        hits += link_in_spike(finder, tally, label) ? tally->count : 0;
    }
    Spike *best = &finder->best;
    double usual = finder->suspects[label].all / finder->before[finder->axis.buckets];
    if (hits < LEAST_RISE * count * usual ||
        2 * stacks_score(hits, count, usual) <
            stacks_score(best->share * count, count, best->usual))
        return false;
    best->label = label;
    best->share = MIN(hits / count, 1);
    best->usual = usual;
    return true;
}

/* A function deep in a library is often the rarest of its stack, but means little to the user. The
 * user's own caller is a better name, and else the function that it called. */
static void leave_library(Finder *finder)
{
    const Link *links = finder->source->links.items;
    const Label *labels = finder->source->labels.items;
    if (labels[finder->best.label].origin == ORIGIN_MINE)
        return;
    AUTO_FREE double *counts = NEW_ARRAY(double, finder->source->labels.count);
    double all = 0;
    LabelId caller = 0, callee = 0;
    VEC_EACH (tally, &finder->tallies) {
        LinkId link = link_in_spike(finder, tally, finder->best.label);
        all += link ? tally->count : 0;
        for (LabelId called = 0; link; link = links[link].parent) {
            LabelId label = links[link].label;
            if (labels[label].kind != LABEL_FUNCTION)
                continue;
            if (labels[label].origin == ORIGIN_MINE) {
                counts[label] += tally->count;
                callee = counts[label] > counts[caller] ? called : callee;
                caller = counts[label] > counts[caller] ? label : caller;
                break;
            }
            called = label;
        }
    }
    if (2 * counts[caller] <= all || rename_spike(finder, caller))
        return;
    finder->best.caller = caller;
    if (callee)
        rename_spike(finder, callee);
}

static Id find_thread(const Finder *finder)
{
    const Analysis *source = finder->source;
    AUTO_FREE Id *lasts = thread_groups(source->profile, GROUP_THREAD);
    AUTO_FREE double *counts = NEW_ARRAY(double, source->profile->threads.count);
    Id most = 0;
    VEC_EACH (tally, &finder->tallies) {
        Id thread = lasts[source->profile->totals.items[tally->total].thread];
        counts[thread] += link_in_spike(finder, tally, finder->best.label) ? tally->count : 0;
        most = counts[thread] > counts[most] ? thread : most;
    }
    return most;
}

Error *spike_find(const Chronology *chronology, uint64_t from, uint64_t to,
                  const Progress *progress, Spike *spike)
{
    const Profile *profile = chronology->view->profile;
    bool has_spans = profile->events.items[chronology->view->selection.event].kind == EVENT_OFF_CPU;
    SCOPED(finder_free)
    Finder finder = {.source = has_spans ? chronology->waiting : chronology->running,
                     .has_spans = has_spans,
                     .axis = time_axis(profile, from, to, 0),
                     .best.score = LEAST_SCORE};
    uint64_t buckets = MIN((finder.axis.to - from) / BUCKET_NANOSECONDS, MOST_BUCKETS);
    if (chronology->waiting)
        buckets = MIN(buckets, MOST_SLICES / profile->threads.count);
    finder.axis.buckets = MAX(buckets, LEAST_BUCKETS);
    finder.before = NEW_ARRAY(double, finder.axis.buckets + 1);
    *spike = (Spike){0};
    if (!finder.source)
        return NULL;
    finder.suspects = NEW_ARRAY(Suspect, finder.source->labels.capacity);
    TRY(chronology_scan(chronology, &finder.axis, (SliceSink){take_slice, &finder, false},
                        progress));
    search(&finder);
    if (finder.best.to)
        leave_library(&finder);
    *spike = finder.best;
    spike->thread = find_thread(&finder);
    return NULL;
}

void spike_describe(const Spike *spike, Buffer *out)
{
    const Label *labels = spike->source->labels.items;
    buffer_add(out, labels[spike->label].name);
    if (spike->caller)
        buffer_format(out, " under %s", labels[spike->caller].name);
    buffer_format(out, " is in %.*f%% of the stacks, against %.2g%% overall", spike->share < 0.1,
                  100 * spike->share, 100 * spike->usual);
}
