#include "analysis/tree/suspicion.h"

#include "base/memory.h"
#include "profile/stack_walk.h"

/* One frame of the path being walked. Depths count from 1, and 0 is "none". */
typedef struct {
    Id function;
    uint32_t earlier;       /* the depth at which the function last stood above */
    uint32_t last_false;    /* of the nearest frame entered by an edge that cannot have happened */
    uint32_t last_indirect; /* of the nearest frame entered through a pointer */
} PathFrame;

typedef struct {
    const Profile *profile;
    const Id *functions; /* by location: its physical one */
    uint8_t *suspicions;
    bool found;
    VEC(PathFrame) path;
    uint32_t *depths;  /* by function: where it last stands on the path */
    bool *recurses;    /* by function: a repeat of it has callees, or was checked */
    bool *is_plain;    /* by stack: it ends in an unchecked call without recursion */
    U32Vec candidates; /* unchecked stacks that end in a repeat */
} Search;

static bool is_unchecked(const Edge *edge)
{
    return edge->verdict == VERDICT_UNVERIFIABLE &&
           (edge->reason == REASON_NONE || edge->reason == REASON_NO_CODE);
}

static bool is_named(const Profile *profile, Id function)
{
    return profile->functions.items[function].kind == FUNCTION_NAMED;
}

static void enter(void *context, Id stack, bool has_children)
{
    Search *search = context;
    const Profile *profile = search->profile;
    const Edge *edge = edge_into(profile, stack);
    PathFrame frame = vec_last(&search->path);
    uint32_t depth = (uint32_t)search->path.count;
    frame.function = search->functions[profile->stacks.items[stack].location];
    frame.earlier = search->depths[frame.function];
    if (edge->verdict == VERDICT_SKID || edge->verdict == VERDICT_IMPOSSIBLE)
        frame.last_false = depth;
    if (edge->reason == REASON_INDIRECT_CALL || edge->reason == REASON_INDIRECT_PATH)
        frame.last_indirect = depth;
    search->depths[frame.function] = depth;
    vec_push(&search->path, frame);

    if (!frame.earlier || !is_named(profile, frame.function)) {
        search->is_plain[stack] = is_unchecked(edge);
        return;
    }
    /* Shared code that reaches itself by direct calls recurses under any of its names. */
    bool may_be_namesake = edge->verdict == VERDICT_FOLDED && frame.last_indirect > frame.earlier;
    if (frame.last_false > frame.earlier || may_be_namesake) {
        search->suspicions[stack] = SUSPICION_PROVEN;
        search->found = true;
    } else if (has_children || !is_unchecked(edge)) {
        search->recurses[frame.function] = true;
    } else {
        vec_push(&search->candidates, stack);
    }
}

static void leave(void *context, Id stack)
{
    (void)stack;
    Search *search = context;
    PathFrame frame = search->path.items[--search->path.count];
    search->depths[frame.function] = frame.earlier;
}

static Id function_of(const Profile *profile, Id stack)
{
    return profile_physical_function(profile, profile->stacks.items[stack].location);
}

static uint64_t call_of(const Profile *profile, Id stack)
{
    return map_pair(function_of(profile, profile->stacks.items[stack].parent),
                    function_of(profile, stack));
}

/* Skid shows as a function that repeats only as the very last frame, under a function that is
 * never seen to call it otherwise. */
static void guess(Search *search)
{
    const Profile *profile = search->profile;
    AUTO_FREE bool *is_doubted = NEW_ARRAY(bool, profile->functions.count);
    VEC_EACH (id, &search->candidates)
        is_doubted[function_of(profile, *id)] = !search->recurses[function_of(profile, *id)];
    Map plain_calls = {0};
    for (Id id = 1; search->candidates.count && id < profile->stacks.count; id++)
        if (search->is_plain[id] && is_doubted[function_of(profile, id)])
            map_put(&plain_calls, call_of(profile, id), 1);
    VEC_EACH (id, &search->candidates) {
        if (is_doubted[function_of(profile, *id)] &&
            !map_get(&plain_calls, call_of(profile, *id))) {
            search->suspicions[*id] = SUSPICION_GUESSED;
            search->found = true;
        }
    }
    map_free(&plain_calls);
}

/* Marks the stacks that could be suspicious, and their callers. A sound profile has few. */
static bool want_stacks(const Profile *profile, bool *wanted)
{
    enum {
        FALSE_BELOW = 1,
        ALWAYS,
        IF_NAMED
    };
    AUTO_FREE uint8_t *wants = NEW_ARRAY(uint8_t, profile->edges.count);
    for (Id id = 0; id < profile->edges.count; id++) {
        const Edge *edge = &profile->edges.items[id];
        wants[id] = edge->verdict == VERDICT_IMPOSSIBLE                                ? FALSE_BELOW
                    : edge->verdict == VERDICT_SKID || edge->verdict == VERDICT_FOLDED ? ALWAYS
                    : is_unchecked(edge)                                               ? IF_NAMED
                                                                                       : 0;
    }
    AUTO_FREE bool *named = NEW_ARRAY(bool, profile->locations.count);
    for (Id id = 0; id < profile->locations.count; id++)
        named[id] = is_named(profile, innermost_function(profile, id));
    const Stack *stacks = profile->stacks.items;
    EACH_ID (id, &profile->stacks)
        wanted[id] = wanted[stacks[id].parent] || wants[stacks[id].edge] == FALSE_BELOW;
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--) {
        Stack stack = stacks[id];
        if (wanted[id] || wants[stack.edge] == ALWAYS ||
            (wants[stack.edge] == IF_NAMED && stack.parent && named[stack.location]))
            wanted[id] = wanted[stack.parent] = true;
    }
    return wanted[0];
}

uint8_t *find_suspicions(const Profile *profile)
{
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, profile->stacks.count);
    if (!want_stacks(profile, wanted))
        return NULL;
    AUTO_FREE Id *functions = NEW_ARRAY(Id, profile->locations.count);
    EACH_ID (id, &profile->locations)
        functions[id] = profile_physical_function(profile, id);
    Search search = {.profile = profile,
                     .functions = functions,
                     .suspicions = NEW_ARRAY(uint8_t, profile->stacks.count),
                     .is_plain = NEW_ARRAY(bool, profile->stacks.count),
                     .depths = NEW_ARRAY(uint32_t, profile->functions.count),
                     .recurses = NEW_ARRAY(bool, profile->functions.count)};
    vec_push(&search.path, (PathFrame){0});
    stack_walk(profile, wanted, (StackVisitor){enter, leave, &search});
    guess(&search);
    vec_free(&search.path);
    vec_free(&search.candidates);
    free(search.is_plain);
    free(search.depths);
    free(search.recurses);
    if (search.found)
        return search.suspicions;
    free(search.suspicions);
    return NULL;
}
