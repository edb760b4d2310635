#include "base/memory.h"
#include "base/text.h"
#include "binary/debug_info.h"
#include "binary/internal.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED_MARK " (deleted)"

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

static Error *add_given_files(BinaryFinder *finder, const StringVec *paths)
{
    VEC_EACH (path, paths) {
        if (access(*path, R_OK) != 0)
            return error_system(errno, "cannot use --binary %s", *path);
        ElfFile *file = elf_file_open(*path);
        if (!file)
            return error_new("--binary %s is not an ELF file: name a program, a library or a debug "
                             "file, or a directory with --debug-dir",
                             *path);
        vec_push(&finder->given, (KnownFile){string_copy(*path), file->build_id});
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

static Error *configure(BinaryFinder *finder, const BinarySearch *search)
{
    TRY(add_directories(&finder->symfs, &search->symfs, "--symfs"));
    TRY(add_directories(&finder->debug_dirs, &search->debug_dirs, "--debug-dir"));
    TRY(add_given_files(finder, &search->binaries));
    return section_cache_open(&finder->cache);
}

Error *finder_new(const BinarySearch *search, unsigned jobs, BinaryFinder **finder)
{
    *finder = NEW(BinaryFinder);
    (*finder)->jobs = MAX(jobs, 1);
    (*finder)->background.limit = jobs > 1 ? jobs : 0;
    (*finder)->perf_cache = perf_cache_directory();
    Error *error = configure(*finder, search);
    if (error) {
        finder_free(*finder);
        *finder = NULL;
    }
    return error;
}

static Binary *binary_new(BinaryFinder *finder, const BinaryRequest *request)
{
    Binary *binary = NEW(Binary);
    binary->finder = finder;
    binary->request = *request;
    BinaryRequest *own = &binary->request;
    const char **texts[] = {&own->path, &own->build_id,       &own->reference_symbol, &own->jitdump,
                            &own->host, &own->kernel_release, &own->kernel_build_id};
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        *texts[at] = arena_string(&binary->texts, *texts[at] ? *texts[at] : "");
    binary->was_deleted = text_ends_with(own->path, DELETED_MARK);
    if (binary->was_deleted)
        own->path = arena_copy(&binary->texts, own->path, strlen(own->path) - strlen(DELETED_MARK));
    binary->build_id = build_id_from_text(own->build_id);
    binary->cfi = cfi_table_new();
    binary->debug_info = debug_info_new(binary);
    return binary;
}

static bool locate(Binary *binary, Buffer *advice)
{
    switch (binary->request.kind) {
    case MODULE_JIT:
        return true;
    case MODULE_KERNEL:
        return kernel_open(binary, advice);
    case MODULE_VDSO:
        binary->file = search_vdso(binary, advice);
        break;
    case MODULE_USER:
        binary->file = search_user_binary(binary, advice);
        break;
    default:
        buffer_add(advice, "the recording has no mapping for these addresses");
    }
    binary->has_code = binary->file && elf_file_has_code(binary->file);
    links_find_plt(binary);
    return binary->file;
}

Binary *finder_open(BinaryFinder *finder, const BinaryRequest *request, char **advice)
{
    Binary *binary = binary_new(finder, request);
    AUTO_BUFFER Buffer reason = {0};
    *advice = NULL;
    if (!locate(binary, &reason)) {
        binary_free(binary);
        *advice = buffer_take(&reason);
        return NULL;
    }
    if (binary->file)
        binary->build_id = binary->file->build_id;
    pthread_mutex_lock(&finder->lock);
    vec_push(&finder->binaries, binary);
    pthread_mutex_unlock(&finder->lock);
    return binary;
}

void binary_set_jitdump(Binary *binary, const char *path)
{
    binary->request.jitdump = arena_string(&binary->texts, path);
}

void finder_note_missing(BinaryFinder *finder, const char *path)
{
    if (text_starts_with(path, "/proc/") || access(path, F_OK) == 0)
        return;
    pthread_mutex_lock(&finder->lock);
    interner_add_string(&finder->missing_paths, path, NULL);
    pthread_mutex_unlock(&finder->lock);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void finder_missing_paths(BinaryFinder *finder, StringVec *paths)
{
    /* The list must not depend on how far prefetching has come. */
    VEC_EACH (binary, &finder->binaries)
        if (atomic_load(&(*binary)->is_prefetched))
            binary_symbol_level(*binary);
    size_t first = paths->count;
    pthread_mutex_lock(&finder->lock);
    VEC_EACH (key, &finder->missing_paths.keys)
        vec_push(paths, key->bytes);
    pthread_mutex_unlock(&finder->lock);
    if (paths->count > first)
        qsort(paths->items + first, paths->count - first, sizeof(char *), compare_paths);
}

static void known_files_free(KnownFiles *files)
{
    VEC_EACH (file, files)
        free(file->path);
    vec_free(files);
}

void finder_free(BinaryFinder *finder)
{
    if (!finder)
        return;
    thread_pool_close(&finder->background);
    VEC_EACH (binary, &finder->binaries)
        binary_free(*binary);
    VEC_EACH (kallsyms, &finder->kallsyms)
        kallsyms_free(*kallsyms);
    vec_free(&finder->binaries);
    vec_free(&finder->kallsyms);
    path_list_free(&finder->symfs);
    path_list_free(&finder->debug_dirs);
    known_files_free(&finder->given);
    known_files_free(&finder->in_debug_dirs);
    interner_free(&finder->missing_paths);
    section_cache_close(&finder->cache);
    free(finder->perf_cache);
    free(finder);
}
