#include "symbols/dwarf/split_unit.h"

#include "base/memory.h"
#include "symbols/dwarf/package.h"

#include <dwarf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *name;
    Blob bytes;
    uint64_t flags;
} Section;

static void add_fields(Buffer *out, const ElfFile *like, const char *sizes, const uint64_t *values)
{
    for (size_t at = 0; sizes[at]; at++)
        package_add_number(out, like, values[at], (unsigned)(sizes[at] - '0'));
}

/* An ELF file with nothing but these sections, which are numbered from 2. */
static void write_elf(Buffer *out, const ElfFile *like, const Section *sections, size_t count)
{
    static const char header[] = "2248884222222", section_header[] = "4488884488";
    AUTO_BUFFER Buffer names = {0};
    for (size_t at = 0; at < count; at++)
        buffer_append(&names, sections[at].name, strlen(sections[at].name) + 1);
    const uint8_t identity[EI_NIDENT] = {
        ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, like->header.e_ident[EI_DATA], EV_CURRENT};
    const uint64_t start = sizeof(Elf64_Ehdr), entry = sizeof(Elf64_Shdr);
    buffer_append(out, identity, sizeof identity);
    add_fields(out, like, header,
               (uint64_t[]){ET_DYN, like->header.e_machine, EV_CURRENT, 0, 0, start, 0, start, 0, 0,
                            entry, count + 2, 1});
    uint64_t offset = start + (count + 2) * entry, name = 0;
    add_fields(out, like, section_header, (uint64_t[10]){0});
    add_fields(out, like, section_header,
               (uint64_t[10]){names.length - 1, SHT_STRTAB, 0, 0, offset, names.length});
    offset += names.length;
    for (const Section *section = sections; section < sections + count; section++) {
        add_fields(
            out, like, section_header,
            (uint64_t[10]){name, SHT_PROGBITS, section->flags, 0, offset, section->bytes.size});
        name += strlen(section->name) + 1;
        offset += section->bytes.size;
    }
    buffer_append(out, names.data, names.length);
    for (size_t at = 0; at < count; at++)
        if (sections[at].bytes.size)
            buffer_append(out, sections[at].bytes.bytes, sections[at].bytes.size);
}

/* A .dwo file without a name, or -1. */
static int extract(const ElfFile *holder, uint64_t id)
{
    Blob parts[PACKAGE_PARTS] = {0};
    AUTO_BUFFER Buffer offsets = {0}, strings = {0}, file = {0};
    bool is_package = elf_file_section(holder, ".debug_cu_index");
    if (is_package && !package_find_unit(holder, id, parts, &offsets, &strings))
        return -1;
    Section sections[PACKAGE_PARTS];
    for (size_t at = 0; at < PACKAGE_PARTS; at++) {
        sections[at] = (Section){package_sections[at], parts[at], 0};
        const ElfSection *whole = is_package ? NULL : elf_file_section(holder, sections[at].name);
        if (whole)
            sections[at] =
                (Section){whole->name, whole->bytes, whole->header.sh_flags & SHF_COMPRESSED};
    }
    write_elf(&file, holder, sections, PACKAGE_PARTS);
    int descriptor = memfd_create("split unit", MFD_CLOEXEC);
    if (descriptor < 0 || write(descriptor, file.data, file.length) == (ssize_t)file.length)
        return descriptor;
    close(descriptor);
    return -1;
}

static void add_attribute(SplitUnit *split, unsigned name, unsigned form)
{
    if (name >= 0x80)
        buffer_add_char(&split->abbreviations, (char)(name | 0x80));
    buffer_add_char(&split->abbreviations, (char)(name >= 0x80 ? name >> 7 : name));
    buffer_add_char(&split->abbreviations, (char)form);
}

static void add_text(SplitUnit *split, Buffer *die, unsigned name, const char *text)
{
    if (text) {
        add_attribute(split, name, DW_FORM_string);
        buffer_append(die, text, strlen(text) + 1);
    }
}

/* Has what a split unit takes from its skeleton, in forms that need no other section. */
static void write_skeleton(SplitUnit *split, Dwarf_Die *skeleton, const ElfFile *like,
                           const char *path)
{
    static const unsigned numbers[] = {DW_AT_stmt_list,       DW_AT_addr_base,
                                       DW_AT_GNU_addr_base,   DW_AT_rnglists_base,
                                       DW_AT_GNU_ranges_base, DW_AT_GNU_dwo_id};
    Dwarf_Half version = 0;
    uint64_t id = 0;
    uint8_t address_size = 0;
    dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, &address_size, NULL);
    AUTO_BUFFER Buffer unit = {0};
    if (version < 5)
        add_fields(&unit, like, "2411", (uint64_t[]){4, 0, address_size, 1});
    else
        add_fields(&unit, like, "211481", (uint64_t[]){5, DW_UT_skeleton, address_size, 0, id, 1});
    add_fields(&split->abbreviations, like, "111",
               (uint64_t[]){1, version < 5 ? DW_TAG_compile_unit : DW_TAG_skeleton_unit, 0});

    Dwarf_Attribute attribute;
    Dwarf_Word value;
    add_text(split, &unit, DW_AT_GNU_dwo_name, path);
    add_text(split, &unit, DW_AT_comp_dir,
             dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)));
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        if (dwarf_formudata(dwarf_attr(skeleton, numbers[at], &attribute), &value) == 0) {
            add_attribute(split, numbers[at], DW_FORM_data8);
            package_add_number(&unit, like, value, sizeof value);
        }
    }
    if (dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &value) == 0) {
        add_attribute(split, DW_AT_low_pc, DW_FORM_addr);
        package_add_number(&unit, like, value, address_size);
    }
    package_add_number(&split->abbreviations, like, 0, 3);
    package_add_number(&split->info, like, unit.length, sizeof(uint32_t));
    buffer_append(&split->info, unit.data, unit.length);
}

/* The binary's own sections are too big to copy for each unit, so libelf is pointed at them. */
static Elf *skeleton_file(SplitUnit *split, const DebugImage *image, const ElfFile *like)
{
    static const char *const names[] = {".debug_info", ".debug_abbrev", ".debug_addr",
                                        ".debug_ranges", ".debug_rnglists"};
    const Buffer *own[] = {&split->info, &split->abbreviations};
    Section sections[COUNT_OF(names)];
    for (size_t at = 0; at < COUNT_OF(names); at++)
        sections[at] = (Section){names[at], {(const uint8_t *)"", 1}, 0};
    write_elf(&split->image, like, sections, COUNT_OF(names));
    Elf *elf = elf_handle_over((Blob){(const uint8_t *)split->image.data, split->image.length});
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        Cursor bytes = at < COUNT_OF(own) ? cursor_over(own[at]->data, own[at]->length, false)
                                          : debug_image_section(image, names[at]);
        /* Older versions of libdw read the first of these, and newer ones the second. */
        Elf_Scn *section = elf_getscn(elf, at + 2);
        Elf_Data *forms[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
        for (size_t form = 0; form < COUNT_OF(forms) && forms[form]; form++) {
            forms[form]->d_buf = (void *)bytes.at;
            forms[form]->d_size = bytes.left;
        }
    }
    return elf;
}

bool split_unit_open(SplitUnit *split, Dwarf_Die *skeleton, const DebugImage *image,
                     const ElfFile *holder)
{
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    bool is_plain =
        !elf_file_section(holder, ".debug_cu_index") && !elf_file_section(holder, ".debug_info");
    int descriptor = is_plain ? file_open_regular(holder->path, NULL) : extract(holder, id);
    if (descriptor < 0)
        return false;
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", descriptor);
    write_skeleton(split, skeleton, holder, path);
    Elf *elf = skeleton_file(split, image, holder);
    split->skeleton = (DwarfHandle){elf, elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL};
    Dwarf_CU *unit;
    bool is_joined =
        dwarf_get_units(split->skeleton.dwarf, NULL, &unit, NULL, NULL, NULL, &split->die) == 0 &&
        split->die.addr;
    close(descriptor);
    if (!is_joined)
        split_unit_close(split);
    return is_joined;
}

void split_unit_close(SplitUnit *split)
{
    dwarf_handle_close(&split->skeleton);
    buffer_free(&split->image);
    buffer_free(&split->info);
    buffer_free(&split->abbreviations);
    *split = (SplitUnit){0};
}
