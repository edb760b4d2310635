/* What the machine code says of each caller-callee edge, and how to repair it.
 *
 * The repaired form of stack S, with E its edge: take S's parent, and go up E.dropped more stacks
 * (stopping at the empty one). To the repaired form of that stack add E's inferred locations, then
 * S's own location. This holds whatever the verdict is, and for a root, whose parent is the empty
 * stack. An inferred location may be a marker: "[missing caller]", or "[truncated]" as a root. */
#pragma once

#include "base/buffer.h"
#include "profile/core.h"

typedef enum {
    VERDICT_UNVERIFIABLE,
    VERDICT_CONFIRMED,
    VERDICT_TAIL_CALL,
    VERDICT_SKIPPED_CALLER,
    VERDICT_SKID,
    VERDICT_FOLDED,
    VERDICT_TRUNCATED,
    VERDICT_IMPOSSIBLE,
    VERDICT_COUNT,
} Verdict;

/* The evidence for a verdict. */
typedef enum {
    REASON_NONE,
    REASON_DIRECT_CALL,
    REASON_LINKED_CALL, /* through a PLT stub or a GOT slot */
    REASON_INDIRECT_CALL,
    REASON_JIT,
    REASON_NO_CODE, /* no binary, or no known function, on one side or on the way */
    REASON_KERNEL,
    REASON_SIGNAL,
    REASON_CONTEXT_SWITCH, /* a thread's or coroutine's first frame, a thunk, the lazy linker */
    REASON_ONE_PATH,       /* the code allows one way from the call to the callee */
    REASON_MANY_PATHS,
    REASON_INDIRECT_PATH, /* the way ends in a call or jump through a pointer */
    REASON_ON_STACK,      /* skid: the sampled function is a frame of the stack */
    REASON_RETURNED,      /* skid: a frame of the stack calls the sampled function elsewhere */
    REASON_NO_PATH,
    REASON_NO_CALL, /* the return address follows no call instruction */
    REASON_DUMP_TOO_SMALL,
    REASON_NO_UNWIND_RULE,
    REASON_DEPTH_LIMIT,
    REASON_BROKEN_CHAIN,
    REASON_NO_FRAME_POINTER,
    REASON_COUNT,
} Reason;

/* What a repair rests on, where the code at the two ends of its edge leaves a choice. */
typedef enum {
    BASIS_CODE,
    BASIS_SAMPLES,  /* the functions that other samples show at the same return address */
    BASIS_ARGUMENT, /* the function whose address a caller on the stack passes down */
    BASIS_COUNT,
} Basis;

typedef struct {
    uint32_t verdict; /* Verdict */
    uint32_t reason;  /* Reason */
    /* Locations. `caller` is 0 for a root; `callee` is one of those that share this edge, all of
     * which are in one function. */
    Id caller, callee;
    uint32_t dropped;  /* LIMIT_STACK_DEPTH for all */
    Id first_inferred; /* with `inferred_count`, a run of rows, outermost first */
    uint32_t inferred_count;
    const char *target;  /* what the call instruction really calls, demangled; "" if unknown */
    const char *aliases; /* the functions that share the callee's code, demangled, one a line */
    uint32_t basis;      /* Basis */
} Edge;

typedef struct {
    Id location;
} Inferred;

struct Profile;

/* Whether the event was asked to be precise, so that an address may be older than its stack. */
bool event_may_skid(const Event *event);

/* Appends "record EVENT in place of EVENT:p", and returns true, if any event may skid. */
bool describe_skid_remedy(Buffer *out, const struct Profile *profile);

/* What to change in the build of some code. Each is NULL where its compiler has no such option. */
typedef struct {
    const char *no_tail_calls, *no_folding, *frame_pointers;
    bool needs_frame_pointers; /* it switches stacks, so a dump is no better */
} BuildAdvice;

/* For the language of the function at a location, or for all if that is unknown. */
const BuildAdvice *build_advice(const struct Profile *profile, Id location);

/* Appends why stacks end at a function, and what would help. It starts in lower case and has no
 * final full stop. `dump_needed` is the address of the LOCATION_CUT_DUMP. */
void describe_truncation(Buffer *out, const struct Profile *profile, const Edge *edge,
                         const char *function, uint64_t dump_needed);
