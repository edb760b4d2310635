#include "import/capture/plan.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "symbols/cfi.h"

/* A byte of code costs the database about a byte, with its lines and names. */
enum {
    LEAST_BUDGET = 192 << 10,
    MOST_BUDGET = 8 << 20,
    BUDGET_PER_SAMPLE = 10,

    ALWAYS_WHOLE_SHARE = 200, /* one in so many of all samples */
    CALL_DISCOUNT = 16,       /* a sample in a callee is worth less than one in the function */
    SIZE_WITHOUT_SYMBOL = 1024,
};

size_t hits_search(const HitVec *hits, uint64_t address)
{
    return BISECT(at, hits->count, hits->items[at].address < address);
}

static int compare_hits(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(a->function, b->function);
}

/* Fills in both counts for each location, and returns the number of samples. */
static uint64_t count_samples(const Profile *profile, Hit *by_location)
{
    AUTO_FREE uint64_t *below = NEW_ARRAY(uint64_t, profile->stacks.count);
    uint64_t samples = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        by_location[profile_sampled_location(profile, total)].self += total->samples;
        below[total->stack] += total->samples;
        samples += total->samples;
    }
    /* The annotation shows a branch's counts even where no sample fell. */
    EACH_ID (id, &profile->branches) {
        Hit *hit = &by_location[profile->branches.items[id].source];
        hit->self = MAX(hit->self, 1);
    }
    for (size_t id = profile->stacks.count - 1; id > 0; id--) {
        const Stack *stack = &profile->stacks.items[id];
        below[stack->parent] += below[id];
        by_location[stack->location].calls += below[id];
    }
    return samples;
}

/* Empty if neither a symbol nor .eh_frame bounds the function. */
static AddressRange function_range(Binary *binary, uint64_t address)
{
    const Symbol *symbol = binary_function_at(binary, address);
    if (symbol)
        return (AddressRange){symbol->start, symbol->end};
    AddressRange range;
    return cfi_function_range(binary, address, &range.low, &range.high) ? range : (AddressRange){0};
}

static void collect_hits(Plan *plan, const Profile *profile, Binary *const *binaries,
                         const Hit *by_location)
{
    vec_resize(&plan->hits, profile->modules.count);
    EACH_ID (id, &profile->locations) {
        const Location *location = &profile->locations.items[id];
        Hit hit = by_location[id];
        if (!(hit.self || hit.calls) || !location->module || !binaries[location->module] ||
            !location_kind_is_code(location->kind) ||
            profile->modules.items[location->module].addressing != ADDRESSING_ELF)
            continue;
        hit.address = location->address;
        hit.frame = location->frame;
        hit.function =
            profile->frames.items[profile_physical_frame(profile, location->frame)].function;
        hit.name = profile->functions.items[hit.function].raw;
        if (location->kind == LOCATION_RETURN) {
            hit.address--;
            hit.self = 0;
        } else {
            hit.calls -= MIN(hit.calls, hit.self);
        }
        if (profile->functions.items[hit.function].kind == FUNCTION_NAMED ||
            function_range(binaries[location->module], hit.address).high)
            vec_push(&plan->hits.items[location->module], hit);
    }
}

static void sort_hits(HitVec *hits)
{
    vec_sort(hits, compare_hits);
    size_t kept = 0;
    VEC_EACH (hit, hits) {
        if (kept && hits->items[kept - 1].address == hit->address) {
            hits->items[kept - 1].self += hit->self;
            hits->items[kept - 1].calls += hit->calls;
        } else {
            hits->items[kept++] = *hit;
        }
    }
    hits->count = kept;
}

static void group_hits(Plan *plan, Id module, Binary *binary)
{
    const HitVec *hits = &plan->hits.items[module];
    for (size_t at = 0; at < hits->count;) {
        const Hit *first = &hits->items[at];
        HitSymbol site = {
            .module = module, .first_hit = at, .symbol = function_range(binary, first->address)};
        do {
            site.self += hits->items[at].self;
            site.calls += hits->items[at].calls;
            site.hit_count++;
        } while (++at < hits->count &&
                 (site.symbol.high ? hits->items[at].address < site.symbol.high
                                   : hits->items[at].function == first->function));
        if (binary_bytes(binary, first->address).size)
            vec_push(&plan->sites, site);
    }
}

static uint64_t size_of(const HitSymbol *site)
{
    return site->symbol.high > site->symbol.low ? site->symbol.high - site->symbol.low
                                                : SIZE_WITHOUT_SYMBOL;
}

static int compare_worth(const void *left, const void *right)
{
    const HitSymbol *a = *(HitSymbol *const *)left, *b = *(HitSymbol *const *)right;
    double worth_a = ((double)a->self + (double)a->calls / CALL_DISCOUNT) / (double)size_of(a);
    double worth_b = ((double)b->self + (double)b->calls / CALL_DISCOUNT) / (double)size_of(b);
    return worth_a != worth_b ? COMPARE(worth_b, worth_a) : COMPARE(a, b);
}

/* Keeps whole the functions with the most samples for their size. */
static void ration(Plan *plan)
{
    uint64_t earned = MIN(plan->samples, MOST_BUDGET / BUDGET_PER_SAMPLE) * BUDGET_PER_SAMPLE;
    uint64_t budget = MAX(LEAST_BUDGET, earned);
    AUTO_VEC VEC(HitSymbol *) ranked = {0};
    VEC_EACH (site, &plan->sites) {
        if (site->self > plan->samples / ALWAYS_WHOLE_SHARE)
            budget -= MIN(budget, size_of(site));
        else
            vec_push(&ranked, site);
    }
    vec_sort(&ranked, compare_worth);
    VEC_EACH (each, &ranked) {
        HitSymbol *site = *each;
        if (size_of(site) <= budget)
            budget -= size_of(site);
        else
            site->keeping = site->self ? KEEP_EXCERPT : KEEP_NOTHING;
    }
}

Plan plan_make(const Profile *profile, Binary *const *binaries, const CaptureOptions *options)
{
    Plan plan = {0};
    AUTO_FREE Hit *by_location = NEW_ARRAY(Hit, profile->locations.count);
    plan.samples = count_samples(profile, by_location);
    collect_hits(&plan, profile, binaries, by_location);
    EACH_ID (module, &plan.hits) {
        sort_hits(&plan.hits.items[module]);
        group_hits(&plan, module, binaries[module]);
    }
    if (!options->all_code)
        ration(&plan);
    return plan;
}

void plan_free(Plan *plan)
{
    VEC_EACH (hits, &plan->hits)
        vec_free(hits);
    vec_free(&plan->hits);
    vec_free(&plan->sites);
}
