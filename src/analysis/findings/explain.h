/* Verdicts in plain words. The text is paragraphs that end in a newline and are not wrapped. */
#pragma once

#include "analysis/findings/finding.h"

/* `names` is the text to show for each function id. */
typedef struct {
    const Profile *profile;
    const char *const *names;
    uint64_t samples; /* what shares are relative to */
} Explainer;

/* Appends what was recorded, what the call really calls, the cause, how many samples, whether the
 * program is at fault, and what to change. */
void explain_finding(Buffer *out, const Explainer *explainer, const Finding *finding);

/* A stack that led to a tree node, and the samples at or below it. */
typedef struct {
    Id stack;
    uint64_t samples;
} StackShare;

/* What a tree knows of one node. */
typedef struct {
    Id function;
    bool inlined, inferred, recursive;
    /* The stacks whose last location or whose edge's inferred locations gave the node a frame. */
    const StackShare *stacks;
    size_t stack_count;
} NodeFacts;

/* Appends why any node is where it is, heaviest cause first. */
void explain_node(Buffer *out, const Explainer *explainer, const NodeFacts *node);
