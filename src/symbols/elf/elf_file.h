/* An ELF file in memory, with its headers read. It never changes, so threads can share it. */
#pragma once

#include "base/cursor.h"
#include "base/os/file.h"
#include "profile/core.h"

#include <gelf.h>

enum {
    BUILD_ID_MAX_BYTES = 64
};

/* Lower-case hex, or "". */
typedef struct {
    char hex[2 * BUILD_ID_MAX_BYTES + 1];
} BuildId;

typedef struct {
    const char *name;
    GElf_Shdr header;
    Blob bytes; /* as stored; empty if the file does not hold them */
} ElfSection;

typedef struct {
    char *path;
    Blob bytes;
    MappedFile mapping; /* all zero if the bytes are from malloc */
    bool swap;          /* its byte order is not the host's */
    GElf_Ehdr header;
    BuildId build_id;
    VEC(GElf_Phdr) segments;
    VEC(ElfSection) sections; /* by section number */
} ElfFile;

/* Both give NULL for what cannot be read as ELF. The second takes over memory from malloc. */
ElfFile *elf_file_open(const char *path);
ElfFile *elf_file_open_descriptor(int descriptor, const char *path);
ElfFile *elf_file_adopt(const char *name, void *bytes, size_t size);

/* Accepts NULL. */
void elf_file_close(ElfFile *file);

/* A libelf handle for one thread, or NULL. Release it with elf_end. */
Elf *elf_handle_over(Blob bytes);

Architecture elf_file_architecture(const ElfFile *file);

/* The section of this name, if it has contents. ".debug_x" also finds ".zdebug_x". */
const ElfSection *elf_file_section(const ElfFile *file, const char *name);
const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type);

/* The NUL-terminated string at an offset in a string section, or NULL. */
const char *elf_file_string(const ElfFile *file, size_t section, uint64_t offset);

/* Whether the file ends before its section headers do, which linkers put last. */
bool elf_file_is_cut_short(const ElfFile *file);

/* False for a separate debug file, which keeps the addresses of code but not its bytes. */
bool elf_file_has_code(const ElfFile *file);
bool elf_file_has_dwarf(const ElfFile *file);

/* The name of the file that dwz moved shared debug info to, and its ID; or NULL. */
const char *elf_file_shared_debug_link(const ElfFile *file, BuildId *id);

/* The address at which code at this offset is loaded. It works for a debug file too. */
uint64_t elf_file_code_address(const ElfFile *file, uint64_t offset);

/* The bytes from an address to the end of its segment. */
Blob elf_file_bytes_at(const ElfFile *file, uint64_t address);

static inline Cursor elf_file_cursor(const ElfFile *file, Blob bytes)
{
    return cursor_over(bytes.bytes, bytes.size, file->swap);
}

/* The GNU build ID among ELF notes. */
BuildId build_id_from_notes(Cursor notes);

/* "" unless the text is hex and not all zeros. */
BuildId build_id_from_text(const char *text);

/* Allows for perf, which pads or cuts an ID to 20 bytes. An empty ID matches nothing. */
bool build_id_matches(const BuildId *recorded, const BuildId *actual);
