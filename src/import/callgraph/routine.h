/* The program as a graph: stretches of code, and the calls and jumps that leave them. All of it is
 * found on first use and kept. */
#pragma once

#include "arch/scan.h"
#include "profile/profile.h"
#include "symbols/binary.h"

typedef struct Routine Routine;
typedef VEC(Routine *) Routines;

/* A call, or a jump that may leave its routine. */
typedef struct {
    uint64_t next; /* the address after it */
    Scanned instruction;
    bool resolved;
    Routine *destination; /* see call_site_destination */
} CallSite;

typedef enum {
    ROUTINE_CODE,
    /* The rest leave no frame, and only pass control on. */
    ROUTINE_STUB,    /* of the PLT */
    ROUTINE_CHOICE,  /* what an IFUNC resolver returns, or a register holds */
    ROUTINE_IMPORT,  /* a name that the loader looks up */
    ROUTINE_POINTER, /* any function whose address is taken */
    ROUTINE_LOST,    /* code that we cannot read */
} RoutineKind;

struct Routine {
    uint32_t number; /* from 1, in order of first use */
    RoutineKind kind;
    Id module;
    Binary *binary;
    uint64_t start, end;
    const Symbol *symbol; /* NULL in stripped code */
    const char *import;
    bool is_surveyed;
    bool is_seen;        /* it is on a recorded stack */
    bool is_seen_called; /* under a call that names it */
    Routines resolvers;  /* those of IFUNCs that are known to return it */
    Routines choices;    /* of a stub or a choice */

    /* What routine_sweep finds. */
    bool swept, has_data, returns;
    bool saves_frame_pointer; /* with no frame: it uses the register for something else */
    uint64_t frame_set_at;    /* the instruction that makes the frame pointer its own, or 0 */
    VEC(CallSite) sites;      /* in order of address */

    /* Answers that are kept. */
    Routines jumpers, entrances; /* these and their flags are for import/callgraph/pointer.h */
    bool has_jumpers, has_entrances, has_hidden_jumpers, has_hidden_entrances;
    bool has_onward;
    Routines onward;         /* see routine_onward */
    uint8_t pointed[2];      /* 1 more than routine_pointed_to, for others and for the C library */
    Routines parts;          /* see routine_parts */
    struct Listing *listing; /* for import/callgraph/trace.h */
};

typedef struct {
    bool is_sampled;
    struct References *references; /* set by prescan_code; may stay NULL */
    bool resolvers_read;
    bool definitions_read; /* these two are for import/verify/icf.h */
    Interner definitions;
} CodeModule;

typedef struct {
    const Profile *profile;
    Binary *const *binaries;
    CodeModule *modules; /* by id */
    size_t module_count; /* the profile may gain more, which the graph must not be asked about */
    Interner keys;       /* numbers the routines */
    Routines all;        /* by number - 1 */
    Decoder *decoders[ARCHITECTURE_COUNT];

    Routine pointer, lost;
} CodeGraph;

CodeGraph *code_graph_new(const Profile *profile, Binary *const *binaries);
void code_graph_free(CodeGraph *graph);

/* The function or stub that holds an address; NULL if its bounds or bytes are unknown. */
Routine *routine_at(CodeGraph *graph, Id module, uint64_t address);

/* The routine of this kind and key. `is_new` says whether the caller must fill it in. */
Routine *routine_keyed(CodeGraph *graph, RoutineKind kind, Id module, uint64_t key, bool *is_new);
Routine *routine_importing(CodeGraph *graph, const char *name);

bool routines_hold(const Routines *routines, const Routine *routine);
void routines_add_once(Routines *routines, Routine *routine);

/* Reads the code from start to end, once. Different routines may be swept at the same time. */
void routine_sweep(Routine *routine);

/* The call instruction that ends at the address, or NULL. */
CallSite *routine_call_before(Routine *routine, uint64_t return_address);

/* The one that starts at the address or holds it, or NULL. */
CallSite *routine_call_holding(Routine *routine, uint64_t address);

/* Whether one of its symbols has this name, which may end in "*". */
bool routine_is_named(const Routine *routine, const char *name);

/* The same for a list that is NULL or ends so. */
bool routine_is_among(const Routine *routine, const char *const *names);

/* By its file's name. The dynamic loader counts. */
bool module_is_c_library(const Module *module);

/* Go keeps frame pointers that its unwind rows never mention, and methods in tables of offsets. */
bool routine_is_go(const Routine *routine);

static inline const ArchitectureInfo *routine_architecture(const Routine *routine)
{
    return architecture_info(binary_architecture(routine->binary));
}

/* An address within the instruction that a location stands for. */
static inline uint64_t location_inside(const Location *location)
{
    return location->address - (location->kind == LOCATION_RETURN);
}

static inline uint64_t site_address(const CallSite *site)
{
    return site->next - site->instruction.length;
}
