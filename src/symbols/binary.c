#include "symbols/binary.h"

#include "base/text.h"
#include "symbols/binary_fields.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/debuginfod.h"
#include "symbols/find/search_order.h"

Architecture binary_architecture(const Binary *binary)
{
    return binary->dso.file ? elf_file_architecture(binary->dso.file)
                            : binary->dso.request.architecture;
}

const char *binary_build_id(const Binary *binary)
{
    return binary->dso.build_id.hex;
}

const char *binary_path(const Binary *binary)
{
    return binary->dso.file ? binary->dso.file->path : binary->dso.request.path;
}

uint64_t binary_entry(const Binary *binary)
{
    return binary->dso.file ? binary->dso.file->header.e_entry : 0;
}

Addressing binary_addressing(const Binary *binary)
{
    return binary->dso.file ? ADDRESSING_ELF : ADDRESSING_ABSOLUTE;
}

uint64_t binary_address(const Binary *binary, uint64_t sampled, uint64_t file_offset)
{
    if (!binary->dso.file || binary->dso.request.kind == MODULE_KERNEL)
        return sampled + binary->kernel.bias;
    return elf_file_code_address(binary->dso.file, file_offset);
}

Blob binary_bytes(const Binary *binary, uint64_t address)
{
    return binary->code ? elf_file_bytes_at(binary->code, address) : (Blob){0};
}

bool binary_has_code(const Binary *binary)
{
    return binary->code;
}

/* The file that has a whole symbol table, or NULL. */
static const ElfFile *file_with_symbols(Binary *binary)
{
    if (elf_file_section_of_type(binary->dso.file, SHT_SYMTAB))
        return binary->dso.file;
    const ElfFile *debug_file = search_debug_file(&binary->dso);
    return debug_file && elf_file_section_of_type(debug_file, SHT_SYMTAB) ? debug_file : NULL;
}

/* Without PLT stubs. */
static SymbolTable *binary_functions(Binary *binary)
{
    SymbolTable *table = &binary->functions;
    if (once_begin(&binary->functions_read)) {
        if (binary->dso.file)
            elf_symbols_read_functions(table, binary->dso.file, file_with_symbols(binary));
        else if (binary->kernel.kallsyms)
            kernel_read_functions(binary->kernel.kallsyms, &binary->dso, table);
        once_end(&binary->functions_read);
    }
    return table;
}

const Symbol *binary_function_at(Binary *binary, uint64_t address)
{
    if (binary->jit)
        return jit_function_at(binary, address, 0);
    const SymbolTable *functions = binary_functions(binary);
    const Symbol *stub = links_stub_at(&binary->links, functions, address);
    return stub ? stub : symbol_table_at(functions, address);
}

const Symbol *binary_function_named(Binary *binary, const char *name)
{
    return symbol_table_named(binary_functions(binary), name);
}

void binary_versions_of(Binary *binary, const char *name, SymbolList *versions)
{
    const SymbolTable *functions = binary_functions(binary);
    VEC_EACH (symbol, &functions->symbols)
        if (symbol->is_global && strcmp(symbol->name, name) == 0)
            vec_push(versions, symbol);
}

bool binary_has_namesakes(Binary *binary, const char *name)
{
    return binary->dso.file && symbol_table_has_namesakes(binary_functions(binary), name);
}

bool binary_reused_address(Binary *binary, uint64_t address)
{
    return binary->jit && jit_is_ambiguous(binary, address);
}

const Symbol *binary_data_at(Binary *binary, uint64_t address)
{
    if (once_begin(&binary->data_read)) {
        if (binary->dso.file)
            elf_symbols_read_data(&binary->data, binary->dso.file, file_with_symbols(binary));
        once_end(&binary->data_read);
    }
    return symbol_table_at(&binary->data, address);
}

bool binary_slot_target(Binary *binary, uint64_t slot, LinkTarget *target)
{
    return links_slot_target(&binary->links, slot, target);
}

bool binary_stub_target(Binary *binary, uint64_t address, LinkTarget *target)
{
    const Symbol *stub = binary_function_at(binary, address);
    return stub && stub->is_stub && links_stub_target(&binary->links, stub, target);
}

char *binary_download_source(const Binary *binary, const char *source)
{
    return debuginfod_fetch_source(&binary->dso.build_id, source);
}

static void prefetch_functions(void *binary)
{
    binary_functions(binary);
}

static void prefetch_debug_info(void *info)
{
    debug_info_load(info);
}

void binary_prefetch(Binary *binary)
{
    if (binary->jit || atomic_exchange(&binary->is_prefetched, true))
        return;
    ThreadPool *background = &binary->debug_info.loader->background;
    thread_pool_add(background,
                    (PoolJob){.run = prefetch_debug_info, .context = &binary->debug_info});
    thread_pool_add(background, (PoolJob){.run = prefetch_functions, .context = binary});
}

static bool is_from_a_package(const char *path)
{
    static const char *const directories[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/",
                                              "/lib",     "/bin/",     "/sbin/"};
    for (size_t at = 0; at < COUNT_OF(directories); at++)
        if (text_starts_with(path, directories[at]))
            return true;
    return false;
}

static bool is_main(const char *name)
{
    return strcmp(name, "main") == 0 ||
           (text_starts_with(name, "_ZN") && strstr(name, "4main17h")) ||
           (text_starts_with(name, "_RNvC") && text_ends_with(name, "4main"));
}

/* Start-up code and standard libraries bring debug info of their own, so this goes by a program's
 * main function, or by what a library exports. */
static bool was_built_with_debug_info(const Binary *binary)
{
    bool has_main = false, exports_are_described = false;
    VEC_EACH (symbol, &binary->functions.symbols) {
        bool is_described = range_index_find(&binary->debug_info.units, symbol->start);
        if (is_main(symbol->name) && is_described)
            return true;
        has_main |= is_main(symbol->name);
        exports_are_described |= is_described && symbol->is_global;
    }
    return !has_main && exports_are_described;
}

static void advise_on_missing_debug_info(const Binary *binary, Buffer *advice)
{
    bool has_names = binary->functions.level >= SYMBOLS_NAMES;
    buffer_add(advice, has_names ? "no debug info, so no lines or inlined frames: "
                                 : "stripped, so most functions have no names: ");
    if (!is_from_a_package(binary->dso.request.path))
        buffer_format(advice, "build with -g (Rust: debug = true in [profile.release])%s",
                      has_names ? "" : " and do not strip");
    else
        buffer_add(advice, "install its debug package (-dbgsym, -dbg or -debuginfo)");
    if (debuginfod_is_configured() && !debuginfod_is_usable())
        buffer_add(advice, ", install libdebuginfod for DEBUGINFOD_URLS to work");
    else if (!debuginfod_is_configured() && is_from_a_package(binary->dso.request.path))
        buffer_add(advice, ", set DEBUGINFOD_URLS");
    buffer_add(advice, ", or pass its debug file through --debug-dir");
}

SymbolLevel binary_symbol_level(Binary *binary)
{
    binary_functions(binary);
    return debug_info_load(&binary->debug_info)->units.count ? SYMBOLS_LINES
                                                             : binary->functions.level;
}

SymbolLevel binary_describe_symbols(Binary *binary, bool has_lines, Buffer *source, Buffer *advice)
{
    if (binary->jit)
        return jit_describe(binary, source, advice);
    binary_functions(binary);
    DebugInfo *info = debug_info_load(&binary->debug_info);
    pthread_mutex_lock(&info->lock);
    const char *missing_split_file = info->missing_split_file;
    pthread_mutex_unlock(&info->lock);

    if (has_lines && info->image)
        buffer_format(source, "debug info of %s", info->file->path);
    else
        buffer_add(source, buffer_text(&binary->functions.source));

    bool is_user = binary->dso.request.kind == MODULE_USER;
    bool is_cut = binary->dso.file && elf_file_is_cut_short(binary->dso.file);
    if (binary->functions.problem)
        buffer_add(advice, binary->functions.problem);
    else if (!has_lines && (is_cut || binary->dso.cut_debug_file))
        buffer_format(advice, "%s is cut short: import again once it has been copied whole",
                      is_cut ? binary->dso.file->path : binary->dso.cut_debug_file);
    else if (info->problem.length)
        buffer_add(advice, buffer_text(&info->problem));
    else if (missing_split_file)
        buffer_format(advice,
                      "split debug info such as %s is missing, so there are no inlined frames: "
                      "put the .dwo files where they were built, or those or the .dwp file beside "
                      "the binary or in a --debug-dir",
                      missing_split_file);
    else if (is_user && !has_lines && info->units.count && was_built_with_debug_info(binary))
        buffer_add(advice, "most of its sampled code was linked in without debug info, as a static "
                           "C library is, so that has no lines or inlined frames: link with a "
                           "shared or debug build of that library");
    else if (is_user && !has_lines)
        advise_on_missing_debug_info(binary, advice);
    else if (is_user && !binary->code)
        buffer_add(advice, "only its debug file was found, which has names but no code or unwind "
                           "rules: pass the binary itself through --binary");
    return has_lines && !missing_split_file ? SYMBOLS_LINES : binary->functions.level;
}
