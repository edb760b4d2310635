/* The kernel's counters for a target: one for each event and CPU, and for each thread that ran when
 * they were opened. Later threads and children inherit them. */
#pragma once

#include "base/map.h"
#include "record/event_spec.h"
#include "record/ring.h"
#include "record/target.h"

typedef struct {
    uint32_t frequency, stack_size;
    bool has_off_cpu, has_wall; /* each adds a record whenever a thread enters or leaves a CPU */
} Sampling;

typedef struct {
    const EventSpec *spec;
    struct perf_event_attr attributes;
    char *name; /* with the modifiers that it got */
} CountedEvent;

typedef struct {
    int descriptor;
    uint32_t event;
} Counter;

/* All zero is closed. */
typedef struct {
    VEC(CountedEvent) events;
    /* One for each CPU. The events for wall time get a second, so that their flood cannot push
     * out the switch records. */
    VEC(Ring) rings;
    uint32_t cpus;
    VEC(Counter) counters;
    Map numbers;         /* from the ID in a record to its counter's index, plus one */
    size_t first_living; /* the counters before it have no thread left */
    bool wants_data;     /* an event has data addresses, so the mappings of data matter too */
    bool hides_kernel;   /* no permission to sample the kernel, although it was wanted */
    bool may_overlap;    /* a thread may have both its own counters and inherited ones */
    uint32_t refused;    /* processes of the target that we may not record */
} Counters;

/* They start disabled. A command, whose process must exist, enables them by its exec. */
MUST_USE Error *counters_open(Counters *counters, const Target *target, const EventSpecs *specs,
                              Sampling sampling);

void counters_enable(const Counters *counters, bool enable);
void counters_enable_wall(const Counters *counters, bool enable);

/* Whether every thread that had or inherited a counter has ended. */
bool counters_have_ended(Counters *counters);

void counters_close(Counters *counters);

/* Whether the processor can count cycles for us. */
bool counters_have_pmu(void);

/* Returns the errno value with which the simplest of counters is refused, or 0. */
int counters_try_clock(void);
