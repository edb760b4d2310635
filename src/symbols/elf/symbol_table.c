#include "symbols/elf/symbol_table.h"

#include "base/interner.h"
#include "base/memory.h"

#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

bool symbol_name_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

size_t symbol_name_obscurity(const char *name)
{
    return symbol_name_is_mangled(name) ? 0 : strspn(name, "_");
}

static int compare_aliases(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    if (a->size_is_guess != b->size_is_guess)
        return COMPARE(a->size_is_guess, b->size_is_guess);
    size_t a_obscurity = symbol_name_obscurity(a->name);
    size_t b_obscurity = symbol_name_obscurity(b->name);
    if (a_obscurity != b_obscurity)
        return COMPARE(a_obscurity, b_obscurity);
    if (a->is_global != b->is_global)
        return COMPARE(b->is_global, a->is_global);
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? COMPARE(a_length, b_length) : strcmp(a->name, b->name);
}

/* One stable pass of a radix sort by start. */
static void sort_by_digit(SymbolTable *table, unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    VEC_EACH (symbol, &table->symbols)
        places[(symbol->start >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    Symbol *sorted = NEW_ARRAY(Symbol, table->symbols.count);
    VEC_EACH (symbol, &table->symbols)
        sorted[places[(symbol->start >> shift) % DIGITS]++] = *symbol;
    free(table->symbols.items);
    table->symbols.items = sorted;
    table->symbols.capacity = table->symbols.count;
}

/* Unwinding may be waiting for this, and qsort alone takes several times as long. */
static void sort_symbols(SymbolTable *table)
{
    uint64_t varying = 0;
    VEC_EACH (symbol, &table->symbols)
        varying |= symbol->start ^ table->symbols.items->start;
    for (unsigned shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS)
        sort_by_digit(table, shift);
    Symbol *symbols = table->symbols.items;
    for (size_t first = 0, next = 0; first < table->symbols.count; first = next) {
        while (next < table->symbols.count && symbols[next].start == symbols[first].start)
            next++;
        if (next - first > 1)
            qsort(symbols + first, next - first, sizeof *symbols, compare_aliases);
    }
}

static void drop_repeats_and_labels(SymbolTable *table)
{
    Symbol *symbols = table->symbols.items;
    size_t kept = 0;
    uint64_t covered_until = 0;
    for (size_t at = 0; at < table->symbols.count; at++) {
        Symbol symbol = symbols[at];
        bool is_alias = kept && symbols[kept - 1].start == symbol.start;
        if (is_alias ? strcmp(symbols[kept - 1].name, symbol.name) == 0
                     : symbol.size_is_guess && symbol.start < covered_until)
            continue;
        if (!symbol.size_is_guess)
            covered_until = MAX(covered_until, symbol.end);
        symbols[kept++] = symbol;
    }
    table->symbols.count = kept;
}

void symbol_table_finish(SymbolTable *table)
{
    sort_symbols(table);
    drop_repeats_and_labels(table);
    Symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    for (size_t first = 0, next = 0; first < count; first = next) {
        uint64_t start = symbols[first].start, end = start;
        for (; next < count && symbols[next].start == start; next++)
            if (symbols[next].size_is_guess == symbols[first].size_is_guess)
                end = MAX(end, symbols[next].end);
        if (symbols[first].size_is_guess && next < count)
            end = MIN(end, symbols[next].start);
        for (size_t at = first; at < next; at++) {
            symbols[at].end = end;
            symbols[at].aliases = (uint32_t)(next - at);
        }
        range_index_add(&table->by_address, (Range){start, end, first, first});
    }
    range_index_finish(&table->by_address);
}

const Symbol *symbol_table_at(const SymbolTable *table, uint64_t address)
{
    const Range *range = range_index_find(&table->by_address, address);
    return range ? &table->symbols.items[range->value] : NULL;
}

static uint64_t hash_name(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static void index_names(SymbolTable *table)
{
    if (!once_begin(&table->names_indexed))
        return;
    map_reserve(&table->by_name, table->symbols.count);
    for (uint32_t number = 1; number <= table->symbols.count; number++) {
        const Symbol *symbol = &table->symbols.items[number - 1];
        uint64_t hash = hash_name(symbol->name);
        const Symbol *first =
            &table->symbols.items[map_get_or_put(&table->by_name, hash, number) - 1];
        if (first->start != symbol->start)
            map_put(&table->namesakes, hash, 1);
        if (symbol->is_global && !first->is_global)
            map_put(&table->by_name, hash, number);
    }
    once_end(&table->names_indexed);
}

const Symbol *symbol_table_named(SymbolTable *table, const char *name)
{
    index_names(table);
    uint32_t number = map_get(&table->by_name, hash_name(name));
    const Symbol *symbol = number ? &table->symbols.items[number - 1] : NULL;
    return symbol && strcmp(symbol->name, name) == 0 ? symbol : NULL;
}

bool symbol_table_has_namesakes(SymbolTable *table, const char *name)
{
    index_names(table);
    return map_get(&table->namesakes, hash_name(name));
}

void symbol_table_free(SymbolTable *table)
{
    buffer_free(&table->source);
    elf_file_close(table->unpacked);
    vec_free(&table->symbols);
    vec_free(&table->by_address);
    arena_free(&table->names);
    map_free(&table->by_name);
    map_free(&table->namesakes);
}
