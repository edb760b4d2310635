/* What the files of this room share. */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"
#include "base/thread_pool.h"
#include "binary/cfi.h"
#include "binary/elf_file.h"
#include "binary/finder.h"
#include "binary/section_cache.h"
#include "binary/symbol_table.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

typedef VEC(char *) PathList; /* owns its texts */
typedef struct DebugInfo DebugInfo;
typedef struct Kallsyms Kallsyms;
typedef struct Links Links;

typedef struct {
    char *path;
    BuildId build_id;
} KnownFile;

typedef VEC(KnownFile) KnownFiles;

struct BinaryFinder {
    PathList symfs, debug_dirs;
    KnownFiles given; /* by --binary */
    Once scanned;
    KnownFiles in_debug_dirs;
    char *perf_cache; /* or NULL */
    SectionCache cache;
    ThreadPool background;
    unsigned jobs;

    pthread_mutex_t lock; /* guards the rest */
    VEC(Binary *) binaries;
    VEC(Kallsyms *) kallsyms;
    Interner missing_paths;
};

struct Binary {
    BinaryFinder *finder;
    BinaryRequest request; /* its texts are in `texts`, and none is NULL */
    Arena texts;
    BuildId build_id;
    bool was_deleted; /* the recorded path ended in " (deleted)" */

    ElfFile *file;        /* NULL for JIT code, and for a kernel known by kallsyms */
    bool has_code;        /* `file` holds the bytes that ran */
    uint64_t kernel_bias; /* from a sampled address to vmlinux's */
    Kallsyms *kallsyms;

    Once debug_file_sought;
    ElfFile *debug_file; /* a separate one, or NULL */

    Once functions_read;
    SymbolTable functions;
    SymbolLevel level;
    Buffer symbol_source;
    const char *symbol_problem; /* why kernel or JIT code has no names, or NULL */
    RangeIndex first_jit_code;  /* as functions.by_address, but the earliest symbol wins */
    ElfFile *mini_debug_file;

    Once data_read;
    SymbolTable data;
    uint64_t plt_start, plt_end; /* no stub lies outside */
    Once links_read;
    Links *links;
    DebugInfo *debug_info;
    CfiTable *cfi;
    atomic_bool is_prefetched;
};

/* search.c and search_order.c */

void path_list_free(PathList *paths);

/* The directory that really holds a file, past symbolic links. The caller frees it. */
char *path_directory(const char *path);

/* Each returns the file, or NULL with the reason in `advice`. */
ElfFile *search_user_binary(const Binary *binary, Buffer *advice);
ElfFile *search_vdso(const Binary *binary, Buffer *advice);

/* The kernel's image. With `download`, only debuginfod is asked. */
ElfFile *search_vmlinux(const Binary *binary, bool download);

/* A separate file with the DWARF or the symbol table that the binary's own file lacks. */
ElfFile *search_debug_file(const Binary *binary);

/* The file of DIEs that dwz moved out of `debug_file`. */
ElfFile *search_shared_debug_file(const Binary *binary, const ElfFile *debug_file, const char *name,
                                  const BuildId *build_id);

/* The path of a file that perf keeps for a build ID, or NULL. The caller frees it. */
char *search_perf_cache_path(const BinaryFinder *finder, const BuildId *id, const char *name);

/* Notes that nothing was at the path, if so. */
void finder_note_missing(BinaryFinder *finder, const char *path);

/* provenance.c */

typedef enum {
    MACHINE_UNKNOWN,
    MACHINE_THIS,
    MACHINE_OTHER
} Machine;

/* Where the recording was made, by its host name and architecture. */
Machine provenance_machine(const BinaryRequest *request);

/* Whether it was made on this machine, with the release of the kernel that is running. */
bool provenance_is_this_kernel(const BinaryRequest *request);

/* Whether the process that now has the recorded PID is old enough to be the recorded one. */
bool provenance_process_is_alive(const BinaryRequest *request);

/* For a module without a build ID: why the file may not be the one that ran, or NULL. */
const char *provenance_doubt(const Binary *binary, const char *path);

/* Reads a file of /proc or /sys, which has no size and cannot be mapped. */
bool read_pseudo_file(const char *path, Buffer *contents);

/* debuginfod.c: the path of a downloaded file, which the caller frees, or NULL. */

bool debuginfod_is_configured(void);
bool debuginfod_is_usable(void); /* configured, and its library is installed */
char *debuginfod_fetch(const BuildId *id, bool executable);

/* elf_symbols.c */

/* Fills the binary's functions, level and symbol_source. */
void elf_read_functions(Binary *binary);
void elf_read_data(Binary *binary);

/* The value of a symbol of any kind, or 0. */
uint64_t elf_symbol_value(const ElfFile *file, const char *name);

/* go_symbols.c: adds the functions in the table that Go's runtime needs, and strip leaves.
 * False if there is none. */
bool go_read_functions(const ElfFile *file, SymbolTable *table);

/* links.c */

/* Sets plt_start and plt_end. */
void links_find_plt(Binary *binary);

/* The PLT stub that holds the address, or NULL. */
const Symbol *links_stub_at(Binary *binary, uint64_t address);
void links_free(Links *links);

/* kernel.c */

bool kernel_open(Binary *binary, Buffer *advice);
void kernel_read_functions(Binary *binary);
void kallsyms_free(Kallsyms *kallsyms);

/* jit.c */

void jit_read_functions(Binary *binary);

/* binary.c */

/* The separate debug file, or NULL. */
const ElfFile *binary_debug_file(Binary *binary);

/* The table of functions, without PLT stubs. */
SymbolTable *binary_functions(Binary *binary);
void binary_free(Binary *binary);
