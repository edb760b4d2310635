/* A binary's DWARF. A libdw handle is not thread-safe, so each reader is its opener's own; the
 * bytes and indexes behind it are shared, and opening is cheap. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "symbols/dwarf/debug_image.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/scope_tree.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/find/dso.h"

/* What the readers share of one unit. */
typedef struct {
    ScopeTree scopes;
    pthread_mutex_t lock; /* guards the rest */
    bool has_lines;
    LineTable lines;
} SharedUnit;

typedef struct DwarfReader DwarfReader;

/* Start with the first two fields. */
typedef struct {
    Dso *dso;
    DebugLoader *loader;

    Once loaded;
    const ElfFile *file;  /* NULL if none has DIEs */
    DebugImage *image;    /* NULL if they cannot be used */
    ElfFile *shared_file; /* dwz's */
    DebugImage *shared_image;
    Buffer problem;      /* why they cannot */
    RangeIndex units;    /* the values are offsets of unit DIEs */
    uint64_t code_start; /* the linker leaves lower addresses for code that it dropped */

    Once frames_loaded;
    DebugImage *frames;

    pthread_mutex_t lock;     /* guards the rest */
    VEC(DebugImage *) images; /* owns them all: even a damaged one may be writing to the cache */
    VEC(DwarfReader *) idle_readers;
    Map shared_unit_numbers; /* by the identity of the unit's DIE */
    VEC(SharedUnit *) shared_units;
    Map split_file_numbers;         /* by the hash of the path */
    VEC(ElfFile *) split_files;     /* NULL where there is none */
    const char *missing_split_file; /* the first by name */
} DebugInfo;

/* A closed reader of DIEs waits for its next use, so what it returned stays valid. */
struct DwarfReader {
    DebugInfo *info;
    bool is_for_frames;
    DwarfHandle own, shared;
    Dwarf_CU *last_unit; /* whose line table was last asked for */
    SharedUnit *last_shared;
    DieWalk walk;
    bool wants_raw_names;   /* for now, a definition may lack a needless `qualified` */
    Map definition_numbers; /* by where the DIE is in memory */
    VEC(const Definition *) definitions;
    Map split_unit_numbers; /* by where the skeleton is in memory */
    VEC(SplitUnit) split_units;
    Arena storage;
};

/* Finds, inflates and indexes the debug info, once. Returns `info`. */
DebugInfo *debug_info_load(DebugInfo *info);
void debug_info_free(DebugInfo *info);

/* Reads the binary's own debug info or its debug file's. NULL if that lacks DIEs (when they are
 * asked for) or .debug_frame (likewise). Close it before the finder is freed. */
DwarfReader *dwarf_reader_open(DebugInfo *info, unsigned parts);

/* Accepts NULL. */
void dwarf_reader_close(DwarfReader *reader);

Dwarf *dwarf_reader_handle(const DwarfReader *reader);

/* The unit whose code holds the address; with split DWARF, the split unit. */
bool dwarf_reader_unit(DwarfReader *reader, uint64_t address, Dwarf_Die *unit);

/* Whether one unit holds both addresses. It reads no DIE. */
bool dwarf_reader_same_unit(const DwarfReader *reader, uint64_t address, uint64_t other);

/* The DW_TAG_subprogram whose code holds the address. Each unit is walked once for all readers. */
bool dwarf_reader_function(DwarfReader *reader, uint64_t address, Dwarf_Die *function);

/* The reader's one walk, started at the DIE. Within a unit, it keeps what it has learnt. */
DieWalk *dwarf_reader_walk(DwarfReader *reader, Dwarf_Die *root);

/* The namespace, type or function that a DIE is nested in. False at the top of a unit. */
bool dwarf_reader_scope(DwarfReader *reader, Dwarf_Die *die, Dwarf_Die *scope);

/* The path that an attribute such as DW_AT_decl_file names, or NULL. Much cheaper than
 * dwarf_decl_file. Accepts a NULL attribute. It lives as long as the finder. */
const char *dwarf_reader_file(DwarfReader *reader, Dwarf_Attribute *attribute);

/* The DIE's offset, told apart from the same offset in a .dwo file, in dwz's or in .debug_types.
 * It is the same for every reader. */
uint64_t dwarf_reader_identity(const DwarfReader *reader, Dwarf_Die *die);

/* Made empty on first use, and kept with the debug info. */
SharedUnit *dwarf_reader_shared_unit(const DwarfReader *reader, Dwarf_Die *unit);

/* As line_table_resolve, with the unit's table. */
void dwarf_reader_lines(DwarfReader *reader, Dwarf_CU *unit, const uint64_t *addresses,
                        CodePlace *const *places, size_t count);
