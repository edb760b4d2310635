/* A server that starts one short program after another. */
#include "import/collect/sweep.h"
#include "tests/support/unit.h"

#include <sys/mman.h>

enum {
    SERVER = 10,
    WORKER = 11,
    UNANNOUNCED = 12,
    CHILDREN = 20000
};

static void apply(Machine *machine, PerfRecordKind kind, uint32_t pid, PerfRecord record)
{
    record.kind = kind;
    record.mode = PERF_MODE_USER;
    record.pid = pid;
    record.tid = record.tid ? record.tid : pid;
    record.time = 1;
    machine_apply(machine, &record);
}

static void map(Machine *machine, uint32_t pid, const char *path, uint64_t start)
{
    PerfMmap mmap = {.path = path, .start = start, .size = 0x1000, .protection = PROT_EXEC};
    apply(machine, PERF_MMAP, pid, (PerfRecord){.mmap = mmap});
}

static const char *file_at(Machine *machine, uint32_t pid, uint64_t address)
{
    const UserSpace *space = machine_user(machine, machine_task(machine, pid, pid)->program, 1);
    const Mapping *mapping = address_space_find(space->mapped, address);
    return mapping ? mapping->module->request.path : "";
}

TEST(ended_processes_are_forgotten_and_the_living_stay_whole)
{
    PerfHeader header = {.architecture = "x86_64"};
    SCOPED(modules_free) Modules modules = {.header = &header};
    SCOPED(machine_free) Machine machine = {.modules = &modules};
    const PerfRecord fork = {.task = {.parent_pid = SERVER, .parent_tid = SERVER}};
    apply(&machine, PERF_COMM, SERVER, (PerfRecord){.comm = {.name = "server"}});
    map(&machine, SERVER, "/server", 0x1000);
    map(&machine, SERVER, "//anon", 0x5000);
    map(&machine, UNANNOUNCED, "/quiet", 0x1000);

    /* The worker's main thread ends, and another goes on. */
    apply(&machine, PERF_FORK, WORKER, fork);
    map(&machine, WORKER, "/plugin", 0x3000);
    apply(&machine, PERF_COMM, WORKER, (PerfRecord){.tid = 13, .comm = {.name = "helper"}});
    apply(&machine, PERF_EXIT, WORKER, (PerfRecord){0});

    size_t most = 0;
    for (uint32_t pid = 100; pid < 100 + CHILDREN; pid++) {
        apply(&machine, PERF_FORK, pid, fork);
        apply(&machine, PERF_COMM, pid, (PerfRecord){.comm = {.name = "job", .is_exec = true}});
        map(&machine, pid, "/job", 0x1000);
        apply(&machine, PERF_EXIT, pid, (PerfRecord){0});
        sweep_if_due(&machine);
        assert_string_equal(machine_task(&machine, pid, pid)->name, "job");
        assert_string_equal(file_at(&machine, pid, 0x1000), "/job");
        most = MAX(most,
                   MAX(MAX(machine.tasks.count, machine.programs.count), modules.generated.count));
    }
    assert_in_range(most, 1, CHILDREN / 10);
    assert_string_equal(machine_task(&machine, WORKER, 13)->name, "helper");
    assert_string_equal(file_at(&machine, WORKER, 0x1000), "/server");
    assert_string_equal(file_at(&machine, WORKER, 0x3000), "/plugin");
    assert_string_equal(file_at(&machine, WORKER, 0x5000), "/tmp/perf-10.map");
    assert_string_equal(file_at(&machine, SERVER, 0x3000), "");
    assert_string_equal(file_at(&machine, UNANNOUNCED, 0x1000), "/quiet");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ended_processes_are_forgotten_and_the_living_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
