/* Works out from context switches when each thread was off the CPU, and under which stack.
 * All zero is the start. */
#pragma once

#include "base/map.h"
#include "input/records/record.h"
#include "profile/build/trim.h"

typedef struct {
    Id thread;
    Id stack; /* 0 if the switch was not sampled */
    uint64_t start, end;
} Wait;

typedef struct {
    Map by_tid; /* to an index into `threads`, plus one */
    VEC(struct WaitingThread) threads;
    uint64_t unended; /* waits whose end is not in the recording */
    bool saw_switch_records;
} Waits;

/* Whether a sample of this event is taken as its thread leaves the CPU. */
bool event_marks_switch(const PerfEvent *event);

/* Takes a sample of such an event. Returns true, with *ended, if it says that another thread's
 * wait is over. */
bool waits_take_sample(Waits *waits, const PerfRecord *record, Id thread, Id stack, Wait *ended);

/* Takes a switch record. Returns true, with *ended, if it ends a wait. */
bool waits_take_switch(Waits *waits, const PerfRecord *record, Id thread, Wait *ended);

/* Takes a fork or an exit: a thread that has exited does not wait. */
void waits_take_task(Waits *waits, const PerfRecord *record);

/* Ends at `time` one of the waits that are still open, or returns false. `cursor` starts at 0. */
bool waits_end_next(Waits *waits, size_t *cursor, uint64_t time, Wait *ended);

/* Appends the place of every stack id that it holds. */
void waits_find_stacks(Waits *waits, IdPointers *held);

void waits_free(Waits *waits);
