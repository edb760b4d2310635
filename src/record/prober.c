#include "record/prober.h"

#include "arch/architecture.h"
#include "base/os/clock.h"
#include "input/records/format.h"
#include "input/records/probe.h"
#include "record/procfs.h"
#include "record/prologue.h"
#include "record/system_call.h"

#include <string.h>
#include <sys/uio.h>

enum {
    PROBES_A_TURN = 32,
    LONGEST_COMMAND = 4096,
    LARGEST_DUMP = 60 << 10, /* a record's size has 16 bits */
    COMMAND_TRIES = 20,      /* the kernel tells of an exec before it has set up the arguments */
};

typedef struct ProbedThread {
    uint32_t pid, tid;
    uint64_t entered, blocked, sampled; /* the latest times; the CPUs' records come in no order */
    bool is_queued;
} ProbedThread;

typedef struct NewProgram {
    uint32_t pid, tries;
} NewProgram;

static unsigned perf_number(const ArchitectureInfo *host, unsigned number)
{
    unsigned at = 0;
    while (host->perf_order && host->perf_order[at] != number)
        at++;
    return host->perf_order ? at : number;
}

static struct perf_event_attr attributes_of(uint32_t stack_size)
{
    const ArchitectureInfo *host = architecture_info(architecture_of_host());
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = host ? 1ULL << perf_number(host, host->stack_pointer) |
                                       1ULL << perf_number(host, host->program_counter)
                                 : 0,
        .sample_stack_user = MIN(stack_size, LARGEST_DUMP) & ~7U,
        .sample_id_all = 1,
    };
}

void prober_start(Prober *prober, const Counters *counters, uint32_t stack_size, Buffer *out)
{
    prober->attributes = attributes_of(stack_size);
    prober->id = prologue_event_id((uint32_t)counters->events.count);
    prologue_add_event(out, prober->attributes, PROBE_EVENT_NAME, prober->id);
}

static ProbedThread *thread_of(Prober *prober, uint32_t pid, uint32_t tid)
{
    uint32_t number = map_get_or_put(&prober->by_tid, tid, (uint32_t)prober->threads.count + 1);
    if (number > prober->threads.count)
        vec_push(&prober->threads, (ProbedThread){.tid = tid});
    prober->threads.items[number - 1].pid = pid;
    return &prober->threads.items[number - 1];
}

void prober_saw_sample(Prober *prober, uint32_t pid, uint32_t tid, uint64_t time)
{
    ProbedThread *thread = thread_of(prober, pid, tid);
    thread->sampled = MAX(thread->sampled, time);
}

void prober_saw_switch(Prober *prober, uint32_t pid, uint32_t tid, uint64_t time, uint16_t misc)
{
    if (!tid || misc & MISC_SWITCH_PREEMPTED)
        return;
    ProbedThread *thread = thread_of(prober, pid, tid);
    uint64_t *latest = misc & MISC_SWITCH_OUT ? &thread->blocked : &thread->entered;
    *latest = MAX(*latest, time);
    if (!thread->is_queued)
        vec_push(&prober->queue, (uint32_t)(thread - prober->threads.items));
    thread->is_queued = true;
}

static void add_u64(Buffer *out, uint64_t value)
{
    buffer_append(out, &value, sizeof value);
}

typedef struct {
    uint32_t pid, tid;
    uint64_t time;
    Probe probe;
    const char *text;       /* or NULL */
    const SystemCall *call; /* or NULL; with one, the stack is in the prober's `text` */
} ProbeSample;

static void add_sample(Prober *prober, ProbeSample sample, Buffer *out)
{
    Buffer *fields = &prober->fields;
    buffer_truncate(fields, 0);
    add_u64(fields, 0);
    add_u64(fields, prober->id);
    add_u64(fields, sample.call ? sample.call->program_counter : 0);
    buffer_append(fields, (uint32_t[]){sample.pid, sample.tid}, 2 * sizeof(uint32_t));
    add_u64(fields, sample.time);
    add_u64(fields, UINT32_MAX); /* no CPU */

    size_t length = sample.text ? strnlen(sample.text, LONGEST_COMMAND) : 0;
    size_t padding = 8 - (sizeof(uint32_t) + length) % 8;
    buffer_append(fields, &(uint32_t){(uint32_t)(sizeof(Probe) + length + padding)},
                  sizeof(uint32_t));
    buffer_append(fields, &sample.probe, sizeof(Probe));
    buffer_append(fields, sample.text ? sample.text : "", length);
    buffer_append(fields, &(uint64_t){0}, padding);

    bool has_registers = sample.call && prober->attributes.sample_regs_user;
    add_u64(fields, has_registers ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
    if (has_registers) { /* perf numbers these two in this order on every architecture of ours */
        add_u64(fields, sample.call->stack_pointer);
        add_u64(fields, sample.call->program_counter);
    }
    size_t dump = has_registers ? prober->text.length & ~(size_t)7 : 0;
    add_u64(fields, dump);
    if (dump) {
        buffer_append(fields, prober->text.data, dump);
        add_u64(fields, dump);
    }
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                                       (uint16_t)fields->length};
    memcpy(fields->data, &header, sizeof header);
    buffer_append(out, fields->data, fields->length);
}

void prober_add_clock(Prober *prober, uint64_t time, uint64_t complete_since, Buffer *out)
{
    add_sample(prober,
               (ProbeSample){.time = time, .probe = {.kind = PROBE_CLOCK, .since = complete_since}},
               out);
}

/* The probe follows the kernel's record, so that it belongs to the new program. */
void prober_saw_exec(Prober *prober, uint32_t pid, uint64_t time, Buffer *out)
{
    add_sample(prober, (ProbeSample){pid, pid, time + 1, {.kind = PROBE_EXEC}, NULL, NULL}, out);
    vec_push(&prober->programs, (NewProgram){pid, 0});
}

/* The copy stops at the stack's end. */
static void read_stack(uint32_t tid, uint64_t from, size_t size, Buffer *bytes)
{
    char copy[LARGEST_DUMP];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's
    struct iovec theirs = {(void *)(uintptr_t)from, size}, ours = {copy, size};
    ssize_t count = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);
    buffer_truncate(bytes, 0);
    buffer_append(bytes, copy, (size_t)MAX(count, 0));
}

/* The thread may run on meanwhile. The reader sees that from the switches between the two times. */
static void add_blocked(Prober *prober, uint32_t pid, uint32_t tid, Buffer *out)
{
    SystemCall call;
    Probe probe = {.kind = PROBE_BLOCKED, .since = clock_now(CLOCK_MONOTONIC)};
    if (!system_call_read(pid, tid, &prober->text, &call))
        return;
    probe.cause = call.cause;
    memcpy(probe.arguments, call.arguments, sizeof probe.arguments);
    read_stack(tid, call.stack_pointer, prober->attributes.sample_stack_user, &prober->text);
    add_sample(prober, (ProbeSample){pid, tid, clock_now(CLOCK_MONOTONIC), probe, NULL, &call},
               out);
}

static bool add_command(Prober *prober, uint32_t pid, Buffer *out)
{
    procfs_command_line(pid, &prober->text);
    if (prober->text.length)
        add_sample(prober,
                   (ProbeSample){pid,
                                 pid,
                                 clock_now(CLOCK_MONOTONIC),
                                 {.kind = PROBE_COMMAND},
                                 buffer_text(&prober->text),
                                 NULL},
                   out);
    return prober->text.length;
}

void prober_add_process(Prober *prober, uint32_t pid, Buffer *out)
{
    AUTO_VEC U32Vec tids = {0};
    procfs_threads(pid, &tids);
    VEC_EACH (tid, &tids)
        add_blocked(prober, pid, *tid, out);
    add_command(prober, pid, out);
}

void prober_add_news(Prober *prober, Buffer *out)
{
    size_t kept = 0, probes = 0;
    VEC_EACH (index, &prober->queue) {
        ProbedThread *thread = &prober->threads.items[*index];
        bool needs_probe = thread->blocked > thread->entered && thread->sampled <= thread->entered;
        thread->is_queued = needs_probe && probes++ >= PROBES_A_TURN;
        if (thread->is_queued)
            prober->queue.items[kept++] = *index;
        else if (needs_probe)
            add_blocked(prober, thread->pid, thread->tid, out);
    }
    prober->queue.count = kept;

    kept = 0;
    VEC_EACH (program, &prober->programs)
        if (!add_command(prober, program->pid, out) && ++program->tries < COMMAND_TRIES)
            prober->programs.items[kept++] = *program;
    prober->programs.count = kept;
}

void prober_free(Prober *prober)
{
    map_free(&prober->by_tid);
    vec_free(&prober->threads);
    vec_free(&prober->queue);
    vec_free(&prober->programs);
    buffer_free(&prober->text);
    buffer_free(&prober->fields);
}
