#include "profile/stack_walk.h"

#include "base/ancestry.h"

static bool is_depth_first(const Profile *profile)
{
    const Stack *stacks = profile->stacks.items;
    EACH_ID (id, &profile->stacks) {
        Id above = id - 1;
        while (above > stacks[id].parent)
            above = stacks[above].parent;
        if (above != stacks[id].parent)
            return false;
    }
    return true;
}

void stack_walk(const Profile *profile, const bool *wanted, StackVisitor visitor)
{
    const Stack *stacks = profile->stacks.items;
    size_t count = profile->stacks.count;
    Ancestry order = is_depth_first(profile) ? (Ancestry){0}
                                             : ancestry_new(&stacks->parent, sizeof(Stack), count);
    /* A stack is entered when the next one tells whether it has children. */
    Id last = 0;
    for (Id at = 1; at <= count; at++) {
        Id next = at == count ? 0 : order.visits ? order.visits[at].id : at;
        if (next && !wanted[next])
            continue;
        if (last)
            visitor.enter(visitor.context, last, stacks[next].parent == last);
        for (; last != stacks[next].parent; last = stacks[last].parent)
            visitor.leave(visitor.context, last);
        last = next;
    }
    ancestry_free(&order);
}
