#include "profile/build/trim.h"

#include "base/memory.h"
#include "profile/cell.h"

Error *trim_add_to_totals(void *context, const Sample *samples, size_t count)
{
    Profile *profile = context;
    for (size_t at = 0; at < count; at++) {
        StackTotal *total = &profile->totals.items[samples[at].total];
        total->samples += profile->events.items[total->event].scale;
        total->weight += samples[at].weight;
    }
    return NULL;
}

static void find_references(const Table *table, TableRows rows, size_t first, IdPointers *found)
{
    EACH_COLUMN (column, table)
        for (size_t id = first; column->target == &stack_table && id < rows.count; id++)
            vec_push(found, (Id *)(void *)((char *)row_at(table, rows, id) + column->offset));
}

void trim_find_stack_references(Profile *profile, IdPointers *references)
{
    EACH_TABLE (table, all_tables())
        if (table != &stack_table)
            find_references(table, table_rows(table, profile), 1, references);
}

static void trim_totals(Profile *profile, Sample *samples, size_t count)
{
    VEC_EACH (total, &profile->totals)
        total->samples = total->weight = 0;
    error_free(trim_add_to_totals(profile, samples, count));
    AUTO_FREE Id *moved = NEW_ARRAY(Id, profile->totals.count);
    Id kept = 1;
    EACH_ID (id, &profile->totals)
        if (profile->totals.items[id].samples)
            profile->totals.items[moved[id] = kept++] = profile->totals.items[id];
    profile->totals.count = kept;
    for (size_t at = 0; at < count; at++)
        samples[at].total = moved[samples[at].total];
}

static void trim_stacks(Profile *profile, const IdPointers *references)
{
    Stack *stacks = profile->stacks.items;
    AUTO_FREE Id *moved = NEW_ARRAY(Id, profile->stacks.count);
    VEC_EACH (reference, references)
        for (Id id = **reference; id && !moved[id]; id = stacks[id].parent)
            moved[id] = 1;
    Id kept = 1;
    EACH_ID (id, &profile->stacks) {
        if (moved[id]) {
            stacks[id].parent = moved[stacks[id].parent];
            stacks[moved[id] = kept++] = stacks[id];
        }
    }
    profile->stacks.count = kept;
    VEC_EACH (reference, references)
        **reference = moved[**reference];
}

void trim_to_samples(Profile *profile, Sample *samples, size_t count, const IdPointers *held)
{
    trim_totals(profile, samples, count);
    AUTO_VEC IdPointers references = {0};
    trim_find_stack_references(profile, &references);
    find_references(&sample_table, (TableRows){(char *)samples, count, count}, 0, &references);
    for (size_t at = 0; held && at < held->count; at++)
        vec_push(&references, held->items[at]);
    trim_stacks(profile, &references);
}
