/* Finds the file behind a recorded module, and refuses any that is not the one that ran. */
#pragma once

#include "base/error.h"
#include "binary/binary.h"

/* Where the user says to look. */
typedef struct {
    StringVec symfs;      /* roots under which recorded paths are tried */
    StringVec debug_dirs; /* directories of binaries and debug files */
    StringVec binaries;   /* binaries and debug files, matched by build ID */
} BinarySearch;

/* What a recording says of a module. Unknown facts are 0, NULL or "". */
typedef struct {
    ModuleKind kind;
    const char *path;     /* as recorded, with any " (deleted)" */
    const char *build_id; /* lower-case hex, which old recordings pad with zeros */
    uint32_t pid;         /* a process that mapped it */
    uint64_t start, end;  /* its mapping there; for a kernel module, where it was loaded */
    uint64_t inode, inode_generation;

    /* The kernel and its modules: the symbol in "[kernel.kallsyms]_text", and its address. */
    const char *reference_symbol;
    uint64_t reference_address;
    const char *kernel_build_id; /* for a module, the kernel's */

    /* JIT code: the path of a jit-PID.dump that the process mapped. It is read on first use. */
    const char *jitdump;

    /* The recording. */
    const char *host, *kernel_release;
    Architecture architecture;
    uint64_t recorded_at; /* nanoseconds since 1970 by which it had ended; 0 if it is still on */
} BinaryRequest;

typedef struct BinaryFinder BinaryFinder;

/* Fails if a file or directory of `search` cannot be used. Copies what it needs. Debug info is
 * read with up to `jobs` threads. */
MUST_USE Error *finder_new(const BinarySearch *search, unsigned jobs, BinaryFinder **finder);

/* Opens a module cheaply: symbols and debug info wait for their first use. Without a result,
 * `advice` says why and what to do, in unsafe text that the caller frees; else it is NULL.
 * Each call gives a new binary. Thread-safe. */
Binary *finder_open(BinaryFinder *finder, const BinaryRequest *request, char **advice);

/* Tells JIT code of a dump that was mapped after it was opened, before its names are first used. */
void binary_set_jitdump(Binary *binary, const char *path);

/* Appends, sorted, the paths that held no file when a missing binary or debug file was looked
 * for. If one exists later, a new import may find more. They live as long as the finder.
 * No module may be opened meanwhile. */
void finder_missing_paths(BinaryFinder *finder, StringVec *paths);

/* Waits for prefetching to stop, and frees every binary. Accepts NULL. */
void finder_free(BinaryFinder *finder);
