#include "import/callgraph/imports.h"

#include "base/interner.h"

#include <string.h>

/* Of ELF's relocations and symbols, which have one size. */
enum {
    ENTRY_SIZE = 24,
    TYPE_NONE = 0,
    TYPE_FUNCTION = 2,
    TYPE_IFUNC = 10,
};

static unsigned type_of(const uint8_t *symbol)
{
    return symbol[4] & 0xf;
}

/* NULL unless the symbol may be a function. */
static const char *function_name(const Section *symbols, uint64_t number)
{
    if (!number || number >= symbols->contents.size / ENTRY_SIZE)
        return NULL;
    const uint8_t *symbol = symbols->contents.bytes + number * ENTRY_SIZE;
    unsigned type = type_of(symbol);
    size_t at = little_u32(symbol);
    Blob names = symbols->names;
    bool is_function = type == TYPE_NONE || type == TYPE_FUNCTION || type == TYPE_IFUNC;
    return is_function && at < names.size && !names.bytes[names.size - 1]
               ? (const char *)names.bytes + at
               : NULL;
}

static void add_relocations(Imports *imports, Blob entries, const Section *symbols,
                            const ArchitectureInfo *info)
{
    for (size_t at = 0; at + ENTRY_SIZE <= entries.size; at += ENTRY_SIZE) {
        const uint8_t *entry = entries.bytes + at;
        uint32_t type = little_u32(entry + 8);
        if (type == info->relocations.ifunc)
            vec_push(&imports->resolvers, little_u64(entry + 16));
        const char *name = function_name(symbols, little_u32(entry + 12));
        if (!name)
            continue;
        uint64_t hash = hash_bytes(name, strlen(name));
        vec_push(&imports->list,
                 (Import){name, little_u64(entry), type == info->relocations.plt_slot,
                          map_get(&imports->by_name, hash)});
        map_put(&imports->by_name, hash, (uint32_t)imports->list.count);
    }
}

Imports imports_read(const Sections *sections, const ArchitectureInfo *info)
{
    Imports imports = {0};
    Section symbols = {0};
    VEC_EACH (section, &sections->list)
        if (section->kind == SECTION_EXPORTS)
            symbols = *section;
    for (size_t at = 0; at + ENTRY_SIZE <= symbols.contents.size; at += ENTRY_SIZE)
        if (type_of(symbols.contents.bytes + at) == TYPE_IFUNC)
            vec_push(&imports.resolvers, little_u64(symbols.contents.bytes + at + 8));
    VEC_EACH (section, &sections->list)
        if (section->kind == SECTION_RELOCATIONS)
            add_relocations(&imports, section->contents, &symbols, info);
    return imports;
}

const Import *imports_find(const Imports *imports, const char *name, const Import *after)
{
    uint32_t number =
        after ? after->next : map_get(&imports->by_name, hash_bytes(name, strlen(name)));
    while (number && strcmp(imports->list.items[number - 1].name, name) != 0)
        number = imports->list.items[number - 1].next;
    return number ? &imports->list.items[number - 1] : NULL;
}

void imports_free(Imports *imports)
{
    vec_free(&imports->list);
    map_free(&imports->by_name);
    vec_free(&imports->resolvers);
}
