#include "import/collect/sweep.h"

enum {
    LEAST_NEW_TASKS = 512
};

static void keep_mapping(Arena *arena, Mapping *mapping)
{
    if (mapping->module)
        mapping->module->is_mapped = true;
    if (mapping->path)
        mapping->path = arena_string(arena, mapping->path);
}

/* Of an ancestor, only its generated code is ever asked for. */
static const UserSpace *move_space(Arena *arena, const UserSpace *old, unsigned level)
{
    if (!old || level > USER_SPACE_ANCESTORS)
        return NULL;
    UserSpace space = *old;
    space.generated->is_mapped = true;
    space.mapped = level ? NULL : address_space_move(arena, old->mapped, keep_mapping);
    space.data = level ? NULL : address_space_move(arena, old->data, keep_mapping);
    space.parent = move_space(arena, old->parent, level + 1);
    return arena_copy(arena, &space, sizeof space);
}

static Program *move_program(Machine *fresh, Program program)
{
    uint32_t next = (uint32_t)fresh->programs.count + 1;
    uint32_t number = map_get_or_put(&fresh->programs_by_pid, program.pid, next);
    if (number == next) {
        program.name = program.name ? arena_string(&fresh->storage, program.name) : NULL;
        program.space = move_space(&fresh->storage, program.space, 0);
        vec_push(&fresh->programs, arena_copy(&fresh->storage, &program, sizeof program));
    }
    return fresh->programs.items[number - 1];
}

static void move_task(Machine *fresh, Task task)
{
    task.program = move_program(fresh, *task.program);
    task.name = arena_string(&fresh->storage, task.name);
    task.program_name = arena_string(&fresh->storage, task.program_name);
    task.is_stale = task.has_exited;
    vec_push(&fresh->tasks, arena_copy(&fresh->storage, &task, sizeof task));
    map_put(&fresh->tasks_by_tid, task.tid, (uint32_t)fresh->tasks.count);
}

static bool is_current(const Machine *machine, const Program *program)
{
    return machine->programs.items[map_get(&machine->programs_by_pid, program->pid) - 1] == program;
}

bool sweep_if_due(Machine *machine)
{
    size_t before = machine->tasks_after_sweep;
    if (machine->tasks.count - before < MAX(before, LEAST_NEW_TASKS))
        return false;
    Machine fresh = {.modules = machine->modules, .programs_started = machine->programs_started};
    SCOPED(map_free) Map ended = {0}; /* programs whose main thread has gone */
    for (size_t at = 0; at < machine->tasks.count; at++) {
        const Task *task = machine->tasks.items[at];
        if (task->is_stale && task->tid == task->program->pid)
            map_put(&ended, task->program->number, 1);
        if (!task->is_stale && map_get(&machine->tasks_by_tid, task->tid) == at + 1 &&
            is_current(machine, task->program))
            move_task(&fresh, *task);
    }
    VEC_EACH (program, &machine->programs)
        if (is_current(machine, *program) && !map_get(&ended, (*program)->number))
            move_program(&fresh, **program);
    if (machine->kernel) {
        KernelSpace kernel = *machine->kernel;
        kernel.loaded = address_space_move(&fresh.storage, kernel.loaded, keep_mapping);
        fresh.kernel = arena_copy(&fresh.storage, &kernel, sizeof kernel);
    }
    fresh.tasks_after_sweep = fresh.tasks.count;
    machine_free(machine);
    *machine = fresh;
    modules_sweep(machine->modules);
    return true;
}
