/* The kinds of line that `perf script` prints. Its fields are chosen by the user and not labelled,
 * and names may hold spaces, so they are told apart by their shape and perf's column widths. */
#pragma once

#include "base/span.h"

/* The surest landmark that a text's sample headers have. */
typedef enum {
    LANDMARK_NONE,
    LANDMARK_EVENT, /* "cycles:u:" */
    LANDMARK_TIME,  /* "12.345678:" */
} Landmark;

/* What all headers of a text share. A thread's name may look like any field, so one line alone
 * cannot tell. */
typedef struct {
    Landmark landmark;
    bool lacks_tasks, lacks_cpus; /* some header has none */
} ScriptLayout;

enum {
    SCRIPT_LONGEST_COMMAND = 15 /* the kernel's limit */
};

/* "COMMAND PID/TID [CPU] TIME: PERIOD EVENT: FRAME", of which any part may be absent. */
typedef struct {
    Span command, event, frame;
    Span side_record;  /* from "PERF_RECORD_" on, if the line is no sample */
    uint32_t pid, tid; /* equal if only one is given */
    int32_t cpu;       /* -1 if absent */
    uint64_t time, period;
    bool has_period, has_task, has_cpu;
    bool is_sure;  /* the landmark lies too far in to be part of a name */
    bool has_rest; /* something follows it */
} ScriptHeader;

/* With LANDMARK_NONE any line is a header. */
bool script_parse_header(Span line, ScriptLayout layout, ScriptHeader *header);

/* "ADDRESS SYMBOL+OFFSET (MODULE)"; only the address is required. */
typedef struct {
    uint64_t address;
    Span symbol, module;
    bool is_inlined;
} ScriptFrame;

bool script_parse_frame(Span line, ScriptFrame *frame);

/* "  FILE:LINE" or "  MODULE[ADDRESS]", which follows a frame under -F +srcline. */
typedef struct {
    Span file; /* empty if unknown */
    uint32_t line;
    bool is_inlined;
} ScriptSource;

bool script_parse_source(Span line, ScriptSource *source);

/* Whether a line holds only what we have no use for: source code, registers or instructions. */
bool script_is_decoration(Span line);
