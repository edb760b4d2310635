#include "binary/search.h"

#include "base/memory.h"

#include <fts.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

enum {
    MAX_SCANNED_ENTRIES = 200000
};

void path_list_free(PathList *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    vec_free(paths);
}

Search search_for(const Binary *binary, const BuildId *id, bool (*suits)(const ElfFile *))
{
    return (Search){.binary = binary, .finder = binary->finder, .id = *id, .suits = suits};
}

static bool is_right_build(const Search *search, const ElfFile *file)
{
    if (search->id.hex[0])
        return build_id_matches(&search->id, &file->build_id);
    if (search->by_checksum)
        return libdeflate_crc32(0, file->bytes.bytes, file->bytes.size) == search->checksum;
    Architecture recorded = search->binary->request.architecture;
    Architecture actual = elf_file_architecture(file);
    return !recorded || !actual || recorded == actual;
}

void search_consider(Search *search, ElfFile *file)
{
    if (!file)
        return;
    bool is_right = is_right_build(search, file);
    search->saw_other_build |= !is_right;
    if (is_right && search->suits(file))
        search->found = file;
    else if (is_right && !search->second_best && elf_file_section_of_type(file, SHT_SYMTAB))
        search->second_best = file;
    else
        elf_file_close(file);
}

void search_try_path(Search *search, const char *format, ...)
{
    if (search->found)
        return;
    Buffer path = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&path, format, arguments);
    va_end(arguments);
    search_consider(search, elf_file_open(buffer_text(&path)));
    vec_push(&search->tried, buffer_take(&path));
}

ElfFile *search_conclude(Search *search)
{
    if (search->found)
        elf_file_close(search->second_best);
    else
        VEC_EACH (path, &search->tried)
            finder_note_missing(search->finder, *path);
    path_list_free(&search->tried);
    return search->found ? search->found : search->second_best;
}

/* `id` without the zeros that old versions of perf pad a 16-byte or 8-byte ID with. */
static BuildId without_padding(BuildId id)
{
    for (size_t digits = 16; digits <= 32 && strlen(id.hex) == 40; digits += 16)
        if (strspn(id.hex + digits, "0") == 40 - digits)
            id.hex[digits] = '\0';
    return id;
}

void search_try_build_id_tree(Search *search, const char *root, const char *tree, const char *end)
{
    BuildId id = without_padding(search->id);
    if (id.hex[0])
        search_try_path(search, "%s%s/.build-id/%.2s/%s%s", root, tree, id.hex, id.hex + 2, end);
}

void search_try_known_files(Search *search, const KnownFiles *files)
{
    VEC_EACH (file, files)
        if (build_id_matches(&search->id, &file->build_id))
            search_try_path(search, "%s", file->path);
}

static int compare_entry_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void scan_directory(KnownFiles *files, char *directory)
{
    char *roots[] = {directory, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, compare_entry_names);
    if (!walk)
        return;
    FTSENT *entry;
    for (size_t seen = 0; seen < MAX_SCANNED_ENTRIES && (entry = fts_read(walk)); seen++) {
        bool is_directory = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (is_directory && strcmp(entry->fts_name, ".build-id") == 0)
            fts_set(walk, entry, FTS_SKIP);
        ElfFile *file = is_directory ? NULL : elf_file_open(entry->fts_path);
        if (file && file->build_id.hex[0])
            vec_push(files, (KnownFile){string_copy(file->path), file->build_id});
        elf_file_close(file);
    }
    fts_close(walk);
}

/* The last resort on this machine: every file under --debug-dir, whatever its name. */
void search_try_scanning(Search *search)
{
    BinaryFinder *finder = search->finder;
    if (search->found || !search->id.hex[0])
        return;
    if (once_begin(&finder->scanned)) {
        VEC_EACH (directory, &finder->debug_dirs)
            scan_directory(&finder->in_debug_dirs, *directory);
        once_end(&finder->scanned);
    }
    search_try_known_files(search, &finder->in_debug_dirs);
}

/* A --debug-dir may be the unpacked output of `perf archive`, which is laid out as the cache is. */
char *search_perf_cache_path(const BinaryFinder *finder, const BuildId *id, const char *name)
{
    if (!id->hex[0])
        return NULL;
    AUTO_FREE char *entry =
        string_format(".build-id/%.2s/%s%s%s", id->hex, id->hex + 2, *name ? "/" : "", name);
    VEC_EACH (directory, &finder->debug_dirs) {
        AUTO_FREE char *path = string_format("%s/%s", *directory, entry);
        if (*name && access(path, F_OK) == 0)
            return string_copy(path);
    }
    return finder->perf_cache ? string_format("%s/%s", finder->perf_cache, entry) : NULL;
}

void search_try_perf_cache(Search *search, const char *name)
{
    AUTO_FREE char *path = search_perf_cache_path(search->finder, &search->id, name);
    if (path)
        search_try_path(search, "%s", path);
}

void search_try_download(Search *search, bool executable)
{
    BuildId id = without_padding(search->id);
    AUTO_FREE char *path = search->found ? NULL : debuginfod_fetch(&id, executable);
    if (path)
        search_try_path(search, "%s", path);
}

PathList search_file_system_roots(const Binary *binary)
{
    PathList roots = {0};
    VEC_EACH (root, &binary->finder->symfs)
        vec_push(&roots, string_copy(*root));
    vec_push(&roots, string_copy(""));
    if (binary->request.pid)
        vec_push(&roots, string_format("/proc/%" PRIu32 "/root", binary->request.pid));
    return roots;
}

void search_try_debug_files_by_id(Search *search)
{
    search_try_known_files(search, &search->finder->given);
    VEC_EACH (directory, &search->finder->debug_dirs)
        search_try_build_id_tree(search, *directory, "", ".debug");
    SCOPED(path_list_free) PathList roots = search_file_system_roots(search->binary);
    VEC_EACH (root, &roots)
        search_try_build_id_tree(search, *root, SYSTEM_DEBUG_DIRECTORY, ".debug");
    search_try_perf_cache(search, "debug");
}
