/* A recorded module, which perf calls a DSO, and the files that have been found for it. */
#pragma once

#include "base/arena.h"
#include "symbols/find/search_paths.h"

typedef struct {
    SearchPaths *paths;
    BinaryRequest request; /* its texts are in `texts`, and none is NULL */
    Arena texts;
    BuildId build_id;
    bool was_deleted; /* the recorded path ended in " (deleted)" */

    ElfFile *file; /* NULL for JIT code, and for a kernel known by kallsyms */
    Once debug_file_sought;
    ElfFile *debug_file;  /* a separate one, or NULL */
    char *cut_debug_file; /* the path of one that was cut short, if no whole one was found */
} Dso;

/* `dso` is all zero. */
void dso_init(Dso *dso, SearchPaths *paths, const BinaryRequest *request);
void dso_free(Dso *dso);
