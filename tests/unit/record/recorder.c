/* What cannot be tried on a real machine in a test: hybrid CPUs, other users' processes, cgroups,
 * and counters that overlap. */
#include "base/memory.h"
#include "base/os/file.h"
#include "input/perf/reader.h"
#include "record/cpu_quota.h"
#include "record/drain.h"
#include "record/prologue.h"
#include "record/refusal.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <stdio.h>

static void write_file(const char *directory, const char *name, const char *text)
{
    assert_ok(directory_create(unit_scratch_path(directory)));
    AUTO_FREE char *path = string_format("%s/%s", unit_scratch_path(directory), name);
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

TEST(events_have_the_numbers_of_the_kernels_header)
{
    SCOPED(event_specs_free) EventSpecs specs = {.devices = "/nonexistent"};
    assert_ok(event_specs_add(&specs, "branch-misses:upp,faults,LLC-load-misses:k,r1a8,faults"));
    const EventSpec *list = specs.list.items;
    assert_int_equal(specs.list.count, 4);
    assert_true(list[0].type == PERF_TYPE_HARDWARE &&
                list[0].config == PERF_COUNT_HW_BRANCH_MISSES);
    assert_true(list[0].wants_user && !list[0].wants_kernel && list[0].precise == 2);
    assert_true(list[1].type == PERF_TYPE_SOFTWARE && list[1].config == PERF_COUNT_SW_PAGE_FAULTS);
    assert_true(list[2].type == PERF_TYPE_HW_CACHE && list[2].wants_kernel);
    assert_int_equal(list[2].config, PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                                         PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
    assert_true(list[3].type == PERF_TYPE_RAW && list[3].config == 0x1a8);
    assert_fails(event_specs_add(&specs, "cycles:S"), "--perf-args");
    assert_fails(event_specs_add(&specs, "cycles,"), "does not know ''");
}

TEST(a_hybrid_cpu_gets_a_hardware_event_for_each_core_type)
{
    write_file("devices/cpu_atom", "cpus", "8-15\n");
    write_file("devices/cpu_atom", "type", "10\n");
    write_file("devices/cpu_core", "cpus", "0-7\n");
    write_file("devices/cpu_core", "type", "4\n");
    write_file("devices/power", "cpumask", "0\n");
    SCOPED(event_specs_free) EventSpecs specs = {.devices = unit_scratch_path("devices")};
    assert_ok(event_specs_add(&specs, "instructions,cpu-clock"));
    assert_int_equal(specs.list.count, 3);
    assert_string_equal(specs.list.items[0].name, "cpu_atom/instructions/");
    assert_int_equal(specs.list.items[0].config, 10ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(specs.list.items[1].config, 4ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_false(specs.list.items[2].is_of_core_type);
}

TEST(a_cgroup_has_the_processes_of_those_below_it)
{
    write_file("a\\x2db.service", "cgroup.procs", "7\n12\n");
    write_file("a\\x2db.service/worker", "cgroup.procs", "30\n");
    Target target = {0};
    AUTO_BUFFER Buffer storage = {0};
    AUTO_VEC U32Vec pids = {0};
    assert_ok(target_set_cgroup(&target, unit_scratch_path("a\\x2db.service"), &storage));
    target_processes(&target, &pids);
    assert_int_equal(pids.count, 3);
    assert_memory_equal(pids.items, ((uint32_t[]){7, 12, 30}), 3 * sizeof(uint32_t));
}

/* The files are as the kernel's cgroup-v2.rst and sched-bwc.rst describe them. */
TEST(a_quota_is_the_least_of_a_cgroup_and_its_ancestors)
{
    write_file("quotas/pod", "cpu.max", "150000 100000\n");
    write_file("quotas/pod/free", "cpu.max", "max 100000\n");
    write_file("quotas/pod/tight", "cpu.max", "10000 50000\n");
    write_file("quotas/cpu,cpuacct", "cpu.cfs_quota_us", "50000\n");
    write_file("quotas/cpu,cpuacct", "cpu.cfs_period_us", "100000\n");
    write_file("quotas/cpu", "cpu.cfs_quota_us", "-1\n");
    write_file("quotas/cpu", "cpu.cfs_period_us", "100000\n");
    const char *root = unit_scratch_path("quotas");
    assert_int_equal(cpu_quota_find("0::/pod/free\n", root), 1500);
    assert_int_equal(cpu_quota_find("0::/pod/tight\n", root), 200);
    assert_int_equal(cpu_quota_find("3:memory:/pod\n2:cpu,cpuacct:/docker/1f\n0::/\n", root), 500);
    assert_int_equal(cpu_quota_find("1:cpu:/\n0::/\n", root), 0);
    assert_int_equal(cpu_quota_find("", root), 0);
}

TEST(a_refusal_names_the_setting_that_would_permit_it)
{
    Permissions debian = {.paranoid = 3}, usual = {.paranoid = 2};
    assert_fails(refusal_explain(debian, EACCES, NEED_OWN_PROGRAMS, "x"), "paranoid=2");
    assert_fails(refusal_explain(debian, EACCES, NEED_MACHINE, "x"), "paranoid=0");
    assert_fails(refusal_explain(usual, EACCES, NEED_OWN_PROGRAMS, "x"), "another user");
    usual.is_filtered = true;
    assert_fails(refusal_explain(usual, EACCES, NEED_KERNEL, "x"), "paranoid=1");
    assert_fails(refusal_explain(usual, EPERM, NEED_KERNEL, "x"), "seccomp");
    assert_fails(refusal_explain(usual, ENOENT, NEED_OWN_PROGRAMS, "cycles"), "cpu-clock");
}

enum {
    RING_SIZE = 1024,
    DUMP_WORDS = 16,
};

/* A ring, two counters of one event, and the stream that comes of them. */
typedef struct {
    struct perf_event_mmap_page control;
    uint64_t data[RING_SIZE / sizeof(uint64_t)];
    Counters counters;
    Drain drain;
    Buffer stream;
    size_t read;
} Kernel;

/* The dump's words count up from the time. */
static void write_sample(Kernel *kernel, uint64_t id, uint32_t pid, uint64_t time, uint64_t filled)
{
    uint64_t words[12 + DUMP_WORDS] = {0,
                                       id,
                                       0x1000,
                                       map_pair(pid, pid),
                                       time,
                                       0,
                                       1,
                                       0,
                                       PERF_SAMPLE_REGS_ABI_64,
                                       77,
                                       DUMP_WORDS * 8};
    for (size_t at = 0; at < DUMP_WORDS; at++)
        words[11 + at] = time + at;
    words[11 + DUMP_WORDS] = filled;
    memcpy(words,
           &(struct perf_event_header){PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof words},
           sizeof *words);
    for (size_t at = 0; at < COUNT_OF(words); at++, kernel->control.data_head += sizeof *words)
        kernel->data[kernel->control.data_head % RING_SIZE / sizeof *words] = words[at];
}

static Error *supply(void *context, uint8_t *into, size_t room, size_t *count)
{
    Kernel *kernel = context;
    *count = MIN(room, kernel->stream.length - kernel->read);
    memcpy(into, kernel->stream.data + kernel->read, *count);
    kernel->read += *count;
    return NULL;
}

TEST(each_sample_comes_out_once_with_the_filled_part_of_its_dump)
{
    AUTO_FREE Kernel *kernel = NEW(Kernel);
    Counters *counters = &kernel->counters;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .sample_id_all = 1,
        .sample_regs_user = 1,
        .sample_stack_user = DUMP_WORDS * 8,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    EventSpec spec = {.name = "cpu-clock"};
    vec_push(&counters->events, (CountedEvent){&spec, attributes, string_copy("cpu-clock")});
    counters->cpus = 1;
    vec_push(&counters->rings, (Ring){.descriptor = -1,
                                      .control = &kernel->control,
                                      .data = (uint8_t *)kernel->data,
                                      .size = RING_SIZE});
    for (uint32_t number = 1; number <= 2; number++) {
        vec_push(&counters->counters, (Counter){-1, 0});
        map_put(&counters->numbers, 500 + number, number);
    }
    counters->may_overlap = true;
    kernel->drain.counters = counters;
    prologue_add_header(&kernel->stream, counters, "test");

    /* Odd processes have both counters. The last three samples find the backlog full. */
    for (uint32_t time = 1; time <= 43; time++) {
        write_sample(kernel, 501, 100 + time % 6, time, 3 * time % 129);
        if (time % 2)
            write_sample(kernel, 502, 100 + time % 6, time, 8);
        drain_rings(&kernel->drain, &kernel->stream, time <= 40 ? SIZE_MAX : 0);
        assert_int_equal(kernel->control.data_tail, kernel->control.data_head);
    }
    drain_end_round(&kernel->drain, &kernel->stream);

    Feed feed = {supply, kernel, true};
    RecordSource *source = perf_reader_open_feed(&feed);
    uint64_t time = 0;
    for (PerfBatch *batch = NULL;; source->release(source, batch)) {
        assert_ok(source->next(source, &batch));
        if (!batch)
            break;
        for (const PerfRecord *record = batch->records; record < batch->records + batch->count;
             record++) {
            if (record->kind != PERF_SAMPLE)
                continue;
            assert_int_equal(record->time, ++time);
            assert_int_equal(record->pid, 100 + time % 6);
            Cursor stack = record->sample.stack;
            assert_int_equal(stack.left, 3 * time % 129);
            for (uint64_t word = time; stack.left >= sizeof word; word++)
                assert_int_equal(cursor_u64(&stack), word);
        }
    }
    assert_int_equal(time, 40);
    assert_int_equal(source->status->lost, 3);
    assert_int_equal(source->status->skipped, 0);
    source->close(source);
    counters->rings.items[0].control = NULL;
    counters_close(counters);
    drain_free(&kernel->drain);
    buffer_free(&kernel->stream);
}

TEST(a_ring_that_fills_while_it_is_read_is_noticed)
{
    enum {
        RECORD = 1 << 15,
        RECORDS = 8,
    };
    AUTO_FREE uint8_t *data = NEW_ARRAY(uint8_t, RECORDS * RECORD);
    for (size_t at = 0; at < RECORDS; at++)
        memcpy(data + at * RECORD, &(struct perf_event_header){.size = RECORD},
               sizeof(struct perf_event_header));
    for (uint64_t written = 4; written <= RECORDS; written += 4) {
        struct perf_event_mmap_page control = {.data_head = 4 * RECORD};
        Ring ring = {.control = &control, .data = data, .size = RECORDS * RECORD};
        ring_refresh(&ring);
        assert_non_null(ring_next(&ring));
        control.data_head = written * RECORD;
        while (ring_next(&ring))
            continue;
        assert_int_equal(ring_may_have_filled(&ring), written == RECORDS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_have_the_numbers_of_the_kernels_header),
        cmocka_unit_test(a_hybrid_cpu_gets_a_hardware_event_for_each_core_type),
        cmocka_unit_test(a_cgroup_has_the_processes_of_those_below_it),
        cmocka_unit_test(a_quota_is_the_least_of_a_cgroup_and_its_ancestors),
        cmocka_unit_test(a_refusal_names_the_setting_that_would_permit_it),
        cmocka_unit_test(each_sample_comes_out_once_with_the_filled_part_of_its_dump),
        cmocka_unit_test(a_ring_that_fills_while_it_is_read_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
