/* Events to record, from their names as perf spells them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *name; /* without modifiers */
    uint32_t type;
    uint64_t config;
    bool wants_user, wants_kernel; /* :u and :k; with neither, it takes what is permitted */
    uint32_t precise;              /* the number of p modifiers */
    bool samples_all;              /* every occurrence is a sample, whatever the frequency */
    bool is_of_core_type;          /* it opens only on the CPUs of one kind */
    bool is_for_wall;   /* it serves wall time alone, and is left out if it is not permitted */
    const char *format; /* a tracepoint's layout as the kernel gives it, else NULL */
} EventSpec;

/* All zero is an empty list for this machine. */
typedef struct {
    VEC(EventSpec) list;
    Arena storage;
    const char *devices; /* stands in for /sys/bus/event_source/devices, unless NULL */
} EventSpecs;

/* Adds the events of a list that commas separate. A hardware event of a hybrid CPU gives one for
 * each core type, and a tracepoint's name may hold wildcards. */
MUST_USE Error *event_specs_add(EventSpecs *specs, const char *list);

/* Adds a sample for each time that a thread leaves the CPU. */
void event_specs_add_switches(EventSpecs *specs);

/* Adds, as far as they are missing, a sample for each switch and each wake-up. */
void event_specs_add_wall(EventSpecs *specs);

/* Whether the CPU has more than one kind of core. */
bool event_specs_are_hybrid(const EventSpecs *specs);

void event_specs_free(EventSpecs *specs);
