#include "record/drain.h"

#include "input/records/format.h"
#include "record/prologue.h"

#include <string.h>

enum {
    WALL_RESERVE = 64 << 20 /* bytes of room that samples for wall time leave to the others */
};

typedef struct perf_event_header RecordHeader;

/* A sample's fields, as far as all our events have the same. */
typedef struct {
    RecordHeader header;
    uint64_t id, ip;
    uint32_t pid, tid;
    uint64_t time;
} SampleStart;

/* What follows a sample's data address, CPU and period, from the length of its chain on. */
static Cursor from_chain(const SampleStart *sample, const struct perf_event_attr *attributes)
{
    Cursor rest = cursor_over(sample + 1, sample->header.size - sizeof *sample, false);
    cursor_take(&rest,
                size_of_fields(attributes->sample_type, SAMPLE_ADDR | SAMPLE_CPU | SAMPLE_PERIOD));
    return rest;
}

static void hold_binary(const Drain *drain, const RecordHeader *record)
{
    if (record->misc & MISC_MMAP_DATA)
        return;
    const MmapFields *fields = (const void *)(record + 1);
    bool has_build_id = record->misc & MISC_MMAP_BUILD_ID;
    AUTO_BUFFER Buffer hex = {0};
    if (has_build_id)
        buffer_add_hex(&hex, fields->build_id.bytes,
                       MIN(fields->build_id.size, sizeof fields->build_id.bytes));
    finder_hold(drain->finder,
                &(BinaryRequest){.path = (const char *)(fields + 1),
                                 .build_id = buffer_text(&hex),
                                 .pid = fields->pid,
                                 .start = fields->start,
                                 .end = fields->start + fields->size,
                                 .inode = has_build_id ? 0 : fields->file.inode,
                                 .inode_generation = has_build_id ? 0 : fields->file.generation});
}

void drain_hold_binaries(const Drain *drain, const void *records, size_t size)
{
    for (size_t at = 0; at < size;) {
        const RecordHeader *record = (const void *)((const char *)records + at);
        if (record->type == RECORD_MMAP2)
            hold_binary(drain, record);
        at += record->size;
    }
}

/* Of a thread's counters for one event and CPU, only the first that we hear from counts. */
static bool is_duplicate(Drain *drain, uint32_t ring, uint32_t tid, uint32_t number)
{
    const Counters *counters = drain->counters;
    uint32_t slot =
        ring * (uint32_t)counters->events.count + counters->counters.items[number - 1].event;
    uint32_t owner = map_get(&drain->owners, map_pair(tid, slot));
    if (!owner || owner == UINT32_MAX)
        map_put(&drain->owners, map_pair(tid, slot), owner = number);
    return owner != number;
}

/* Its number may be given to a thread with other counters. */
static void forget_thread(Drain *drain, uint32_t tid)
{
    const Counters *counters = drain->counters;
    for (uint32_t slot = 0; slot < counters->rings.count * counters->events.count; slot++)
        if (map_get(&drain->owners, map_pair(tid, slot)))
            map_put(&drain->owners, map_pair(tid, slot), UINT32_MAX);
}

/* Where the dump's size stands, or 0 if the sample has no dump. */
static size_t find_stack_dump(const SampleStart *sample, const struct perf_event_attr *attributes)
{
    if (!(attributes->sample_type & PERF_SAMPLE_STACK_USER))
        return 0;
    Cursor rest = from_chain(sample, attributes);
    cursor_take_array(&rest, cursor_u64(&rest), sizeof(uint64_t));
    if (attributes->sample_type & PERF_SAMPLE_RAW)
        cursor_take(&rest, cursor_u32(&rest));
    if (cursor_u64(&rest) != PERF_SAMPLE_REGS_ABI_NONE)
        cursor_take(&rest, size_of_fields(attributes->sample_regs_user, UINT64_MAX));
    return word_at(rest, 0) ? sample->header.size - rest.left : 0;
}

static bool is_waking(const CountedEvent *event)
{
    return strcmp(event->spec->name, "sched:sched_waking") == 0;
}

/* The kernel also tells the woken thread's counter of a wake-up, with a chain that stops short of
 * the user's frames. The dump is then a repeat, or that of a process which we do not record. */
static bool is_second_hand(const SampleStart *sample, const CountedEvent *event)
{
    Cursor chain = from_chain(sample, &event->attributes);
    bool is_own = !is_waking(event);
    for (uint64_t left = cursor_u64(&chain); !is_own && left; left--)
        is_own = cursor_u64(&chain) == MARKER_USER;
    return !is_own;
}

static void tell_prober(Prober *prober, const RecordHeader *record, const Trailer *trailer,
                        const CountedEvent *event, Buffer *out)
{
    const SampleStart *sample = (const void *)record;
    if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE)
        prober_saw_switch(prober, trailer->pid, trailer->tid, trailer->time, record->misc);
    else if (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC)
        prober_saw_exec(prober, trailer->pid, trailer->time, out);
    else if (record->type == RECORD_SAMPLE && event->spec->type == PERF_TYPE_SOFTWARE &&
             event->spec->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
        prober_saw_sample(prober, sample->pid, sample->tid, sample->time);
}

static void add_sample(Buffer *out, const SampleStart *sample, const CountedEvent *event)
{
    size_t start = out->length, dump = find_stack_dump(sample, &event->attributes);
    if (!dump) {
        buffer_append(out, sample, sample->header.size);
        return;
    }
    const uint64_t *words = (const void *)sample;
    uint64_t filled = words[sample->header.size / sizeof *words - 1], size = (filled + 7) & ~7ULL;
    if (event->spec->is_for_wall && is_second_hand(sample, event)) {
        dump -= size_of_fields(event->attributes.sample_regs_user, UINT64_MAX) + sizeof *words;
        size = 0;
        buffer_append(out, sample, dump);
        buffer_append(out, &(uint64_t){PERF_SAMPLE_REGS_ABI_NONE}, sizeof *words);
    } else {
        buffer_append(out, sample, dump);
    }
    buffer_append(out, &size, sizeof size);
    buffer_append(out, (const char *)sample + dump + sizeof size, size);
    if (size)
        buffer_append(out, &filled, sizeof filled);
    ((RecordHeader *)(void *)(out->data + start))->size = (uint16_t)(out->length - start);
}

static void take_record(Drain *drain, uint32_t ring, const RecordHeader *record, Buffer *out,
                        size_t room)
{
    const Counters *counters = drain->counters;
    const SampleStart *sample = record->type == RECORD_SAMPLE ? (const void *)record : NULL;
    const Trailer *trailer =
        (const Trailer *)(const void *)((const char *)record + record->size) - 1;
    uint32_t number = map_get(&counters->numbers, sample ? sample->id : trailer->id);
    uint32_t tid = sample ? sample->tid : trailer->tid;
    bool is_for_wall = ring >= counters->cpus;
    drain->wall_samples += is_for_wall;
    /* A wait without its sample is still measured, so these are the first to go, and no loss. */
    bool is_missed = is_for_wall && (!sample || out->length + WALL_RESERVE > room);
    drain->missed_wall_samples |= is_missed;
    if (!number || is_missed)
        return;
    uint32_t event = counters->counters.items[number - 1].event;
    if (record->type == RECORD_LOST)
        drain->lost += ((const uint64_t *)(const void *)(record + 1))[1];
    else if (counters->may_overlap && record->type == RECORD_EXIT)
        forget_thread(drain, tid);
    else if (counters->may_overlap && !(sample && is_waking(&counters->events.items[event])) &&
             is_duplicate(drain, ring, tid, number))
        return;
    if (sample && out->length > room) {
        drain->dropped++;
        drain->lost++;
        return;
    }

    if (drain->prober)
        tell_prober(drain->prober, record, trailer, &counters->events.items[event], out);
    size_t start = out->length;
    if (sample)
        add_sample(out, sample, &counters->events.items[event]);
    else
        buffer_append(out, record, record->size);
    uint64_t id = prologue_event_id(event);
    memcpy(out->data + (sample ? start + sizeof *record : out->length - sizeof id), &id, sizeof id);
    drain->samples += sample && !is_for_wall;
    if (record->type == RECORD_MMAP2)
        hold_binary(drain, record);
}

void drain_rings(Drain *drain, Buffer *out, size_t room)
{
    for (uint32_t at = 0; at < drain->counters->rings.count; at++) {
        Ring *ring = &drain->counters->rings.items[at];
        ring_refresh(ring);
        for (const RecordHeader *record; (record = ring_next(ring));)
            take_record(drain, at, record, out, room);
        /* The kernel tells of a loss only once it has room again, which is too late. */
        drain->missed_wall_samples |= at >= drain->counters->cpus && ring_may_have_filled(ring);
    }
}

void drain_end_round(Drain *drain, Buffer *out)
{
    uint64_t loss[] = {0, drain->dropped};
    if (drain->dropped)
        prologue_add_record(out, RECORD_LOST, 0, loss, sizeof loss, NULL);
    drain->dropped = 0;
    prologue_add_record(out, RECORD_FINISHED_ROUND, 0, "", 0, NULL);
}

void drain_free(Drain *drain)
{
    map_free(&drain->owners);
}
