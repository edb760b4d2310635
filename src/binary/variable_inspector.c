#include "binary/variable_inspector.h"

#include "base/bisect.h"
#include "base/memory.h"

#include <dwarf.h>

Inspector *inspector_open(Binary *binary, DefinitionIndex *definitions)
{
    DwarfReader *reader = dwarf_reader_open(binary, DWARF_UNITS | DWARF_LOCATIONS);
    if (!reader)
        return NULL;
    Inspector *inspector = NEW(Inspector);
    inspector->binary = binary;
    inspector->reader = reader;
    inspector->types = (TypeTable){.reader = reader, .definitions = definitions};
    return inspector;
}

void inspector_close(Inspector *inspector)
{
    if (!inspector)
        return;
    type_table_free(&inspector->types);
    dwarf_reader_close(inspector->reader);
    vec_free(&inspector->statics);
    free(inspector);
}

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const AddressRange *)left)->low, ((const AddressRange *)right)->low);
}

void ranges_normalise(RangeVec *ranges)
{
    vec_sort(ranges, compare_ranges);
    size_t kept = 0;
    VEC_EACH (range, ranges) {
        if (kept && range->low <= ranges->items[kept - 1].high)
            ranges->items[kept - 1].high = MAX(ranges->items[kept - 1].high, range->high);
        else if (range->low < range->high)
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

size_t ranges_search(const RangeVec *ranges, uint64_t address)
{
    return BISECT(at, ranges->count, ranges->items[at].high <= address);
}

bool ranges_overlap(const RangeVec *ranges, AddressRange range)
{
    size_t at = ranges_search(ranges, range.low);
    return range.low < range.high && at < ranges->count && ranges->items[at].low < range.high;
}

bool ranges_intersect(const RangeVec *few, const RangeVec *many)
{
    VEC_EACH (range, few)
        if (ranges_overlap(many, *range))
            return true;
    return false;
}

void inspector_die_ranges(Dwarf_Die *die, RangeVec *ranges)
{
    Dwarf_Addr base, low, high;
    ranges->count = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        vec_push(ranges, (AddressRange){low, high});
    ranges_normalise(ranges);
}

bool inspector_select(Inspector *inspector, uint64_t address, RangeVec *ranges)
{
    inspector->statics.count = 0;
    inspector->address = address;
    if (!dwarf_reader_function(inspector->reader, address, &inspector->function))
        return false;
    inspector_die_ranges(&inspector->function, ranges);
    return ranges_overlap(ranges, (AddressRange){address, address + 1});
}

const char *inspector_producer(Inspector *inspector)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(
        dwarf_diecu(&inspector->function, &unit, NULL, NULL), DW_AT_producer, &attribute));
    return producer ? producer : "";
}
