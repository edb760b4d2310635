#include "symbols/namesakes.h"

#include "symbols/binary_fields.h"
#include "symbols/dwarf/die.h"

#include <dwarf.h>

enum {
    SCOPE_DEPTH_LIMIT = 256,
    SEARCHED_BYTES_LIMIT = 2 << 20, /* of .debug_info */
};

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(die_attribute(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_formstring(die_attribute(function, DW_AT_name, &attribute));
}

/* The callee of a call site that returns to the address, in the DWARF 5 form or the GNU one. */
static const char *callee_of(Dwarf_Die *site, uint64_t return_address)
{
    bool is_standard = dwarf_tag(site) == DW_TAG_call_site;
    if (!is_standard && dwarf_tag(site) != DW_TAG_GNU_call_site)
        return NULL;
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    Dwarf_Die callee;
    if (dwarf_formaddr(
            dwarf_attr(site, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
            &address) != 0 ||
        address != return_address)
        return NULL;
    unsigned origin = is_standard ? DW_AT_call_origin : DW_AT_abstract_origin;
    return die_referred_to(dwarf_attr(site, origin, &attribute), &callee) ? name_of(&callee) : NULL;
}

static const char *find_callee(Dwarf_Die *scope, uint64_t return_address, unsigned depth)
{
    Dwarf_Die child;
    if (depth == SCOPE_DEPTH_LIMIT || dwarf_child(scope, &child) != 0)
        return NULL;
    do {
        const char *name = callee_of(&child, return_address);
        if (!name && dwarf_haschildren(&child) > 0 && dwarf_haspc(&child, return_address - 1) > 0)
            name = find_callee(&child, return_address, depth + 1);
        if (name)
            return name;
    } while (dwarf_siblingof(&child, &child) == 0);
    return NULL;
}

bool binary_called_name(Binary *binary, uint64_t return_address, Buffer *name)
{
    DwarfReader *reader = dwarf_reader_open(&binary->debug_info, DWARF_UNITS);
    Dwarf_Die caller;
    const char *found = reader && dwarf_reader_function(reader, return_address - 1, &caller)
                            ? find_callee(&caller, return_address, 0)
                            : NULL;
    if (found)
        buffer_add(name, found);
    dwarf_reader_close(reader);
    return found != NULL;
}

static void add_defined_names(Dwarf_Die *unit, Interner *names)
{
    Dwarf_Die child;
    for (int status = dwarf_child(unit, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute attribute;
        if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        const char *name = dwarf_formstring(dwarf_attr(&child, DW_AT_name, &attribute));
        if (name)
            interner_add_string(names, name, NULL);
    }
}

static bool is_small(Dwarf *dwarf)
{
    Dwarf_Off offset = 0;
    size_t header_size;
    while (dwarf_nextcu(dwarf, offset, &offset, &header_size, NULL, NULL, NULL) == 0)
        if (offset > SEARCHED_BYTES_LIMIT)
            return false;
    return true;
}

void binary_defined_names(Binary *binary, Interner *names)
{
    DwarfReader *reader = dwarf_reader_open(&binary->debug_info, DWARF_UNITS);
    Dwarf *dwarf = reader ? dwarf_reader_handle(reader) : NULL;
    Dwarf_Die unit;
    Dwarf_CU *each = NULL;
    if (dwarf && is_small(dwarf))
        while (dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL) == 0)
            add_defined_names(&unit, names);
    dwarf_reader_close(reader);
}
