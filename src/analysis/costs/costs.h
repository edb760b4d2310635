/* An analysis's samples, sorted by kind of cost and charged to the user's lines. A sample has one
 * kind. Whole stacks are read, so folding, hiding and inlining change nothing. The waits of
 * wall time are no work: they have no kind, and are in no charge's amount. */
#pragma once

#include "analysis/costs/cost_rule.h"
#include "analysis/tree/analysis.h"

/* The samples that agree in all of this. */
typedef struct {
    Id site; /* the frame of the user's code that is nearest to them, or 0 */
    Id via;  /* the function that it called, or the first of a kind if there is no site; or 0 */
    CostKind kind;
    CostCause cause;
    Amount amount;
} Charge;

typedef struct {
    const Analysis *analysis;
    Amount kinds[COST_KIND_COUNT]; /* they add up to what passes the filters */
    VEC(Charge) charges;           /* of COST_NONE too; some have no samples */
    uint32_t *charge_of;           /* by stack id: an index into those */
} Costs;

static inline bool end_is_work(const Analysis *analysis, const End *end)
{
    const Profile *profile = analysis->profile;
    return profile->events.items[analysis->selection.event].kind != EVENT_OFF_CPU ||
           !profile->totals.items[end->total].cause;
}

/* Not for a diff, but for either of its sides. The analysis must outlive the result. */
Costs costs_collect(const Analysis *analysis);
void costs_free(Costs *costs);

/* A line of the user's code, or with label 0 the samples that pass through none. */
typedef struct {
    LabelId label;
    Id module, file;
    uint32_t line;
    Id via; /* the function that it called in most of these samples, or 0 */
    Amount amount;
    uint64_t via_weight; /* the part of that which was in `via` */
} CostSite;

typedef VEC(CostSite) CostSites;

CostSite costs_site_of(const Costs *costs, const Charge *charge);

/* Replaces `sites` with those of the charges that are `wanted`, by index; heaviest first. */
void costs_sites_of(const Costs *costs, const bool *wanted, CostSites *sites);
void costs_sites(const Costs *costs, CostKind kind, CostSites *sites);

const char *cost_site_name(const Costs *costs, const CostSite *site);

/* Appends "parse, main.c:12", as much of that as is known, else the module, else nothing. */
void cost_site_describe(const Costs *costs, const CostSite *site, Buffer *out);

/* The name of `via`, or NULL if it has none. */
const char *cost_site_via(const Costs *costs, const CostSite *site);

/* Fills in the kinds that have samples, heaviest first and without COST_NONE. Returns the count. */
size_t costs_ranking(const Costs *costs, CostKind ranking[COST_KIND_COUNT]);
