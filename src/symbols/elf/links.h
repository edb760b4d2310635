/* Relocations and PLT stubs, read on first use. Thread-safe. */
#pragma once

#include "arch/architecture.h"
#include "symbols/elf/symbol_table.h"

typedef struct {
    const uint8_t *entry; /* an Elf64_Rela */
    uint32_t symbols;     /* the section number of its symbol table */
} Relocation;

/* All zero has none. */
typedef struct {
    const ElfFile *file;
    const ArchitectureInfo *linking; /* NULL if we cannot read the file's links */
    uint64_t plt_start, plt_end;     /* no stub lies outside */
    Once relocations_read;
    VEC(Relocation) relocations;
    Map by_slot;
    Once stubs_read;
    SymbolTable stubs;
    Map slot_of_stub; /* to a relocation's number */
} Links;

/* `links` is all zero, and the file has its code. */
void links_init(Links *links, const ElfFile *file);
void links_free(Links *links);

/* As binary_slot_target. */
bool links_slot_target(Links *links, uint64_t slot, LinkTarget *target);

/* The PLT stub that holds the address, or NULL. One for a local function is named by `functions`.
 */
const Symbol *links_stub_at(Links *links, const SymbolTable *functions, uint64_t address);
bool links_stub_target(const Links *links, const Symbol *stub, LinkTarget *target);
