/* A binary's DWARF: what its readers share, and what each keeps for itself. */
#pragma once

#include "base/map.h"
#include "binary/debug_image.h"
#include "binary/line_table.h"
#include "binary/outline.h"

/* What the readers share of one unit. */
typedef struct {
    Outline outline;
    pthread_mutex_t lock; /* guards the rest */
    bool has_lines;
    LineTable lines;
} SharedUnit;

typedef struct DebugInfo {
    Binary *binary;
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
    Map split_file_numbers; /* by the hash of the path */
    VEC(MappedFile) split_files;
    const char *missing_split_file; /* the first by name */
} DebugInfo;

/* A closed reader of DIEs waits for its next use, so what it returned stays valid. */
struct DwarfReader {
    DebugInfo *info;
    bool is_for_frames;
    DwarfHandle own, shared;
    Dwarf_CU *last_unit; /* whose line table was last asked for */
    SharedUnit *last_shared;
    Map definition_numbers; /* by where the DIE is in memory */
    VEC(const Definition *) definitions;
    Arena storage;
};

DebugInfo *debug_info_new(Binary *binary);
void debug_info_free(DebugInfo *info);

/* The binary's debug info, found, inflated and indexed. */
DebugInfo *debug_info_of(Binary *binary);

/* The DIE's offset, told apart from the same offset in a .dwo file, in dwz's or in .debug_types.
 * It is the same for every reader. */
uint64_t dwarf_reader_identity(const DwarfReader *reader, Dwarf_Die *die);

/* Made empty on first use, and kept with the debug info. */
SharedUnit *dwarf_reader_shared_unit(const DwarfReader *reader, Dwarf_Die *unit);

/* As line_table_resolve, with the unit's table. */
void dwarf_reader_lines(DwarfReader *reader, Dwarf_CU *unit, const uint64_t *addresses,
                        CodePlace *const *places, size_t count);
