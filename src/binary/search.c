/* Where binaries and debug files are looked for, in order. */
#include "base/memory.h"
#include "base/text.h"
#include "binary/internal.h"

#include <fts.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MAX_SCANNED_ENTRIES = 200000
};

typedef struct {
    const Binary *binary;
    BinaryFinder *finder;
    BuildId id;
    bool (*suits)(const ElfFile *file);
    bool by_checksum; /* a debug link's, for want of a build ID */
    uint32_t checksum;

    ElfFile *found;
    ElfFile *second_best; /* the right build, but it does not suit */
    bool saw_other_build;
    PathList tried;
} Search;

void path_list_free(PathList *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    vec_free(paths);
}

static Search search_for(const Binary *binary, const BuildId *id, bool (*suits)(const ElfFile *))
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

/* Takes over the file, which may be NULL. */
static void consider(Search *search, ElfFile *file)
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

PRINTF_LIKE(2, 3) static void try_path(Search *search, const char *format, ...)
{
    if (search->found)
        return;
    Buffer path = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&path, format, arguments);
    va_end(arguments);
    consider(search, elf_file_open(buffer_text(&path)));
    vec_push(&search->tried, buffer_take(&path));
}

static ElfFile *conclude(Search *search)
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

static void try_build_id_tree(Search *search, const char *root, const char *tree, const char *end)
{
    BuildId id = without_padding(search->id);
    if (id.hex[0])
        try_path(search, "%s%s/.build-id/%.2s/%s%s", root, tree, id.hex, id.hex + 2, end);
}

static void try_known_files(Search *search, const KnownFiles *files)
{
    VEC_EACH (file, files)
        if (build_id_matches(&search->id, &file->build_id))
            try_path(search, "%s", file->path);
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
static void try_scanning(Search *search)
{
    BinaryFinder *finder = search->finder;
    if (search->found || !search->id.hex[0])
        return;
    if (once_begin(&finder->scanned)) {
        VEC_EACH (directory, &finder->debug_dirs)
            scan_directory(&finder->in_debug_dirs, *directory);
        once_end(&finder->scanned);
    }
    try_known_files(search, &finder->in_debug_dirs);
}

char *search_perf_cache_path(const BinaryFinder *finder, const BuildId *id, const char *name)
{
    if (!finder->perf_cache || !id->hex[0])
        return NULL;
    return string_format("%s/.build-id/%.2s/%s%s%s", finder->perf_cache, id->hex, id->hex + 2,
                         *name ? "/" : "", name);
}

static void try_perf_cache(Search *search, const char *name)
{
    AUTO_FREE char *path = search_perf_cache_path(search->finder, &search->id, name);
    if (path)
        try_path(search, "%s", path);
}

static void try_download(Search *search, bool executable)
{
    BuildId id = without_padding(search->id);
    AUTO_FREE char *path = search->found ? NULL : debuginfod_fetch(&id, executable);
    if (path)
        try_path(search, "%s", path);
}

/* The roots under which the recorded machine's files may be: --symfs, ours, and the process's. */
static PathList file_system_roots(const Binary *binary)
{
    PathList roots = {0};
    VEC_EACH (root, &binary->finder->symfs)
        vec_push(&roots, string_copy(*root));
    vec_push(&roots, string_copy(""));
    if (binary->request.pid)
        vec_push(&roots, string_format("/proc/%" PRIu32 "/root", binary->request.pid));
    return roots;
}

static void try_debug_files_by_id(Search *search)
{
    try_known_files(search, &search->finder->given);
    VEC_EACH (directory, &search->finder->debug_dirs)
        try_build_id_tree(search, *directory, "", ".debug");
    SCOPED(path_list_free) PathList roots = file_system_roots(search->binary);
    VEC_EACH (root, &roots)
        try_build_id_tree(search, *root, SYSTEM_DEBUG_DIRECTORY, ".debug");
    try_perf_cache(search, "debug");
}

/* The recorded path, here and as a live process sees it; then the file that it has mapped. */
static PathList local_paths(const BinaryRequest *request)
{
    PathList paths = {0};
    if (request->path[0] == '/')
        vec_push(&paths, string_copy(request->path));
    if (request->pid) {
        vec_push(&paths, string_format("/proc/%" PRIu32 "/root%s", request->pid, request->path));
        vec_push(&paths, string_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
                                       request->pid, request->start, request->end));
    }
    return paths;
}

static void find_by_build_id(Search *search, Buffer *advice)
{
    const BinaryRequest *request = &search->binary->request;
    try_known_files(search, &search->finder->given);
    VEC_EACH (root, &search->finder->symfs)
        try_path(search, "%s%s", *root, request->path);
    SCOPED(path_list_free) PathList paths = local_paths(request);
    VEC_EACH (path, &paths)
        try_path(search, "%s", *path);
    bool was_rebuilt = search->saw_other_build;
    try_perf_cache(search, "elf");
    try_perf_cache(search, "");
    VEC_EACH (directory, &search->finder->debug_dirs) {
        try_build_id_tree(search, *directory, "", "");
        try_path(search, "%s/%s", *directory, path_base_name(request->path));
    }
    try_scanning(search);
    try_download(search, true);
    /* A debug file alone gives names, though no unwind rules or code. */
    try_debug_files_by_id(search);
    if (!search->second_best)
        try_download(search, false);
    buffer_format(advice,
                  "%s: pass the file with build ID %s through --binary, --debug-dir or --symfs",
                  was_rebuilt ? "the file at this path is another build" : "the file was not found",
                  search->id.hex);
}

/* Nothing identifies the file. The user's word counts; our own guess needs evidence. */
static void find_by_name(Search *search, Buffer *advice)
{
    const BinaryRequest *request = &search->binary->request;
    VEC_EACH (file, &search->finder->given)
        if (strcmp(path_base_name(file->path), path_base_name(request->path)) == 0)
            try_path(search, "%s", file->path);
    VEC_EACH (root, &search->finder->symfs)
        try_path(search, "%s%s", *root, request->path);
    const char *problem = "was not found";
    SCOPED(path_list_free) PathList paths = local_paths(request);
    VEC_EACH (path, &paths) {
        const char *doubt = search->found ? NULL : provenance_doubt(search->binary, *path);
        if (!doubt)
            try_path(search, "%s", *path);
        else if (path == paths.items && access(*path, F_OK) == 0)
            problem = doubt;
    }
    buffer_format(advice,
                  "the file at this path %s, and the recording has no build ID to find it by: "
                  "pass the right one through --binary or --symfs",
                  problem);
}

ElfFile *search_user_binary(const Binary *binary, Buffer *advice)
{
    Search search = search_for(binary, &binary->build_id, elf_file_has_code);
    if (search.id.hex[0])
        find_by_build_id(&search, advice);
    else
        find_by_name(&search, advice);
    return conclude(&search);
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

ElfFile *search_vdso(const Binary *binary, Buffer *advice)
{
    const BinaryRequest *request = &binary->request;
    Search search = search_for(binary, &binary->build_id, elf_file_has_code);
    bool is_32_bit = request->start && request->start <= UINT32_MAX;
    if (search.id.hex[0] || (provenance_is_this_kernel(request) && !is_32_bit))
        consider(&search, copy_own_vdso());
    try_known_files(&search, &search.finder->given);
    try_perf_cache(&search, "vdso");
    try_scanning(&search);
    buffer_add(advice, "it cannot be shown to be the running kernel's: import where you recorded, "
                       "or unpack the output of `perf archive` into ~/.debug");
    return conclude(&search);
}

static bool has_symbol_table(const ElfFile *file)
{
    return elf_file_section_of_type(file, SHT_SYMTAB);
}

static void try_installed_kernels(Search *search, const char *root)
{
    const char *release = search->binary->request.kernel_release;
    try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "/boot/vmlinux-%s", root, release);
    try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "/lib/modules/%s/vmlinux", root, release);
    try_path(search, "%s/lib/modules/%s/build/vmlinux", root, release);
    try_path(search, "%s/boot/vmlinux-%s", root, release);
}

ElfFile *search_vmlinux(const Binary *binary, bool download)
{
    Search search = search_for(binary, &binary->build_id, has_symbol_table);
    if (!search.id.hex[0]) {
        VEC_EACH (file, &search.finder->given)
            if (text_starts_with(path_base_name(file->path), "vmlinux"))
                try_path(&search, "%s", file->path);
    } else if (download) {
        try_download(&search, false);
    } else {
        try_debug_files_by_id(&search);
        VEC_EACH (root, &search.finder->symfs)
            try_installed_kernels(&search, *root);
        try_installed_kernels(&search, "");
        try_perf_cache(&search, "elf");
        try_scanning(&search);
    }
    return conclude(&search);
}

static char *directory_of(const char *path)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    const char *best = resolved ? resolved : path;
    size_t length = (size_t)(path_base_name(best) - best);
    return length ? string_copy_n(best, length - 1) : string_copy(".");
}

/* The places that gdb tries for the name in .gnu_debuglink. */
static void try_debug_link(Search *search, const char *name)
{
    const Binary *binary = search->binary;
    VEC_EACH (file, &search->finder->given)
        if (search->by_checksum)
            try_path(search, "%s", file->path);
    AUTO_FREE char *found_in = directory_of(binary->file->path);
    AUTO_FREE char *recorded_in = directory_of(binary->request.path);
    try_path(search, "%s/%s", found_in, name);
    try_path(search, "%s/.debug/%s", found_in, name);
    VEC_EACH (directory, &search->finder->debug_dirs) {
        try_path(search, "%s/%s", *directory, name);
        try_path(search, "%s%s/%s", *directory, recorded_in, name);
    }
    SCOPED(path_list_free) PathList roots = file_system_roots(binary);
    VEC_EACH (root, &roots) {
        try_path(search, "%s%s/%s", *root, recorded_in, name);
        try_path(search, "%s%s/.debug/%s", *root, recorded_in, name);
        try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "%s/%s", *root, recorded_in, name);
    }
}

/* The name in .gnu_debuglink, else the binary's own with ".debug". The caller frees it. */
static char *read_debug_link(Search *search)
{
    const ElfFile *file = search->binary->file;
    const ElfSection *section = elf_file_section(file, ".gnu_debuglink");
    Cursor link = elf_file_cursor(file, section ? section->bytes : (Blob){0});
    const char *name = cursor_string(&link);
    cursor_take(&link, 3 - strlen(name) % 4);
    search->checksum = cursor_u32(&link);
    search->by_checksum = !link.overrun && !search->id.hex[0];
    if (link.overrun)
        return string_format("%s.debug", path_base_name(search->binary->request.path));
    return string_copy(path_base_name(name));
}

ElfFile *search_debug_file(const Binary *binary)
{
    Search search = search_for(binary, &binary->build_id, elf_file_has_dwarf);
    AUTO_FREE char *link = read_debug_link(&search);
    if (!search.id.hex[0] && !search.by_checksum)
        return NULL;
    try_debug_files_by_id(&search);
    if (binary->request.path[0] == '/')
        try_debug_link(&search, link);
    /* A copy made before the binary was stripped serves too. */
    VEC_EACH (directory, &search.finder->debug_dirs)
        try_path(&search, "%s/%s", *directory, path_base_name(binary->request.path));
    try_perf_cache(&search, "elf");
    try_scanning(&search);
    try_download(&search, false);
    return conclude(&search);
}

static bool has_shared_debug_info(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".debug_str");
}

ElfFile *search_shared_debug_file(const Binary *binary, const ElfFile *debug_file, const char *name,
                                  const BuildId *build_id)
{
    if (!build_id->hex[0])
        return NULL;
    Search search = search_for(binary, build_id, has_shared_debug_info);
    SCOPED(path_list_free) PathList roots = file_system_roots(binary);
    AUTO_FREE char *directory = directory_of(debug_file->path);
    if (name[0] == '/')
        VEC_EACH (root, &roots)
            try_path(&search, "%s%s", *root, name);
    else
        try_path(&search, "%s/%s", directory, name);
    try_debug_files_by_id(&search);
    try_scanning(&search);
    try_download(&search, false);
    return conclude(&search);
}
