#include "symbols/elf/go_symbols.h"

static const uint32_t MAGIC_GO_1_18 = 0xfffffff0, MAGIC_GO_1_20 = 0xfffffff1;

/* Words of the table's header, after its first eight bytes, and of the runtime's `moduledata`. */
enum {
    HEADER_COUNT = 0,
    HEADER_TEXT = 2,
    HEADER_NAMES = 3,
    HEADER_FUNCTIONS = 7,
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
};

typedef struct {
    const ElfFile *file;
    size_t word;
    uint64_t address;
    Cursor whole;
} GoTable;

static Cursor from_offset(Cursor whole, uint64_t offset)
{
    cursor_take(&whole, offset);
    return whole;
}

static uint64_t read_word(const GoTable *go, Cursor *cursor)
{
    return go->word == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

static uint64_t header_word(const GoTable *go, unsigned number)
{
    Cursor at = from_offset(go->whole, sizeof(uint64_t) + number * go->word);
    return read_word(go, &at);
}

/* A linker may leave a pointer's value in its relocation alone. Given one of `place` and `value`,
 * this finds the other, past `skipped` matches; or 0. */
static uint64_t find_relocation(const GoTable *go, uint64_t place, uint64_t value, unsigned skipped)
{
    VEC_EACH (section, &go->file->sections) {
        Cursor rest = elf_file_cursor(go->file, section->bytes);
        while (section->header.sh_type == SHT_RELA && rest.left) {
            uint64_t offset = read_word(go, &rest);
            read_word(go, &rest); /* its type */
            uint64_t addend = read_word(go, &rest);
            if ((place ? offset == place : addend == value) && !skipped--)
                return place ? addend : offset;
        }
    }
    return 0;
}

static uint64_t pointer_at(const GoTable *go, uint64_t address)
{
    Cursor bytes = elf_file_cursor(go->file, elf_file_bytes_at(go->file, address));
    uint64_t value = read_word(go, &bytes);
    return value ? value : find_relocation(go, address, 0, 0);
}

static uint64_t text_of_module(const GoTable *go, uint64_t module)
{
    bool is_ours = module && pointer_at(go, module + MODULE_NAMES * go->word) ==
                                 go->address + header_word(go, HEADER_NAMES);
    return is_ours ? pointer_at(go, module + MODULE_TEXT * go->word) : 0;
}

/* Since Go 1.26 only the module's data has it, and that starts with a pointer to the table. */
static uint64_t find_text(const GoTable *go)
{
    enum {
        MOST_TRIES = 16
    };
    uint64_t text = header_word(go, HEADER_TEXT);
    for (unsigned skipped = 0; !text && skipped < MOST_TRIES; skipped++)
        text = text_of_module(go, find_relocation(go, 0, go->address, skipped));
    unsigned tries = 0;
    VEC_EACH (section, &go->file->sections) {
        Cursor rest = elf_file_cursor(go->file, section->bytes);
        while (!text && section->header.sh_flags & SHF_WRITE && rest.left) {
            uint64_t place = section->header.sh_addr + section->bytes.size - rest.left;
            if (read_word(go, &rest) == go->address && tries++ < MOST_TRIES)
                text = text_of_module(go, place);
        }
    }
    return text;
}

static bool starts_table(const GoTable *go)
{
    Cursor header = go->whole;
    uint32_t magic = cursor_u32(&header);
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || cursor_u16(&header))
        return false;
    cursor_u8(&header); /* the size of an instruction */
    uint64_t names = header_word(go, HEADER_NAMES), functions = header_word(go, HEADER_FUNCTIONS);
    return cursor_u8(&header) == go->word && header_word(go, HEADER_COUNT) && names &&
           names < functions && functions < go->whole.left;
}

/* An external linker may merge the table's section into another. */
static bool find_table(GoTable *go)
{
    const ElfSection *own = elf_file_section(go->file, ".gopclntab");
    if (!own)
        own = elf_file_section(go->file, ".data.rel.ro.gopclntab");
    if (!own && elf_file_section(go->file, ".go.buildinfo"))
        own = elf_file_section(go->file, ".data.rel.ro");
    if (!own)
        return false;
    go->whole = elf_file_cursor(go->file, own->bytes);
    for (go->address = own->header.sh_addr; go->whole.left; go->address += go->word) {
        if (starts_table(go))
            return true;
        cursor_take(&go->whole, go->word);
    }
    return false;
}

bool go_symbols_read(const ElfFile *file, SymbolTable *table)
{
    GoTable go = {file, .word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
    uint64_t text = find_table(&go) ? find_text(&go) : 0;
    if (!text)
        return false;
    const Cursor names = from_offset(go.whole, header_word(&go, HEADER_NAMES));
    const Cursor functions = from_offset(go.whole, header_word(&go, HEADER_FUNCTIONS));
    Cursor index = functions;
    uint64_t start = text + cursor_u32(&index);
    for (uint64_t left = header_word(&go, HEADER_COUNT); left; left--) {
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
