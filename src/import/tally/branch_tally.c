#include "import/tally/branch_tally.h"

#include "input/records/branch_entry.h"

/* A branch may enter or leave the kernel, so the sample's mode says nothing about its ends. */
static void add_site(const Walker *walker, Spaces spaces, uint64_t address)
{
    PerfMode mode = (int64_t)address < 0 ? PERF_MODE_KERNEL : PERF_MODE_USER;
    const KnownAddress *known =
        sites_find(walker->sites, walker->cache, spaces, mode, address, LOCATION_INSTRUCTION);
    vec_push(walker->found, known->site);
}

void branch_tally_find_sites(const Walker *walker, const PerfSample *sample, Spaces spaces)
{
    BranchEntry entry;
    for (Cursor entries = sample->branches; branch_entry_next(&entries, &entry);) {
        add_site(walker, spaces, entry.from);
        add_site(walker, spaces, entry.to);
    }
}

static int compare_ends(const void *left, const void *right)
{
    const Branch *a = left, *b = right;
    return COMPARE(map_pair(a->source, a->target), map_pair(b->source, b->target));
}

/* Returns how many entries are left. */
static uint32_t add_up_repeats(BranchTally *tally)
{
    vec_sort(&tally->entries, compare_ends);
    Branch *last = tally->entries.items;
    for (const Branch *next = last + 1; next < tally->entries.items + tally->entries.count;
         next++) {
        if (compare_ends(last, next) == 0) {
            last->taken += next->taken;
            last->mispredicted += next->mispredicted;
        } else {
            *++last = *next;
        }
    }
    return (uint32_t)(last + 1 - tally->entries.items);
}

void branch_tally_end_stack(BranchTally *tally, Profile *profile, bool has_predictions)
{
    tally->last = 0;
    if (!tally->entries.count)
        return;
    BranchStack stack = {(Id)profile->branches.count, add_up_repeats(tally), has_predictions};
    const Branch *branches = tally->entries.items;
    size_t size = stack.branch_count * sizeof *branches;
    tally->entries.count = 0;

    uint64_t hash = hash_bytes(branches, size) ^ has_predictions;
    tally->last = map_get(&tally->stacks, hash);
    const BranchStack *known = &profile->branch_stacks.items[tally->last];
    if (known->branch_count == stack.branch_count && known->has_predictions == has_predictions &&
        memcmp(&profile->branches.items[known->first_branch], branches, size) == 0)
        return;
    for (uint32_t at = 0; at < stack.branch_count; at++)
        vec_push(&profile->branches, branches[at]);
    tally->last = table_add(&profile->branch_stacks, stack);
    map_put(&tally->stacks, hash, tally->last);
}

void branch_tally_free(BranchTally *tally)
{
    vec_free(&tally->entries);
    map_free(&tally->stacks);
}
