#include "symbols/find/search_paths.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SCANNED_ENTRIES = 200000
};

char *path_directory(const char *path)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    const char *best = resolved ? resolved : path;
    size_t length = (size_t)(path_base_name(best) - best);
    return length ? string_copy_n(best, length - 1) : string_copy(".");
}

/* Paths are made absolute, because those that were missing are looked at again from elsewhere. */
static Error *add_directories(PathList *list, const StringVec *given, const char *option)
{
    VEC_EACH (path, given) {
        char *absolute = realpath(*path, NULL);
        if (!absolute)
            return error_system(errno, "cannot use %s %s", option, *path);
        vec_push(list, absolute);
        struct stat status;
        if (stat(absolute, &status) != 0 || !S_ISDIR(status.st_mode))
            return error_new("%s %s is not a directory: name a file with --binary", option, *path);
    }
    return NULL;
}

static Error *add_given_files(SearchPaths *paths, const StringVec *given)
{
    VEC_EACH (path, given) {
        if (access(*path, R_OK) != 0)
            return error_system(errno, "cannot use --binary %s", *path);
        ElfFile *file = elf_file_open(*path);
        if (!file)
            return error_new("--binary %s is not an ELF file: name a program, a library or a debug "
                             "file, or a directory with --debug-dir",
                             *path);
        vec_push(&paths->given, (KnownFile){string_copy(*path), file->build_id});
        elf_file_close(file);
    }
    return NULL;
}

static char *perf_cache_directory(void)
{
    const char *chosen = getenv("PERF_BUILDID_DIR");
    if (chosen && *chosen)
        return string_copy(chosen);
    const char *home = getenv("HOME");
    return home && *home ? string_format("%s/.debug", home) : NULL;
}

Error *search_paths_open(SearchPaths *paths, const BinarySearch *search)
{
    TRY(add_directories(&paths->symfs, &search->symfs, "--symfs"));
    TRY(add_directories(&paths->debug_dirs, &search->debug_dirs, "--debug-dir"));
    paths->perf_cache = perf_cache_directory();
    return add_given_files(paths, &search->binaries);
}

static void known_files_free(KnownFiles *files)
{
    VEC_EACH (file, files)
        free(file->path);
    vec_free(files);
}

void search_paths_close(SearchPaths *paths)
{
    held_files_close(&paths->held);
    path_list_free(&paths->symfs);
    path_list_free(&paths->debug_dirs);
    known_files_free(&paths->given);
    known_files_free(&paths->in_debug_dirs);
    VEC_EACH (file, &paths->changed)
        file_unmap(file);
    vec_free(&paths->changed);
    interner_free(&paths->missing);
    free(paths->perf_cache);
}

/* In order of name, and not through links to directories. */
static void scan_directory(KnownFiles *files, const char *directory, size_t *seen)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, alphasort);
    for (int at = 0; at < count; at++) {
        AUTO_FREE struct dirent *entry = entries[at];
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, ".build-id") ||
            ++*seen > MAX_SCANNED_ENTRIES)
            continue;
        AUTO_FREE char *path = string_format("%s/%s", directory, name);
        struct stat status;
        bool is_directory = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_directory)
            scan_directory(files, path, seen);
        ElfFile *file = is_directory ? NULL : elf_file_open(path);
        if (file && file->build_id.hex[0])
            vec_push(files, (KnownFile){string_copy(file->path), file->build_id});
        elf_file_close(file);
    }
    free(entries);
}

const KnownFiles *search_paths_scan(SearchPaths *paths)
{
    if (once_begin(&paths->scanned)) {
        VEC_EACH (directory, &paths->debug_dirs)
            scan_directory(&paths->in_debug_dirs, *directory, &(size_t){0});
        once_end(&paths->scanned);
    }
    return &paths->in_debug_dirs;
}

/* A --debug-dir may be the unpacked output of `perf archive`, which is laid out as the cache is. */
char *search_paths_perf_cache(const SearchPaths *paths, const BuildId *id, const char *name)
{
    if (!id->hex[0])
        return NULL;
    AUTO_FREE char *entry =
        string_format(".build-id/%.2s/%s%s%s", id->hex, id->hex + 2, *name ? "/" : "", name);
    VEC_EACH (directory, &paths->debug_dirs) {
        AUTO_FREE char *path = string_format("%s/%s", *directory, entry);
        if (*name && access(path, F_OK) == 0)
            return string_copy(path);
    }
    return paths->perf_cache ? string_format("%s/%s", paths->perf_cache, entry) : NULL;
}

void search_paths_keep_if_changed(SearchPaths *paths, MappedFile file)
{
    if (!file_has_changed(&file)) {
        file_unmap(&file);
        return;
    }
    pthread_mutex_lock(&paths->lock);
    vec_push(&paths->changed, file);
    pthread_mutex_unlock(&paths->lock);
}

void search_paths_note_missing(SearchPaths *paths, const char *path)
{
    if (text_starts_with(path, "/proc/") || access(path, F_OK) == 0)
        return;
    pthread_mutex_lock(&paths->lock);
    interner_add_string(&paths->missing, path, NULL);
    pthread_mutex_unlock(&paths->lock);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void search_paths_list_missing(SearchPaths *paths, StringVec *list)
{
    size_t first = list->count;
    pthread_mutex_lock(&paths->lock);
    VEC_EACH (key, &paths->missing.keys)
        vec_push(list, key->bytes);
    pthread_mutex_unlock(&paths->lock);
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof(char *), compare_paths);
}
