#include "import/verify/truncation.h"

#include "base/memory.h"
#include "names/short.h"

#include <string.h>

static const char summary_ending[] = " truncated";
static const double least_share = 0.005, distorting_share = 0.05;

static void forget_earlier(Profile *profile)
{
    size_t kept = 1;
    EACH_ID (id, &profile->warnings)
        if (!text_ends_with(profile->warnings.items[id].summary, summary_ending))
            profile->warnings.items[kept++] = profile->warnings.items[id];
    profile->warnings.count = kept;
}

/* The samples under each truncated edge, by edge id; entry 0 has those of whole stacks. */
static double *count_samples(const Profile *profile)
{
    AUTO_FREE Id *cut_at = NEW_ARRAY(Id, profile->stacks.count);
    EACH_ID (id, &profile->stacks) {
        const Stack *stack = &profile->stacks.items[id];
        bool is_cut = profile->edges.items[stack->edge].verdict == VERDICT_TRUNCATED;
        cut_at[id] = is_cut ? stack->edge : cut_at[stack->parent];
    }
    double *samples = NEW_ARRAY(double, profile->edges.count);
    EACH_ID (id, &profile->totals)
        samples[cut_at[profile->totals.items[id].stack]] +=
            (double)profile->totals.items[id].samples;
    return samples;
}

/* An edge of the function at which most stacks end for the commonest reason. */
static const Edge *typical_edge(const Profile *profile, const double *samples)
{
    double by_reason[REASON_COUNT] = {0};
    Reason commonest = REASON_NONE;
    EACH_ID (id, &profile->edges) {
        Reason reason = profile->edges.items[id].reason;
        by_reason[reason] += samples[id];
        commonest = by_reason[reason] > by_reason[commonest] ? reason : commonest;
    }
    AUTO_FREE double *by_function = NEW_ARRAY(double, profile->functions.count);
    const Edge *typical = NULL;
    double most = 0;
    EACH_ID (id, &profile->edges) {
        const Edge *edge = &profile->edges.items[id];
        double *sum = &by_function[profile_physical_function(profile, edge->callee)];
        *sum += edge->reason == commonest ? samples[id] : 0;
        if (*sum > most) {
            most = *sum;
            typical = edge;
        }
    }
    return typical;
}

/* The largest dump that the stacks cut in a function asked for. */
static uint64_t dump_needed(const Profile *profile, Id function)
{
    uint64_t needed = 0;
    EACH_ID (id, &profile->edges) {
        const Edge *edge = &profile->edges.items[id];
        if (edge->reason == REASON_DUMP_TOO_SMALL &&
            profile_physical_function(profile, edge->callee) == function)
            needed = MAX(needed, profile->locations.items[edge->caller].address);
    }
    return needed;
}

void truncation_warn(Profile *profile)
{
    forget_earlier(profile);
    AUTO_FREE double *samples = count_samples(profile);
    double cut = 0;
    EACH_ID (id, &profile->edges)
        cut += samples[id];
    if (cut <= least_share * (cut + samples[0]))
        return;
    double share = cut / (cut + samples[0]);
    const Edge *edge = typical_edge(profile, samples);
    Id function = profile_physical_function(profile, edge->callee);
    const Function *row = &profile->functions.items[function];

    AUTO_BUFFER Buffer name = {0}, advice = {0};
    names_shorten(&name, row->name);
    const Module *module = &profile->modules.items[row->module];
    if (row->kind != FUNCTION_NAMED && module->kind != MODULE_UNMAPPED)
        buffer_format(&name, " (%s)", path_base_name(module->path));
    describe_truncation(&advice, profile, edge, buffer_text(&name), dump_needed(profile, function));
    AUTO_FREE char *summary = string_format("%.*f%%%s", share < 0.1, 100 * share, summary_ending);
    profile_warn(profile, profile->recordings.count == 2 ? 1 : 0,
                 share < distorting_share ? WARNING_NOTICE : WARNING_DISTORTS, summary,
                 "%.1f%% of the stacks end before their thread's entry point, and are gathered "
                 "under [truncated]. Most often %s",
                 100 * share, buffer_text(&advice));
}
