#include "binary/die_shape.h"

#include "base/cursor.h"
#include "binary/dwarf.h"

#include <dwarf.h>

enum {
    VARIES = -1,
    MOST_ATTRIBUTES = 32
};

static bool is_swapped(Dwarf_Die *unit)
{
    const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)), NULL);
    bool is_big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    return is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

void die_shapes_init(DieShapes *shapes, Dwarf_Die *unit)
{
    *shapes = (DieShapes){.start = (const uint8_t *)unit->addr - dwarf_cuoffset(unit),
                          .end = die_walk_from(unit).unit_end,
                          .swap = is_swapped(unit)};
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, NULL, &shapes->address_size,
                  &shapes->offset_size);
}

static int form_size(const DieShapes *shapes, unsigned form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_strx2:
        return 2;
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return 4;
    case DW_FORM_data8:
        return 8;
    case DW_FORM_addr:
        return shapes->address_size;
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        return shapes->offset_size;
    default:
        return VARIES;
    }
}

static void measure(const DieShapes *shapes, Dwarf_Abbrev *abbreviation, DieShape *shape)
{
    uint32_t size = 1;
    unsigned name, form;
    for (size_t at = 0; dwarf_getabbrevattr(abbreviation, at, &name, &form, NULL) == 0; at++) {
        if (name == DW_AT_sibling) {
            shape->sibling_at = form == DW_FORM_ref4 ? size : 0;
            return;
        }
        int more = form_size(shapes, form);
        if (more == VARIES || at == MOST_ATTRIBUTES)
            return;
        size += (uint32_t)more;
    }
    shape->size = shape->has_children ? 0 : size;
}

DieShape die_shape(DieShapes *shapes, Dwarf_Die *die)
{
    uint8_t code = *(const uint8_t *)die->addr;
    bool is_kept = code < COUNT_OF(shapes->by_code);
    if (is_kept && shapes->by_code[code].tag)
        return shapes->by_code[code];
    DieShape shape = {.tag = dwarf_tag(die), .has_children = dwarf_haschildren(die) > 0};
    shape.is_code = shape.tag == DW_TAG_subprogram &&
                    (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges));
    shape.is_located = shape.tag == DW_TAG_variable && dwarf_hasattr(die, DW_AT_location);
    if (is_kept && shape.tag) {
        measure(shapes, die->abbrev, &shape);
        shapes->by_code[code] = shape;
    }
    return shape;
}

const uint8_t *die_shape_skip(const DieShapes *shapes, DieShape shape, const Dwarf_Die *die)
{
    const uint8_t *start = die->addr;
    uint64_t here = (uint64_t)(start - shapes->start), next = here + shape.size;
    if (shape.sibling_at) {
        Cursor bytes = cursor_over(start, (size_t)(shapes->end - start), shapes->swap);
        cursor_take(&bytes, shape.sibling_at);
        next = cursor_u32(&bytes);
    }
    bool is_sound = next > here && next < (uint64_t)(shapes->end - shapes->start);
    return is_sound ? shapes->start + next : NULL;
}

bool die_shape_next(const DieShapes *shapes, DieShape shape, Dwarf_Die *die)
{
    const uint8_t *next = die_shape_skip(shapes, shape, die);
    if (!next)
        return dwarf_siblingof(die, die) == 0;
    *die = (Dwarf_Die){.addr = (void *)next, .cu = die->cu};
    return *next != 0;
}
