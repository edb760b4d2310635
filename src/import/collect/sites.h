/* The distinct places in code that samples pass through. All that depends only on the place is
 * worked out once, and each unwinding thread remembers what it has met. */
#pragma once

#include "import/collect/machine.h"
#include "import/unwind/call_index.h"
#include "import/unwind/frame_reader.h"

/* How a return address can have come to be on a stack. */
typedef enum {
    ARRIVAL_UNKNOWN, /* it is none, or its code cannot be read */
    ARRIVAL_BY_CALL,
    /* No call comes before the rest. */
    ARRIVAL_OF_FIBER, /* a library for fibers puts it at the top of their stacks */
    ARRIVAL_PLANTED,  /* code could have put it there: it starts a function, or never returns */
    ARRIVAL_IMPOSSIBLE,
} Arrival;

typedef struct {
    MappedModule *module;
    uint64_t address; /* in the module's addressing */
    LocationKind kind;
    bool is_trampoline; /* signal handlers return here */
    bool is_mapped;
    int32_t frame_size;   /* plus one; 0 until it is needed, and -1 if it cannot be told */
    uint8_t arrival;      /* Arrival */
    uint8_t length, flow; /* of an interrupted instruction; the length is 0 if that is unknown */
    bool was_read;        /* this and the next are under the reader's lock */
    const CfiRow *read_row;
    uint32_t version; /* of JIT code (symbols/jit.h) */
    Id location;      /* the tallying thread's */
} Site;

/* Shared by all threads. */
typedef struct {
    Modules *modules;
    pthread_mutex_t lock;
    Interner keys;
    VEC(Site *) all;

    pthread_mutex_t reader_lock; /* for the next two */
    FrameReader reader;
    VEC(CallIndex *) call_indexes;
} Sites;

/* How to get from a site to its caller. */
typedef enum {
    STEP_UNDECIDED,
    STEP_BY_ROW,
    STEP_BY_READ_ROW, /* one that was read from the instructions, or from a jitdump */
    STEP_BY_FRAME_POINTER,
    STEP_FRAMELESS,
    STEP_OUT_OF_SIGNAL,
    STEP_OUT_OF_INJECTED_CALL, /* by a row, to an interrupted instruction */
    STEP_OUT_OF_CLONE,   /* by a read row, unless the result says that this is the new thread */
    STEP_TO_OTHER_STACK, /* where the dump cannot follow */
    STEP_NONE,           /* a thread's entry point */
} StepMethod;

typedef struct {
    const void *space; /* with `address` and `kind`, the key */
    uint64_t address;
    Site *site;
    const CfiRow *row;
    uint8_t kind;     /* LocationKind */
    uint8_t arrival;  /* the site's, which a walk then need not fetch */
    uint8_t method;   /* StepMethod */
    bool keeps_frame; /* the frame pointer leads to its caller */
} KnownAddress;

enum {
    SITE_CACHE_SIZE = 1 << 15
};

/* One thread's. Zeroed memory is an empty cache. */
typedef struct {
    KnownAddress slots[SITE_CACHE_SIZE];
} SiteCache;

/* The address spaces of one sample. */
typedef struct {
    const UserSpace *user;
    const KernelSpace *kernel;
} Spaces;

void sites_init(Sites *sites, Modules *modules);
void sites_free(Sites *sites);

/* The slow half of sites_find. */
Site *sites_resolve(Sites *sites, Spaces spaces, PerfMode mode, uint64_t address,
                    LocationKind kind);

/* The result is valid until the next call with this cache; its site, until sites_free. */
static inline KnownAddress *sites_find(Sites *sites, SiteCache *cache, Spaces spaces, PerfMode mode,
                                       uint64_t address, LocationKind kind)
{
    const void *space = mode == PERF_MODE_USER     ? (const void *)spaces.user
                        : mode == PERF_MODE_KERNEL ? (const void *)spaces.kernel
                                                   : NULL;
    uint64_t hash = (address * 2 + kind + (uintptr_t)space) * 0x9e3779b97f4a7c15U;
    KnownAddress *known = &cache->slots[hash >> 40 & (SITE_CACHE_SIZE - 1)];
    if (known->address != address || known->space != space || known->kind != kind || !known->site) {
        Site *site = sites_resolve(sites, spaces, mode, address, kind);
        *known =
            (KnownAddress){space, address, site, .kind = (uint8_t)kind, .arrival = site->arrival};
    }
    return known;
}

/* Made on first use. */
const CallIndex *sites_call_index(Sites *sites, Binary *binary);
