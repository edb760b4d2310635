#include "profile/stack_walk.h"

#include "base/memory.h"

void stack_walk(const Profile *profile, const bool *wanted, StackVisitor visitor)
{
    const Stack *stacks = profile->stacks.items;
    AUTO_FREE Id *first_child = NEW_ARRAY(Id, profile->stacks.count);
    AUTO_FREE Id *next_sibling = NEW_ARRAY(Id, profile->stacks.count);
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--) {
        if (wanted[id]) {
            next_sibling[id] = first_child[stacks[id].parent];
            first_child[stacks[id].parent] = id;
        }
    }
    for (Id id = first_child[0]; id;) {
        visitor.enter(visitor.context, id, first_child[id] != 0);
        if (first_child[id]) {
            id = first_child[id];
            continue;
        }
        for (; id; id = stacks[id].parent) {
            visitor.leave(visitor.context, id);
            if (next_sibling[id])
                break;
        }
        id = next_sibling[id];
    }
}
