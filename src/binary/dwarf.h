/* libelf and libdw handles on a binary, for this room's files only. A handle is not thread-safe,
 * so each is its opener's own; the bytes and indexes behind it are shared, and opening is cheap. */
#pragma once

#include "binary/binary.h"
#include "binary/cfi.h"
#include "binary/place.h"

#include <elfutils/libdw.h>

/* The loaded file, as for dwarf_getcfi_elf; NULL if there is none. Release it with elf_end. Its
 * memory is read-only: do not pass it to dwarf_begin_elf or elf_compress. */
Elf *binary_open_elf(const Binary *binary);

CfiTable *binary_cfi_table(const Binary *binary);

typedef struct DwarfReader DwarfReader;

/* Sections to inflate. A reader must not touch those that it did not ask for. */
typedef enum {
    DWARF_UNITS = 1,     /* DIEs, strings, ranges and lines */
    DWARF_LOCATIONS = 2, /* location lists */
    DWARF_FRAMES = 4,    /* .debug_frame, for dwarf_getcfi; ask for it alone */
} DwarfParts;

/* Reads the binary's own debug info or its debug file's. NULL if that lacks DIEs (when they are
 * asked for) or .debug_frame (likewise). Close it before the finder is freed. */
DwarfReader *dwarf_reader_open(Binary *binary, unsigned parts);

/* Accepts NULL. */
void dwarf_reader_close(DwarfReader *reader);

Dwarf *dwarf_reader_handle(const DwarfReader *reader);

/* The unit whose code holds the address; with split DWARF, the split unit. */
bool dwarf_reader_unit(DwarfReader *reader, uint64_t address, Dwarf_Die *unit);

/* Whether one unit holds both addresses. It reads no DIE. */
bool dwarf_reader_same_unit(const DwarfReader *reader, uint64_t address, uint64_t other);

/* The DW_TAG_subprogram whose code holds the address. Each unit is walked once for all readers. */
bool dwarf_reader_function(DwarfReader *reader, uint64_t address, Dwarf_Die *function);

/* The namespace, type or function that a DIE is nested in. False at the top of a unit. */
bool dwarf_reader_scope(DwarfReader *reader, Dwarf_Die *die, Dwarf_Die *scope);

/* The path that an attribute such as DW_AT_decl_file names, or NULL. Much cheaper than
 * dwarf_decl_file. Accepts a NULL attribute. It lives as long as the finder. */
const char *dwarf_reader_file(DwarfReader *reader, Dwarf_Attribute *attribute);

/* What a subprogram or an inlined call is a copy of. It lives as long as the finder. */
const Definition *dwarf_reader_definition(DwarfReader *reader, Dwarf_Die *function);
