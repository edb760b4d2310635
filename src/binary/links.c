/* Relocations and PLT stubs. */
#include "base/memory.h"
#include "base/text.h"
#include "binary/internal.h"

typedef struct {
    const uint8_t *entry; /* an Elf64_Rela */
    uint32_t symbols;     /* the section number of its symbol table */
} Relocation;

struct Links {
    VEC(Relocation) relocations;
    Map by_slot;
    Once stubs_read;
    SymbolTable stubs;
    Map slot_of_stub; /* to a relocation's number */
};

static Links *links_of(Binary *binary)
{
    if (!once_begin(&binary->links_read))
        return binary->links;
    Links *links = binary->links = NEW(Links);
    VEC_EACH (section, &binary->file->sections) {
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Cursor entries = elf_file_cursor(binary->file, section->bytes);
        map_reserve(&links->by_slot, links->by_slot.count + entries.left / sizeof(Elf64_Rela));
        while (entries.left >= sizeof(Elf64_Rela)) {
            Cursor entry = cursor_slice(&entries, sizeof(Elf64_Rela));
            vec_push(&links->relocations, (Relocation){entry.at, section->header.sh_link});
            map_put(&links->by_slot, cursor_u64(&entry), (uint32_t)links->relocations.count);
        }
    }
    once_end(&binary->links_read);
    return links;
}

/* NULL if we cannot read the binary's links. */
static const ArchitectureInfo *linking_of(const Binary *binary)
{
    return binary->has_code ? architecture_info(elf_file_architecture(binary->file)) : NULL;
}

static bool read_symbol_target(const ElfFile *file, uint32_t table, uint64_t number,
                               LinkTarget *target)
{
    if (table >= file->sections.count)
        return false;
    const ElfSection *section = &file->sections.items[table];
    Cursor symbol = elf_file_cursor(file, section->bytes);
    cursor_take_array(&symbol, number, sizeof(Elf64_Sym));
    target->name = elf_file_string(file, section->header.sh_link, cursor_u32(&symbol));
    target->is_ifunc = ELF64_ST_TYPE(cursor_u8(&symbol)) == STT_GNU_IFUNC;
    cursor_u8(&symbol); /* visibility */
    bool is_defined = cursor_u16(&symbol) != SHN_UNDEF;
    target->address = is_defined ? cursor_u64(&symbol) : 0;
    return !symbol.overrun && target->name && *target->name;
}

static bool read_relocation(Binary *binary, uint32_t number, LinkTarget *target)
{
    const Relocation *relocation = &binary->links->relocations.items[number - 1];
    Cursor entry = elf_file_cursor(binary->file, (Blob){relocation->entry, sizeof(Elf64_Rela)});
    cursor_u64(&entry); /* the slot */
    uint64_t info = cursor_u64(&entry);
    uint64_t addend = cursor_u64(&entry);
    *target = (LinkTarget){.address = addend};
    const ArchitectureInfo *linking = linking_of(binary);
    uint32_t type = ELF64_R_TYPE(info);
    target->is_ifunc = type == linking->relocations.ifunc;
    if (target->is_ifunc || type == linking->relocations.relative)
        return true;
    bool names_symbol = type == linking->relocations.absolute ||
                        type == linking->relocations.got_slot ||
                        type == linking->relocations.plt_slot;
    return names_symbol && !addend &&
           read_symbol_target(binary->file, relocation->symbols, ELF64_R_SYM(info), target);
}

static bool is_plt_name(const char *name)
{
    return text_starts_with(name, ".plt") || strcmp(name, ".iplt") == 0;
}

static bool is_constant(const ElfFile *file, uint64_t slot)
{
    VEC_EACH (segment, &file->segments) {
        bool is_read_only = segment->p_type == PT_GNU_RELRO ||
                            (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
        if (is_read_only && slot - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    VEC_EACH (section, &file->sections)
        if (slot - section->header.sh_addr < section->header.sh_size &&
            (strcmp(section->name, ".got") == 0 || strcmp(section->name, ".got.plt") == 0))
            return true;
    return false;
}

bool binary_slot_target(Binary *binary, uint64_t slot, LinkTarget *target)
{
    if (!linking_of(binary) || !is_constant(binary->file, slot))
        return false;
    uint32_t number = map_get(&links_of(binary)->by_slot, slot);
    if (number)
        return read_relocation(binary, number, target);
    /* A fixed executable, and a packed relative relocation, keep the address in place. */
    Cursor value = elf_file_cursor(binary->file, elf_file_bytes_at(binary->file, slot));
    *target = (LinkTarget){.address = cursor_u64(&value)};
    return target->address;
}

static void add_stub(Binary *binary, uint64_t start, size_t size, uint64_t slot)
{
    Links *links = binary->links;
    uint32_t number = map_get(&links->by_slot, slot);
    LinkTarget target;
    if (!number || !read_relocation(binary, number, &target))
        return;
    if (!target.name) {
        const Symbol *local = symbol_table_at(binary_functions(binary), target.address);
        target.name = local && local->start == target.address ? local->name : "[unknown]";
    }
    AUTO_FREE char *name = string_format("%s@plt", target.name);
    Symbol stub = {.name = arena_string(&links->stubs.names, name),
                   .start = start,
                   .end = start + size,
                   .is_stub = true,
                   .size_is_guess = true};
    vec_push(&links->stubs.symbols, stub);
    map_put(&links->slot_of_stub, start, number);
}

static void read_stubs(Binary *binary, const ElfSection *section)
{
    for (Cursor code = elf_file_cursor(binary->file, section->bytes); code.left;) {
        uint64_t address = section->header.sh_addr + section->bytes.size - code.left;
        PltStub stub = linking_of(binary)->read_stub(code, address);
        if (stub.size)
            add_stub(binary, address, stub.size, stub.slot);
        cursor_take(&code, stub.step);
    }
}

void links_find_plt(Binary *binary)
{
    if (!linking_of(binary))
        return;
    binary->plt_start = UINT64_MAX;
    VEC_EACH (section, &binary->file->sections) {
        if (!is_plt_name(section->name))
            continue;
        binary->plt_start = MIN(binary->plt_start, section->header.sh_addr);
        binary->plt_end = MAX(binary->plt_end, section->header.sh_addr + section->header.sh_size);
    }
}

const Symbol *links_stub_at(Binary *binary, uint64_t address)
{
    if (address < binary->plt_start || address >= binary->plt_end)
        return NULL;
    Links *links = links_of(binary);
    if (once_begin(&links->stubs_read)) {
        VEC_EACH (section, &binary->file->sections)
            if (is_plt_name(section->name))
                read_stubs(binary, section);
        symbol_table_finish(&links->stubs);
        once_end(&links->stubs_read);
    }
    return symbol_table_at(&links->stubs, address);
}

bool binary_stub_target(Binary *binary, uint64_t address, LinkTarget *target)
{
    const Symbol *stub = links_stub_at(binary, address);
    return stub &&
           read_relocation(binary, map_get(&binary->links->slot_of_stub, stub->start), target);
}

void links_free(Links *links)
{
    if (!links)
        return;
    vec_free(&links->relocations);
    map_free(&links->by_slot);
    map_free(&links->slot_of_stub);
    symbol_table_free(&links->stubs);
    free(links);
}
