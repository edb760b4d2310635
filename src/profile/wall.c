#include "profile/wall.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

bool event_is_wall(const Event *event)
{
    return event->kind == EVENT_OFF_CPU && event->derived &&
           strcmp(event->name, WALL_EVENT_NAME) == 0;
}

const char *event_sample_noun(const Event *event)
{
    return event_is_wall(event) ? "span" : "sample";
}

Id wall_event(const Profile *profile)
{
    EACH_ID (id, &profile->events)
        if (event_is_wall(&profile->events.items[id]))
            return id;
    return 0;
}

const char *wait_cause_name(uint32_t cause)
{
    static const char *const names[WAIT_CAUSE_COUNT] = {
        "running", "lock", "condition", "sleep",      "disk",      "network",
        "pipe",    "poll", "child",     "page-fault", "preempted", "other"};
    return names[cause];
}

typedef struct {
    uint64_t life, expecting, preempted;
    const StackTotal *longest; /* of the totals in `expecting` */
    bool was_called;           /* a recorded thread ended such a wait */
    bool outlasts;             /* such a wait went on when the recording ended */
} Habits;

static void add_habit(Habits *habits, const StackTotal *total)
{
    habits->life += total->weight;
    if (total->cause == WAIT_PREEMPTED)
        habits->preempted += total->weight;
    if (total->cause != WAIT_CONDITION && total->cause != WAIT_POLL && total->cause != WAIT_NETWORK)
        return;
    habits->expecting += total->weight;
    habits->was_called |= total->ending == ENDED_BY_THREAD;
    habits->outlasts |= total->ending == ENDED_NEVER;
    if (!habits->longest || total->weight > habits->longest->weight)
        habits->longest = total;
}

/* A reply is also waited for on the network, so only a wait that never ended counts there. */
static bool hardly_works(const Habits *habits)
{
    const StackTotal *longest = habits->longest;
    return longest && habits->expecting >= (habits->life - habits->preempted) / 100 * 99 &&
           (longest->cause != WAIT_NETWORK || longest->ending == ENDED_NEVER);
}

/* As is an allocator's background thread. Functions may have no names yet, so this goes by modules.
 * A stack that was cut inside the C library says nothing, hence the need for two. */
static bool belongs_to_library(const Profile *profile, Id stack)
{
    Id first = 0;
    bool has_two = false;
    for (; stack; stack = profile->stacks.items[stack].parent) {
        Id id = profile->locations.items[profile->stacks.items[stack].location].module;
        const Module *module = &profile->modules.items[id];
        if (module->kind == MODULE_KERNEL && id)
            continue;
        if (!strstr(path_base_name(module->path), ".so"))
            return false;
        first = first ? first : id;
        has_two |= id != first;
    }
    return has_two;
}

/* A thread that waits for a result looks much the same. So it must also be one of a pool, which
 * waits at one stack, or still wait at the end and be a library's or have been left alone. */
void wall_mark_parked(Profile *profile)
{
    Id event = wall_event(profile);
    if (!event)
        return;
    AUTO_FREE Habits *habits = NEW_ARRAY(Habits, profile->threads.count);
    VEC_EACH (total, &profile->totals)
        if (total->event == event)
            add_habit(&habits[total->thread], total);
    SCOPED(map_free) Map pools = {0};
    EACH_ID (id, &profile->threads) {
        Id stack = hardly_works(&habits[id]) ? habits[id].longest->stack : 0;
        if (stack)
            map_put(&pools, stack, map_get(&pools, stack) + 1);
    }
    EACH_ID (id, &profile->threads) {
        const Habits *own = &habits[id];
        Id stack = own->longest ? own->longest->stack : 0;
        profile->threads.items[id].parked =
            hardly_works(own) &&
            (map_get(&pools, stack) > 1 ||
             (own->outlasts && (!own->was_called || belongs_to_library(profile, stack))));
    }
}
