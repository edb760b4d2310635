#include "analysis/tree/label.h"

#include "analysis/select/tag_query.h"
#include "analysis/tree/links.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

const ShortNames *analysis_short_names(const Analysis *analysis)
{
    return &analysis->cache->catalog->short_names;
}

const char *analysis_function_package(const Analysis *analysis, Id function)
{
    Packages *packages = &analysis->cache->packages;
    if (!packages->numbers)
        *packages = packages_new(analysis->profile);
    return package_name(packages, function);
}

const Analysis *analysis_function_source(const Analysis *analysis, Id *function)
{
    const ValueColumn *column = &vec_last(&analysis->columns);
    while (column->function_offset && *function <= column->function_offset)
        column--;
    *function -= column->function_offset;
    return column->source;
}

const char *analysis_function_name(const Analysis *analysis, Id function, uint32_t style)
{
    analysis = analysis_function_source(analysis, &function);
    const Function *row = &analysis->profile->functions.items[function];
    if (style == SHAPE_NAMES_SHORT && function)
        return analysis_short_names(analysis)->text[function];
    return style == SHAPE_NAMES_RAW ? row->raw : row->name;
}

/* Longer names split the groups of short names wherever the text differs. */
static const Id *merged_with(const Analysis *analysis)
{
    Catalog *catalog = analysis->cache->catalog;
    uint32_t style = analysis->shape.names;
    if (style == SHAPE_NAMES_SHORT)
        return catalog->short_names.group;
    if (catalog->merged_with[style])
        return catalog->merged_with[style];

    Id *firsts = NEW_ARRAY(Id, analysis->profile->functions.count);
    Interner texts = {0};
    Map seen = {0};
    EACH_ID (id, &analysis->profile->functions) {
        uint32_t text =
            interner_add_string(&texts, analysis_function_name(analysis, id, style), NULL);
        firsts[id] = map_get_or_put(&seen, map_pair(catalog->short_names.group[id], text), id);
    }
    map_free(&seen);
    interner_free(&texts);
    return catalog->merged_with[style] = firsts;
}

void labels_start(Analysis *analysis)
{
    static const LabelKind kinds[FUNCTION_KIND_COUNT] = {[FUNCTION_NAMED] = LABEL_FUNCTION,
                                                         [FUNCTION_UNKNOWN] = LABEL_UNKNOWN,
                                                         [FUNCTION_MARKER] = LABEL_MARKER};
    const Profile *profile = analysis->profile;
    const Id *firsts = merged_with(analysis);
    LabelId *labels = analysis->function_labels = NEW_ARRAY(LabelId, profile->functions.count);
    vec_push(&analysis->labels, (Label){.name = "all", .key = "", .kind = LABEL_ROOT});
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        Label label = {analysis_function_name(analysis, id, analysis->shape.names),
                       function->key,
                       kinds[function->kind],
                       function->origin,
                       id,
                       function->module,
                       0};
        labels[id] = firsts[id] == id ? table_add(&analysis->labels, label) : labels[firsts[id]];
    }
}

/* The name, then after a NUL whatever else tells the label from others. */
static void describe_extra(const Label *label, Buffer *identity)
{
    uint32_t numbers[] = {label->kind, label->module};
    buffer_append(identity, label->name, strlen(label->name) + 1);
    buffer_append(identity, numbers, sizeof numbers);
}

/* A NULL key stands for the name, which is copied. */
static LabelId add_extra(Analysis *analysis, Label label)
{
    AnalysisCache *cache = analysis->cache;
    AUTO_BUFFER Buffer identity = {0};
    describe_extra(&label, &identity);
    bool is_new;
    uint32_t number = interner_add(&cache->extra_names, identity.data, identity.length, &is_new);
    if (is_new) {
        label.name = interner_key(&cache->extra_names, number);
        label.key = label.key ? label.key : label.name;
        LabelId id = table_add(&analysis->labels, label);
        vec_push(&cache->extra_labels, id);
    }
    return cache->extra_labels.items[number - 1];
}

static LabelId find_extra(const Analysis *analysis, const Label *label)
{
    AUTO_BUFFER Buffer identity = {0};
    describe_extra(label, &identity);
    uint32_t number = interner_find(&analysis->cache->extra_names, identity.data, identity.length);
    return number ? analysis->cache->extra_labels.items[number - 1] : 0;
}

LabelId label_for_text(Analysis *analysis, LabelKind kind, const char *name, const char *key)
{
    return add_extra(analysis, (Label){.name = name, .key = key, .kind = kind});
}

LabelId label_for_address(Analysis *analysis, const Location *location, Id function)
{
    const Module *module = &analysis->profile->modules.items[location->module];
    LabelId plain = analysis->function_labels[function];
    if (!*module->path || module->kind == MODULE_UNMAPPED)
        return plain;
    const char *base = path_base_name(module->path);
    int bracketed = *base == '[' && text_ends_with(base, "]"); /* as in [vdso] */
    uint64_t address = location->address;
    if (analysis->shape.names == SHAPE_NAMES_SHORT)
        address -= MIN(location->offset, address);
    AUTO_BUFFER Buffer name = {0};
    buffer_format(&name, "[unknown %.*s+0x%" PRIx64 "]", (int)strlen(base) - 2 * bracketed,
                  base + bracketed, address);
    Label label = analysis->labels.items[plain];
    label.name = buffer_text(&name);
    label.key = NULL;
    label.address = address;
    return add_extra(analysis, label);
}

LabelId *labels_adopt(Analysis *joined, const Analysis *source)
{
    expand_all(source);
    size_t first_extra = source->labels.count - source->cache->extra_labels.count;
    if (!joined->function_labels) {
        joined->function_labels = NEW_ARRAY(LabelId, source->profile->functions.count);
        EACH_ID (id, &source->profile->functions)
            joined->function_labels[id] = source->function_labels[id];
        for (size_t id = 1; id < first_extra; id++)
            vec_push(&joined->labels, source->labels.items[id]);
    }
    LabelId *labels = NEW_ARRAY(LabelId, source->labels.count);
    EACH_ID (id, &source->labels)
        labels[id] = id < first_extra ? id : add_extra(joined, source->labels.items[id]);
    /* An origin is settled only where a stack reaches the label. */
    VEC_EACH (link, &source->links)
        joined->labels.items[labels[link->label]].origin = source->labels.items[link->label].origin;
    return labels;
}

static LabelId label_for_group(Analysis *analysis, const Thread *thread, bool is_pool)
{
    const Profile *profile = analysis->profile;
    const Process *process = &profile->processes.items[thread->process];
    bool by_process = analysis->shape.group == GROUP_PROCESS;
    const char *key = by_process && *process->name ? process->name : thread->name;
    if (!*key)
        return 0;
    AUTO_BUFFER Buffer name = {0};
    if (is_pool) {
        thread_pool_name(key, &name);
        return label_for_text(analysis, LABEL_GROUP, buffer_text(&name), NULL);
    }
    buffer_add(&name, key);
    if (!group_is_by_name(analysis->shape.group)) {
        buffer_format(&name, " (%" PRIu32, by_process ? process->pid : thread->tid);
        if (profile->recordings.count > 2)
            buffer_format(&name, " in recording %" PRIu32, process->recording);
        buffer_add_char(&name, ')');
    }
    return label_for_text(analysis, LABEL_GROUP, buffer_text(&name), key);
}

/* A build runs one program many times, and only the arguments tell its steps apart. */
static void label_command_lines(Analysis *analysis, LabelId *labels)
{
    const Profile *profile = analysis->profile;
    EACH_ID (id, &profile->threads) {
        const Process *process = &profile->processes.items[profile->threads.items[id].process];
        if (process->command && *process->command)
            labels[id] = label_for_text(analysis, LABEL_GROUP, process->command, process->name);
    }
}

LabelId *labels_for_groups(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    LabelId *labels = NEW_ARRAY(LabelId, profile->threads.count);
    if (analysis->shape.group == GROUP_NONE)
        return labels;
    AUTO_FREE Id *lasts = thread_groups(profile, analysis->shape.group);
    const Thread *threads = profile->threads.items;
    AUTO_FREE bool *pools = NEW_ARRAY(bool, profile->threads.count);
    for (Id id = 1; analysis->shape.group == GROUP_POOL && id < profile->threads.count; id++)
        pools[lasts[id]] |= strcmp(threads[id].name, threads[lasts[id]].name) != 0;
    for (Id id = (Id)profile->threads.count - 1; id > 0; id--)
        labels[id] = lasts[id] == id ? label_for_group(analysis, &threads[id], pools[id])
                                     : labels[lasts[id]];
    if (group_is_by_name(analysis->shape.group) &&
        critical_path_crosses_processes(profile, &analysis->selection.path))
        label_command_lines(analysis, labels);
    return labels;
}

LabelId *labels_for_tags(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const char *key = analysis->shape.group_by;
    if (!key || !tag_key_find(profile, analysis->selection.event, key))
        return NULL;
    AUTO_FREE Id *rows = tag_rows_of(profile, key);
    LabelId *labels = NEW_ARRAY(LabelId, profile->tags.count);
    AUTO_BUFFER Buffer name = {0};
    EACH_ID (id, &profile->totals) {
        Id tags = profile->totals.items[id].tags;
        if (labels[tags] || !analysis->selection.amounts[id].samples)
            continue;
        buffer_truncate(&name, 0);
        if (rows[tags])
            tag_describe(profile, rows[tags], &name);
        else
            buffer_format(&name, "[no %s]", key);
        analysis->cache->has_other_tags |= profile->tags.items[rows[tags]].is_other;
        labels[tags] = label_for_text(analysis, LABEL_GROUP, buffer_text(&name), NULL);
    }
    return labels;
}

const char *analysis_script_name(const Analysis *analysis, LabelId label)
{
    const Label *row = &analysis->labels.items[label];
    bool is_plain = row->kind == LABEL_UNKNOWN && analysis->shape.names == SHAPE_NAMES_SHORT;
    return is_plain ? "[unknown]" : row->name;
}

/* Without `named`, it survives the lengthening of a short name that has gained a namesake. */
static uint64_t identity_of(const Analysis *analysis, LabelId id, bool named)
{
    const Profile *profile = analysis->profile;
    const Label *label = &analysis->labels.items[id];
    const char *texts[] = {
        label->key, profile->modules.items[label->module].path,
        profile->files.items[profile->functions.items[label->function].file].path,
        named ? label->name : ""};
    uint64_t hash = label->kind;
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        hash = hash_mix(hash) ^ hash_bytes(texts[at], strlen(texts[at]));
    return hash;
}

static LabelId label_in_other_profile(const Analysis *from, LabelId label, const Analysis *to)
{
    Map *identities = &to->cache->identities;
    if (!identities->count)
        EACH_ID (id, &to->labels) {
            map_get_or_put(identities, identity_of(to, id, true), id);
            if (to->labels.items[id].kind == LABEL_FUNCTION && to->shape.names == SHAPE_NAMES_SHORT)
                map_get_or_put(identities, identity_of(to, id, false), id);
        }
    LabelId found = map_get(identities, identity_of(from, label, true));
    return found ? found : map_get(identities, identity_of(from, label, false));
}

LabelId analysis_same_label(const Analysis *from, LabelId label, const Analysis *to)
{
    const Label *row = &from->labels.items[label];
    if (to->diff)
        return find_extra(to, &(Label){.name = row->key,
                                       .kind = label_is_frame(row) ? LABEL_FUNCTION : row->kind});
    if (from->profile != to->profile)
        return label_in_other_profile(from, label, to);
    if (row->function && from->function_labels[row->function] == label)
        return to->function_labels[row->function];
    return find_extra(to, row);
}
