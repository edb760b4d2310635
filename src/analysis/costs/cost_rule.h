/* Which functions stand for which kind of cost. */
#pragma once

#include "profile/profile.h"

typedef enum {
    COST_NONE,
    COST_ALLOCATION,
    COST_COPYING,
    COST_HASHING,
    COST_LOCKING,
    COST_REFCOUNTING,
    COST_FORMATTING,
    COST_DROPPING,
    COST_EXCEPTIONS,
    COST_PAGE_FAULTS,
    COST_SYSTEM_CALLS,
    COST_KIND_COUNT,
} CostKind;

/* Why a cost was paid, where that calls for other advice than its kind does. */
typedef enum {
    CAUSE_NONE,
    CAUSE_COPY,
    CAUSE_FORMAT,
    CAUSE_SIPHASH,
    CAUSE_GROWTH,
    CAUSE_NEW_BLOCK, /* realloc was given nothing to grow */
} CostCause;

typedef enum {
    SCOPE_LIBRARY, /* it holds for library code only */
    SCOPE_SEALED,  /* it and all that it calls is library code, whatever its source path says */
    SCOPE_DERIVED, /* compilers write it for the user's types too, so its caller is charged */
    SCOPE_KERNEL,
} CostScope;

typedef struct {
    CostKind kind;
    CostScope scope;
    CostCause cause;
    const char *patterns;
} CostRule;

/* As reports spell it, such as "page-faults". */
const char *cost_kind_name(CostKind kind);

/* What it covers, in a few words. */
const char *cost_kind_meaning(CostKind kind);

/* The kind of a sample in code of the kind `inner`, called from code of the kind `outer`. */
CostKind cost_kind_within(CostKind outer, CostKind inner);

typedef struct CostMatcher CostMatcher;

/* The profile must outlive it. */
CostMatcher *cost_matcher_new(const Profile *profile);
void cost_matcher_free(CostMatcher *matcher);

/* Each gives NULL if no rule matches. The second is for a function of which only a name is known.
 */
const CostRule *cost_rule_for_function(CostMatcher *matcher, Id id);
const CostRule *cost_rule_for_name(CostMatcher *matcher, const char *name);
