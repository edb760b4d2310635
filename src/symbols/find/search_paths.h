/* The places that every search shares, and the paths at which any found nothing. Thread-safe. */
#pragma once

#include "base/interner.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/once.h"
#include "symbols/find/held_files.h"

typedef struct {
    char *path;
    BuildId build_id;
} KnownFile;

typedef VEC(KnownFile) KnownFiles;

typedef struct {
    PathList symfs, debug_dirs;
    KnownFiles given; /* by --binary */
    HeldFiles held;
    char *perf_cache; /* or NULL */
    Once scanned;
    KnownFiles in_debug_dirs;
    pthread_mutex_t lock; /* guards the rest */
    Interner missing;
    VEC(MappedFile) changed;
} SearchPaths;

/* `paths` is all zero, and is closed even after a failure. */
MUST_USE Error *search_paths_open(SearchPaths *paths, const BinarySearch *search);
void search_paths_close(SearchPaths *paths);

/* Every file with a build ID under --debug-dir, whatever its name. */
const KnownFiles *search_paths_scan(SearchPaths *paths);

/* The path of a file that perf keeps for a build ID, or NULL. The caller frees it. */
char *search_paths_perf_cache(const SearchPaths *paths, const BuildId *id, const char *name);

/* Takes over a mapping, and keeps it for files_check if its file has changed. */
void search_paths_keep_if_changed(SearchPaths *paths, MappedFile file);

/* Notes that nothing was at the path, if so. */
void search_paths_note_missing(SearchPaths *paths, const char *path);

/* Appends those paths, sorted. */
void search_paths_list_missing(SearchPaths *paths, StringVec *list);

/* The directory that really holds a file, past symbolic links. The caller frees it. */
char *path_directory(const char *path);
