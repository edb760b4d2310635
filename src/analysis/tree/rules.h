/* Matches the shape's steps and overrides against functions, each function once. */
#pragma once

#include "analysis/tree/analysis.h"

/* What the shape's steps and overrides say of one function or unknown address. */
typedef struct {
    uint32_t focuses; /* bit N: it is what the Nth focus step names */
    bool hidden, dropped, unfolded;
    uint8_t origin;
} Rule;

typedef struct Rules Rules;

MUST_USE Error *rules_new(Analysis *analysis, const Progress *progress, Rules **result);
Rule rules_apply(Rules *rules, Id function, LabelId label);
MUST_USE Error *rules_check(Rules *rules); /* whether what rules_apply said can be trusted */
uint32_t rules_focus_count(const Rules *rules);
void rules_free(Rules *rules);
