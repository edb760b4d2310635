#include "analysis/listing/code_store.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "profile/annotation_blob.h"

enum {
    LIMIT_UNPACKED = 512 << 20
}; /* bytes that one store inflates */

typedef struct {
    Id module;
    uint64_t address;
    Id row;
} Key;

typedef VEC(Key) Keys;

typedef struct {
    FunctionCodeVec functions;
    Keys pieces; /* `row` is the function's index */
    bool unpacked;
} OpenBundle;

typedef struct {
    TypeFieldVec fields;
    bool unpacked;
} OpenType;

struct CodeStore {
    const Profile *profile;
    Arena storage;
    uint64_t unpacked_size;
    bool damaged;

    Keys bundle_keys, access_keys, source_keys; /* a source's `address` is its file's path number */
    OpenBundle *bundles;
    OpenType *types;
    SourceExcerpt *sources; /* by the first row of each file */
    Interner paths, raw_names;
    U32Vec path_files;
    Map named; /* by module, or 0 for any, and raw name */
};

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->module != b->module)
        return COMPARE(a->module, b->module);
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->row, b->row);
}

/* The index of the first key that is not below the given one. */
static size_t search(const Keys *keys, Key key)
{
    return BISECT(at, keys->count, compare_keys(&keys->items[at], &key) < 0);
}

static const Key *key_at(const Keys *keys, size_t at, Id module)
{
    return at < keys->count && keys->items[at].module == module ? &keys->items[at] : NULL;
}

static uint32_t path_number(const CodeStore *store, const char *path)
{
    return interner_find(&store->paths, path, strlen(path));
}

Error *code_store_open(Profile *profile, CodeStore **result)
{
    if (profile->store)
        TRY(profile->store->load_annotations(profile));
    const Annotations *rows = &profile->annotations;
    CodeStore *store = *result = NEW(CodeStore);
    store->profile = profile;
    store->bundles = NEW_ARRAY(OpenBundle, rows->bundles.count);
    store->types = NEW_ARRAY(OpenType, rows->types.count);
    store->sources = NEW_ARRAY(SourceExcerpt, rows->sources.count);
    vec_push(&store->path_files, 0);
    EACH_ID (id, &profile->files)
        if (interner_add_string(&store->paths, profile->files.items[id].path, NULL) ==
            store->path_files.count)
            vec_push(&store->path_files, id);
    EACH_ID (id, &rows->bundles)
        vec_push(&store->bundle_keys, (Key){rows->bundles.items[id].module, 0, id});
    EACH_ID (id, &rows->accesses)
        vec_push(&store->access_keys,
                 (Key){rows->accesses.items[id].module, rows->accesses.items[id].address, id});
    EACH_ID (id, &rows->sources) {
        const SourceText *source = &rows->sources.items[id];
        vec_push(
            &store->source_keys,
            (Key){source->module, path_number(store, profile->files.items[source->file].path), id});
    }
    vec_sort(&store->bundle_keys, compare_keys);
    vec_sort(&store->access_keys, compare_keys);
    vec_sort(&store->source_keys, compare_keys);
    return NULL;
}

void code_store_free(CodeStore *store)
{
    if (!store)
        return;
    const Annotations *rows = &store->profile->annotations;
    EACH_ID (id, &rows->bundles) {
        VEC_EACH (code, &store->bundles[id].functions)
            function_code_free(code);
        vec_free(&store->bundles[id].functions);
        vec_free(&store->bundles[id].pieces);
    }
    EACH_ID (id, &rows->types)
        vec_free(&store->types[id].fields);
    EACH_ID (id, &rows->sources)
        vec_free(&store->sources[id].lines);
    free(store->bundles);
    free(store->types);
    free(store->sources);
    vec_free(&store->bundle_keys);
    vec_free(&store->access_keys);
    vec_free(&store->source_keys);
    vec_free(&store->path_files);
    interner_free(&store->paths);
    interner_free(&store->raw_names);
    map_free(&store->named);
    arena_free(&store->storage);
    free(store);
}

void code_store_free_variable(CodeStore **store)
{
    code_store_free(*store);
}

Error *code_store_check(const CodeStore *store)
{
    if (!store->damaged)
        return NULL;
    return error_new(
        "the annotation data in %s is damaged or too large: import the recording again",
        store->profile->path);
}

static bool may_unpack(CodeStore *store, Blob blob)
{
    store->unpacked_size += MIN(blob_inflated_size(blob), LIMIT_UNPACKED + 1U);
    return store->unpacked_size <= LIMIT_UNPACKED;
}

static const OpenBundle *open_bundle(CodeStore *store, Id id)
{
    OpenBundle *open = &store->bundles[id];
    const CodeBundle *row = &store->profile->annotations.bundles.items[id];
    if (open->unpacked)
        return open;
    open->unpacked = true;
    store->damaged |= !may_unpack(store, row->map) || !may_unpack(store, row->code) ||
                      !code_bundle_unpack(row, &store->storage, &open->functions);
    for (Id at = 0; at < open->functions.count; at++)
        VEC_EACH (piece, &open->functions.items[at].pieces)
            vec_push(&open->pieces, (Key){0, piece->address, at});
    vec_sort(&open->pieces, compare_keys);
    return open;
}

static int completeness(const FunctionCode *code)
{
    return code ? 1 + !code->excerpt + 2 * (code->pieces.items->bytes != NULL) : 0;
}

const FunctionCode *code_store_function(CodeStore *store, Id module, uint64_t address)
{
    const FunctionCode *best = NULL;
    const Key *key;
    for (size_t at = search(&store->bundle_keys, (Key){module, 0, 0});
         (key = key_at(&store->bundle_keys, at, module)); at++) {
        const CodeBundle *row = &store->profile->annotations.bundles.items[key->row];
        if (address < row->low || address >= row->high)
            continue;
        const OpenBundle *open = open_bundle(store, key->row);
        size_t after = search(&open->pieces, (Key){0, address, UINT32_MAX});
        const FunctionCode *code =
            after ? &open->functions.items[open->pieces.items[after - 1].row] : NULL;
        if (completeness(code) > completeness(best) && function_code_piece(code, address))
            best = code;
    }
    return best;
}

static int compare_lines(const void *left, const void *right)
{
    const SourceLine *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : strcmp(a->text, b->text);
}

static void drop_repeats(SourceLineVec *lines)
{
    vec_sort(lines, compare_lines);
    size_t kept = 0;
    VEC_EACH (line, lines)
        if (!kept || lines->items[kept - 1].number != line->number)
            lines->items[kept++] = *line;
    lines->count = kept;
}

/* A merge can leave several rows for one file. Those in the same state as the best are joined. */
const SourceExcerpt *code_store_source(CodeStore *store, Id module, const char *path)
{
    uint32_t number = path_number(store, path);
    size_t first = search(&store->source_keys, (Key){module, number, 0});
    size_t end = search(&store->source_keys, (Key){module, number, UINT32_MAX});
    if (first == end)
        return NULL;
    SourceExcerpt *source = &store->sources[store->source_keys.items[first].row];
    if (source->lines.capacity)
        return source;
    vec_reserve(&source->lines, 1);
    const SourceText *rows = store->profile->annotations.sources.items;
    source->state = SOURCE_STATE_COUNT;
    for (size_t at = first; at < end; at++)
        source->state = MIN(source->state, rows[store->source_keys.items[at].row].state);
    for (size_t at = first; at < end; at++) {
        const SourceText *row = &rows[store->source_keys.items[at].row];
        if (row->state == source->state)
            store->damaged |= !may_unpack(store, row->lines) ||
                              !source_lines_unpack(row->lines, &store->storage, &source->lines);
    }
    drop_repeats(&source->lines);
    return source;
}

size_t source_excerpt_search(const SourceExcerpt *source, uint32_t number)
{
    return BISECT(at, source->lines.count, source->lines.items[at].number < number);
}

/* Of the rows that a merge left for one instruction, the one that knows most. */
static Id best_access(const CodeStore *store, Id module, uint64_t address, uint32_t skid)
{
    const MemoryAccess *rows = store->profile->annotations.accesses.items;
    const Key *key;
    Id best = 0;
    for (size_t at = search(&store->access_keys, (Key){module, address, 0});
         (key = key_at(&store->access_keys, at, module)) && key->address == address &&
         !rows[best].type;
         at++)
        if (!skid || rows[key->row].skid == skid)
            best = key->row;
    return best;
}

Id code_store_access(const CodeStore *store, Id module, uint64_t address)
{
    return best_access(store, module, address, 0);
}

Id code_store_charged(const CodeStore *store, Id module, uint64_t address, bool precise)
{
    if (precise)
        return code_store_access(store, module, address);
    const Key *key = key_at(&store->access_keys,
                            search(&store->access_keys, (Key){module, address, 0}) - 1, module);
    if (!key || address - key->address > UINT32_MAX ||
        !best_access(store, module, key->address, (uint32_t)(address - key->address)))
        return 0;
    return code_store_access(store, module, key->address);
}

const TypeFieldVec *code_store_fields(CodeStore *store, Id type)
{
    OpenType *open = &store->types[type];
    Blob blob = store->profile->annotations.types.items[type].fields;
    if (!open->unpacked && blob.size &&
        (!may_unpack(store, blob) || !type_fields_unpack(blob, &store->storage, &open->fields))) {
        store->damaged = true;
        open->fields.count = 0;
    }
    open->unpacked = true;
    return &open->fields;
}

Id code_store_named(CodeStore *store, Id module, const char *raw)
{
    const Profile *profile = store->profile;
    if (!store->named.count) {
        EACH_ID (id, &profile->functions) {
            const Function *function = &profile->functions.items[id];
            uint32_t name = interner_add_string(&store->raw_names, function->raw, NULL);
            map_get_or_put(&store->named, map_pair(function->module, name), id);
            map_get_or_put(&store->named, map_pair(0, name), id);
        }
    }
    uint32_t name = interner_find(&store->raw_names, raw, strlen(raw));
    Id own = map_get(&store->named, map_pair(module, name));
    return own ? own : map_get(&store->named, map_pair(0, name));
}

Id code_store_file(const CodeStore *store, const char *path)
{
    return store->path_files.items[path_number(store, path)];
}
