/* What a search for binaries starts from. */
#pragma once

#include "profile/core.h"

#define DELETED_MARK " (deleted)"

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

    /* The recording. */
    const char *host, *kernel_release;
    Architecture architecture;
    uint64_t recorded_at; /* nanoseconds since 1970 by which it had ended; 0 if it is still on */
} BinaryRequest;

typedef VEC(char *) PathList; /* owns its texts */

void path_list_free(PathList *paths);

/* The length of the path without DELETED_MARK. */
size_t request_path_length(const BinaryRequest *request);

/* The recorded path, here and as a live process sees it; then the file that it has mapped. */
PathList request_local_paths(const BinaryRequest *request, const char *path);
