#include "input/records/dropped.h"

#include "input/records/branch_entry.h"

typedef enum {
    DROPPED_ADDRESSES,
    DROPPED_WEIGHTS,
    DROPPED_STAGE_LATENCIES,
    DROPPED_RAW,
    DROPPED_BRANCH_DETAILS,
    DROPPED_BRANCH_COUNTERS,
    DROPPED_REGISTERS,
    DROPPED_TRANSACTIONS,
    DROPPED_PHYSICAL_ADDRESSES,
    DROPPED_PAGE_SIZES,
    DROPPED_TRACE,
    DROPPED_CGROUPS,
    DROPPED_NAMESPACES,
    DROPPED_THREAD_COUNTS,
    DROPPED_CODE_PATCHES,
    DROPPED_KIND_COUNT,
} DroppedKind;

/* A kind with neither fields nor a record is found by its values, since perf also asks for it of
 * events that leave it empty. */
static const struct {
    const char *name;
    uint64_t fields;
    uint32_t record;
} kinds[DROPPED_KIND_COUNT] = {
    [DROPPED_ADDRESSES] = {"data addresses of events other than memory accesses", 0, 0},
    [DROPPED_WEIGHTS] = {"latencies of events other than memory accesses", 0, 0},
    [DROPPED_STAGE_LATENCIES] = {"instruction and pipeline latencies", 0, 0},
    [DROPPED_RAW] = {"raw data of an unknown format", 0, 0},
    [DROPPED_BRANCH_DETAILS] = {"the cycles, types and speculation flags of branches", 0, 0},
    [DROPPED_BRANCH_COUNTERS] = {"the event counts of branches", 0, 0},
    [DROPPED_REGISTERS] = {"register values", SAMPLE_REGS_INTR, 0},
    [DROPPED_TRANSACTIONS] = {"transaction flags", SAMPLE_TRANSACTION, 0},
    [DROPPED_PHYSICAL_ADDRESSES] = {"physical addresses", SAMPLE_PHYS_ADDR, 0},
    [DROPPED_PAGE_SIZES] = {"page sizes", SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE, 0},
    [DROPPED_TRACE] = {"pieces of hardware trace", SAMPLE_AUX, 0},
    [DROPPED_CGROUPS] = {"cgroups", SAMPLE_CGROUP, 0},
    [DROPPED_NAMESPACES] = {"namespaces", 0, RECORD_NAMESPACES},
    [DROPPED_THREAD_COUNTS] = {"each thread's event counts", 0, RECORD_READ},
    [DROPPED_CODE_PATCHES] = {"changes to the kernel's code", 0, RECORD_TEXT_POKE},
};

static uint32_t bit_if(DroppedKind kind, bool is_dropped)
{
    return (uint32_t)is_dropped << kind;
}

static uint32_t dropped_from_every_sample(const EventLayout *layout)
{
    enum {
        MOST_FOR_CHAINS = 2 /* perf adds aarch64's link register and vector length by itself */
    };
    const PerfEvent *event = &layout->event;
    uint32_t dropped = bit_if(DROPPED_BRANCH_COUNTERS, layout->branch_type & BRANCH_COUNTERS);
    for (DroppedKind kind = 0; kind < DROPPED_KIND_COUNT; kind++)
        dropped |= bit_if(kind, layout->sample_type & kinds[kind].fields);
    int registers =
        layout->sample_type & SAMPLE_STACK_USER ? 0 : __builtin_popcountll(event->user_registers);
    return dropped |
           bit_if(DROPPED_REGISTERS, registers > (event->has_chain ? MOST_FOR_CHAINS : 0));
}

static bool has_unread_raw(const EventLayout *layout)
{
    const PerfEvent *event = &layout->event;
    return layout->sample_type & SAMPLE_RAW && !event->format && !event->is_off_cpu &&
           !event->is_dummy;
}

/* DWARF mode asks for addresses of its own accord. */
static bool has_unread_address(const EventLayout *layout)
{
    return (layout->sample_type & (SAMPLE_ADDR | SAMPLE_STACK_USER)) == SAMPLE_ADDR &&
           !layout->event.is_of_memory;
}

bool dropped_is_possible(const EventLayout *layout)
{
    return dropped_from_every_sample(layout) || has_unread_raw(layout) ||
           has_unread_address(layout) || layout->event.has_branches ||
           layout->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
}

uint32_t dropped_from_sample(const EventLayout *layout, const PerfSample *sample, Cursor body,
                             Cursor rest)
{
    uint64_t fields = layout->sample_type;
    uint32_t dropped = dropped_from_every_sample(layout);
    size_t before =
        size_of_fields(fields, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME);
    dropped |= bit_if(DROPPED_ADDRESSES, has_unread_address(layout) && word_at(body, before));
    uint64_t weight = fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) ? word_at(rest, 0) : 0;
    dropped |= bit_if(DROPPED_WEIGHTS, weight && !layout->event.is_of_memory);
    dropped |= bit_if(DROPPED_STAGE_LATENCIES, fields & SAMPLE_WEIGHT_STRUCT && weight >> 32);
    for (Cursor raw = has_unread_raw(layout) ? sample->raw : (Cursor){0}; raw.left;)
        dropped |= bit_if(DROPPED_RAW, cursor_u8(&raw));
    BranchEntry entry;
    for (Cursor entries = sample->branches;
         layout->event.has_branches && branch_entry_next(&entries, &entry);)
        dropped |= bit_if(DROPPED_BRANCH_DETAILS, entry.has_details);
    return dropped;
}

uint32_t dropped_with_record(uint32_t type)
{
    uint32_t dropped = 0;
    for (DroppedKind kind = 0; kind < DROPPED_KIND_COUNT; kind++)
        dropped |= bit_if(kind, type && type == kinds[kind].record);
    return dropped;
}

void dropped_describe(uint32_t dropped, Buffer *out)
{
    while (dropped) {
        buffer_add(out, kinds[__builtin_ctz(dropped)].name);
        dropped &= dropped - 1;
        buffer_add(out, !dropped ? "" : dropped & (dropped - 1) ? ", " : " and ");
    }
}
