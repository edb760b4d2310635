#include "import/collect/machine.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static Program *start_program(Machine *machine, uint32_t pid, const char *name,
                              const AddressSpace *space)
{
    Program program = {pid, (uint32_t)machine->programs.count + 1, name, space, 0};
    vec_push(&machine->programs, arena_copy(&machine->storage, &program, sizeof program));
    map_put(&machine->programs_by_pid, pid, program.number);
    return vec_last(&machine->programs);
}

static Program *program_of(Machine *machine, uint32_t pid)
{
    uint32_t number = map_get(&machine->programs_by_pid, pid);
    return number ? machine->programs.items[number - 1] : start_program(machine, pid, NULL, NULL);
}

static Task *start_task(Machine *machine, Program *program, uint32_t tid, const char *name)
{
    Task task = {program, tid, name, program->name ? program->name : name, 0};
    vec_push(&machine->tasks, arena_copy(&machine->storage, &task, sizeof task));
    map_put(&machine->tasks_by_tid, tid, (uint32_t)machine->tasks.count);
    return vec_last(&machine->tasks);
}

static Task *known_task(const Machine *machine, const Program *program, uint32_t tid)
{
    uint32_t number = map_get(&machine->tasks_by_tid, tid);
    Task *task = number ? machine->tasks.items[number - 1] : NULL;
    return task && task->program == program ? task : NULL;
}

Task *machine_task(Machine *machine, uint32_t pid, uint32_t tid)
{
    Program *program = program_of(machine, pid);
    Task *task = known_task(machine, program, tid);
    if (task)
        return task;
    if (program->name || tid == 0)
        return start_task(machine, program, tid, tid ? program->name : "swapper");
    AUTO_FREE char *made_up = string_format(":%" PRId32, (int32_t)tid);
    return start_task(machine, program, tid, arena_string(&machine->storage, made_up));
}

static void apply_comm(Machine *machine, const PerfRecord *record)
{
    Program *program = record->comm.is_exec ? start_program(machine, record->pid, NULL, NULL)
                                            : program_of(machine, record->pid);
    const Task *before = known_task(machine, program, record->tid);
    if (before && strcmp(before->name, record->comm.name) == 0)
        return;
    const char *name = arena_string(&machine->storage, record->comm.name);
    if (record->tid == record->pid)
        program->name = name;
    start_task(machine, program, record->tid, name);
}

static void apply_fork(Machine *machine, const PerfRecord *record)
{
    const PerfTask *fork = &record->task;
    if (fork->is_synthesised)
        return; /* the task's own name and mappings follow */
    const Task *parent = machine_task(machine, fork->parent_pid, fork->parent_tid);
    /* Before perf marked the forks that it made up, a thread could name another process's parent.
     */
    Program *program =
        record->tid == record->pid
            ? start_program(machine, record->pid, parent->name, parent->program->space)
            : program_of(machine, record->pid);
    start_task(machine, program, record->tid, parent->name);
}

static void set_kernel(Machine *machine, KernelSpace kernel)
{
    machine->kernel = arena_copy(&machine->storage, &kernel, sizeof kernel);
}

const KernelSpace *machine_kernel(Machine *machine)
{
    if (!machine->kernel)
        set_kernel(machine, (KernelSpace){.image = modules_for_kernel(machine->modules, NULL),
                                          .unmapped = modules_for_unmapped(machine->modules)});
    return machine->kernel;
}

static Mapping mapping_of(uint64_t start, uint64_t size, uint64_t offset, MappedModule *module)
{
    return (Mapping){start, start + MIN(size, UINT64_MAX - start), offset, module};
}

static void load_into_kernel(Machine *machine, Mapping mapping)
{
    KernelSpace kernel = *machine_kernel(machine);
    kernel.loaded = address_space_map(&machine->storage, kernel.loaded, mapping);
    set_kernel(machine, kernel);
}

static void apply_kernel_mmap(Machine *machine, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    if (text_starts_with(mmap->path, "[kernel.kallsyms]")) {
        KernelSpace kernel =
            machine->kernel ? *machine->kernel
                            : (KernelSpace){.unmapped = modules_for_unmapped(machine->modules)};
        kernel.image = modules_for_kernel(machine->modules, record);
        set_kernel(machine, kernel);
    } else {
        MappedModule *module = modules_for_mmap(machine->modules, record, 0);
        load_into_kernel(machine, mapping_of(mmap->start, mmap->size, 0, module));
    }
}

static void apply_mmap(Machine *machine, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    if (record->mode == PERF_MODE_KERNEL) {
        apply_kernel_mmap(machine, record);
    } else if (record->mode <= PERF_MODE_USER && mmap->protection & PROT_EXEC) {
        Program *program = program_of(machine, record->pid);
        MappedModule *module = modules_for_mmap(machine->modules, record, program->number);
        /* Anonymous memory has no offsets; giving it its addresses lets a repeat be recognised. */
        uint64_t offset = module->request.kind == MODULE_JIT    ? mmap->start
                          : module->request.kind == MODULE_VDSO ? 0
                                                                : mmap->offset;
        program->space = address_space_map(&machine->storage, program->space,
                                           mapping_of(mmap->start, mmap->size, offset, module));
    }
}

static void apply_ksymbol(Machine *machine, const PerfKsymbol *ksymbol)
{
    MappedModule *module = ksymbol->is_removed ? machine_kernel(machine)->image
                                               : modules_for_ksymbol(machine->modules, ksymbol);
    load_into_kernel(machine,
                     mapping_of(ksymbol->address, ksymbol->size, ksymbol->address, module));
}

void machine_apply(Machine *machine, const PerfRecord *record)
{
    if (record->kind == PERF_MMAP)
        apply_mmap(machine, record);
    else if (record->kind == PERF_COMM)
        apply_comm(machine, record);
    else if (record->kind == PERF_FORK)
        apply_fork(machine, record);
    else if (record->kind == PERF_KSYMBOL)
        apply_ksymbol(machine, &record->ksymbol);
}

void machine_free(Machine *machine)
{
    map_free(&machine->programs_by_pid);
    map_free(&machine->tasks_by_tid);
    vec_free(&machine->programs);
    vec_free(&machine->tasks);
    arena_free(&machine->storage);
}
