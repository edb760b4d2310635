/* What the verdicts on a profile's edges add up to. */
#pragma once

#include "analysis/tree/suspicion.h"
#include "analysis/tree/tree.h"

/* "confirmed", "tail-call", "skipped-caller"...: the spellings of `check --json`. */
const char *verdict_name(Verdict verdict);
const char *reason_name(Reason reason);

/* The share, from 0 to 1, of the samples under all filters whose stacks are doubtful: they hold
 * skid, a truncation or an impossible edge. One quick pass over stacks and totals. */
double doubtful_share(const Analysis *analysis);

/* The edges that agree in verdict, reason, the two functions, and what the call really calls. */
typedef struct {
    Id edge;           /* the heaviest of them; 0 for a guess at an edge that was not checked */
    Id caller, callee; /* functions: the innermost at the call, and the physical one below it */
    Verdict verdict;   /* VERDICT_SKID for a guess */
    Suspicion suspicion;
    Id repeated;      /* with a suspicion: the function that seems to recurse */
    uint64_t samples; /* whose stacks hold such an edge, each counted once */
} Finding;

/* The finding that the edge into a stack belongs to, without samples. */
Finding finding_at(const Profile *profile, Id stack, Suspicion suspicion);

/* Numbers findings from 0 in order of first sight, and those that read the same alike. Start with
 * the profile and the text shown for each function id. */
typedef struct {
    const Profile *profile;
    const char *const *names;
    Interner numbers;
    Map by_edge; /* the number plus 1 */
} FindingIndex;

size_t finding_number(FindingIndex *index, const Finding *finding);
void finding_index_free(FindingIndex *index);

/* For qsort: heaviest first. */
int compare_findings(const void *left, const void *right);

typedef struct {
    uint64_t samples, doubtful;
    uint64_t holding[VERDICT_COUNT]; /* samples with at least one edge of the verdict */
    /* Each edge of each sample counts once. Edges that were not checked are unverifiable. */
    uint64_t edges[VERDICT_COUNT], edges_by_reason[REASON_COUNT];
    VEC(Finding) findings; /* of all verdicts but confirmed and unverifiable; heaviest first */
} Findings;

/* `samples` holds, for each stack id, the samples that end there. `names` is as above. */
Findings findings_collect(const Profile *profile, const char *const *names,
                          const uint64_t *samples);
void findings_free(Findings *findings);
