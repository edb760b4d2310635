/* The code of one module: an ELF file, the vdso, the kernel or one of its modules, or one
 * process's JIT code. A finder (symbols/finder.h) opens and owns it. Every function here may be
 * called from many threads at once, reads what it needs on first use, and returns data that lives
 * as long as the finder. Texts are as found in the file: they are not safe text. */
#pragma once

#include "base/buffer.h"
#include "profile/core.h"
#include "symbols/elf/symbol.h"

typedef struct Binary Binary;

Architecture binary_architecture(const Binary *binary);

/* Lower-case hex, or "". */
const char *binary_build_id(const Binary *binary);

/* The file that was opened, which may not be the recorded path. */
const char *binary_path(const Binary *binary);

/* The ELF entry point, or 0. */
uint64_t binary_entry(const Binary *binary);

/* What the addresses of all functions here mean: ADDRESSING_ELF, or ADDRESSING_ABSOLUTE for JIT
 * code and for kernel code that is known only by its symbols. */
Addressing binary_addressing(const Binary *binary);

/* The binary's address for a sampled one, which its executable mapping puts at `file_offset`.
 * The difference from `sampled` is the same throughout one mapping. */
uint64_t binary_address(const Binary *binary, uint64_t sampled, uint64_t file_offset);

/* The file's bytes from an address to the end of its segment: code or initialised data, not
 * relocated. Empty where there are none, and for the kernel, which patches its own code. */
Blob binary_bytes(const Binary *binary, uint64_t address);

/* False where binary_bytes is always empty, as when only a debug file was found. */
bool binary_has_code(const Binary *binary);

/* The function that holds the address, or NULL. It is the first of its aliases. */
const Symbol *binary_function_at(Binary *binary, uint64_t address);

/* A function of exactly this name, global before local, or NULL. It may be a later alias: then
 * `aliases` counts from it on. */
const Symbol *binary_function_named(Binary *binary, const char *name);

/* The variable or constant that holds the address, or NULL. */
const Symbol *binary_data_at(Binary *binary, uint64_t address);

/* What the pointer at `slot` holds once loaded. False unless the program cannot change it: it is
 * in the GOT or in memory that is read-only after relocation. */
bool binary_slot_target(Binary *binary, uint64_t slot, LinkTarget *target);

/* Where the PLT stub that holds the address leads. False if there is no stub. */
bool binary_stub_target(Binary *binary, uint64_t address, LinkTarget *target);

typedef VEC(const Symbol *) SymbolList;

/* Appends the global functions of this name: one for each version of the symbol. It reads all
 * symbols, so ask binary_has_namesakes first. */
void binary_versions_of(Binary *binary, const char *name, SymbolList *versions);

/* Whether several functions of the binary bear this name, as static ones may. */
bool binary_has_namesakes(Binary *binary, const char *name);

/* Whether differently named JIT code lay at the address, with no telling when. */
bool binary_reused_address(Binary *binary, uint64_t address);

/* The most that is known of any of the binary's code. */
SymbolLevel binary_symbol_level(Binary *binary);

/* Says where the binary's names come from, and how to get more. `has_lines` is whether most of
 * the places that were asked for had a line. */
SymbolLevel binary_describe_symbols(Binary *binary, bool has_lines, Buffer *source, Buffer *advice);

/* Asks debuginfod, if it is configured, for a source file by its absolute path. Returns the path
 * of the local copy, which the caller frees, or NULL. */
char *binary_download_source(const Binary *binary, const char *source);

/* Starts to find, inflate and index the symbols and debug info on another thread. Optional. */
void binary_prefetch(Binary *binary);
