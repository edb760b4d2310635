/* The loaded sections of a binary, by what they can hold. */
#pragma once

#include "symbols/binary.h"

typedef enum {
    SECTION_CODE,
    SECTION_DATA,
    SECTION_GOT,
    SECTION_RELOCATIONS, /* Elf64_Rela entries */
    SECTION_EXPORTS,     /* Elf64_Sym entries */
} SectionKind;

typedef struct {
    SectionKind kind;
    uint64_t address;
    Blob contents;  /* lives as long as the finder */
    Blob names;     /* of exports: their string table */
    bool has_stubs; /* code of the PLT */
} Section;

typedef struct {
    VEC(Section) list;
    bool is_fixed; /* it is not position-independent, so code may hold absolute addresses */
} Sections;

/* Unwind tables, notes and the like are left out. The list is empty without section headers, and
 * for anything but 64-bit little-endian ELF. The caller frees it. */
Sections binary_sections(const Binary *binary);
