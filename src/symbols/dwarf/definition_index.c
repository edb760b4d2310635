#include "symbols/dwarf/definition_index.h"

#include "base/bisect.h"
#include "base/interner.h"
#include "base/memory.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/die.h"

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
    uint64_t key; /* the hash of its name and the enclosing name */
    Dwarf_Off die;
    int size;
} RecordEntry;

typedef struct {
    VEC(Global) globals; /* sorted */

    VEC(RecordEntry) records;
} Catalogue;

struct DefinitionIndex {
    pthread_mutex_t lock;
    uint64_t size_limit;
    bool is_thorough;
    /* All threads that need the whole share out the walk, and the last to finish joins the parts.
     */
    pthread_cond_t finished;
    bool started, is_whole;
    U64Vec unit_offsets;
    Catalogue *parts;
    size_t parts_taken, parts_done;
    Catalogue whole;
    Map record_numbers; /* by key */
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
    pthread_cond_init(&index->finished, NULL);
    return index;
}

DefinitionIndex *definition_index_new_thorough(void)
{
    DefinitionIndex *index = definition_index_new(MOST_WALKED);
    index->is_thorough = true;
    return index;
}

static void catalogue_free(Catalogue *catalogue)
{
    vec_free(&catalogue->globals);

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
    map_free(&index->record_numbers);
    vec_free(&index->unit_offsets);
    free(index->parts);
    pthread_cond_destroy(&index->finished);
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
    return dwarf_reader_scope(reader, die, &scope) ? die_name(&scope) : "";
}

static void list_record(Catalogue *catalogue, DwarfReader *reader, Dwarf_Die *die,
                        const char *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declaration;
    int size = dwarf_bytesize(die);
    const char *name = size > 0 ? die_name(die) : "";
    if (!*name)
        return;
    if (die_referred_to(dwarf_attr(die, DW_AT_specification, &attribute), &declaration))
        scope = scope_name(reader, &declaration);
    vec_push(&catalogue->records,
             (RecordEntry){record_key(scope, name), dwarf_dieoffset(die), size});
}

/* Records are listed only with a reader. */
static void list_unit(Catalogue *catalogue, DwarfReader *reader, Dwarf_Die *unit)
{
    const char *scopes[NESTING_LIMIT + 1] = {""}; /* by depth */
    SCOPED(die_walk_close) DieWalk walk = die_walk_open(unit);
    for (bool descend = true; die_walk_next(&walk, descend);) {
        unsigned tag = walk.shape->tag;
        bool is_record = reader && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                                    tag == DW_TAG_union_type);
        descend = tag == DW_TAG_namespace && walk.depth <= NESTING_LIMIT;
        Dwarf_Die die = die_walk_die(&walk);
        if (descend)
            scopes[walk.depth] = die_name(&die);
        else if (is_record)
            list_record(catalogue, reader, &die, scopes[walk.depth - 1]);
        else if (walk.shape->is_located)
            list_variable(catalogue, &die);
    }
}

static int compare_globals(const void *left, const void *right)
{
    const Global *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->die, b->die);
}

/* Lists no unit if the DIEs reach past the limit. */
static void list_units(DefinitionIndex *index, Dwarf *dwarf)
{
    size_t header;
    Dwarf_Off offset = 0, next;
    for (; offset <= index->size_limit &&
           !dwarf_nextcu(dwarf, offset, &next, &header, NULL, NULL, NULL);
         offset = next)
        vec_push(&index->unit_offsets, offset + header);
    index->started = true;
    index->is_whole = offset <= index->size_limit;
    if (!index->is_whole)
        index->unit_offsets.count = 0;
    index->parts = NEW_ARRAY(Catalogue, index->unit_offsets.count);
}

static void join_parts(DefinitionIndex *index)
{
    Catalogue *whole = &index->whole;
    for (Catalogue *part = index->parts; part < index->parts + index->parts_done; part++) {
        VEC_EACH (global, &part->globals)
            vec_push(&whole->globals, *global);
        VEC_EACH (record, &part->records) {
            uint32_t fresh = (uint32_t)whole->records.count + 1;
            uint32_t number = map_get_or_put(&index->record_numbers, record->key, fresh);
            if (number == fresh)
                vec_push(&whole->records, *record);
            else if (whole->records.items[number - 1].size != record->size)
                whole->records.items[number - 1].die = AMBIGUOUS;
        }
        catalogue_free(part);
    }
    vec_sort(&whole->globals, compare_globals);
}

/* Rust declares no type without defining it, and its units are slow to walk. */
static bool is_listed_whole(const DefinitionIndex *index, Dwarf_Die *unit)
{
    return index->is_thorough || dwarf_srclang(unit) != DW_LANG_Rust;
}

static void build(DefinitionIndex *index, DwarfReader *reader)
{
    Dwarf *dwarf = dwarf_reader_handle(reader);
    pthread_mutex_lock(&index->lock);
    if (!index->started)
        list_units(index, dwarf);
    while (index->parts_taken < index->unit_offsets.count) {
        size_t part = index->parts_taken++;
        pthread_mutex_unlock(&index->lock);
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, index->unit_offsets.items[part], &unit) &&
            is_listed_whole(index, &unit))
            list_unit(&index->parts[part], reader, &unit);
        pthread_mutex_lock(&index->lock);
        if (++index->parts_done == index->unit_offsets.count) {
            join_parts(index);
            pthread_cond_broadcast(&index->finished);
        }
    }
    while (index->parts_done < index->unit_offsets.count)
        pthread_cond_wait(&index->finished, &index->lock);
    pthread_mutex_unlock(&index->lock);
}

bool definition_index_type(DefinitionIndex *index, DwarfReader *reader, Dwarf_Die *declaration,
                           Dwarf_Die *definition)
{
    build(index, reader);
    if (!index->is_whole)
        return false;
    uint64_t key = record_key(scope_name(reader, declaration), die_name(declaration));
    uint32_t number = map_get(&index->record_numbers, key);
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
    list_unit(catalogue, NULL, unit);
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
    size_t low =
        BISECT(at, catalogue->globals.count, catalogue->globals.items[at].address <= address);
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
    if (dwarf == dwarf_reader_handle(reader) && is_listed_whole(index, &unit)) {
        build(index, reader);
        if (index->is_whole)
            return find_global(&index->whole, dwarf, address, variable, start);
    }
    if (!is_worth_a_walk)
        return false;
    const Catalogue *catalogue = unit_catalogue(index, &unit, split_id ^ dwarf_dieoffset(&unit));
    return find_global(catalogue, dwarf, address, variable, start);
}
