#include "import/tally/wall_tally.h"

#include "base/memory.h"
#include "import/tally/wait_cause.h"
#include "import/tally/wait_objects.h"
#include "import/unwind/expression.h"
#include "import/unwind/unwind.h"
#include "input/records/format.h"
#include "input/records/probe.h"
#include "input/records/tracepoints.h"
#include "profile/wall.h"

enum {
    /* A tracepoint's common_flags, and sched_switch's prev_state. */
    IN_HARD_INTERRUPT = 0x08,
    IN_SOFT_INTERRUPT = 0x10,
    STATES_OF_SLEEP = 0xff,
    STATE_UNINTERRUPTIBLE = 0x02,
    STATES_OF_DEATH = 0x30,
};

typedef enum {
    ROLE_NONE,
    ROLE_CPU,
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_PROBE,
} Role;

typedef struct WallTally {
    VEC(Role) roles; /* by PerfEvent.index */
    const ArchitectureInfo *architecture;
    bool is_ours, has_wakings, has_switch_records;
    Id event;
    Lives lives;
    CauseFinder causes;
    WaitObjects objects;
    Map processes; /* the latest row of each pid */
} WallTally;

bool event_serves_wall(const PerfEvent *event)
{
    return text_starts_with(event->name, WALL_EVENT_PREFIX);
}

static Role role_of(const PerfEvent *event)
{
    const char *name = event->name + (event_serves_wall(event) ? strlen(WALL_EVENT_PREFIX) : 0);
    if (strcmp(event->name, PROBE_EVENT_NAME) == 0)
        return ROLE_PROBE;
    if (text_starts_with(name, "sched:sched_waking"))
        return ROLE_WAKING;
    if (event_marks_switch(event))
        return ROLE_SWITCH;
    bool is_cycles = event->type == EVENT_TYPE_HARDWARE && (uint32_t)event->config == 0;
    return event->is_clock || is_cycles ? ROLE_CPU : ROLE_NONE;
}

void wall_tally_events(Tally *tally, const PerfHeader *header)
{
    bool is_ours = false, has_scheduler = false;
    VEC_EACH (event, &header->events) {
        is_ours |= role_of(*event) == ROLE_PROBE;
        has_scheduler |= role_of(*event) == ROLE_SWITCH && (*event)->format;
    }
    if (!tally->wall && !is_ours && !has_scheduler)
        return;
    if (!tally->wall) {
        tally->wall = NEW(WallTally);
        tally->wall->causes.modules = tally->modules;
    }
    WallTally *wall = tally->wall;
    wall->is_ours = is_ours;
    wall->architecture = architecture_info(recording_architecture(header));
    wall->roles.count = 0;
    VEC_EACH (event, &header->events) {
        vec_push(&wall->roles, role_of(*event));
        wall->has_wakings |=
            vec_last(&wall->roles) == ROLE_WAKING && !(*event)->frequency && (*event)->period <= 1;
    }
}

/* A new row for a known pid comes of an exec. */
static Moment moment_of(Tally *tally, const Entry *entry)
{
    Profile *profile = tally->builder->profile;
    Id thread = tally_thread(tally, entry->task), process = profile->threads.items[thread].process;
    Id last = map_get(&tally->wall->processes, entry->record->pid);
    if (process > last) {
        profile->processes.items[process].parent = last;
        map_put(&tally->wall->processes, entry->record->pid, process);
    }
    return (Moment){entry->record->pid, entry->record->tid, thread, entry->record->time};
}

static void take_fork(Tally *tally, const Entry *entry)
{
    WallTally *wall = tally->wall;
    Profile *profile = tally->builder->profile;
    const PerfRecord *record = entry->record;
    Moment now = moment_of(tally, entry);
    Id process = profile->threads.items[now.thread].process;
    if (record->pid == record->tid) {
        Id parent = map_get(&wall->processes, record->task.parent_pid);
        profile->processes.items[process].parent = parent < process ? parent : 0;
    }
    lives_begin(&wall->lives, now, lives_thread(&wall->lives, record->task.parent_tid));
}

static Site *const *sites_of(const Entry *entry, const SiteVec *sites)
{
    return sites[entry->walker].items + entry->walk.first;
}

static StackTotal explain(Tally *tally, const Entry *entry, const SiteVec *sites, Moment now,
                          WaitEvidence evidence)
{
    WallTally *wall = tally->wall;
    StackTotal what = {.stack = tally_stack(tally, entry, sites)};
    evidence.sites = sites_of(entry, sites);
    evidence.count = entry->walk.count;
    FoundCause found = wait_cause_find(&wall->causes, evidence);
    what.cause = found.cause;
    Id process = tally->builder->profile->threads.items[now.thread].process;
    if (found.futex)
        what.object = wait_objects_row(
            &wall->objects, &tally->data.globals,
            (Futex){found.futex, found.is_shared, process, entry->spaces.user, what.stack});
    return what;
}

/* The user's registers are as they were at the system call. */
static bool read_arguments(const ArchitectureInfo *architecture, const PerfSample *sample,
                           uint64_t arguments[static 3])
{
    Unwinder unwinder;
    if (!architecture || sample->abi != PERF_ABI_64 || sample->registers.swap)
        return false;
    unwind_start(&unwinder, architecture, sample->layout->user_registers, sample->registers.at,
                 sample->registers.left, NULL, 0);
    for (size_t at = 0; at < 3; at++)
        if (!unwind_register(&unwinder, architecture->system_call_arguments[at], &arguments[at]))
            return false;
    return true;
}

static void take_switch_sample(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    WallTally *wall = tally->wall;
    const PerfRecord *record = entry->record;
    uint64_t state = 1, next = 0, arguments[3];
    tracepoints_argument(&record->sample, "prev_state", &state);
    bool stands_alone = !wall->has_switch_records && !wall->is_ours &&
                        tracepoints_argument(&record->sample, "next_pid", &next);
    if (record->tid && record->tid != PERF_NO_TASK) {
        Moment now = moment_of(tally, entry);
        bool has_arguments = read_arguments(wall->architecture, &record->sample, arguments);
        StackTotal what = explain(tally, entry, sites, now,
                                  (WaitEvidence){.arguments = has_arguments ? arguments : NULL});
        if (what.cause == WAIT_OTHER && state & STATE_UNINTERRUPTIBLE)
            what.cause = WAIT_DISK;
        lives_explain_next(&wall->lives, now, what);
        if (stands_alone && state & STATES_OF_DEATH)
            lives_exit(&wall->lives, now, now.pid);
        else if (stands_alone)
            lives_leave(&wall->lives, now, !(state & STATES_OF_SLEEP));
    }
    if (stands_alone && next)
        lives_enter(&wall->lives, (Moment){.tid = (uint32_t)next, .time = record->time});
}

static void take_waking(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    WallTally *wall = tally->wall;
    const PerfRecord *record = entry->record;
    uint64_t woken, flags = 0;
    if (!tracepoints_argument(&record->sample, "pid", &woken) ||
        !lives_await_waker(&wall->lives, (uint32_t)woken))
        return;
    tracepoints_argument(&record->sample, "common_flags", &flags);
    WakerDeed deed = wait_cause_deed(&wall->causes, sites_of(entry, sites), entry->walk.count);
    Waker waker = {.ending = ENDED_BY_INTERRUPT};
    bool is_by_task = record->tid && record->tid != woken && !(flags & IN_HARD_INTERRUPT) &&
                      (!(flags & IN_SOFT_INTERRUPT) || deed == WAKER_SENDS);
    if (is_by_task && deed == WAKER_KILLS)
        waker.ending = ENDED_NEVER;
    else if (is_by_task && lives_thread(&wall->lives, record->tid))
        waker = (Waker){ENDED_BY_THREAD, moment_of(tally, entry).thread,
                        tally_stack(tally, entry, sites)};
    else if (is_by_task)
        waker.ending = ENDED_FROM_OUTSIDE;
    lives_wake(&wall->lives, (uint32_t)woken, record->time, waker);
}

static void take_probe(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    Profile *profile = tally->builder->profile;
    Cursor raw = entry->record->sample.raw;
    const uint8_t *bytes = cursor_take(&raw, sizeof(Probe));
    if (!bytes)
        return;
    Probe probe;
    memcpy(&probe, bytes, sizeof probe);
    if (probe.kind == PROBE_CLOCK) {
        tally->wall->lives.wakers_since = tally->wall->has_wakings ? probe.since : 0;
        return;
    }
    Moment now = moment_of(tally, entry);
    if (probe.kind == PROBE_EXEC) {
        lives_exec(&tally->wall->lives, now);
    } else if (probe.kind == PROBE_COMMAND) {
        const char *command = profile_text(profile, cursor_string(&raw));
        profile->processes.items[profile->threads.items[now.thread].process].command = command;
    } else if (probe.kind == PROBE_BLOCKED && probe.cause < WAIT_CAUSE_COUNT) {
        WaitEvidence evidence = {.by_call = probe.cause, .arguments = probe.arguments};
        lives_explain_present(&tally->wall->lives, now, probe.since,
                              explain(tally, entry, sites, now, evidence));
    }
}

static void take_sample(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    const PerfRecord *record = entry->record;
    Role role = tally->wall->roles.items[record->sample.event->index];
    if (!entry->walk.count)
        return;
    if (role == ROLE_SWITCH)
        take_switch_sample(tally, entry, sites);
    else if (role == ROLE_WAKING)
        take_waking(tally, entry, sites);
    else if (role == ROLE_PROBE)
        take_probe(tally, entry, sites);
    else if (role == ROLE_CPU && record->tid && record->tid != PERF_NO_TASK)
        lives_sample(&tally->wall->lives, moment_of(tally, entry), tally->last_stack,
                     tally->last_sampled);
}

static Sample sample_of(const Tally *tally, const LifeSpan *span, StackTotal *amount)
{
    *amount = span->what;
    amount->event = tally->wall->event;
    amount->samples = 1;
    amount->weight = span->end - span->start;
    uint64_t woken = MIN(MAX(span->woken, span->start), span->end);
    return (Sample){.time = span->end,
                    .weight = amount->weight,
                    .cpu = -1,
                    .delay = span->woken ? span->end - woken : 0};
}

/* With sched_switch alone, only a recording of the whole machine says when waits end. */
static bool is_complete(const WallTally *wall)
{
    return wall->is_ours || wall->has_switch_records || wall->has_wakings;
}

static Error *add_done(Tally *tally)
{
    WallTally *wall = tally->wall;
    LifeSpans done = wall->lives.done;
    wall->lives.done.count = 0;
    if (!is_complete(wall))
        return NULL;
    Event event = {.name = WALL_EVENT_NAME, .kind = EVENT_OFF_CPU, .scale = 1, .derived = true};
    if (!wall->event)
        wall->event = table_add(&tally->builder->profile->events, event);
    VEC_EACH (span, &done) {
        StackTotal amount;
        Sample sample = sample_of(tally, span, &amount);
        TRY(tally_add(tally, amount, sample));
    }
    return NULL;
}

Error *wall_tally_entry(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    const PerfRecord *record = entry->record;
    WallTally *wall = tally->wall;
    Lives *lives = &wall->lives;
    if (!tally->first_time || !record->time)
        return NULL;
    lives->start = tally->first_time;
    if (!wall->is_ours && wall->has_wakings)
        lives->wakers_since = lives->start;
    wall->has_switch_records |= record->kind == PERF_SWITCH;
    lives->may_miss_ends = !wall->is_ours && !wall->has_switch_records;
    if (record->kind == PERF_SAMPLE)
        take_sample(tally, entry, sites);
    else if (!record->tid || record->tid == PERF_NO_TASK)
        return NULL;
    else if (record->kind == PERF_EXIT)
        lives_exit(lives, (Moment){record->pid, record->tid, 0, record->time},
                   record->pid == record->tid ? record->task.parent_pid : record->pid);
    else if (record->kind == PERF_FORK && entry->task)
        take_fork(tally, entry);
    else if (record->kind == PERF_SWITCH && record->context_switch.is_out)
        lives_leave(lives, moment_of(tally, entry), record->context_switch.is_preempted);
    else if (record->kind == PERF_SWITCH)
        lives_enter(lives, moment_of(tally, entry));
    return add_done(tally);
}

Error *wall_tally_finish(Tally *tally)
{
    lives_finish(&tally->wall->lives, tally->last_time);
    return add_done(tally);
}

Error *wall_tally_peek(const Tally *tally, Profile *copy, SampleSink sink)
{
    AUTO_VEC LifeSpans spans = {0};
    if (tally->wall->event)
        lives_peek(&tally->wall->lives, tally->last_time, &spans);
    SCOPED(builder_free) ProfileBuilder builder = {.profile = copy};
    VEC_EACH (span, &spans) {
        StackTotal amount;
        Sample sample = sample_of(tally, span, &amount);
        sample.time -= tally->first_time;
        sample.total = builder_count(&builder, amount);
        TRY(sink.take(sink.context, &sample, 1));
    }
    wall_mark_parked(copy);
    return NULL;
}

static void warn_of_share(const Tally *tally, Profile *profile, uint64_t part, const char *summary,
                          const char *text)
{
    double percent = part ? 100.0 * (double)part / (double)tally->wall->lives.blocked : 0;
    if (percent >= 1)
        profile_warn(profile, tally->recording, percent < 10 ? WARNING_NOTICE : WARNING_DISTORTS,
                     summary, "%.0f%% of the blocked time %s", percent, text);
}

/* A parent's command line may be read only after it has forked. */
static void inherit_commands(Profile *profile)
{
    VEC_EACH (process, &profile->processes) {
        const Process *parent = &profile->processes.items[process->parent];
        if (process->parent && parent->pid != process->pid &&
            !(process->command && *process->command))
            process->command = parent->command;
    }
}

void wall_tally_describe(const Tally *tally, Profile *profile)
{
    const WallTally *wall = tally->wall;
    if (!wall->event)
        return;
    wall_mark_parked(profile);
    inherit_commands(profile);
    warn_of_share(tally, profile, wall->lives.estimated, "waits sampled",
                  "is in waits that came too fast to take a stack for each. Their times are "
                  "measured, but each has the stack, cause and waker of a sampled wait of its "
                  "thread that was about as long");
    warn_of_share(tally, profile, wall->lives.unexplained, "waits without a stack",
                  wall->is_ours ? "has no stack or cause, because those threads could not be "
                                  "looked at in time or may not be traced; record under sudo"
                                : "has no stack or cause, because those threads were already "
                                  "blocked when the recording began; `stackview record --wall` "
                                  "finds their stacks");
    if (wall->is_ours && !wall->has_wakings)
        profile_warn(profile, tally->recording, WARNING_NOTICE, "wakers not seen",
                     "this user may not see the scheduler, so waits lack their wakers, a lock its "
                     "holder, and stacks their kernel part; record under sudo");
    else if (!wall->has_wakings)
        profile_warn(profile, tally->recording, WARNING_NOTICE, "wakers not seen",
                     "waits lack their wakers, and a lock its holder; give perf -e "
                     "sched:sched_waking too");
}

void wall_tally_find_stacks(Tally *tally, IdPointers *held)
{
    lives_find_stacks(&tally->wall->lives, held);
}

void wall_tally_free(WallTally *wall)
{
    if (!wall)
        return;
    vec_free(&wall->roles);
    lives_free(&wall->lives);
    wait_cause_free(&wall->causes);
    wait_objects_free(&wall->objects);
    map_free(&wall->processes);
    free(wall);
}
