#include "analysis/select/critical_path.h"

#include "base/map.h"
#include "base/memory.h"
#include "profile/wall.h"

typedef struct {
    uint64_t start, end, woken;
    Id total;
} LifePart;

/* A thread under all of its names. */
typedef struct {
    VEC(LifePart) parts; /* by time */
    Id recording;
    Id thread; /* its last row that the goal allows, or 0 */
    uint64_t last_ran;
    uint64_t left_at; /* when the walk last went from here to a waker */
} Life;

typedef struct {
    const Profile *profile;
    PathGoal goal;
    Id event;
    VEC(Life) lives;
    Map by_tid;    /* by recording and TID: an index into `lives`, whose first is blank */
    U32Vec by_row; /* the same, by thread id */
    CriticalPath *path;
} Walk;

static void walk_free(Walk *walk)
{
    VEC_EACH (life, &walk->lives)
        vec_free(&life->parts);
    vec_free(&walk->lives);
    vec_free(&walk->by_row);
    map_free(&walk->by_tid);
}

static Life *life_of(const Walk *walk, Id thread)
{
    return &walk->lives.items[walk->by_row.items[thread]];
}

static void list_lives(Walk *walk)
{
    const Profile *profile = walk->profile;
    vec_resize(&walk->lives, 1);
    vec_resize(&walk->by_row, profile->threads.count);
    EACH_ID (id, &profile->threads) {
        const Thread *thread = &profile->threads.items[id];
        Id recording = profile->processes.items[thread->process].recording;
        uint32_t fresh = (uint32_t)walk->lives.count;
        walk->by_row.items[id] =
            map_get_or_put(&walk->by_tid, map_pair(recording, thread->tid), fresh);
        if (walk->by_row.items[id] == fresh)
            vec_push(&walk->lives, (Life){.recording = recording});
        if (walk->goal.threads[id])
            life_of(walk, id)->thread = id;
    }
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Walk *walk = context;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &walk->profile->totals.items[sample->total];
        Sample part = *sample;
        if (total->event != walk->event || !sample_clip_wait(&part, walk->goal.from, walk->goal.to))
            continue;
        Life *life = life_of(walk, total->thread);
        vec_push(&life->parts, (LifePart){part.time - part.weight, part.time,
                                          part.time - part.delay, part.total});
        if (total->cause == WAIT_NONE && walk->goal.threads[total->thread])
            life->last_ran = MAX(life->last_ran, part.time);
    }
    return NULL;
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE(((const LifePart *)left)->start, ((const LifePart *)right)->start);
}

/* The last that starts before the time, or NULL. */
static const LifePart *part_before(const Life *life, uint64_t time)
{
    size_t low = 0, high = life->parts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (life->parts.items[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &life->parts.items[low - 1] : NULL;
}

static bool ends_later(const Walk *walk, const Life *life, const Life *other)
{
    const Thread *threads = walk->profile->threads.items;
    if (threads[life->thread].parked != threads[other->thread].parked)
        return threads[other->thread].parked;
    return life->last_ran > other->last_ran;
}

/* The threads that an exit kills run last, but had no say in it. */
static Life *prefer_main_thread(const Walk *walk, Life *last)
{
    const Profile *profile = walk->profile;
    uint32_t pid = profile->processes.items[profile->threads.items[last->thread].process].pid;
    Life *first = &walk->lives.items[map_get(&walk->by_tid, map_pair(last->recording, pid))];
    bool exits = first->thread && first->parts.count && vec_last(&last->parts).end < walk->goal.to;
    return exits && first->last_ran >= last->last_ran - last->last_ran / 20 ? first : last;
}

static void add_piece(Walk *walk, const LifePart *part, uint64_t start, uint64_t end)
{
    Sample span = {.time = end, .weight = end - start, .total = part->total, .cpu = -1};
    span.delay = end - MIN(MAX(part->woken, start), end);
    if (start < end)
        vec_push(walk->path, (PathPiece){.span = span});
}

/* When the waker's share of a wait ends, or 0 if it has none. A thread that exits wakes its parent
 * a little after its own last record. */
static uint64_t handover_time(const LifePart *wait, const Life *waker, uint64_t time)
{
    time = MIN(time, wait->woken);
    const LifePart *last = part_before(waker, time);
    /* Wakers that are only estimated can form a circle. */
    return last && last->end >= wait->start && waker->left_at != time ? MIN(time, last->end) : 0;
}

/* Appends the pieces, latest first. */
static void walk_back(Walk *walk, Life *goal)
{
    Life *life = goal;
    uint64_t time = vec_last(&goal->parts).end;
    while (true) {
        const LifePart *part = part_before(life, time);
        if (!part && life == goal)
            return;
        if (!part) {
            life = goal;
            continue;
        }
        time = MIN(time, part->end);
        const StackTotal *total = &walk->profile->totals.items[part->total];
        Life *waker = life_of(walk, total->waker);
        uint64_t handover = waker == life ? 0 : handover_time(part, waker, time);
        add_piece(walk, part, handover ? handover : part->start, time);
        time = life->left_at = handover ? handover : part->start;
        life = handover ? waker : life;
    }
}

typedef struct {
    uint64_t time;   /* in the piece, of the threads that start or stop being runnable there */
    uint64_t change; /* in the number of runnable threads by its end */
} Turnover;

/* Both sums may wrap around on the way. */
static void add_turn(const PathPiece *pieces, size_t count, uint64_t time, int sign,
                     Turnover *turns)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (pieces[middle].span.time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count)
        return;
    turns[low].time += (uint64_t)sign * MIN(pieces[low].span.time - time, pieces[low].span.weight);
    turns[low].change += (uint64_t)sign;
}

static void count_runnable(const Walk *walk, const U32Vec *lives, PathPiece *pieces, size_t count)
{
    AUTO_FREE Turnover *turns = NEW_ARRAY(Turnover, count);
    VEC_EACH (index, lives)
        VEC_EACH (part, &walk->lives.items[*index].parts) {
            uint32_t cause = walk->profile->totals.items[part->total].cause;
            bool is_blocked = cause != WAIT_NONE && cause != WAIT_PREEMPTED;
            add_turn(pieces, count, is_blocked ? part->woken : part->start, 1, turns);
            add_turn(pieces, count, part->end, -1, turns);
        }
    uint64_t threads = 0;
    for (size_t at = 0; at < count; at++) {
        pieces[at].runnable = threads * pieces[at].span.weight + turns[at].time;
        threads += turns[at].change;
    }
}

static void walk_recording(Walk *walk, const U32Vec *lives)
{
    Life *last = NULL;
    VEC_EACH (index, lives) {
        Life *life = &walk->lives.items[*index];
        vec_sort(&life->parts, compare_parts);
        if (life->thread && life->parts.count && (!last || ends_later(walk, life, last)))
            last = life;
    }
    size_t first = walk->path->count;
    if (last)
        walk_back(walk, prefer_main_thread(walk, last));
    size_t count = walk->path->count - first;
    if (!count)
        return;
    PathPiece *pieces = walk->path->items + first;
    for (size_t at = 0; at < count / 2; at++) {
        PathPiece later = pieces[at];
        pieces[at] = pieces[count - 1 - at];
        pieces[count - 1 - at] = later;
    }
    count_runnable(walk, lives, pieces, count);
}

Error *critical_path_find(Profile *profile, PathGoal goal, const Progress *progress,
                          CriticalPath *path)
{
    SCOPED(walk_free)
    Walk walk = {.profile = profile, .goal = goal, .event = wall_event(profile), .path = path};
    list_lives(&walk);
    TRY(profile->store->scan_samples(profile, goal.from, UINT64_MAX,
                                     (SampleSink){take_samples, &walk}, progress));
    AUTO_FREE U32Vec *by_recording = NEW_ARRAY(U32Vec, profile->recordings.count);
    EACH_ID (index, &walk.lives)
        vec_push(&by_recording[walk.lives.items[index].recording], index);
    EACH_ID (id, &profile->recordings) {
        walk_recording(&walk, &by_recording[id]);
        vec_free(&by_recording[id]);
    }
    return NULL;
}

bool critical_path_crosses_processes(const Profile *profile, const CriticalPath *path)
{
    const Process *last = NULL;
    VEC_EACH (piece, path) {
        Id thread = profile->totals.items[piece->span.total].thread;
        const Process *process = &profile->processes.items[profile->threads.items[thread].process];
        if (last && process->recording == last->recording && process->pid != last->pid)
            return true;
        last = process;
    }
    return false;
}
