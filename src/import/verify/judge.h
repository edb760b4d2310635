/* The verdict on one caller and one callee, with no regard to the rest of their stack. */
#pragma once

#include "import/callgraph/frame.h"
#include "import/callgraph/route.h"

/* A location, with what the code says of it. */
typedef struct {
    Location location;
    ModuleKind module_kind;
    Routine *routine; /* NULL without code */
    FrameState frame;
    bool is_entry;     /* the address is the first of a function */
    bool is_outermost; /* the first frame of a thread or a coroutine */
} StackPlace;

StackPlace stack_place(CodeGraph *graph, Id location);

typedef struct {
    Verdict verdict;
    Reason reason;
    const char *target; /* the symbol that the call names, or NULL; lives with the binaries */
    Route route;        /* the frames to put back */
    Basis basis;
    bool depends_on_pointer; /* to know where it led would help */
} Judgement;

/* What else is known of an edge. */
typedef struct {
    bool by_frame_pointers; /* the caller was found by following the frame pointer */
    Seen seen;              /* below the caller */
    Routine *argument;      /* where a call through a pointer led, or NULL */
} Circumstances;

/* The caller of this function frees the route. */
Judgement judge_edge(CodeGraph *graph, const StackPlace *caller, const StackPlace *callee,
                     const Circumstances *circumstances);

/* Where the call that a place returns from leads, or NULL if it follows none. */
Routine *destination_before(CodeGraph *graph, const StackPlace *place);

/* Whether it is in, or calls, code that ends an exception or a longjmp. That changes the registers
 * by which the frames above are found. */
bool place_unwinds(CodeGraph *graph, const StackPlace *place);

/* Whether a chain of frame pointers that ends here is whole. True also if we cannot tell. */
bool may_start_thread(const CodeGraph *graph, const StackPlace *place);
