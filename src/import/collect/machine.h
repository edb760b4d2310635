/* The recorded machine's processes, threads and address spaces, as of the last record applied. */
#pragma once

#include "import/collect/user_space.h"

/* One program run by one PID. */
typedef struct {
    uint32_t pid;
    uint32_t number;  /* 1, 2, 3... */
    const char *name; /* of its main thread; changes, as does `space` */
    const UserSpace *space;
    bool is_starting; /* the loader is still mapping the libraries that it was linked with */
    Binary *dumping;  /* its JIT code, once it has mapped a jitdump */
    Id row;           /* the tallying thread's */
} Program;

/* A thread under one name. It never changes, so other threads may read it. */
typedef struct {
    Program *program;
    uint32_t tid;
    const char *name, *program_name;
    Id row;                    /* the tallying thread's */
    bool has_exited, is_stale; /* the reading thread's: see sweep.h */
} Task;

/* What the kernel's addresses mean at one moment. It never changes either. */
typedef struct {
    const AddressSpace *loaded; /* modules and BPF programs */
    MappedModule *image;        /* every other kernel address */
    MappedModule *unmapped;
} KernelSpace;

/* Start with (Machine){.modules = modules}. */
typedef struct {
    Modules *modules;
    const KernelSpace *kernel;
    Map programs_by_pid, tasks_by_tid; /* to indexes below, plus one */
    VEC(Program *) programs;
    VEC(Task *) tasks;
    uint32_t programs_started;
    size_t tasks_after_sweep;
    Arena storage;
} Machine;

/* Follows a mapping, rename, exec, fork, exit or kernel symbol. Other records change nothing. */
void machine_apply(Machine *machine, const PerfRecord *record);

/* The thread that a record came from. One that was never announced is made up. */
Task *machine_task(Machine *machine, uint32_t pid, uint32_t tid);

/* The program's space at the time of a sample. */
const UserSpace *machine_user(Machine *machine, Program *program, uint64_t time);
const KernelSpace *machine_kernel(Machine *machine);

void machine_free(Machine *machine);
