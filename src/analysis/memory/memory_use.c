#include "analysis/memory/memory_use.h"

#include "analysis/select/event.h"
#include "base/memory.h"
#include "profile/build/builder.h"

/* Samples that every table puts in one row. */
typedef struct {
    Id total, region;
    MemoryCell cell;
} Fact;

typedef struct {
    MemoryUse *use;
    CodeStore *store;
    VEC(Fact) facts;
    Buffer name;
} Collector;

const char *memory_level_name(MemoryLevel level)
{
    static const char *const names[MEMORY_LEVEL_COUNT] = {
        "",    "L1",     "fill buffer", "L2",      "L3",   "another core",
        "RAM", "remote", "other",       "unknown", "store"};
    return names[level];
}

bool profile_has_memory_use(const Profile *profile)
{
    return profile->data_regions.count > 1 || profile->data_touches.count > 1;
}

static Error *add_latencies(void *context, const Sample *samples, size_t count)
{
    uint64_t *latencies = context;
    for (size_t at = 0; at < count; at++)
        latencies[samples[at].total] += samples[at].latency;
    return NULL;
}

static Error *collect_facts(Collector *collector, LabelId function)
{
    const Analysis *analysis = collector->use->analysis;
    Profile *profile = analysis->profile;
    bool is_measured = false, has_levels = false;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        is_measured |= total->region && total->event == analysis->selection.event;
        has_levels |= total->level && total->event == analysis->selection.event;
    }
    collector->use->is_estimated = !is_measured;
    AUTO_FREE uint64_t *latencies = NEW_ARRAY(uint64_t, profile->totals.count);
    if (has_levels && profile_has_times(profile))
        TRY(profile->store->scan_samples(profile, analysis->shape.from,
                                         analysis->shape.to ? analysis->shape.to : UINT64_MAX,
                                         (SampleSink){add_latencies, latencies}, NULL));
    EACH_ID (id, &profile->totals) {
        Fact fact = {
            id, profile->totals.items[id].region, {analysis_amount(analysis, id), latencies[id]}};
        if (fact.region && fact.cell.amount.samples && access_is_in(analysis, id, function))
            vec_push(&collector->facts, fact);
    }
    for (Id id = 1; !is_measured && id < profile->data_touches.count; id++) {
        const DataTouch *touch = &profile->data_touches.items[id];
        Fact fact = {touch->total, touch->region, {touch_amount(analysis, touch), 0}};
        if (!touch->line && fact.cell.amount.samples &&
            access_is_in(analysis, touch->total, function))
            vec_push(&collector->facts, fact);
    }
    return NULL;
}

/* Each of these describes the fact's row, and returns false if the table has none for it. */

static bool by_variable(Collector *collector, const Fact *fact, MemoryRow *row)
{
    const DataRegion *region = &collector->use->analysis->profile->data_regions.items[fact->region];
    row->name = region->variable;
    row->path = region->path;
    return *row->name;
}

static bool by_field(Collector *collector, const Fact *fact, MemoryRow *row)
{
    const Analysis *analysis = collector->use->analysis;
    buffer_truncate(&collector->name, 0);
    access_append_name(analysis->profile, access_of_total(analysis, collector->store, fact->total),
                       &collector->name);
    row->name = buffer_text(&collector->name);
    return *row->name;
}

static bool by_mapping(Collector *collector, const Fact *fact, MemoryRow *row)
{
    static const char *const kinds[REGION_KIND_COUNT] = {"unknown",   "heap", "stack",
                                                         "anonymous", "file", "kernel"};
    const DataRegion *region = &collector->use->analysis->profile->data_regions.items[fact->region];
    row->name = kinds[region->kind];
    row->path = region->path;
    return true;
}

static bool by_line(Collector *collector, const Fact *fact, MemoryRow *row)
{
    const Analysis *analysis = collector->use->analysis;
    const Link *leaf = analysis_leaf(analysis, fact->total);
    const Frame *frame = &analysis->profile->frames.items[leaf->frame];
    row->name = analysis->labels.items[leaf->label].name;
    row->place = (CostSite){.label = leaf->label,
                            .module = analysis->profile->locations.items[leaf->location].module,
                            .file = frame->file,
                            .line = frame->line};
    return frame->file && frame->line;
}

static bool by_function(Collector *collector, const Fact *fact, MemoryRow *row)
{
    by_line(collector, fact, row);
    row->place.file = row->place.line = 0;
    return true;
}

static void add_cell(MemoryCell *sum, MemoryCell cell)
{
    amount_add(&sum->amount, cell.amount);
    sum->latency += cell.latency;
}

static void add_fact(const Profile *profile, MemorySums *sums, const Fact *fact)
{
    add_cell(&sums->all, fact->cell);
    add_cell(&sums->levels[profile->totals.items[fact->total].level], fact->cell);
}

static int compare_rows(const void *left, const void *right)
{
    const MemoryRow *a = left, *b = right;
    if (a->sums.all.amount.weight != b->sums.all.amount.weight)
        return COMPARE(b->sums.all.amount.weight, a->sums.all.amount.weight);
    int by_name = strcmp(a->name, b->name), by_path = strcmp(a->path, b->path);
    return by_name ? by_name : by_path ? by_path : COMPARE(a->place.line, b->place.line);
}

static int compare_sites(const void *left, const void *right)
{
    const CostSite *a = left, *b = right;
    if (a->amount.weight != b->amount.weight)
        return COMPARE(b->amount.weight, a->amount.weight);
    return a->label != b->label ? COMPARE(a->label, b->label) : COMPARE(a->line, b->line);
}

/* `numbers` has each fact's row, from 1. */
static void add_sites(Collector *collector, MemoryRows *rows, const uint32_t *numbers)
{
    SCOPED(row_index_free) RowIndex places = {0};
    for (size_t at = 0; at < collector->facts.count; at++) {
        MemoryRow *row = numbers[at] ? &rows->items[numbers[at] - 1] : NULL;
        if (!row || row->sums.all.amount.weight < collector->use->least)
            continue;
        const Fact *fact = &collector->facts.items[at];
        CostSite site = access_site(collector->use->analysis, collector->store, fact->total);
        uint32_t key[] = {numbers[at], site.label, site.file, site.line};
        Id *place = row_index_slot(&places, key, sizeof key);
        if (!*place)
            *place = table_add(&row->sites, site) + 1;
        amount_add(&row->sites.items[*place - 1].amount, fact->cell.amount);
    }
    VEC_EACH (row, rows)
        vec_sort(&row->sites, compare_sites);
}

static void fill_table(Collector *collector, MemoryTable table)
{
    static bool (*const describers[MEMORY_TABLE_COUNT])(Collector *, const Fact *, MemoryRow *) = {
        by_variable, by_field, by_mapping, by_function, by_line};
    MemoryUse *use = collector->use;
    MemoryRows *rows = &use->tables[table];
    SCOPED(interner_free) Interner keys = {0};
    AUTO_BUFFER Buffer key = {0};
    AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, collector->facts.count + 1);
    for (size_t at = 0; at < collector->facts.count; at++) {
        const Fact *fact = &collector->facts.items[at];
        MemoryRow row = {.path = ""};
        if (!describers[table](collector, fact, &row))
            continue;
        buffer_truncate(&key, 0);
        buffer_format(&key, "%s\n%s\n%u %u %u", row.name, row.path, row.place.label, row.place.file,
                      row.place.line);
        bool is_new;
        numbers[at] = interner_add(&keys, key.data, key.length, &is_new);
        if (is_new) {
            row.name = arena_string(&use->names, row.name);
            vec_push(rows, row);
        }
        add_fact(use->analysis->profile, &rows->items[numbers[at] - 1].sums, fact);
    }
    if (table < MEMORY_BY_FUNCTION)
        add_sites(collector, rows, numbers);
    vec_sort(rows, compare_rows);
}

Error *memory_use_collect(const Analysis *analysis, LabelId function, uint64_t least,
                          MemoryUse *use)
{
    *use = (MemoryUse){.analysis = analysis, .least = least};
    AUTO_CODE_STORE CodeStore *store = NULL;
    TRY(code_store_open(analysis->profile, &store));
    Collector collector = {.use = use, .store = store};
    TRY(collect_facts(&collector, function));
    VEC_EACH (fact, &collector.facts)
        add_fact(analysis->profile, &use->sums, fact);
    for (MemoryTable table = 0; table < (use->is_estimated ? 1 : MEMORY_TABLE_COUNT); table++)
        fill_table(&collector, table);
    vec_free(&collector.facts);
    buffer_free(&collector.name);
    use->shared = shared_lines_find(analysis, store, function, least);
    return code_store_check(store);
}

void memory_use_free(MemoryUse *use)
{
    for (MemoryTable table = 0; table < MEMORY_TABLE_COUNT; table++) {
        VEC_EACH (row, &use->tables[table])
            vec_free(&row->sites);
        vec_free(&use->tables[table]);
    }
    shared_lines_free(&use->shared);
    arena_free(&use->names);
}
