#include "binary/debug_info.h"
#include "binary/internal.h"

Architecture binary_architecture(const Binary *binary)
{
    return binary->file ? elf_file_architecture(binary->file) : binary->request.architecture;
}

const char *binary_build_id(const Binary *binary)
{
    return binary->build_id.hex;
}

const char *binary_path(const Binary *binary)
{
    return binary->file ? binary->file->path : binary->request.path;
}

uint64_t binary_entry(const Binary *binary)
{
    return binary->file ? binary->file->header.e_entry : 0;
}

Addressing binary_addressing(const Binary *binary)
{
    return binary->file ? ADDRESSING_ELF : ADDRESSING_ABSOLUTE;
}

uint64_t binary_address(const Binary *binary, uint64_t sampled, uint64_t file_offset)
{
    if (!binary->file || binary->request.kind == MODULE_KERNEL)
        return sampled + binary->kernel_bias;
    return elf_file_code_address(binary->file, file_offset);
}

Blob binary_bytes(const Binary *binary, uint64_t address)
{
    return binary->has_code ? elf_file_bytes_at(binary->file, address) : (Blob){0};
}

bool binary_has_code(const Binary *binary)
{
    return binary->has_code;
}

Elf *binary_open_elf(const Binary *binary)
{
    return binary->has_code ? elf_handle_over(binary->file->bytes) : NULL;
}

CfiTable *binary_cfi_table(const Binary *binary)
{
    return binary->cfi;
}

const ElfFile *binary_debug_file(Binary *binary)
{
    if (once_begin(&binary->debug_file_sought)) {
        if (binary->file && !elf_file_has_dwarf(binary->file))
            binary->debug_file = search_debug_file(binary);
        once_end(&binary->debug_file_sought);
    }
    return binary->debug_file;
}

SymbolTable *binary_functions(Binary *binary)
{
    if (once_begin(&binary->functions_read)) {
        if (binary->file)
            elf_read_functions(binary);
        else if (binary->kallsyms)
            kernel_read_functions(binary);
        else
            jit_read_functions(binary);
        once_end(&binary->functions_read);
    }
    return &binary->functions;
}

const Symbol *binary_function_at(Binary *binary, uint64_t address)
{
    const Symbol *stub = links_stub_at(binary, address);
    return stub ? stub : symbol_table_at(binary_functions(binary), address);
}

const Symbol *binary_function_named(Binary *binary, const char *name)
{
    return symbol_table_named(binary_functions(binary), name);
}

const Symbol *binary_data_at(Binary *binary, uint64_t address)
{
    if (once_begin(&binary->data_read)) {
        if (binary->file)
            elf_read_data(binary);
        once_end(&binary->data_read);
    }
    return symbol_table_at(&binary->data, address);
}

static void prefetch_functions(void *binary)
{
    binary_functions(binary);
}

static void prefetch_debug_info(void *binary)
{
    dwarf_reader_close(dwarf_reader_open(binary, DWARF_UNITS));
}

void binary_prefetch(Binary *binary)
{
    /* A runtime may still be adding to its JIT names. */
    if (binary->request.kind == MODULE_JIT || atomic_exchange(&binary->is_prefetched, true))
        return;
    ThreadPool *background = &binary->finder->background;
    thread_pool_add(background, (PoolJob){.run = prefetch_debug_info, .context = binary});
    thread_pool_add(background, (PoolJob){.run = prefetch_functions, .context = binary});
}

static void prefetch_locations(void *binary)
{
    DebugImage *image = debug_info_of(binary)->image;
    if (image)
        debug_image_load(image, DWARF_LOCATIONS);
}

void binary_prefetch_variables(Binary *binary)
{
    thread_pool_add(&binary->finder->background,
                    (PoolJob){.run = prefetch_locations, .context = binary});
}

void binary_free(Binary *binary)
{
    cfi_table_free(binary->cfi);
    debug_info_free(binary->debug_info);
    links_free(binary->links);
    symbol_table_free(&binary->functions);
    symbol_table_free(&binary->data);
    vec_free(&binary->first_jit_code);
    buffer_free(&binary->symbol_source);
    elf_file_close(binary->file);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->mini_debug_file);
    arena_free(&binary->texts);
    free(binary);
}
