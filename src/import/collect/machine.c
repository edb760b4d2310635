#include "import/collect/machine.h"

#include "base/memory.h"
#include "symbols/jit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static void set_space(Machine *machine, Program *program, UserSpace space)
{
    program->space = arena_copy(&machine->storage, &space, sizeof space);
}

static Program *start_program(Machine *machine, uint32_t pid, const char *name,
                              const UserSpace *parent)
{
    Program program = {.pid = pid, .number = ++machine->programs_started, .name = name};
    set_space(machine, &program,
              (UserSpace){.mapped = parent ? parent->mapped : NULL,
                          .data = parent ? parent->data : NULL,
                          .generated = modules_for_generated(machine->modules, pid, program.number),
                          .parent = parent});
    vec_push(&machine->programs, arena_copy(&machine->storage, &program, sizeof program));
    map_put(&machine->programs_by_pid, pid, (uint32_t)machine->programs.count);
    return vec_last(&machine->programs);
}

static Program *program_of(Machine *machine, uint32_t pid)
{
    uint32_t number = map_get(&machine->programs_by_pid, pid);
    return number ? machine->programs.items[number - 1] : start_program(machine, pid, NULL, NULL);
}

static Task *start_task(Machine *machine, Program *program, uint32_t tid, const char *name)
{
    Task task = {program, tid, name, .program_name = program->name ? program->name : name};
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
    program->is_starting |= record->comm.is_exec;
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

static void apply_exit(Machine *machine, const PerfRecord *record)
{
    uint32_t number = map_get(&machine->tasks_by_tid, record->tid);
    if (number)
        machine->tasks.items[number - 1]->has_exited = true;
}

static void set_kernel(Machine *machine, KernelSpace kernel)
{
    machine->kernel = arena_copy(&machine->storage, &kernel, sizeof kernel);
}

const UserSpace *machine_user(Machine *machine, Program *program, uint64_t time)
{
    uint32_t latest = program->dumping ? jit_advance(program->dumping, time) : 0;
    if (latest != program->space->latest) {
        UserSpace space = *program->space;
        space.latest = latest;
        set_space(machine, program, space);
    }
    return program->space;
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
    return (Mapping){start, start + MIN(size, UINT64_MAX - start), offset, .module = module};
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
        MappedModule *module = modules_for_mmap(machine->modules, record);
        load_into_kernel(machine, mapping_of(mmap->start, mmap->size, 0, module));
    }
}

static bool is_anonymous(const PerfMmap *mmap)
{
    static const char *const prefixes[] = {"//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
                                           "[heap]", "[stack",         "[anon"};
    for (size_t at = 0; at < COUNT_OF(prefixes); at++)
        if (text_starts_with(mmap->path, prefixes[at]))
            return true;
    /* `perf inject -B` calls such memory by its perf map. */
    if (text_starts_with(mmap->path, "/tmp/perf-") && text_ends_with(mmap->path, ".map"))
        return true;
    return !*mmap->path ||
           (text_starts_with(mmap->path, "/memfd:") && !mmap->build_id_size && !mmap->is_private);
}

/* Huge-page loaders copy text to other memory at the same address. The kernel does not report
 * unmapping, so a library that can be unloaded may rather have left its place to something else:
 * there the copy must look like one. */
static bool is_copy_of(const Mapping *text, const Mapping *copy)
{
    enum {
        HUGE_PAGE = 2 << 20
    };
    if (text->module->request.kind != MODULE_USER || text->module == copy->module)
        return false;
    if (copy->module->request.kind != MODULE_JIT) {
        const BinaryRequest *file = &copy->module->request;
        bool is_scratch = text_ends_with(file->path, DELETED_MARK) || strstr(file->path, "huge");
        return text->is_permanent && is_scratch;
    }
    return text->is_permanent || (copy->start == text->start && copy->end == text->end) ||
           ((copy->start | copy->end) % HUGE_PAGE == 0 && copy->start + HUGE_PAGE > text->start &&
            copy->end < text->end + HUGE_PAGE);
}

static const AddressSpace *map_around_text(Arena *arena, const AddressSpace *before, Mapping added)
{
    enum {
        MOST_PIECES = 16
    };
    const AddressSpace *after = address_space_map(arena, before, added);
    const Mapping *old = address_space_next(before, added.start);
    for (unsigned count = 0; count < MOST_PIECES && old && old->start < added.end;
         count++, old = address_space_next(before, old->end)) {
        Mapping kept = *old;
        kept.is_mutable = true;
        if (is_copy_of(old, &added))
            after = address_space_map(arena, after, kept);
    }
    return after;
}

static void apply_user_mmap(Machine *machine, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    Program *program = program_of(machine, record->pid);
    UserSpace space = *program->space;
    MappedModule *module =
        is_anonymous(mmap) ? space.generated : modules_for_mmap(machine->modules, record);
    ModuleKind kind = module->request.kind;
    /* Anonymous memory has no offsets; giving it its addresses lets a repeat be recognised. */
    uint64_t offset = kind == MODULE_JIT ? mmap->start : kind == MODULE_VDSO ? 0 : mmap->offset;
    Mapping mapping = mapping_of(mmap->start, mmap->size, offset, module);
    mapping.is_mutable = kind == MODULE_JIT || mmap->protection & PROT_WRITE;

    /* The program comes first, and the C library after the others that it was linked with. */
    const char *name = path_base_name(mmap->path);
    mapping.is_permanent =
        kind == MODULE_JIT ? !record->time : program->is_starting || !space.mapped;
    program->is_starting &= kind != MODULE_JIT && !text_starts_with(name, "libc.so") &&
                            !text_starts_with(name, "libc-");
    if (text_starts_with(name, "jit-") && text_ends_with(name, ".dump")) {
        program->dumping = modules_binary(machine->modules, space.generated);
        jit_set_dump(program->dumping, mmap->path, record->time, machine->modules->header->clock);
    }
    space.mapped = map_around_text(&machine->storage, space.mapped, mapping);
    if (space.mapped != program->space->mapped)
        set_space(machine, program, space);
}

static bool has_data_addresses(const PerfHeader *header)
{
    VEC_EACH (event, &header->events)
        if ((*event)->is_of_memory)
            return true;
    return false;
}

static void apply_data_mmap(Machine *machine, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    Program *program = program_of(machine, record->pid);
    UserSpace space = *program->space;
    Mapping mapping = mapping_of(mmap->start, mmap->size, 0, NULL);
    bool is_plain =
        text_starts_with(mmap->path, "[anon") || (*mmap->path != '[' && is_anonymous(mmap));
    mapping.path = is_plain ? "" : arena_string(&machine->storage, mmap->path);
    space.data = address_space_map(&machine->storage, space.data, mapping);
    set_space(machine, program, space);
}

/* `perf inject -B` announces a mapping at its first use, and calls it a guest's if that is in the
 * callers of a kernel sample. A real guest's must not displace the host's. */
static PerfMode mapping_mode(Machine *machine, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    if (record->mode != PERF_MODE_GUEST_USER || !record->time)
        return record->mode;
    if ((int64_t)mmap->start < 0)
        return PERF_MODE_KERNEL;
    const Mapping *next =
        address_space_next(program_of(machine, record->pid)->space->mapped, mmap->start);
    return next && next->start < mmap->start + mmap->size ? record->mode : PERF_MODE_USER;
}

static void apply_mmap(Machine *machine, const PerfRecord *given)
{
    /* An allocator can make many mappings, whose paths then need not be fetched from memory. */
    if (given->mode == PERF_MODE_USER && !(given->mmap.protection & PROT_EXEC) &&
        !has_data_addresses(machine->modules->header))
        return;
    PerfRecord record = *given;
    record.mode = mapping_mode(machine, &record);
    if (text_starts_with(record.mmap.path, "/tmp/perf-vdso.so-")) /* that command's copy */
        record.mmap.path = "[vdso]";
    if (record.mode == PERF_MODE_KERNEL)
        apply_kernel_mmap(machine, &record);
    else if (record.mode <= PERF_MODE_USER && record.mmap.protection & PROT_EXEC)
        apply_user_mmap(machine, &record);
    if (record.mode == PERF_MODE_USER && has_data_addresses(machine->modules->header))
        apply_data_mmap(machine, &record);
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
    else if (record->kind == PERF_EXIT)
        apply_exit(machine, record);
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
