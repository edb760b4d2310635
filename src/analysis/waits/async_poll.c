#include "analysis/waits/async_poll.h"

#include "base/memory.h"

#include <string.h>

typedef enum {
    UNREAD,
    NEUTRAL, /* of a function only */
    OUTSIDE,
    MAY_BLOCK, /* the futures polled here have their thread to themselves */
    IN_POLL,
    IN_USERS_POLL,
    COROUTINE, /* of a function only */
} Context;

/* The first that matches a function's key counts. Tokio runs its workers as blocking tasks. */
static const struct {
    const char *start, *part;
    Context context;
} markers[] = {
    {"<tokio::", "::BlockingTask", MAY_BLOCK},
    {"tokio::runtime::blocking::task::", "poll", MAY_BLOCK},
    {"tokio::", "block_in_place", MAY_BLOCK},
    {"blocking::", "", MAY_BLOCK},
    {"tokio::runtime::task::", "poll", IN_POLL},
    {"async_executor::", "spawn", IN_POLL},
    {"", "::block_on", OUTSIDE},
};

static Context context_of(const Function *function)
{
    for (size_t at = 0; at < COUNT_OF(markers); at++)
        if (text_starts_with(function->key, markers[at].start) &&
            strstr(function->key, markers[at].part))
            return markers[at].context;
    const char *name = *function->debug_name ? function->debug_name : function->name;
    const char *mark = strstr(name, "::{async_");
    return mark && !memchr(name, '<', (size_t)(mark - name)) ? COROUTINE : NEUTRAL;
}

bool async_poll_occurs(const Profile *profile)
{
    EACH_ID (id, &profile->functions) {
        Context context = context_of(&profile->functions.items[id]);
        if (context == IN_POLL || context == COROUTINE)
            return true;
    }
    return false;
}

/* A stack that was cut short has no runtime, so there an async function must speak for itself. A
 * block_on within a task blocks that task. */
static Context enter(Context outer, Context own, bool is_mine)
{
    if (own == MAY_BLOCK || own == IN_POLL)
        return own;
    if (own == OUTSIDE && outer != IN_USERS_POLL)
        return MAY_BLOCK;
    bool is_polled = outer == IN_POLL || (outer == OUTSIDE && own == COROUTINE);
    return !is_polled ? outer : is_mine ? IN_USERS_POLL : IN_POLL;
}

bool *async_poll_stacks(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE uint8_t *functions = NEW_ARRAY(uint8_t, profile->functions.count);
    AUTO_FREE uint8_t *stacks = NEW_ARRAY(uint8_t, profile->stacks.count);
    AUTO_VEC U32Vec chain = {0};
    bool *result = NEW_ARRAY(bool, profile->stacks.count);
    stacks[0] = OUTSIDE;
    EACH_ID (id, &profile->stacks) {
        const Stack *stack = &profile->stacks.items[id];
        for (Id frame = profile->locations.items[stack->location].frame; frame;
             frame = profile->frames.items[frame].caller)
            vec_push(&chain, profile->frames.items[frame].function);
        Context context = stacks[stack->parent];
        while (chain.count) {
            Id function = chain.items[--chain.count];
            const Label *label = &analysis->labels.items[analysis->function_labels[function]];
            if (functions[function] == UNREAD)
                functions[function] = (uint8_t)context_of(&profile->functions.items[function]);
            context = enter(context, functions[function],
                            label->kind == LABEL_FUNCTION && label->origin == ORIGIN_MINE);
        }
        stacks[id] = (uint8_t)context;
        result[id] = context == IN_USERS_POLL;
    }
    return result;
}
