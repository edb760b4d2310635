#include "symbols/elf/elf_symbols.h"

#include "arch/scan.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbols/elf/go_symbols.h"

#include <lzma.h>

enum {
    MAX_MINI_DEBUG_INFO = 256 << 20
};

typedef struct {
    const ElfFile *file;
    Elf *elf;
    Elf_Data *data;
    size_t strings;
    int next;
    const char *source; /* the last file symbol's name */
} SymbolReader;

static SymbolReader symbol_reader_open(const ElfFile *file, uint32_t type)
{
    SymbolReader reader = {.file = file, .next = 1};
    const ElfSection *section = file ? elf_file_section_of_type(file, type) : NULL;
    if (section && (reader.elf = elf_handle_over(file->bytes))) {
        reader.data = elf_getdata(elf_getscn(reader.elf, section - file->sections.items), NULL);
        reader.strings = section->header.sh_link;
    }
    return reader;
}

static void symbol_reader_close(SymbolReader *reader)
{
    elf_end(reader->elf);
}

/* The name of the next defined symbol, or NULL at the end. */
static const char *symbol_reader_next(SymbolReader *reader, GElf_Sym *symbol)
{
    while (reader->data && gelf_getsym(reader->data, reader->next++, symbol)) {
        const char *name = elf_file_string(reader->file, reader->strings, symbol->st_name);
        if (GELF_ST_TYPE(symbol->st_info) == STT_FILE)
            reader->source = name;
        else if (name && symbol->st_shndx != SHN_UNDEF && *name)
            return name;
    }
    return NULL;
}

uint64_t elf_symbol_value(const ElfFile *file, const char *name)
{
    SCOPED(symbol_reader_close) SymbolReader reader = symbol_reader_open(file, SHT_SYMTAB);
    GElf_Sym symbol;
    for (const char *candidate; (candidate = symbol_reader_next(&reader, &symbol));)
        if (strcmp(candidate, name) == 0)
            return symbol.st_value;
    return 0;
}

static const char *without_version(SymbolTable *table, const char *name)
{
    const char *version = strchr(name + 1, '@');
    /* Go puts module versions in the middle of its names. */
    if (!version || strchr(name, '/'))
        return name;
    return arena_copy(&table->names, name, (size_t)(version - name));
}

static Symbol make_symbol(SymbolTable *table, const SymbolReader *reader, const GElf_Sym *symbol,
                          const char *name)
{
    bool is_global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    return (Symbol){.name = without_version(table, name),
                    .start = symbol->st_value,
                    .end = symbol->st_value + symbol->st_size,
                    .source = is_global ? NULL : reader->source,
                    .is_global = is_global,
                    .is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
                    .is_ifunc = GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC};
}

/* Assembly often leaves a function without a type. Mapping symbols and local labels are none. */
static bool is_function(const GElf_Sym *symbol, const char *name, const GElf_Shdr *section)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (!(section->sh_flags & SHF_EXECINSTR))
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && name[0] != '$' && !text_starts_with(name, ".L"));
}

/* Where code stops running on, and no branch before leads further. A call may never return. */
static uint64_t end_of_assembly(const ElfFile *file, uint64_t start)
{
    enum {
        LONGEST = 4096
    };
    const ArchitectureInfo *info = architecture_info(elf_file_architecture(file));
    Blob code = elf_file_bytes_at(file, start);
    size_t size = info ? MIN(code.size, LONGEST) : 0, at = 0;
    for (size_t reached = 0; at <= reached && at < size;) {
        Scanned found = info->scan(code.bytes + at, size - at, at);
        at += found.length;
        if (found.flow == FLOW_BRANCH && found.target < size)
            reached = MAX(reached, found.target);
        if (found.valid && (found.flow == FLOW_NEXT || found.flow == FLOW_BRANCH))
            reached = MAX(reached, at);
    }
    return start + MAX(at, 1);
}

/* Returns whether the file has such a table. */
static bool add_functions(SymbolTable *table, const ElfFile *file, uint32_t type)
{
    SCOPED(symbol_reader_close) SymbolReader reader = symbol_reader_open(file, type);
    GElf_Sym entry;
    for (const char *name; (name = symbol_reader_next(&reader, &entry));) {
        if (entry.st_shndx >= MIN(file->sections.count, SHN_LORESERVE))
            continue;
        const GElf_Shdr *section = &file->sections.items[entry.st_shndx].header;
        if (!is_function(&entry, name, section))
            continue;
        entry.st_value = architecture_symbol_address(file->header.e_machine, entry.st_value);
        Symbol symbol = make_symbol(table, &reader, &entry, name);
        symbol.size_is_guess = !entry.st_size;
        /* Only a full table shows where the next function starts. */
        if (symbol.size_is_guess)
            symbol.end = type == SHT_SYMTAB ? section->sh_addr + section->sh_size
                                            : end_of_assembly(file, symbol.start);
        if (symbol.start < symbol.end)
            vec_push(&table->symbols, symbol);
    }
    return reader.data;
}

/* MiniDebugInfo: an xz-compressed ELF file of the symbols that are not exported. */
static ElfFile *unpack_mini_debug_info(const ElfFile *file)
{
    const ElfSection *packed = elf_file_section(file, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed || lzma_stream_decoder(&stream, MAX_MINI_DEBUG_INFO, 0) != LZMA_OK)
        return NULL;
    stream.next_in = packed->bytes.bytes;
    stream.avail_in = packed->bytes.size;
    AUTO_BUFFER Buffer unpacked = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && unpacked.length < MAX_MINI_DEBUG_INFO) {
        uint8_t chunk[16384];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_append(&unpacked, chunk, sizeof chunk - stream.avail_out);
    }
    lzma_end(&stream);
    size_t size = unpacked.length;
    return status == LZMA_STREAM_END ? elf_file_adopt(file->path, buffer_take(&unpacked), size)
                                     : NULL;
}

static void read_stripped_functions(SymbolTable *table, const ElfFile *file)
{
    const char *kind = "exported symbols";
    table->unpacked = unpack_mini_debug_info(file);
    if (table->unpacked && add_functions(table, table->unpacked, SHT_SYMTAB))
        kind = "MiniDebugInfo";
    else if (go_symbols_read(file, table))
        kind = "Go function table";
    table->level = table->symbols.count ? SYMBOLS_NAMES : SYMBOLS_EXPORTED;
    add_functions(table, file, SHT_DYNSYM);
    if (table->symbols.count)
        buffer_format(&table->source, "%s of %s", kind, file->path);
    else
        table->level = SYMBOLS_NONE;
}

void elf_symbols_read_functions(SymbolTable *table, const ElfFile *file, const ElfFile *full)
{
    if (full) {
        add_functions(table, full, SHT_SYMTAB);
        /* Go code may have been stripped before it was linked with C. */
        if (elf_file_section(file, ".go.buildinfo") && !elf_symbol_value(full, "runtime.main"))
            go_symbols_read(file, table);
        add_functions(table, file, SHT_DYNSYM);
        table->level = SYMBOLS_NAMES;
        buffer_format(&table->source, "symbol table of %s", full->path);
    } else {
        read_stripped_functions(table, file);
    }
    symbol_table_finish(table);
}

void elf_symbols_read_data(SymbolTable *table, const ElfFile *file, const ElfFile *full)
{
    SCOPED(symbol_reader_close)
    SymbolReader reader =
        full ? symbol_reader_open(full, SHT_SYMTAB) : symbol_reader_open(file, SHT_DYNSYM);
    GElf_Sym entry;
    for (const char *name; (name = symbol_reader_next(&reader, &entry));)
        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size)
            vec_push(&table->symbols, make_symbol(table, &reader, &entry, name));
    symbol_table_finish(table);
}
