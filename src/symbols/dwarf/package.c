#include "symbols/dwarf/package.h"

#include <string.h>

const char *const package_sections[PACKAGE_PARTS] = {
    ".debug_info.dwo",     ".debug_abbrev.dwo",      ".debug_loc.dwo", ".debug_loclists.dwo",
    ".debug_rnglists.dwo", ".debug_str_offsets.dwo", ".debug_str.dwo"};

void package_add_number(Buffer *out, const ElfFile *file, uint64_t value, unsigned size)
{
    bool is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (unsigned at = 0; at < size; at++)
        buffer_add_char(out, (char)(value >> 8 * (is_big_endian ? size - 1 - at : at)));
}

static Cursor section_of(const ElfFile *file, const char *name)
{
    const ElfSection *section = elf_file_section(file, name);
    bool is_plain = section && !(section->header.sh_flags & SHF_COMPRESSED);
    return is_plain ? elf_file_cursor(file, section->bytes) : (Cursor){0};
}

static Cursor from_item(Cursor array, uint64_t index, size_t size)
{
    cursor_take_array(&array, index, size);
    return array;
}

static uint32_t word_at(Cursor array, uint64_t index)
{
    Cursor item = from_item(array, index, sizeof(uint32_t));
    return cursor_u32(&item);
}

/* The unit's row, counted from 1, in a hash table with open addressing; or 0. */
static uint32_t find_row(Cursor ids, Cursor rows, uint32_t slots, uint64_t id)
{
    uint64_t slot = id, step = id >> 32 | 1;
    for (uint32_t tries = 0; tries < slots; tries++, slot += step) {
        Cursor listed = from_item(ids, slot & (slots - 1), sizeof id);
        uint32_t row = word_at(rows, slot & (slots - 1));
        if (!row || cursor_u64(&listed) == id)
            return row;
    }
    return 0;
}

/* GNU's index, for DWARF 4, numbers some sections differently. */
static PackagePart part_of_column(uint32_t column, bool is_gnu)
{
    static const uint32_t gnu[PACKAGE_STR] = {1, 3, 5, 0, 0, 6},
                          standard[PACKAGE_STR] = {1, 3, 0, 5, 8, 6};
    for (PackagePart part = 0; column && part < PACKAGE_STR; part++)
        if ((is_gnu ? gnu : standard)[part] == column)
            return part;
    return PACKAGE_PARTS;
}

static void copy_strings(const ElfFile *package, Blob pooled, size_t header, Buffer *offsets,
                         Buffer *strings)
{
    const Cursor pool = section_of(package, package_sections[PACKAGE_STR]);
    Cursor rest = elf_file_cursor(package, pooled);
    if (rest.left < header + sizeof(uint32_t))
        return;
    buffer_append(offsets, cursor_take(&rest, header), header);
    /* No unit has more text than the pool, unless it is damaged. */
    while (rest.left >= sizeof(uint32_t) && strings->length <= pool.left) {
        Cursor at = from_item(pool, cursor_u32(&rest), 1);
        const char *text = cursor_string(&at);
        package_add_number(offsets, package, strings->length, sizeof(uint32_t));
        buffer_append(strings, text, strlen(text) + 1);
    }
}

bool package_find_unit(const ElfFile *package, uint64_t id, Blob parts[PACKAGE_PARTS],
                       Buffer *offsets, Buffer *strings)
{
    enum {
        GNU_VERSION = 2,
        MOST_COLUMNS = 16,
        OFFSETS_HEADER = 8
    };
    Cursor index = section_of(package, ".debug_cu_index");
    bool is_gnu = cursor_u32(&index) == GNU_VERSION;
    uint64_t columns = cursor_u32(&index), units = cursor_u32(&index);
    uint32_t slots = cursor_u32(&index);
    Cursor ids = cursor_slice(&index, slots * sizeof id);
    Cursor rows = cursor_slice(&index, slots * sizeof(uint32_t));
    uint64_t row = index.overrun || columns > MOST_COLUMNS ? 0 : find_row(ids, rows, slots, id);
    if (!row || row > units)
        return false;
    /* A row of section numbers, then a row of offsets for each unit, then as many of sizes. */
    for (uint64_t column = 0; column < columns; column++) {
        PackagePart part = part_of_column(word_at(index, column), is_gnu);
        if (part == PACKAGE_PARTS)
            continue;
        Cursor rest = from_item(section_of(package, package_sections[part]),
                                word_at(index, row * columns + column), 1);
        Cursor own = cursor_slice(&rest, word_at(index, (units + row) * columns + column));
        parts[part] = (Blob){own.at, own.left};
    }
    copy_strings(package, parts[PACKAGE_STR_OFFSETS], is_gnu ? 0 : OFFSETS_HEADER, offsets,
                 strings);
    parts[PACKAGE_STR_OFFSETS] = (Blob){(const uint8_t *)offsets->data, offsets->length};
    parts[PACKAGE_STR] = (Blob){(const uint8_t *)strings->data, strings->length};
    return parts[PACKAGE_INFO].size;
}
