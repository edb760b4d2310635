/* Adds to a recording of wall time what the kernel's records lack: the stack of a thread that
 * blocked without a sample, and each program's command line. It reads /proc, and never stops a
 * thread. For the draining thread. */
#pragma once

#include "record/counters.h"

/* All zero until it is started. */
typedef struct {
    struct perf_event_attr attributes; /* of its own event, which the kernel never sees */
    uint64_t id;
    Map by_tid; /* to an index into `threads`, plus one */
    VEC(struct ProbedThread) threads;
    U32Vec queue; /* of such indexes */
    VEC(struct NewProgram) programs;
    Buffer text, fields;
} Prober;

/* Appends its event, after those of the counters. */
void prober_start(Prober *prober, const Counters *counters, uint32_t stack_size, Buffer *out);

/* What the kernel's records say: a sample of a switch, a switch record, an exec. */
void prober_saw_sample(Prober *prober, uint32_t pid, uint32_t tid, uint64_t time);
void prober_saw_switch(Prober *prober, uint32_t pid, uint32_t tid, uint64_t time, uint16_t misc);
void prober_saw_exec(Prober *prober, uint32_t pid, uint64_t time, Buffer *out);

/* These append samples. */
void prober_add_clock(Prober *prober, uint64_t time, uint64_t complete_since, Buffer *out);
void prober_add_process(Prober *prober, uint32_t pid, Buffer *out);
void prober_add_news(Prober *prober, Buffer *out);

void prober_free(Prober *prober);
