#include "symbols/elf/links.h"

#include "base/memory.h"
#include "base/text.h"

static const Map *relocations_by_slot(Links *links)
{
    if (!once_begin(&links->relocations_read))
        return &links->by_slot;
    VEC_EACH (section, &links->file->sections) {
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Cursor entries = elf_file_cursor(links->file, section->bytes);
        map_reserve(&links->by_slot, links->by_slot.count + entries.left / sizeof(Elf64_Rela));
        while (entries.left >= sizeof(Elf64_Rela)) {
            Cursor entry = cursor_slice(&entries, sizeof(Elf64_Rela));
            vec_push(&links->relocations, (Relocation){entry.at, section->header.sh_link});
            map_put(&links->by_slot, cursor_u64(&entry), (uint32_t)links->relocations.count);
        }
    }
    once_end(&links->relocations_read);
    return &links->by_slot;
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

static bool read_relocation(const Links *links, uint32_t number, LinkTarget *target)
{
    const Relocation *relocation = &links->relocations.items[number - 1];
    Cursor entry = elf_file_cursor(links->file, (Blob){relocation->entry, sizeof(Elf64_Rela)});
    cursor_u64(&entry); /* the slot */
    uint64_t info = cursor_u64(&entry);
    uint64_t addend = cursor_u64(&entry);
    *target = (LinkTarget){.address = addend};
    const ArchitectureInfo *linking = links->linking;
    uint32_t type = ELF64_R_TYPE(info);
    target->is_ifunc = type == linking->relocations.ifunc;
    if (target->is_ifunc || type == linking->relocations.relative)
        return true;
    bool names_symbol = type == linking->relocations.absolute ||
                        type == linking->relocations.got_slot ||
                        type == linking->relocations.plt_slot;
    return names_symbol && !addend &&
           read_symbol_target(links->file, relocation->symbols, ELF64_R_SYM(info), target);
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

bool links_slot_target(Links *links, uint64_t slot, LinkTarget *target)
{
    if (!links->linking || !is_constant(links->file, slot))
        return false;
    uint32_t number = map_get(relocations_by_slot(links), slot);
    if (number)
        return read_relocation(links, number, target);
    /* A fixed executable, and a packed relative relocation, keep the address in place. */
    Cursor value = elf_file_cursor(links->file, elf_file_bytes_at(links->file, slot));
    *target = (LinkTarget){.address = cursor_u64(&value)};
    return target->address;
}

static void add_stub(Links *links, const SymbolTable *functions, uint64_t start, size_t size,
                     uint64_t slot)
{
    uint32_t number = map_get(relocations_by_slot(links), slot);
    LinkTarget target;
    if (!number || !read_relocation(links, number, &target))
        return;
    if (!target.name) {
        const Symbol *local = symbol_table_at(functions, target.address);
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

static void read_stubs(Links *links, const SymbolTable *functions, const ElfSection *section)
{
    for (Cursor code = elf_file_cursor(links->file, section->bytes); code.left;) {
        uint64_t address = section->header.sh_addr + section->bytes.size - code.left;
        PltStub stub = links->linking->read_stub(code, address);
        if (stub.size)
            add_stub(links, functions, address, stub.size, stub.slot);
        cursor_take(&code, stub.step);
    }
}

void links_init(Links *links, const ElfFile *file)
{
    links->file = file;
    links->linking = architecture_info(elf_file_architecture(file));
    if (!links->linking)
        return;
    links->plt_start = UINT64_MAX;
    VEC_EACH (section, &links->file->sections) {
        if (!is_plt_name(section->name))
            continue;
        links->plt_start = MIN(links->plt_start, section->header.sh_addr);
        links->plt_end = MAX(links->plt_end, section->header.sh_addr + section->header.sh_size);
    }
}

const Symbol *links_stub_at(Links *links, const SymbolTable *functions, uint64_t address)
{
    if (address < links->plt_start || address >= links->plt_end)
        return NULL;
    if (once_begin(&links->stubs_read)) {
        VEC_EACH (section, &links->file->sections)
            if (is_plt_name(section->name))
                read_stubs(links, functions, section);
        symbol_table_finish(&links->stubs);
        once_end(&links->stubs_read);
    }
    return symbol_table_at(&links->stubs, address);
}

bool links_stub_target(const Links *links, const Symbol *stub, LinkTarget *target)
{
    return read_relocation(links, map_get(&links->slot_of_stub, stub->start), target);
}

void links_free(Links *links)
{
    vec_free(&links->relocations);
    map_free(&links->by_slot);
    map_free(&links->slot_of_stub);
    symbol_table_free(&links->stubs);
}
