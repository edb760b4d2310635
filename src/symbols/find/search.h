/* One search for a file of a certain build, through candidates in turn. */
#pragma once

#include "symbols/find/dso.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

typedef struct {
    const Dso *dso;
    SearchPaths *paths;
    BuildId id;
    bool (*suits)(const ElfFile *file);
    bool by_checksum; /* a debug link's, for want of a build ID */
    uint32_t checksum;

    ElfFile *found;
    ElfFile *second_best; /* the right build, but it does not suit */
    bool saw_other_build;
    PathList tried;
    const char *cut_short; /* among them, a file that may be the right one but is not whole */
} Search;

/* An empty `id` accepts any file of the recorded architecture. */
Search search_for(const Dso *dso, const BuildId *id, bool (*suits)(const ElfFile *));

/* Takes over the file, which may be NULL. */
void search_consider(Search *search, ElfFile *file);

/* Each of these does nothing once a file is found. */
void search_try_path(Search *search, const char *format, ...) PRINTF_LIKE(2, 3);
void search_try_build_id_tree(Search *search, const char *root, const char *tree, const char *end);
void search_try_known_files(Search *search, const KnownFiles *files);
void search_try_perf_cache(Search *search, const char *name);
void search_try_debug_files_by_id(Search *search);
void search_try_scanning(Search *search);
void search_try_download(Search *search, bool executable);

/* The best file, or NULL. Notes the paths that were missing if none suited. */
ElfFile *search_conclude(Search *search);

/* The roots under which the recorded machine's files may be: --symfs, ours, and the process's. */
PathList search_file_system_roots(const Dso *dso);
