#include "symbols/find/search.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "symbols/find/debuginfod.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>

Search search_for(const Dso *dso, const BuildId *id, bool (*suits)(const ElfFile *))
{
    return (Search){.dso = dso, .paths = dso->paths, .id = *id, .suits = suits};
}

static bool is_right_build(const Search *search, const ElfFile *file)
{
    if (search->id.hex[0])
        return build_id_matches(&search->id, &file->build_id);
    if (search->by_checksum)
        return libdeflate_crc32(0, file->bytes.bytes, file->bytes.size) == search->checksum;
    Architecture recorded = search->dso->request.architecture;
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

static bool is_cut_short(const Search *search, const char *path, const ElfFile *file)
{
    struct stat status;
    if (file)
        return elf_file_is_cut_short(file) &&
               (!file->build_id.hex[0] || is_right_build(search, file));
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (size_t)status.st_size < sizeof(Elf64_Ehdr);
}

void search_try_path(Search *search, const char *format, ...)
{
    if (search->found)
        return;
    Buffer path = {0};
    BUFFER_FORMAT_REST(&path, format);
    /* A file that changes just now may be turned down for that reason, and then is closed. */
    MappedFile witness;
    error_free(file_map(buffer_text(&path), &witness));
    ElfFile *file = elf_file_open(buffer_text(&path));
    if (!search->cut_short && is_cut_short(search, path.data, file))
        search->cut_short = path.data;
    search_consider(search, file);
    search_paths_keep_if_changed(search->paths, witness);
    vec_push(&search->tried, buffer_take(&path));
}

ElfFile *search_conclude(Search *search)
{
    if (search->found)
        elf_file_close(search->second_best);
    else
        VEC_EACH (path, &search->tried)
            search_paths_note_missing(search->paths, *path);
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

void search_try_scanning(Search *search)
{
    if (!search->found && search->id.hex[0])
        search_try_known_files(search, search_paths_scan(search->paths));
}

void search_try_perf_cache(Search *search, const char *name)
{
    AUTO_FREE char *path = search_paths_perf_cache(search->paths, &search->id, name);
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

PathList search_file_system_roots(const Dso *dso)
{
    PathList roots = {0};
    VEC_EACH (root, &dso->paths->symfs)
        vec_push(&roots, string_copy(*root));
    vec_push(&roots, string_copy(""));
    if (dso->request.pid)
        vec_push(&roots, string_format("/proc/%" PRIu32 "/root", dso->request.pid));
    return roots;
}

void search_try_debug_files_by_id(Search *search)
{
    search_try_known_files(search, &search->paths->given);
    VEC_EACH (directory, &search->paths->debug_dirs)
        search_try_build_id_tree(search, *directory, "", ".debug");
    SCOPED(path_list_free) PathList roots = search_file_system_roots(search->dso);
    VEC_EACH (root, &roots)
        search_try_build_id_tree(search, *root, SYSTEM_DEBUG_DIRECTORY, ".debug");
    search_try_perf_cache(search, "debug");
}
