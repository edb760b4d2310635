/* One function's source and instructions with their cost, for the report and the browser alike.
 * Each of its samples counts once: in its own or its inlined code, or else at the call that it is
 * below. So `self` and `calls` add up to the function's total. */
#pragma once

#include "analysis/listing/branch_ranking.h"
#include "analysis/listing/code_store.h"
#include "analysis/tree/tree.h"
#include "arch/instruction.h"

typedef struct {
    Amount self, calls;
} Cost;

static inline void cost_add(Cost *sum, Cost cost)
{
    amount_add(&sum->self, cost.self);
    amount_add(&sum->calls, cost.calls);
}

static inline Amount cost_total(Cost cost)
{
    amount_add(&cost.self, cost.calls);
    return cost.self;
}

/* One link of an instruction's inline chain. */
typedef struct InlineCall {
    const struct InlineCall *outer; /* NULL for the physical function */
    const char *name;
    LabelId label; /* 0 if the profile does not know the function */
    SourcePlace definition, call;
    bool is_subject; /* it is the function that is listed */
} InlineCall;

enum {
    NO_INDEX = INT32_MAX
};

typedef struct {
    Id module;
    uint64_t address;
    uint32_t length;  /* 0 if the code was not kept */
    const char *text; /* NULL likewise */
    Cost cost;
    Value *values;  /* by column; NULL without samples, and for an analysis without --columns */
    Amount charged; /* the samples that count for its memory access */
    Id access;      /* or 0 */
    BranchCounts branch; /* to all targets */

    const InlineCall *chain; /* the innermost link */
    SourcePlace place;       /* within that */
    uint32_t line;           /* index of the subject's own line that it comes from, or NO_INDEX */
    LabelId inlined;         /* the function that the subject inlines here, or 0 */

    Flow flow;
    uint64_t target;         /* the address that it jumps to, calls or names; or 0 */
    const char *target_name; /* or NULL; for an indirect call, the callee with the most samples */
    LabelId callee;          /* or 0 */
    uint32_t jump;           /* index of the instruction that it jumps to, or NO_INDEX */
} ListedInstruction;

typedef struct {
    Id module;
    SourcePlace place;
    const char *text; /* NULL if it was not kept */
    Cost cost;
    Value *values;         /* as an instruction's */
    BranchCounts branches; /* of all its instructions */
    uint32_t hottest;      /* index of an instruction, or NO_INDEX if it has none */
} ListedLine;

/* One copy of the function's code: out of line, or all that is inlined into one other function. */
typedef struct {
    const InlineCall *host; /* the physical function */
    uint32_t first, count;  /* instructions */
    Cost cost;
    bool excerpt, has_code;
} ListedCopy;

typedef struct {
    const Analysis *analysis;
    CodeStore *store;
    LabelId label;
    Cost cost;
    Value *values;          /* as an instruction's */
    Amount unplaced;        /* the part of the function's total that has no address */
    bool has_predictions;   /* as in BranchRanking */
    VEC(ListedCopy) copies; /* heaviest first */
    VEC(ListedInstruction) instructions;
    VEC(ListedLine) lines; /* the function's own file first */
    StringVec notices;     /* what a reader must know: changed source, code left out... */
    Arena storage;
} Listing;

typedef struct {
    LabelId label;
    NodeId path; /* of the top-down tree, to count only its samples; or 0 */
    Syntax syntax;
} ListingRequest;

/* The analysis and the store must outlive the listing, which needs listing_release on failure too.
 */
MUST_USE Error *listing_build(const Analysis *analysis, CodeStore *store, ListingRequest request,
                              Listing *listing);
void listing_release(Listing *listing);

static inline Value cost_value(Cost cost)
{
    return (Value){cost_total(cost), cost.self};
}

static inline Values listed_values(const Value *values)
{
    return values ? (Values){values->total, values->self, values + 1, NULL} : (Values){0};
}

/* The text of any line that was kept, or NULL. */
const char *listing_source_text(const Listing *listing, Id module, SourcePlace place);

/* Appends "main.c:12", or "alloc/mod.rs:805". */
void source_place_describe(Buffer *out, SourcePlace place);

/* Appends "Buf +0x18 (data1)", or "unknown". */
void access_describe(const Profile *profile, Id access, Buffer *out);
