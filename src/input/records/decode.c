#include "input/records/decode.h"

#include "input/records/dropped.h"

#include <sys/mman.h>

enum {
    WORD = sizeof(uint64_t),
    KSYMBOL_REMOVED = 1
};

static inline Cursor take_array(Cursor *cursor, uint64_t count, size_t item_size)
{
    return cursor_slice(cursor, count > UINT16_MAX ? UINT64_MAX : count * item_size);
}

static inline void take_task(Cursor *cursor, PerfRecord *record)
{
    record->pid = cursor_u32(cursor);
    record->tid = cursor_u32(cursor);
}

/* The fields that samples and trailers share, in the same order. */
static inline void take_circumstances(Cursor *cursor, uint64_t fields, PerfRecord *record)
{
    record->pid = record->tid = PERF_NO_TASK;
    if (fields & SAMPLE_TID)
        take_task(cursor, record);
    record->time = fields & SAMPLE_TIME ? cursor_u64(cursor) : 0;
    if (fields & SAMPLE_ADDR)
        cursor_take(cursor, WORD);
    if (fields & SAMPLE_ID)
        cursor_take(cursor, WORD);
    if (fields & SAMPLE_STREAM_ID)
        cursor_take(cursor, WORD);
    record->cpu = -1;
    if (fields & SAMPLE_CPU) {
        record->cpu = (int32_t)cursor_u32(cursor);
        cursor_u32(cursor);
    }
}

static inline PerfMode mode_of(const RawRecord *raw)
{
    unsigned mode = raw->misc & MISC_MODE_MASK;
    return mode <= PERF_MODE_GUEST_USER ? (PerfMode)mode : PERF_MODE_UNKNOWN;
}

static Cursor take_counts(Cursor *cursor, uint64_t format)
{
    size_t times = size_of_fields(format, READ_TIME_ENABLED | READ_TIME_RUNNING);
    size_t entry_size = WORD + size_of_fields(format, READ_ID | READ_LOST);
    if (!(format & READ_GROUP))
        return cursor_slice(cursor, entry_size + times);
    uint64_t count = cursor_u64(cursor);
    cursor_take(cursor, times);
    return take_array(cursor, count, entry_size);
}

static Cursor take_branches(Cursor *cursor, const EventLayout *layout)
{
    uint64_t count = cursor_u64(cursor);
    if (layout->branch_type & BRANCH_HW_INDEX)
        cursor_u64(cursor);
    Cursor entries = take_array(cursor, count, BRANCH_ENTRY_SIZE);
    if (layout->branch_type & BRANCH_COUNTERS)
        take_array(cursor, count, WORD);
    return entries;
}

static void take_registers(Cursor *cursor, PerfSample *sample)
{
    uint64_t abi = cursor_u64(cursor);
    if (abi > PERF_ABI_64) {
        cursor->overrun = true;
    } else if (abi != PERF_ABI_NONE) {
        sample->abi = (PerfAbi)abi;
        sample->registers =
            cursor_slice(cursor, size_of_fields(sample->layout->user_registers, UINT64_MAX));
    }
}

static Cursor take_stack(Cursor *cursor)
{
    Cursor stack = cursor_slice(cursor, cursor_u64(cursor));
    return stack.left ? cursor_slice(&stack, cursor_u64(cursor)) : stack;
}

/* `rest` is what follows the stack dump. The latency is the low half of a weight's struct. */
static PerfAccess take_access(Cursor whole, Cursor *rest, uint64_t fields)
{
    PerfAccess access = {0};
    size_t before =
        size_of_fields(fields, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME);
    if (fields & SAMPLE_ADDR)
        access.address = word_at(whole, before);
    uint64_t weight = fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) ? cursor_u64(rest) : 0;
    access.latency = (uint32_t)(fields & SAMPLE_WEIGHT ? MIN(weight, UINT32_MAX) : weight);
    if (fields & SAMPLE_DATA_SRC)
        access.source = cursor_u64(rest);
    return access;
}

/* A newer perf's BPF program packs an off-CPU sample's fields into its raw data. */
static bool unpack_off_cpu(PerfRecord *record)
{
    PerfSample *sample = &record->sample;
    Cursor packed = sample->raw;
    take_task(&packed, record);
    /* Some versions swap the two in samples that have a time. A thread is younger than its
     * process, so the larger number is the thread's unless the numbers have wrapped round. */
    uint32_t first = record->pid;
    if (record->time < TIME_OF_OFF_CPU_SUMS && first > record->tid) {
        record->pid = record->tid;
        record->tid = first;
    }
    sample->weight = cursor_u64(&packed);
    sample->chain = take_array(&packed, cursor_u64(&packed), WORD);
    sample->ip = word_at(sample->chain, WORD);
    record->mode = PERF_MODE_USER;
    return !packed.overrun;
}

static inline void split_off_cookie(Cursor *chain, SampleExtras *extras)
{
    if (chain->left < 2 * WORD || word_at(*chain, chain->left - 2 * WORD) != MARKER_USER_DEFERRED)
        return;
    extras->is_deferred = true;
    extras->cookie = word_at(*chain, chain->left - WORD);
    chain->left -= 2 * WORD;
}

bool decode_sample(const EventLayout *layout, const RawRecord *raw, PerfRecord *record,
                   SampleExtras *extras)
{
    const Cursor none = {0};
    uint64_t fields = layout->sample_type;
    Cursor body = raw->body;
    PerfSample *sample = &record->sample;
    record->kind = PERF_SAMPLE;
    record->mode = mode_of(raw);
    sample->event = sample->layout = &layout->event;
    sample->abi = PERF_ABI_NONE;
    sample->exact_ip = raw->misc & MISC_EXACT_IP;
    sample->repeats = extras->is_deferred = false;
    sample->deferred = none;
    sample->registers = none;

    if (fields & SAMPLE_IDENTIFIER)
        cursor_take(&body, WORD);
    sample->ip = fields & SAMPLE_IP ? cursor_u64(&body) : 0;
    take_circumstances(&body, fields, record);
    sample->weight = fields & SAMPLE_PERIOD ? cursor_u64(&body) : layout->default_weight;
    extras->counts = fields & SAMPLE_READ ? take_counts(&body, layout->read_format) : none;
    sample->chain = fields & SAMPLE_CALLCHAIN ? take_array(&body, cursor_u64(&body), WORD) : none;
    sample->raw = fields & SAMPLE_RAW ? cursor_slice(&body, cursor_u32(&body)) : none;
    sample->branches = fields & SAMPLE_BRANCH_STACK ? take_branches(&body, layout) : none;
    if (fields & SAMPLE_REGS_USER)
        take_registers(&body, sample);
    sample->stack = fields & SAMPLE_STACK_USER ? take_stack(&body) : none;
    extras->dropped = layout->may_drop ? dropped_from_sample(layout, sample, raw->body, body) : 0;
    if (layout->event.is_of_memory)
        sample->access = take_access(raw->body, &body, fields);
    if (body.overrun || sample->stack.overrun)
        return false;

    split_off_cookie(&sample->chain, extras);
    return !(layout->event.is_off_cpu && fields & SAMPLE_RAW) || unpack_off_cpu(record);
}

static void take_trailer(const EventLayout *layout, Cursor body, PerfRecord *record)
{
    bool has_trailer = layout->trailer_size > 0 && layout->trailer_size <= body.left;
    if (has_trailer)
        cursor_take(&body, body.left - layout->trailer_size);
    take_circumstances(&body, has_trailer ? layout->sample_type & ~(uint64_t)SAMPLE_ADDR : 0,
                       record);
}

static void take_file_identity(Cursor *body, uint16_t misc, PerfMmap *mapping)
{
    if (misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(body);
        cursor_take(body, 3);
        mapping->build_id = cursor_take(body, PERF_BUILD_ID_SIZE);
        mapping->build_id_size = MIN(size, (uint8_t)PERF_BUILD_ID_SIZE);
    } else {
        cursor_take(body, WORD); /* the device */
        mapping->inode = cursor_u64(body);
        mapping->inode_generation = cursor_u64(body);
    }
}

static void take_mmap(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    PerfMmap *mapping = &record->mmap;
    *mapping = (PerfMmap){.protection = PROT_READ | (raw->misc & MISC_MMAP_DATA ? 0 : PROT_EXEC)};
    record->kind = PERF_MMAP;
    take_task(body, record);
    mapping->start = cursor_u64(body);
    mapping->size = cursor_u64(body);
    mapping->offset = cursor_u64(body);
    if (raw->type == RECORD_MMAP2) {
        take_file_identity(body, raw->misc, mapping);
        uint32_t protection = cursor_u32(body);
        mapping->is_private = cursor_u32(body) & MAP_PRIVATE;
        /* Some old versions of perf leave it 0 in the records that they make up. */
        if (protection)
            mapping->protection = protection;
    }
    mapping->path = cursor_string(body);
}

static void take_comm(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    record->kind = PERF_COMM;
    take_task(body, record);
    record->comm = (PerfComm){cursor_string(body), raw->misc & MISC_COMM_EXEC};
}

static void take_fork_or_exit(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    record->kind = raw->type == RECORD_FORK ? PERF_FORK : PERF_EXIT;
    record->pid = cursor_u32(body);
    record->task.parent_pid = cursor_u32(body);
    record->tid = cursor_u32(body);
    record->task.parent_tid = cursor_u32(body);
    record->task.is_synthesised = raw->misc & MISC_FORK_SYNTHESISED;
}

static void take_switch(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    record->kind = PERF_SWITCH;
    record->context_switch =
        (PerfSwitch){raw->misc & MISC_SWITCH_OUT, raw->misc & MISC_SWITCH_PREEMPTED};
    if (raw->type == RECORD_SWITCH_CPU_WIDE)
        cursor_take(body, WORD); /* the other task */
}

static void take_lost(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    record->kind = PERF_LOST;
    if (raw->type == RECORD_LOST)
        cursor_u64(body); /* the counter's ID */
    record->lost.count = cursor_u64(body);
    /* Samples that the user's own filter dropped are not lost. */
    if (raw->misc & MISC_LOST_TO_FILTER)
        record->lost.count = 0;
}

static void take_throttle(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    (void)raw;
    record->kind = PERF_THROTTLE;
    cursor_take(body, 3 * WORD); /* time, ID, stream ID */
}

static void take_ksymbol(Cursor *body, const RawRecord *raw, PerfRecord *record)
{
    (void)raw;
    record->kind = PERF_KSYMBOL;
    record->ksymbol.address = cursor_u64(body);
    record->ksymbol.size = cursor_u32(body);
    cursor_u16(body); /* type */
    record->ksymbol.is_removed = cursor_u16(body) & KSYMBOL_REMOVED;
    record->ksymbol.name = cursor_string(body);
}

static void (*const side_decoders[])(Cursor *, const RawRecord *, PerfRecord *) = {
    [RECORD_MMAP] = take_mmap,
    [RECORD_MMAP2] = take_mmap,
    [RECORD_COMM] = take_comm,
    [RECORD_FORK] = take_fork_or_exit,
    [RECORD_EXIT] = take_fork_or_exit,
    [RECORD_SWITCH] = take_switch,
    [RECORD_SWITCH_CPU_WIDE] = take_switch,
    [RECORD_LOST] = take_lost,
    [RECORD_LOST_SAMPLES] = take_lost,
    [RECORD_THROTTLE] = take_throttle,
    [RECORD_KSYMBOL] = take_ksymbol,
};

bool is_side_record(uint32_t type)
{
    return type < COUNT_OF(side_decoders) && side_decoders[type];
}

bool decode_side_record(const EventLayout *layout, const RawRecord *raw, PerfRecord *record)
{
    if (!is_side_record(raw->type))
        return false;
    Cursor body = raw->body;
    record->mode = mode_of(raw);
    take_trailer(layout, body, record);
    side_decoders[raw->type](&body, raw, record);
    return !body.overrun;
}

bool decode_deferred_chain(const EventLayout *layout, const RawRecord *raw, DeferredChain *chain)
{
    Cursor body = raw->body;
    PerfRecord circumstances;
    take_trailer(layout, body, &circumstances);
    chain->tid = circumstances.tid;
    chain->cookie = cursor_u64(&body);
    chain->addresses = take_array(&body, cursor_u64(&body), WORD);
    return !body.overrun;
}
