#include "binary/namesakes.h"

#include "binary/dwarf.h"

#include <dwarf.h>
#include <string.h>

enum {
    SCOPE_DEPTH_LIMIT = 256,
    SEARCHED_BYTES_LIMIT = 4 << 20, /* of .debug_info */
};

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_formstring(dwarf_attr_integrate(function, DW_AT_name, &attribute));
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
    if (dwarf_formaddr(dwarf_attr(site, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
                       &address) != 0 ||
        address != return_address)
        return NULL;
    unsigned origin = is_standard ? DW_AT_call_origin : DW_AT_abstract_origin;
    return dwarf_formref_die(dwarf_attr(site, origin, &attribute), &callee) ? name_of(&callee) : NULL;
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
    DwarfReader *reader = dwarf_reader_open(binary, DWARF_UNITS);
    Dwarf_Die caller;
    const char *found = reader && dwarf_reader_function(reader, return_address - 1, &caller)
                            ? find_callee(&caller, return_address, 0)
                            : NULL;
    if (found)
        buffer_add(name, found);
    dwarf_reader_close(reader);
    return found != NULL;
}

/* A bit for each of the first 64 symbols that the unit defines. */
static uint64_t defined_in(Dwarf_Die *unit, const Symbol *symbol)
{
    uint64_t defined = 0;
    Dwarf_Die child;
    for (int status = dwarf_child(unit, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        const char *name = name_of(&child);
        size_t length = name ? strlen(name) : 0;
        for (uint32_t at = 0; name && at < MIN(symbol->aliases, 64); at++)
            if (strncmp(name, symbol[at].name, length) == 0 && strchr(".", symbol[at].name[length]))
                defined |= 1ULL << at;
    }
    return defined;
}

int binary_count_definitions(Binary *binary, const Symbol *symbol)
{
    DwarfReader *reader = dwarf_reader_open(binary, DWARF_UNITS);
    if (!reader)
        return -1;
    uint64_t defined = 0;
    Dwarf_Die unit;
    Dwarf_CU *each = NULL;
    bool too_much = false;
    while (!too_much &&
           dwarf_get_units(dwarf_reader_handle(reader), each, &each, NULL, NULL, &unit, NULL) == 0) {
        too_much = dwarf_dieoffset(&unit) > SEARCHED_BYTES_LIMIT;
        defined |= too_much ? 0 : defined_in(&unit, symbol);
    }
    dwarf_reader_close(reader);
    return too_much || !defined ? -1 : __builtin_popcountll(defined);
}
