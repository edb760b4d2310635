#include "profile/build/stack_order.h"

#include "base/ancestry.h"
#include "base/memory.h"
#include "profile/build/trim.h"

void profile_order_stacks(Profile *profile)
{
    size_t count = profile->stacks.count;
    AUTO_FREE Stack *old = profile->stacks.items;
    Ancestry ancestry = ancestry_new(&old->parent, sizeof *old, count);
    AUTO_FREE Id *moved = NEW_ARRAY(Id, count);
    Stack *stacks = profile->stacks.items = NEW_ARRAY(Stack, count);
    profile->stacks.capacity = count;
    for (Id id = 1; id < count; id++) {
        Id was = ancestry.visits[id].id;
        moved[was] = id;
        stacks[id] = old[was];
        stacks[id].parent = moved[old[was].parent];
    }
    ancestry_free(&ancestry);
    AUTO_VEC IdPointers references = {0};
    trim_find_stack_references(profile, &references);
    VEC_EACH (reference, &references)
        **reference = moved[**reference];
}
