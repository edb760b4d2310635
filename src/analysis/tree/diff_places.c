#include "analysis/tree/diff_places.h"

#include "base/memory.h"

#include <string.h>

/* Pairs the modules, or the files, of the two sides. */
typedef struct {
    Id *ids;     /* by old id: its counterpart, or 0 */
    bool *taken; /* by new id */
} Pairing;

static void pairing_free(Pairing *pairing)
{
    free(pairing->ids);
    free(pairing->taken);
}

static void pair(Pairing *pairing, Id old, Id new)
{
    if (old && new && !pairing->ids[old] && !pairing->taken[new]) {
        pairing->ids[old] = new;
        pairing->taken[new] = true;
    }
}

static uint64_t name_key(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static void pair_by_name(const Profile *old, const Profile *new, Pairing *modules, Pairing *files)
{
    Map module_ids = {0}, file_ids = {0};
    EACH_ID (id, &new->modules)
        map_get_or_put(&module_ids, name_key(path_base_name(new->modules.items[id].path)), id);
    EACH_ID (id, &old->modules)
        pair(modules, id,
             map_get(&module_ids, name_key(path_base_name(old->modules.items[id].path))));
    EACH_ID (id, &new->files)
        map_get_or_put(&file_ids, name_key(new->files.items[id].path), id);
    EACH_ID (id, &old->files)
        pair(files, id, map_get(&file_ids, name_key(old->files.items[id].path)));
    map_free(&module_ids);
    map_free(&file_ids);
}

/* By label: its named function, or 0 if it has none, or several that are defined apart. */
static Id *definitions(const Profile *profile, const LabelId *labels, size_t label_count)
{
    Id *found = NEW_ARRAY(Id, label_count);
    const Function *functions = profile->functions.items;
    EACH_ID (id, &profile->functions)
        if (functions[id].kind == FUNCTION_NAMED)
            found[labels[id]] = id;
    EACH_ID (id, &profile->functions) {
        const Function *other = &functions[found[labels[id]]];
        if (other->file != functions[id].file || other->line != functions[id].line)
            found[labels[id]] = 0;
    }
    return found;
}

#define OWN_ROWS(vec)                                                                              \
    ((vec)->capacity = (vec)->count,                                                               \
     (vec)->items = memcpy(memory_alloc((vec)->count, VEC_ITEM_SIZE(vec)), (vec)->items,           \
                           (vec)->count * VEC_ITEM_SIZE(vec)))

Profile *diff_places_new(const Profile *old, const Profile *new, const LabelId *labels,
                         size_t label_count)
{
    Profile *places = NEW(Profile);
    *places = *new;
    OWN_ROWS(&places->modules);
    OWN_ROWS(&places->files);
    OWN_ROWS(&places->functions);
    OWN_ROWS(&places->frames);
    Id function_offset = (Id) new->functions.count - 1;
    const LabelId *old_labels = labels + function_offset;
    AUTO_FREE Id *befores = definitions(old, old_labels, label_count);
    AUTO_FREE Id *afters = definitions(new, labels, label_count);

    SCOPED(pairing_free)
    Pairing modules = {NEW_ARRAY(Id, old->modules.count), NEW_ARRAY(bool, new->modules.count)},
            files = {NEW_ARRAY(Id, old->files.count), NEW_ARRAY(bool, new->files.count)};
    pair_by_name(old, new, &modules, &files);
    /* One that was renamed, or built in another directory, is known by its functions. */
    for (size_t label = 0; label < label_count; label++) {
        const Function *before = &old->functions.items[befores[label]];
        const Function *after = &new->functions.items[afters[label]];
        pair(&modules, before->module, after->module);
        pair(&files, before->file, after->file);
    }
    EACH_ID (id, &old->modules)
        if (!modules.ids[id])
            modules.ids[id] = table_add(&places->modules, old->modules.items[id]);
    EACH_ID (id, &old->files)
        if (!files.ids[id])
            files.ids[id] = table_add(&places->files, old->files.items[id]);

    EACH_ID (id, &old->functions) {
        Function function = old->functions.items[id];
        const Function *after = &new->functions.items[afters[old_labels[id]]];
        function.module = modules.ids[function.module];
        function.file = files.ids[function.file];
        if (befores[old_labels[id]] && function.line && after->line && after->file == function.file)
            function.line = after->line;
        vec_push(&places->functions, function);
    }
    EACH_ID (id, &old->frames) {
        Frame frame = old->frames.items[id];
        const Function *before = &old->functions.items[frame.function];
        frame.function += frame.function ? function_offset : 0;
        if (frame.file == before->file && frame.line >= before->line)
            frame.line += places->functions.items[frame.function].line - before->line;
        frame.file = files.ids[frame.file];
        frame.caller += frame.caller ? (Id) new->frames.count - 1 : 0;
        vec_push(&places->frames, frame);
    }
    return places;
}

void diff_places_free(Profile *places)
{
    if (!places)
        return;
    vec_free(&places->modules);
    vec_free(&places->files);
    vec_free(&places->functions);
    vec_free(&places->frames);
    free(places);
}
