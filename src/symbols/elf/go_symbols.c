#include "symbols/elf/go_symbols.h"

static const uint32_t MAGIC_GO_1_18 = 0xfffffff0, MAGIC_GO_1_20 = 0xfffffff1;

static Cursor from_offset(Cursor whole, uint64_t offset)
{
    cursor_take(&whole, offset);
    return whole;
}

bool go_symbols_read(const ElfFile *file, SymbolTable *table)
{
    const ElfSection *section = elf_file_section(file, ".gopclntab");
    if (!section)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    if (!section || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    const Cursor whole = elf_file_cursor(file, section->bytes);
    Cursor header = whole;
    uint32_t magic = cursor_u32(&header);
    cursor_u32(&header); /* the sizes of an instruction and a pointer */
    uint64_t count = cursor_u64(&header);
    cursor_u64(&header); /* the number of files */
    uint64_t text = cursor_u64(&header);
    const Cursor names = from_offset(whole, cursor_u64(&header));
    cursor_take_array(&header, 3, sizeof(uint64_t)); /* where units, files and lines are */
    const Cursor functions = from_offset(whole, cursor_u64(&header));
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || !text)
        return false;

    Cursor index = functions;
    uint64_t start = text + cursor_u32(&index);
    for (uint64_t number = 0; number < count; number++) {
        Cursor function = from_offset(functions, cursor_u32(&index));
        uint64_t end = text + cursor_u32(&index);
        cursor_u32(&function); /* its start, again */
        Cursor name_at = from_offset(names, cursor_u32(&function));
        const char *name = cursor_string(&name_at);
        if (index.overrun || function.overrun || name_at.overrun)
            break;
        if (*name)
            vec_push(&table->symbols, (Symbol){.name = name, .start = start, .end = end});
        start = end;
    }
    return table->symbols.count;
}
