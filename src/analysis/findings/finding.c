#include "analysis/findings/finding.h"

#include "base/memory.h"
#include "names/short.h"
#include "profile/stack_walk.h"

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        "unverifiable", "confirmed", "tail-call", "skipped-caller",
        "skid",         "folded",    "truncated", "impossible",
    };
    return names[verdict];
}

const char *reason_name(Reason reason)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_NONE] = "not-checked",
        [REASON_DIRECT_CALL] = "direct-call",
        [REASON_LINKED_CALL] = "linked-call",
        [REASON_INDIRECT_CALL] = "indirect-call",
        [REASON_JIT] = "jit",
        [REASON_NO_CODE] = "no-code",
        [REASON_KERNEL] = "kernel",
        [REASON_SIGNAL] = "signal",
        [REASON_CONTEXT_SWITCH] = "context-switch",
        [REASON_ONE_PATH] = "one-path",
        [REASON_MANY_PATHS] = "many-paths",
        [REASON_INDIRECT_PATH] = "indirect-path",
        [REASON_ON_STACK] = "on-stack",
        [REASON_RETURNED] = "returned",
        [REASON_NO_PATH] = "no-path",
        [REASON_NO_CALL] = "no-call",
        [REASON_DUMP_TOO_SMALL] = "dump-too-small",
        [REASON_NO_UNWIND_RULE] = "no-unwind-rule",
        [REASON_DEPTH_LIMIT] = "depth-limit",
        [REASON_BROKEN_CHAIN] = "broken-chain",
        [REASON_NO_FRAME_POINTER] = "no-frame-pointer",
    };
    return names[reason];
}

enum {
    DOUBTFUL = 1 << VERDICT_SKID | 1 << VERDICT_TRUNCATED | 1 << VERDICT_IMPOSSIBLE
};

/* For each stack id, a bit for each verdict on its path. The caller frees. */
static uint16_t *verdicts_on_paths(const Profile *profile)
{
    AUTO_FREE uint16_t *of_edges = NEW_ARRAY(uint16_t, profile->edges.count);
    for (Id id = 0; id < profile->edges.count; id++) {
        const Edge *edge = &profile->edges.items[id];
        of_edges[id] =
            (uint16_t)(1U << edge->verdict | (*edge->aliases ? 1U << VERDICT_FOLDED : 0));
    }
    uint16_t *verdicts = NEW_ARRAY(uint16_t, profile->stacks.count);
    EACH_ID (id, &profile->stacks) {
        Id parent = profile->stacks.items[id].parent;
        verdicts[id] = verdicts[parent] | of_edges[profile->stacks.items[id].edge];
        if (!parent)
            verdicts[id] &= 1 << VERDICT_TRUNCATED;
    }
    return verdicts;
}

double doubtful_share(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    unsigned present = 0;
    VEC_EACH (edge, &profile->edges)
        present |= 1U << edge->verdict;
    if (!(present & DOUBTFUL))
        return 0;
    AUTO_FREE uint16_t *verdicts = verdicts_on_paths(profile);
    uint64_t all = analysis->tree->nodes.items[0].total.samples, doubtful = 0;
    EACH_END (end, analysis)
        if (verdicts[end->stack] & DOUBTFUL)
            doubtful += end_amount(end).samples;
    return all ? (double)doubtful / (double)all : 0;
}

Finding finding_at(const Profile *profile, Id stack, Suspicion suspicion)
{
    const Stack *row = &profile->stacks.items[stack];
    Finding finding = {
        .edge = row->edge,
        .caller = innermost_function(profile, profile->stacks.items[row->parent].location),
        .callee = profile_physical_function(profile, row->location),
        .verdict =
            suspicion == SUSPICION_GUESSED ? VERDICT_SKID : edge_into(profile, stack)->verdict,
        .suspicion = suspicion,
    };
    if (finding.verdict == VERDICT_TRUNCATED)
        finding.caller = 0;
    finding.repeated = suspicion ? finding.callee : 0;
    return finding;
}

size_t finding_number(FindingIndex *index, const Finding *finding)
{
    uint64_t edge_key = map_pair(finding->edge, finding->verdict);
    uint32_t number = finding->edge ? map_get(&index->by_edge, edge_key) : 0;
    if (number)
        return number - 1;
    const Edge *edge = &index->profile->edges.items[finding->edge];
    AUTO_BUFFER Buffer key = {0};
    buffer_format(&key, "%u %u\n%s\n%s\n", finding->verdict, edge->reason,
                  index->names[finding->caller], index->names[finding->callee]);
    if (*edge->target)
        names_shorten(&key, edge->target);
    number = interner_add(&index->numbers, key.data, key.length, NULL);
    map_put(&index->by_edge, edge_key, number);
    return number - 1;
}

void finding_index_free(FindingIndex *index)
{
    interner_free(&index->numbers);
    map_free(&index->by_edge);
}

typedef struct {
    uint32_t on_path;  /* how many of the path's edges belong to the finding */
    uint64_t heaviest; /* samples of the stack that gave it its edge */
} Tally;

/* Findings, counted from 1. */
typedef struct {
    uint32_t own;
    uint32_t folded;  /* where the edge has another verdict, but its callee's code is shared */
    uint32_t culprit; /* of the nearest edge that cannot have happened */
} PathEdge;

typedef struct {
    const Profile *profile;
    const uint64_t *totals; /* by stack id: the samples at or below it */
    const uint8_t *suspicions;
    Findings *result;
    FindingIndex index;
    VEC(Tally) tallies; /* beside the findings */
    VEC(PathEdge) path;
} Collector;

static uint32_t count_finding(Collector *collector, Id stack, Finding found)
{
    size_t number = finding_number(&collector->index, &found);
    if (number == collector->tallies.count) {
        vec_push(&collector->tallies, (Tally){0});
        vec_push(&collector->result->findings, found);
    }
    Finding *finding = &collector->result->findings.items[number];
    Tally *tally = &collector->tallies.items[number];
    if (tally->on_path++ == 0)
        finding->samples += collector->totals[stack];
    if (collector->totals[stack] > tally->heaviest) {
        tally->heaviest = collector->totals[stack];
        finding->edge = found.edge;
    }
    return (uint32_t)number + 1;
}

static void enter(void *context, Id stack, bool has_children)
{
    (void)has_children;
    Collector *collector = context;
    const Profile *profile = collector->profile;
    const Edge *edge = edge_into(profile, stack);
    if (profile->stacks.items[stack].parent || edge->verdict == VERDICT_TRUNCATED) {
        collector->result->edges[edge->verdict] += collector->totals[stack];
        collector->result->edges_by_reason[edge->reason] += collector->totals[stack];
    }

    Suspicion suspicion = collector->suspicions ? collector->suspicions[stack] : SUSPICION_NONE;
    PathEdge step = {.culprit = vec_last(&collector->path).culprit};
    if (edge->verdict > VERDICT_CONFIRMED || suspicion == SUSPICION_GUESSED)
        step.own = count_finding(collector, stack, finding_at(profile, stack, suspicion));
    if (*edge->aliases && edge->verdict != VERDICT_FOLDED) {
        Finding folded = finding_at(profile, stack, SUSPICION_NONE);
        folded.verdict = VERDICT_FOLDED;
        step.folded = count_finding(collector, stack, folded);
    }
    if (edge->verdict == VERDICT_SKID || edge->verdict == VERDICT_IMPOSSIBLE)
        step.culprit = step.own;
    if (suspicion == SUSPICION_PROVEN && step.culprit) {
        Finding *culprit = &collector->result->findings.items[step.culprit - 1];
        culprit->suspicion = suspicion;
        if (!culprit->repeated)
            culprit->repeated =
                profile_physical_function(profile, profile->stacks.items[stack].location);
    } else if (suspicion && step.own) {
        Finding *own = &collector->result->findings.items[step.own - 1];
        own->suspicion = suspicion;
        own->repeated = own->callee;
    }
    vec_push(&collector->path, step);
}

static void leave(void *context, Id stack)
{
    (void)stack;
    Collector *collector = context;
    PathEdge step = collector->path.items[--collector->path.count];
    if (step.own)
        collector->tallies.items[step.own - 1].on_path--;
    if (step.folded)
        collector->tallies.items[step.folded - 1].on_path--;
}

int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    if (a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    if (a->edge != b->edge || a->verdict != b->verdict)
        return COMPARE(map_pair(a->edge, a->verdict), map_pair(b->edge, b->verdict));
    return COMPARE(map_pair(a->caller, a->callee), map_pair(b->caller, b->callee));
}

static void count_samples(const Profile *profile, const uint64_t *samples, Findings *result)
{
    AUTO_FREE uint16_t *verdicts = verdicts_on_paths(profile);
    for (Id id = 0; id < profile->stacks.count; id++) {
        result->samples += samples[id];
        result->doubtful += verdicts[id] & DOUBTFUL ? samples[id] : 0;
        for (unsigned verdict = 0; verdict < VERDICT_COUNT; verdict++)
            result->holding[verdict] += verdicts[id] >> verdict & 1 ? samples[id] : 0;
    }
}

Findings findings_collect(const Profile *profile, const char *const *names, const uint64_t *samples)
{
    Findings result = {0};
    count_samples(profile, samples, &result);

    size_t count = profile->stacks.count;
    AUTO_FREE uint64_t *totals = NEW_ARRAY(uint64_t, count);
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, count);
    for (size_t id = count - 1; id > 0; id--) {
        totals[id] += samples[id];
        totals[profile->stacks.items[id].parent] += totals[id];
        wanted[id] = totals[id] > 0;
    }
    AUTO_FREE uint8_t *suspicions = find_suspicions(profile);
    Collector collector = {.profile = profile,
                           .totals = totals,
                           .suspicions = suspicions,
                           .result = &result,
                           .index = {.profile = profile, .names = names}};
    vec_push(&collector.path, (PathEdge){0});
    stack_walk(profile, wanted, (StackVisitor){enter, leave, &collector});
    finding_index_free(&collector.index);
    vec_free(&collector.tallies);
    vec_free(&collector.path);
    vec_sort(&result.findings, compare_findings);
    return result;
}

void findings_free(Findings *findings)
{
    vec_free(&findings->findings);
}
