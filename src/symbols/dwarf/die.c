#include "symbols/dwarf/die.h"

#include "symbols/dwarf/leb128.h"

#include <dwarf.h>

enum {
    MOST_CODES = 1 << 20,
    MOST_ATTRIBUTES = 1024
};

/* A step is a number of bytes to pass over, or one of these. */
enum {
    STEP_END = -1,
    STEP_SIBLING = -2,
    STEP_LEB128 = -3,
    STEP_STRING = -4,
    STEP_BLOCK = -5,
    STEP_BLOCK1 = -6,
    STEP_BLOCK2 = -7,
    STEP_BLOCK4 = -8,
    STEP_INDIRECT = -9,
    STEP_UNKNOWN = -10,
};

/* clang-format off */
static int32_t step_over(const DieWalk *walk, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present: case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_strx1: case DW_FORM_addrx1:
    case DW_FORM_flag:
        return 1;
    case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3: case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_strx4: case DW_FORM_addrx4:
    case DW_FORM_ref_sup4:
        return 4;
    case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sig8: case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
        return walk->offset_size;
    case DW_FORM_udata: case DW_FORM_sdata: case DW_FORM_ref_udata: case DW_FORM_strx:
    case DW_FORM_addrx: case DW_FORM_loclistx: case DW_FORM_rnglistx: case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return STEP_LEB128;
    case DW_FORM_block: case DW_FORM_exprloc:
        return STEP_BLOCK;
    case DW_FORM_data16: return 16;
    case DW_FORM_addr: return walk->address_size;
    case DW_FORM_ref_addr: return walk->reference_size;
    case DW_FORM_string: return STEP_STRING;
    case DW_FORM_block1: return STEP_BLOCK1;
    case DW_FORM_block2: return STEP_BLOCK2;
    case DW_FORM_block4: return STEP_BLOCK4;
    case DW_FORM_indirect: return STEP_INDIRECT;
    default: return STEP_UNKNOWN;
    }
}
/* clang-format on */

static void measure(DieWalk *walk, DieShape *shape)
{
    shape->tag = dwarf_getabbrevtag(shape->abbreviation);
    shape->has_children = dwarf_abbrevhaschildren(shape->abbreviation) > 0;
    shape->first_step = (uint32_t)walk->steps.count;
    unsigned name, form;
    for (size_t at = 0; !dwarf_getabbrevattr(shape->abbreviation, at, &name, &form, NULL); at++) {
        if (shape->tag == DW_TAG_subprogram)
            shape->is_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
        shape->is_located |= shape->tag == DW_TAG_variable && name == DW_AT_location;
        if (at == MOST_ATTRIBUTES) {
            vec_push(&walk->steps, STEP_UNKNOWN);
            break;
        }
        bool is_sibling = name == DW_AT_sibling && form == DW_FORM_ref4;
        int32_t step = is_sibling ? STEP_SIBLING : step_over(walk, form);
        if (at && step >= 0 && vec_last(&walk->steps) >= 0)
            vec_last(&walk->steps) += step;
        else
            vec_push(&walk->steps, step);
    }
    vec_push(&walk->steps, STEP_END);
}

/* Reads abbreviations only as far as the one that is wanted. NULL if there is none. */
static const DieShape *learn_shape(DieWalk *walk, uint64_t code)
{
    while (code >= walk->shapes.count || !walk->shapes.items[code].abbreviation) {
        size_t size;
        Dwarf_Abbrev *next = dwarf_getabbrev(&walk->unit, walk->next_abbreviation, &size);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): libdw's mark is a number */
        if (!next || next == DWARF_END_ABBREV || dwarf_getabbrevcode(next) >= MOST_CODES)
            return NULL;
        walk->next_abbreviation += size;
        size_t number = dwarf_getabbrevcode(next);
        if (number >= walk->shapes.count)
            vec_resize(&walk->shapes, number + 64);
        walk->shapes.items[number].abbreviation = next;
    }
    DieShape *shape = &walk->shapes.items[code];
    measure(walk, shape);
    return shape->tag ? shape : NULL;
}

static INLINED const DieShape *shape_of(DieWalk *walk, uint64_t code)
{
    bool is_known = code < walk->shapes.count && walk->shapes.items[code].tag;
    return is_known ? &walk->shapes.items[code] : learn_shape(walk, code);
}

static INLINED void take_step(Cursor *bytes, int32_t step)
{
    if (step >= 0)
        cursor_take(bytes, (uint64_t)step);
    else if (step == STEP_LEB128)
        leb128_unsigned(bytes);
    else if (step == STEP_STRING)
        cursor_string(bytes);
    else if (step == STEP_BLOCK || step == STEP_BLOCK1)
        cursor_take(bytes, step == STEP_BLOCK ? leb128_unsigned(bytes) : cursor_u8(bytes));
    else if (step == STEP_BLOCK2 || step == STEP_BLOCK4)
        cursor_take(bytes, step == STEP_BLOCK2 ? cursor_u16(bytes) : cursor_u32(bytes));
    else
        cursor_take(bytes, UINT64_MAX);
}

/* Returns whether children follow. With `may_jump`, DW_AT_sibling leads past them. */
static INLINED bool pass_attributes(const DieWalk *walk, Cursor *bytes, bool may_jump)
{
    for (const int32_t *step = walk->steps.items + walk->shape->first_step; *step != STEP_END;
         step++) {
        if (*step == STEP_SIBLING) {
            uint64_t sibling = cursor_u32(bytes), here = walk->whole.left - bytes->left;
            if (may_jump && sibling > here && cursor_take(bytes, sibling - here))
                return false;
        } else {
            take_step(bytes,
                      *step == STEP_INDIRECT ? step_over(walk, leb128_unsigned(bytes)) : *step);
        }
    }
    return walk->shape->has_children;
}

bool die_walk_next(DieWalk *walk, bool descend)
{
    Cursor bytes = walk->rest;
    size_t depth = walk->depth, deepest = descend ? SIZE_MAX : depth;
    while (walk->shape) {
        depth += pass_attributes(walk, &bytes, depth >= deepest);
        uint64_t code = 0;
        /* A zero ends a list of children. */
        while (depth && (walk->address = bytes.at, code = leb128_unsigned(&bytes)) == 0)
            depth--;
        walk->shape = code ? shape_of(walk, code) : NULL;
        if (depth <= deepest)
            break;
    }
    walk->rest = bytes;
    walk->depth = depth;
    return walk->shape;
}

void die_walk_restart(DieWalk *walk, const Dwarf_Die *root)
{
    walk->address = root->addr;
    walk->depth = 0;
    walk->rest = walk->whole;
    cursor_take(&walk->rest, (uintptr_t)walk->address - (uintptr_t)walk->whole.at);
    uint64_t code = leb128_unsigned(&walk->rest);
    walk->shape = code ? shape_of(walk, code) : NULL;
}

/* Nothing, if the unit claims to reach past its section. */
static Cursor unit_bytes(Dwarf_Die *unit, bool is_in_debug_types)
{
    Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
    Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;
    uint64_t signature;
    Dwarf_Die last;
    if (dwarf_next_unit(dwarf, start, &end, NULL, NULL, NULL, NULL, NULL,
                        is_in_debug_types ? &signature : NULL, NULL) != 0 ||
        end <= start ||
        !(is_in_debug_types ? dwarf_offdie_types : dwarf_offdie)(dwarf, end - 1, &last))
        return (Cursor){0};
    const char *identity = elf_getident(dwarf_getelf(dwarf), NULL);
    bool is_big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    return cursor_over((const uint8_t *)unit->addr - dwarf_cuoffset(unit), end - start,
                       is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
}

DieWalk die_walk_open(Dwarf_Die *unit)
{
    DieWalk walk = {.unit = *unit};
    Dwarf_Half version;
    uint8_t type;
    if (dwarf_cu_info(unit->cu, &version, &type, NULL, NULL, NULL, &walk.address_size,
                      &walk.offset_size) != 0)
        return walk;
    walk.reference_size = version == 2 ? walk.address_size : walk.offset_size;
    walk.whole = unit_bytes(unit, version < 5 && (type == DW_UT_type || type == DW_UT_split_type));
    die_walk_restart(&walk, unit);
    return walk;
}

void die_walk_close(DieWalk *walk)
{
    vec_free(&walk->shapes);
    vec_free(&walk->steps);
}

bool die_at(const Dwarf_Die *unit, const uint8_t *address, Dwarf_Die *die)
{
    return dwarf_die_addr_die(dwarf_cu_getdwarf(unit->cu), (void *)address, die);
}

bool die_referred_to(const Dwarf_Attribute *attribute, Dwarf_Die *die)
{
    if (!attribute)
        return false;
    Dwarf_Attribute reference = *attribute;
    if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
        reference.form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(&reference, die);
}

Dwarf_Attribute *die_attribute(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute)
{
    enum {
        MOST_REFERENCES = 16
    };
    Dwarf_Die holder = *die;
    for (unsigned step = 0; step < MOST_REFERENCES; step++) {
        if (dwarf_attr(&holder, name, attribute))
            return attribute;
        if ((!dwarf_attr(&holder, DW_AT_abstract_origin, attribute) &&
             !dwarf_attr(&holder, DW_AT_specification, attribute)) ||
            !die_referred_to(attribute, &holder))
            break;
    }
    return NULL;
}

const char *die_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(die_attribute(die, DW_AT_name, &attribute));
    return name ? name : "";
}
