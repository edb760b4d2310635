#include "base/interner.h"
#include "base/memory.h"
#include "binary/type_table.h"

#include <dwarf.h>
#include <pthread.h>
#include <string.h>

enum {
    /* Bytes of DIEs. Past them, a walk of every unit would dominate the import. */
    ALWAYS_WALKED = 4 << 20,
    WALKED_PER_SAMPLE = 4 << 10,
    MOST_WALKED = 64 << 20,
    NESTING_LIMIT = 32,
    AMBIGUOUS = 1, /* no DIE has this offset */
};

typedef struct {
    uint64_t address;
    Dwarf_Off die;
} Global;

typedef struct {
    Dwarf_Off die;
    int size;
} RecordEntry;

typedef struct {
    VEC(Global) globals; /* sorted */
    Map record_numbers;  /* by the hash of the name and the enclosing name */
    VEC(RecordEntry) records;
} Catalogue;

struct DefinitionIndex {
    pthread_mutex_t lock;
    uint64_t size_limit;
    bool built, is_whole;
    Catalogue whole;
    /* Otherwise, and for split units, globals are listed one unit at a time. */
    Map unit_numbers;
    VEC(Catalogue *) units;
};

DefinitionIndex *definition_index_new(uint64_t samples)
{
    DefinitionIndex *index = NEW(DefinitionIndex);
    index->size_limit =
        MIN(MOST_WALKED, ALWAYS_WALKED + MIN(samples, MOST_WALKED) * WALKED_PER_SAMPLE);
    pthread_mutex_init(&index->lock, NULL);
    return index;
}

static void catalogue_free(Catalogue *catalogue)
{
    vec_free(&catalogue->globals);
    map_free(&catalogue->record_numbers);
    vec_free(&catalogue->records);
}

void definition_index_free(DefinitionIndex *index)
{
    if (!index)
        return;
    catalogue_free(&index->whole);
    VEC_EACH (unit, &index->units) {
        catalogue_free(*unit);
        free(*unit);
    }
    vec_free(&index->units);
    map_free(&index->unit_numbers);
    pthread_mutex_destroy(&index->lock);
    free(index);
}

bool definition_fixed_address(Dwarf_Attribute *location, Dwarf_Op *operations, size_t count,
                              uint64_t *address)
{
    Dwarf_Attribute indexed;
    if (count != 1)
        return false;
    *address = operations->number;
    if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(location, operations, &indexed) == 0 &&
               dwarf_formaddr(&indexed, address) == 0;
    return operations->atom == DW_OP_addr;
}

static void list_variable(Catalogue *catalogue, Dwarf_Die *die)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    uint64_t address;
    if (dwarf_attr(die, DW_AT_location, &location) &&
        dwarf_getlocation(&location, &operations, &count) == 0 &&
        definition_fixed_address(&location, operations, count, &address) && address)
        vec_push(&catalogue->globals, (Global){address, dwarf_dieoffset(die)});
}

static uint64_t record_key(const char *scope, const char *name)
{
    return hash_mix(hash_bytes(scope, strlen(scope))) ^ hash_bytes(name, strlen(name));
}

static const char *scope_name(DwarfReader *reader, Dwarf_Die *die)
{
    Dwarf_Die scope;
    return dwarf_reader_scope(reader, die, &scope) ? type_table_die_name(&scope) : "";
}

static void list_record(Catalogue *catalogue, DwarfReader *reader, Dwarf_Die *die,
                        const char *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declaration;
    int size = dwarf_bytesize(die);
    const char *name = size > 0 ? type_table_die_name(die) : "";
    if (!*name)
        return;
    if (dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &declaration))
        scope = scope_name(reader, &declaration);
    uint32_t fresh = (uint32_t)catalogue->records.count + 1;
    uint32_t number = map_get_or_put(&catalogue->record_numbers, record_key(scope, name), fresh);
    if (number == fresh)
        vec_push(&catalogue->records, (RecordEntry){dwarf_dieoffset(die), size});
    else if (catalogue->records.items[number - 1].size != size)
        catalogue->records.items[number - 1].die = AMBIGUOUS;
}

/* Records are listed only with a reader. */
static void list_children(Catalogue *catalogue, DwarfReader *reader, Dwarf_Die *parent,
                          unsigned depth)
{
    const char *scope = depth ? type_table_die_name(parent) : "";
    Dwarf_Die die;
    if (depth > NESTING_LIMIT || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable) {
            list_variable(catalogue, &die);
        } else if (tag == DW_TAG_namespace) {
            list_children(catalogue, reader, &die, depth + 1);
        } else if (reader && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                              tag == DW_TAG_union_type)) {
            list_record(catalogue, reader, &die, scope);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static int compare_globals(const void *left, const void *right)
{
    const Global *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->die, b->die);
}

/* Whether the DIEs reach past the limit, found from unit headers alone. */
static bool is_large(Dwarf *dwarf, uint64_t limit)
{
    Dwarf_Off offset = 0;
    while (offset <= limit)
        if (dwarf_nextcu(dwarf, offset, &offset, NULL, NULL, NULL, NULL) != 0)
            return false;
    return true;
}

/* Rust declares no type without defining it, and its units are slow to walk. */
static bool is_listed_whole(Dwarf_Die *unit)
{
    return dwarf_srclang(unit) != DW_LANG_Rust;
}

static void build(DefinitionIndex *index, DwarfReader *reader)
{
    pthread_mutex_lock(&index->lock);
    if (!index->built) {
        Dwarf *dwarf = dwarf_reader_handle(reader);
        index->is_whole = !is_large(dwarf, index->size_limit);
        Dwarf_Off offset = 0, next;
        size_t header;
        Dwarf_Die unit;
        for (; index->is_whole && !dwarf_nextcu(dwarf, offset, &next, &header, NULL, NULL, NULL);
             offset = next)
            if (dwarf_offdie(dwarf, offset + header, &unit) && is_listed_whole(&unit))
                list_children(&index->whole, reader, &unit, 0);
        vec_sort(&index->whole.globals, compare_globals);
        index->built = true;
    }
    pthread_mutex_unlock(&index->lock);
}

bool definition_index_type(DefinitionIndex *index, DwarfReader *reader, Dwarf_Die *declaration,
                           Dwarf_Die *definition)
{
    build(index, reader);
    if (!index->is_whole)
        return false;
    uint64_t key = record_key(scope_name(reader, declaration), type_table_die_name(declaration));
    uint32_t number = map_get(&index->whole.record_numbers, key);
    Dwarf_Off offset = number ? index->whole.records.items[number - 1].die : AMBIGUOUS;
    return offset != AMBIGUOUS && dwarf_offdie(dwarf_reader_handle(reader), offset, definition);
}

static const Catalogue *unit_catalogue(DefinitionIndex *index, Dwarf_Die *unit, uint64_t key)
{
    pthread_mutex_lock(&index->lock);
    uint32_t number = map_get(&index->unit_numbers, key);
    Catalogue *catalogue = number ? index->units.items[number - 1] : NULL;
    pthread_mutex_unlock(&index->lock);
    if (catalogue)
        return catalogue;

    catalogue = NEW(Catalogue);
    list_children(catalogue, NULL, unit, 0);
    vec_sort(&catalogue->globals, compare_globals);
    pthread_mutex_lock(&index->lock);
    vec_push(&index->units, catalogue);
    map_put(&index->unit_numbers, key, (uint32_t)index->units.count);
    pthread_mutex_unlock(&index->lock);
    return catalogue;
}

static bool find_global(const Catalogue *catalogue, Dwarf *dwarf, uint64_t address,
                        Dwarf_Die *variable, uint64_t *start)
{
    size_t low = 0, high = catalogue->globals.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (catalogue->globals.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    *start = catalogue->globals.items[low - 1].address;
    return dwarf_offdie(dwarf, catalogue->globals.items[low - 1].die, variable);
}

bool definition_index_variable(DefinitionIndex *index, DwarfReader *reader, Dwarf_Die *user,
                               bool is_worth_a_walk, uint64_t address, Dwarf_Die *variable,
                               uint64_t *start)
{
    Dwarf_Die unit;
    uint64_t split_id = 0;
    if (dwarf_cu_info(user->cu, NULL, NULL, &unit, NULL, &split_id, NULL, NULL) != 0)
        return false;
    Dwarf *dwarf = dwarf_cu_getdwarf(user->cu);
    if (dwarf == dwarf_reader_handle(reader) && is_listed_whole(&unit)) {
        build(index, reader);
        if (index->is_whole)
            return find_global(&index->whole, dwarf, address, variable, start);
    }
    if (!is_worth_a_walk)
        return false;
    const Catalogue *catalogue = unit_catalogue(index, &unit, split_id ^ dwarf_dieoffset(&unit));
    return find_global(catalogue, dwarf, address, variable, start);
}
