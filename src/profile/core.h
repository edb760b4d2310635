/* The rows that say what was recorded: who ran, and through which stacks. */
#pragma once

#include "arch/architecture.h"
#include "profile/data.h"

typedef enum {
    CALL_GRAPH_NONE,
    CALL_GRAPH_FRAME_POINTER,
    CALL_GRAPH_DWARF,
    CALL_GRAPH_LBR,
    CALL_GRAPH_TEXT, /* the stacks came as text, from an unknown method */
    CALL_GRAPH_COUNT,
} CallGraph;

/* One input. A merged profile has several. Unknown facts are 0 or "". */
typedef struct {
    const char *name; /* the input's path */
    const char *host, *architecture, *kernel, *perf_version, *command, *clock;
    uint64_t started;  /* wall-clock nanoseconds since 1970 */
    uint64_t duration; /* nanoseconds; sample times run from 0 to this */
    uint64_t lost, throttled, skipped_records;
    uint32_t call_graph;      /* CallGraph */
    uint32_t stack_dump_size; /* bytes a sample, in DWARF mode */
    uint32_t cpus;
    uint32_t link_register; /* it was sampled, so chains hold the callers of frameless leaves */
    uint32_t cpu_quota;     /* thousandths of a CPU, to which a cgroup held the target */
} Recording;

typedef enum {
    EVENT_COUNT_OF_THINGS, /* cycles, faults, tracepoint hits */
    EVENT_CPU_TIME,        /* weights are nanoseconds */
    EVENT_OFF_CPU,         /* weights are nanoseconds that ended at the sample's time; `wall` too */
    EVENT_KIND_COUNT,
} EventKind;

/* Weights of different events are never added together. */
typedef struct {
    const char *name;
    uint32_t kind;    /* EventKind */
    uint32_t precise; /* whether any sample had an exact instruction pointer */
    /* Sample counts and weights are in units of 1/scale. It is 1 but for fractional folded text. */
    uint32_t scale;
    /* Its samples were worked out from other records, so they are no part of the recording's
     * sample count: waits between switches, and the members of a group that its leader sampled. */
    uint32_t derived;
    const char *unit; /* of a count's weights, such as "bytes"; "" or NULL if it has none */
} Event;

/* One program run by one PID: an exec starts a new row. */
typedef struct {
    Id recording;
    uint32_t pid;
    const char *name;
    /* Only with wall time: the process that forked it or that it replaced, and its arguments. */
    Id parent;
    const char *command;
} Process;

/* One thread under one name: a renamed thread has a row for each name. */
typedef struct {
    Id process;
    uint32_t tid;
    const char *name; /* "" where the input has no threads */
    uint32_t idle;    /* the kernel's idle task */
    uint32_t parked;  /* by its wall time, it only waits for work */
} Thread;

typedef enum {
    MODULE_USER,
    MODULE_KERNEL, /* the kernel or one of its modules */
    MODULE_VDSO,
    MODULE_JIT,      /* anonymous executable memory of one process */
    MODULE_UNMAPPED, /* addresses that no known mapping held */
    MODULE_KIND_COUNT,
} ModuleKind;

typedef enum {
    ADDRESSING_ELF,      /* as in the binary's symbol table */
    ADDRESSING_OFFSET,   /* from the file's start, because the binary was not found */
    ADDRESSING_ABSOLUTE, /* as sampled */
    ADDRESSING_COUNT,
} Addressing;

typedef enum {
    SYMBOLS_NONE,
    SYMBOLS_EXPORTED, /* a stripped binary's dynamic symbols */
    SYMBOLS_NAMES,
    SYMBOLS_LINES, /* names, lines and inline chains */
    SYMBOLS_COUNT,
} SymbolLevel;

typedef struct {
    const char *path;
    const char *build_id;      /* lower-case hex */
    const char *symbol_source; /* where the names came from */
    const char *advice;        /* why names or lines are missing, and what to install or pass */
    uint32_t kind;             /* ModuleKind */
    uint32_t architecture;     /* Architecture */
    uint32_t addressing;       /* Addressing */
    uint32_t symbols;          /* SymbolLevel */
} Module;

typedef struct {
    const char *path;
} SourceFile;

typedef enum {
    FUNCTION_NAMED,
    FUNCTION_UNKNOWN, /* "[unknown]": code of a module, without a symbol */
    FUNCTION_MARKER,  /* "[truncated]" or "[missing caller]": no code at all */
    FUNCTION_KIND_COUNT,
} FunctionKind;

typedef enum {
    ORIGIN_MINE,
    ORIGIN_LIBRARY,
    ORIGIN_KERNEL,
    ORIGIN_COUNT,
} Origin;

/* One definition. Its inlined and out-of-line copies in a module share the row. */
typedef struct {
    Id module;
    const char *raw;        /* the linkage name, or the plain name where there is none */
    const char *name;       /* demangled, with all that is known of its generic arguments */
    const char *debug_name; /* DWARF's qualified name where it adds to `name`, else "" */
    const char *key;        /* survives a rebuild: no hash, clone suffix, address or line */
    Id file;                /* of the definition */
    uint32_t line;
    uint32_t kind;   /* FunctionKind */
    uint32_t origin; /* Origin */
} Function;

/* One link of an inline chain. The frame without a caller is the physical one. */
typedef struct {
    Id caller; /* the frame that this one is inlined into; always a smaller id */
    Id function;
    Id file; /* the place reached within `function` */
    uint32_t line;
} Frame;

typedef enum {
    LOCATION_INSTRUCTION, /* sampled, or interrupted by a signal or the kernel */
    LOCATION_RETURN,      /* a return address; its frames are those of the byte before it */
    LOCATION_MISSING_CALLER,
    /* The rest say why an unwind stopped early. Such a location is the root of its stack, has the
     * frame "[truncated]", and shows only among repaired stacks. */
    LOCATION_CUT_DUMP, /* out of dumped bytes; `address` is the size needed, as a power of two, or 0
                          if the kernel could not read that part of the stack */
    LOCATION_CUT_NO_RULE, /* no unwind rule, and no usable frame pointer */
    LOCATION_CUT_DEPTH,   /* the kernel's or our limit on frames */
    LOCATION_CUT_BROKEN,  /* the next return address was no code address */
    LOCATION_KIND_COUNT,
} LocationKind;

static inline bool location_kind_is_cut(uint32_t kind)
{
    return kind >= LOCATION_CUT_DUMP;
}

static inline bool location_kind_is_code(uint32_t kind)
{
    return kind <= LOCATION_RETURN;
}

typedef struct {
    uint64_t address; /* in the module's addressing */
    Id module;
    Id frame;      /* the innermost; 0 only until the import has resolved names */
    uint32_t kind; /* LocationKind */
    /* Without a symbol: how far past the start of its function, as .eh_frame bounds it; else 0. */
    uint32_t offset;
    uint32_t version; /* which JIT code lay at the address; the import's own, and not stored */
} Location;

/* A node of the prefix tree of recorded stacks. Stack 0 is the empty stack. */
typedef struct {
    Id parent; /* always a smaller id */
    Id location;
    Id edge; /* the verdict on the step from the parent to here; 0 if it was not checked */
} Stack;

typedef enum {
    WAIT_NONE, /* it ran, or the event is not `wall` */
    WAIT_LOCK,
    WAIT_CONDITION,
    WAIT_SLEEP,
    WAIT_DISK,
    WAIT_NETWORK,
    WAIT_PIPE,
    WAIT_POLL,
    WAIT_CHILD, /* for a process or a thread to end */
    WAIT_PAGE_FAULT,
    WAIT_PREEMPTED, /* for a CPU */
    WAIT_OTHER,
    WAIT_CAUSE_COUNT,
} WaitCause;

typedef enum {
    ENDED_UNKNOWN,      /* no wake-up was recorded, or none was needed */
    ENDED_BY_THREAD,    /* the total's `waker` */
    ENDED_FROM_OUTSIDE, /* by a thread that was not recorded */
    ENDED_BY_INTERRUPT, /* a timer or a device */
    ENDED_NEVER,        /* it outlasted the recording */
    WAIT_ENDING_COUNT,
} WaitEnding;

/* A lock or a condition variable. */
typedef struct {
    Id process;       /* for one in shared memory, the first that waited for it */
    uint32_t number;  /* 1, 2, 3... in its recording, which tells objects apart after redaction */
    uint64_t address; /* in the process */
    const char *name; /* a global's variable and field, as in "pool.mutex"; else "" */
} WaitObject;

/* The sum of all samples that agree in every other field. Views work from totals, so an attribute
 * with few values, by which they group or filter, belongs here, at the end. */
typedef struct {
    Id event, thread, stack;
    Id sampled; /* the sampled location where it is not the stack's last, else 0 */
    uint64_t samples, weight;

    /* For the event `wall`. */
    uint32_t cause; /* WaitCause */
    Id object;
    uint32_t ending;       /* WaitEnding */
    Id waker, waker_stack; /* a thread, and where it was; that may be unknown */
    /* These waits' stacks were not caught. All but their thread and times is from a like wait. */
    uint32_t estimated;
    Id tags; /* see tag.h */

    /* For samples that tell of an access to memory. */
    Id region;
    uint32_t level; /* MemoryLevel */
} StackTotal;

/* Samples stay in the database: see ProfileStore. Folded text has totals but no samples. An
 * attribute whose value differs from sample to sample belongs here, at the end. */
typedef struct {
    uint64_t time; /* nanoseconds from its recording's start */
    uint64_t weight;
    Id total;
    int32_t cpu; /* -1 if not recorded */
    /* For `wall`: the nanoseconds from the wake-up to the wait's end, spent waiting for a CPU. */
    uint64_t delay;
    Id tags;          /* 0 if they are its total's */
    uint32_t latency; /* of its access to memory, in cycles */
    uint64_t address; /* of the data; 0 if not recorded */
    Id branches;      /* its branch stack: see branch.h */
} Sample;

/* Cuts a sample of an off-CPU event to the part of its wait that lies in the range. Returns false,
 * and leaves it alone, if no part does. */
static inline bool sample_clip_wait(Sample *wait, uint64_t from, uint64_t to)
{
    uint64_t start = MAX(wait->time - MIN(wait->weight, wait->time), from);
    uint64_t end = MIN(wait->time, to);
    if (start >= end)
        return false;
    wait->delay = MIN(wait->delay - MIN(wait->delay, wait->time - end), end - start);
    wait->time = end;
    wait->weight = end - start;
    return true;
}

typedef enum {
    WARNING_NOTICE,   /* worth knowing */
    WARNING_DISTORTS, /* changes what the numbers mean */
    WARNING_LEVEL_COUNT,
} WarningLevel;

typedef struct {
    Id recording;
    uint32_t level;      /* WarningLevel */
    const char *summary; /* a few words, for a header */
    const char *text;    /* the cause and the next step */
} Warning;

/* Facts about the database itself. */
typedef struct {
    const char *key, *value;
} Meta;
