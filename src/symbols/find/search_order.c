#include "symbols/find/search_order.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/find/provenance.h"
#include "symbols/find/search.h"

#include <sys/auxv.h>
#include <unistd.h>

static void find_by_build_id(Search *search, Buffer *advice)
{
    const BinaryRequest *request = &search->dso->request;
    search_try_known_files(search, &search->paths->given);
    VEC_EACH (root, &search->paths->symfs)
        search_try_path(search, "%s%s", *root, request->path);
    SCOPED(path_list_free) PathList paths = request_local_paths(request, request->path);
    VEC_EACH (path, &paths)
        search_try_path(search, "%s", *path);
    const char *problem = search->cut_short         ? "the file at this path is cut short"
                          : search->saw_other_build ? "the file at this path is another build"
                                                    : "the file was not found";
    search_try_perf_cache(search, "elf");
    search_try_perf_cache(search, "");
    VEC_EACH (directory, &search->paths->debug_dirs) {
        search_try_build_id_tree(search, *directory, "", "");
        search_try_path(search, "%s/%s", *directory, path_base_name(request->path));
    }
    search_try_scanning(search);
    search_try_download(search, true);
    /* A debug file alone gives names, though no unwind rules or code. */
    search_try_debug_files_by_id(search);
    if (!search->second_best)
        search_try_download(search, false);
    buffer_format(advice,
                  "%s: pass the file with build ID %s through --binary, --debug-dir or --symfs",
                  problem, search->id.hex);
}

/* Nothing identifies the file. The user's word counts; our own guess needs evidence. */
static void find_by_name(Search *search, Buffer *advice)
{
    const BinaryRequest *request = &search->dso->request;
    VEC_EACH (file, &search->paths->given)
        if (strcmp(path_base_name(file->path), path_base_name(request->path)) == 0)
            search_try_path(search, "%s", file->path);
    VEC_EACH (root, &search->paths->symfs)
        search_try_path(search, "%s%s", *root, request->path);
    const char *problem = "was not found";
    SCOPED(path_list_free) PathList paths = request_local_paths(request, request->path);
    VEC_EACH (path, &paths) {
        const char *doubt = search->found ? NULL : provenance_doubt(search->dso, *path);
        if (!doubt)
            search_try_path(search, "%s", *path);
        else if (path == paths.items && access(*path, F_OK) == 0)
            problem = doubt;
    }
    buffer_format(advice,
                  "the file at this path %s, and the recording has no build ID to find it by: "
                  "pass the right one through --binary or --symfs",
                  problem);
}

ElfFile *search_user_binary(const Dso *dso, Buffer *advice)
{
    Search search = search_for(dso, &dso->build_id, elf_file_has_code);
    search_consider(&search, held_files_open(&dso->paths->held, &dso->request));
    if (search.id.hex[0])
        find_by_build_id(&search, advice);
    else
        find_by_name(&search, advice);
    return search_conclude(&search);
}

static ElfFile *copy_own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_adopt("[vdso]", memcpy(memory_alloc(size, 1), header, size), size);
}

ElfFile *search_vdso(const Dso *dso, Buffer *advice)
{
    const BinaryRequest *request = &dso->request;
    Search search = search_for(dso, &dso->build_id, elf_file_has_code);
    bool is_32_bit = request->start && request->start <= UINT32_MAX;
    if (search.id.hex[0] || (provenance_is_this_kernel(request) && !is_32_bit))
        search_consider(&search, copy_own_vdso());
    search_try_known_files(&search, &search.paths->given);
    search_try_perf_cache(&search, "vdso");
    search_try_scanning(&search);
    buffer_add(advice, "it cannot be shown to be the running kernel's: import where you recorded, "
                       "or unpack the output of `perf archive` into ~/.debug");
    return search_conclude(&search);
}

static bool has_symbol_table(const ElfFile *file)
{
    return elf_file_section_of_type(file, SHT_SYMTAB);
}

static void try_installed_kernels(Search *search, const char *root)
{
    const char *release = search->dso->request.kernel_release;
    search_try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "/boot/vmlinux-%s", root, release);
    search_try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "/lib/modules/%s/vmlinux", root, release);
    search_try_path(search, "%s/lib/modules/%s/build/vmlinux", root, release);
    search_try_path(search, "%s/boot/vmlinux-%s", root, release);
}

ElfFile *search_vmlinux(const Dso *dso, bool download)
{
    Search search = search_for(dso, &dso->build_id, has_symbol_table);
    if (!search.id.hex[0]) {
        VEC_EACH (file, &search.paths->given)
            if (text_starts_with(path_base_name(file->path), "vmlinux"))
                search_try_path(&search, "%s", file->path);
    } else if (download) {
        search_try_download(&search, false);
    } else {
        search_try_debug_files_by_id(&search);
        VEC_EACH (root, &search.paths->symfs)
            try_installed_kernels(&search, *root);
        try_installed_kernels(&search, "");
        search_try_perf_cache(&search, "elf");
        search_try_scanning(&search);
    }
    return search_conclude(&search);
}

/* The places that gdb tries for the name in .gnu_debuglink. */
static void try_debug_link(Search *search, const char *name)
{
    const Dso *dso = search->dso;
    VEC_EACH (file, &search->paths->given)
        if (search->by_checksum)
            search_try_path(search, "%s", file->path);
    AUTO_FREE char *found_in = path_directory(dso->file->path);
    AUTO_FREE char *recorded_in = path_directory(dso->request.path);
    search_try_path(search, "%s/%s", found_in, name);
    search_try_path(search, "%s/.debug/%s", found_in, name);
    VEC_EACH (directory, &search->paths->debug_dirs) {
        search_try_path(search, "%s/%s", *directory, name);
        search_try_path(search, "%s%s/%s", *directory, recorded_in, name);
    }
    SCOPED(path_list_free) PathList roots = search_file_system_roots(dso);
    VEC_EACH (root, &roots) {
        search_try_path(search, "%s%s/%s", *root, recorded_in, name);
        search_try_path(search, "%s%s/.debug/%s", *root, recorded_in, name);
        search_try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "%s/%s", *root, recorded_in, name);
    }
}

/* The name in .gnu_debuglink, else the binary's own with ".debug". The caller frees it. */
static char *read_debug_link(Search *search)
{
    const ElfFile *file = search->dso->file;
    const ElfSection *section = elf_file_section(file, ".gnu_debuglink");
    Cursor link = elf_file_cursor(file, section ? section->bytes : (Blob){0});
    const char *name = cursor_string(&link);
    cursor_take(&link, 3 - strlen(name) % 4);
    search->checksum = cursor_u32(&link);
    search->by_checksum = !link.overrun && !search->id.hex[0];
    if (link.overrun)
        return string_format("%s.debug", path_base_name(search->dso->request.path));
    return string_copy(path_base_name(name));
}

static ElfFile *find_debug_file(Dso *dso)
{
    Search search = search_for(dso, &dso->build_id, elf_file_has_dwarf);
    AUTO_FREE char *link = read_debug_link(&search);
    if (!search.id.hex[0] && !search.by_checksum)
        return NULL;
    search_try_debug_files_by_id(&search);
    if (dso->request.path[0] == '/')
        try_debug_link(&search, link);
    /* A copy made before the binary was stripped serves too. */
    VEC_EACH (directory, &search.paths->debug_dirs)
        search_try_path(&search, "%s/%s", *directory, path_base_name(dso->request.path));
    search_try_perf_cache(&search, "elf");
    search_try_scanning(&search);
    search_try_download(&search, false);
    if (!search.found && search.cut_short)
        dso->cut_debug_file = string_copy(search.cut_short);
    return search_conclude(&search);
}

const ElfFile *search_debug_file(Dso *dso)
{
    if (once_begin(&dso->debug_file_sought)) {
        if (dso->file && !elf_file_has_dwarf(dso->file))
            dso->debug_file = find_debug_file(dso);
        once_end(&dso->debug_file_sought);
    }
    return dso->debug_file;
}

static bool has_shared_debug_info(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".debug_str");
}

ElfFile *search_shared_debug_file(const Dso *dso, const ElfFile *debug_file, const char *name,
                                  const BuildId *build_id)
{
    if (!build_id->hex[0])
        return NULL;
    Search search = search_for(dso, build_id, has_shared_debug_info);
    SCOPED(path_list_free) PathList roots = search_file_system_roots(dso);
    AUTO_FREE char *directory = path_directory(debug_file->path);
    if (name[0] == '/')
        VEC_EACH (root, &roots)
            search_try_path(&search, "%s%s", *root, name);
    else
        search_try_path(&search, "%s/%s", directory, name);
    search_try_debug_files_by_id(&search);
    search_try_scanning(&search);
    search_try_download(&search, false);
    return search_conclude(&search);
}
