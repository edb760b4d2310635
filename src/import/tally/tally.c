#include "import/tally/tally.h"

#include "import/tally/wall_tally.h"
#include "input/records/branch_entry.h"

enum {
    NEAR_AHEAD = 4, /* entries, for prefetching */
    FAR_AHEAD = 8,
};

static const char off_cpu_name[] = "off-cpu";

static Id add_event(Profile *profile, const PerfEvent *event)
{
    EventKind kind = event->is_off_cpu ? EVENT_OFF_CPU
                     : event->is_clock ? EVENT_CPU_TIME
                                       : EVENT_COUNT_OF_THINGS;
    const char *name = event->is_off_cpu ? off_cpu_name : profile_text(profile, event->name);
    return table_add(&profile->events, (Event){.name = name, .kind = kind, .scale = 1});
}

void tally_events(Tally *tally, const PerfHeader *header)
{
    Profile *profile = tally->builder->profile;
    tally->data.globals.profile = profile;
    tally->data.globals.modules = tally->modules;
    vec_resize(&tally->events, header->events.count);
    bool serves_wall = false, shows_switches = false;
    VEC_EACH (entry, &header->events) {
        const PerfEvent *event = *entry;
        TalliedEvent *tallied = &tally->events.items[event->index];
        tallied->marks_switch = event_marks_switch(event);
        tally->has_own_off_cpu |= event->is_off_cpu;
        serves_wall |= tallied->serves_wall = event_serves_wall(event);
        shows_switches |= tallied->marks_switch && !tallied->serves_wall;
        if (!tallied->row && !event->is_dummy && !tallied->serves_wall)
            tallied->row = add_event(profile, event);
        const char **name = &profile->events.items[tallied->row].name;
        if (tallied->row && !event->is_off_cpu && strcmp(*name, event->name) != 0)
            *name = profile_text(profile, event->name);
    }
    tally->omits_off_cpu = tally->has_own_off_cpu || (serves_wall && !shows_switches);
    wall_tally_events(tally, header);
}

static Id event_row(Tally *tally, const PerfSample *sample)
{
    Profile *profile = tally->builder->profile;
    Id *row = &tally->events.items[sample->event->index].row;
    if (!*row)
        *row = table_add(&profile->events, (Event){.name = "dummy", .scale = 1});
    profile->events.items[*row].precise |= sample->exact_ip;
    profile->events.items[*row].derived = sample->event != sample->layout;
    return *row;
}

Id tally_thread(Tally *tally, Task *task)
{
    if (task->row)
        return task->row;
    Profile *profile = tally->builder->profile;
    Program *program = task->program;
    if (!program->row)
        program->row =
            table_add(&profile->processes,
                      (Process){.recording = tally->recording, .pid = program->pid, .name = ""});
    profile->processes.items[program->row].name = profile_text(profile, task->program_name);
    Thread thread = {.process = program->row,
                     .tid = task->tid,
                     .name = profile_text(profile, task->name),
                     .idle = task->tid == 0};
    return task->row = table_add(&profile->threads, thread);
}

static Id add_location(Tally *tally, Site *site)
{
    ProfileBuilder *builder = tally->builder;
    Id module = modules_row(tally->modules, site->module, builder->profile);
    Location location = {
        .address = site->address, .module = module, .kind = site->kind, .version = site->version};
    if (site->module->symbol) {
        Function function = {
            .module = module, .raw = site->module->symbol, .origin = ORIGIN_KERNEL};
        location.frame =
            builder_frame(builder, (Frame){.function = builder_function(builder, &function)});
    }
    return site->location = builder_location(builder, location);
}

static inline Id location_row(Tally *tally, Site *site)
{
    return site->location ? site->location : add_location(tally, site);
}

/* Successive samples mostly share their outer frames, which then need no look-up. */
static inline Id descend(Tally *tally, size_t depth, Id parent, Id location)
{
    if (depth < tally->last_path.count && tally->last_path.items[depth].location == location)
        return tally->last_path.items[depth].stack;
    PathStep step = {location, builder_stack(tally->builder, parent, location)};
    tally->last_path.count = depth;
    vec_push(&tally->last_path, step);
    return step.stack;
}

Id tally_stack(Tally *tally, const Entry *entry, const SiteVec *lists)
{
    const Walk *walk = &entry->walk;
    Site *const *sites = lists[entry->walker].items;
    Id stack = 0;
    size_t depth = 0;
    for (size_t at = 0; at < walk->count; at++)
        __builtin_prefetch(&sites[walk->first + at]->location);
    if (walk->is_cut)
        stack =
            descend(tally, depth++, 0, builder_marker(tally->builder, walk->cut, walk->cut_detail));
    for (size_t at = walk->count; at-- > 0;)
        stack = descend(tally, depth++, stack, location_row(tally, sites[walk->first + at]));
    return stack;
}

Error *tally_add(Tally *tally, StackTotal amount, Sample sample)
{
    sample.total = builder_count_again(tally->builder, &amount, sample.total);
    if (!sample.total)
        return error_new("the samples' weights add up to more than 2^63, so the file is damaged; "
                         "record again");
    sample.time = MIN(sample.time - MIN(sample.time, tally->first_time), INT64_MAX);
    sample.weight = amount.weight;
    vec_push(&tally->pending, sample);
    return NULL;
}

static Error *add_wait(Tally *tally, const Wait *wait)
{
    if (tally->omits_off_cpu)
        return NULL;
    if (!tally->off_cpu) {
        Event event = {.name = off_cpu_name, .kind = EVENT_OFF_CPU, .scale = 1, .derived = true};
        tally->off_cpu = table_add(&tally->builder->profile->events, event);
    }
    StackTotal amount = {.event = tally->off_cpu,
                         .thread = wait->thread,
                         .stack = wait->stack,
                         .sampled = 0,
                         .samples = 1,
                         .weight = wait->end - wait->start};
    return tally_add(tally, amount, (Sample){.time = wait->end, .cpu = -1});
}

/* A group's raw data is its leader's. */
static TagLists tags_of(Tally *tally, const PerfSample *sample, Id event)
{
    if (!sample->raw.left || sample->event != sample->layout || !sample->layout->format)
        return (TagLists){0};
    tally->tags.profile = tally->builder->profile;
    return argument_tags_take(&tally->events.items[sample->event->index].arguments, &tally->tags,
                              event, sample);
}

/* A group's members share their leader's branches. */
static Id branches_of(Tally *tally, const Entry *entry, const SiteVec *lists)
{
    const PerfSample *sample = &entry->record->sample;
    if (!sample->layout->has_branches)
        return 0;
    if (sample->repeats)
        return tally->branches.last;
    Site *const *ends = lists[entry->walker].items + entry->walk.first + entry->walk.count;
    bool has_predictions = false;
    BranchEntry taken;
    for (Cursor entries = sample->branches; branch_entry_next(&entries, &taken); ends += 2) {
        Id source = location_row(tally, ends[0]), target = location_row(tally, ends[1]);
        vec_push(&tally->branches.entries, (Branch){source, target, 1, taken.is_mispredicted});
        has_predictions |= taken.is_mispredicted || taken.is_predicted;
    }
    branch_tally_end_stack(&tally->branches, tally->builder->profile, has_predictions);
    return tally->branches.last;
}

/* Fetches a later sample's slot, and for a nearer one the total that its slot names. */
static void prefetch_totals(const Tally *tally, const Entry *entry)
{
    const Map *known = &tally->totals_by_walk;
    if (!known->slots)
        return;
    uint64_t later = hash_mix(entry[FAR_AHEAD].walk.hash);
    __builtin_prefetch(&known->slots[later & (known->capacity - 1)]);
    Id id = map_get(known, entry[NEAR_AHEAD].walk.hash);
    const StackTotal *total = &tally->builder->profile->totals.items[id];
    __builtin_prefetch(total);
    __builtin_prefetch((const char *)(total + 1) - 1);
}

/* The estimate of a sample's data address reads its registers. */
static void prefetch_registers(const Entry *entry)
{
    __builtin_prefetch(entry[FAR_AHEAD].record);
    __builtin_prefetch(&entry[FAR_AHEAD].record->sample.registers);
    const PerfRecord *record = entry[NEAR_AHEAD].record;
    for (size_t at = 0; record->kind == PERF_SAMPLE && at < record->sample.registers.left;
         at += CACHE_LINE_SIZE)
        __builtin_prefetch(record->sample.registers.at + at);
}

static Error *tally_sample(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    const PerfRecord *record = entry->record;
    const PerfSample *sample = &record->sample;
    tally->has_foreign_dumps |= entry->walk.is_foreign;
    /* Most stacks recur, and one look-up then stands for one at each frame. */
    Id like = 0;
    if (entry->walk.count) {
        like = map_get(&tally->totals_by_walk, entry->walk.hash);
        tally->last_stack = like ? tally->builder->profile->totals.items[like].stack
                                 : tally_stack(tally, entry, sites);
        tally->last_sampled = entry->walk.sampled ? location_row(tally, entry->walk.sampled) : 0;
        tally->last_site = entry->walk.sampled ? entry->walk.sampled
                                               : sites[entry->walker].items[entry->walk.first];
    }
    StackTotal amount = {.event = event_row(tally, sample),
                         .thread = tally_thread(tally, entry->task),
                         .stack = tally->last_stack,
                         .sampled = tally->last_sampled,
                         .samples = 1,
                         .weight = sample->weight};
    TagLists tags = tags_of(tally, sample, amount.event);
    amount.tags = tags.of_total;
    Sample row = {.time = record->time,
                  .total = like,
                  .cpu = record->cpu,
                  .tags = tags.of_sample,
                  .branches = branches_of(tally, entry, sites)};
    DataSample data = {record, entry->spaces.user, tally->last_site};
    if (sample->layout->is_of_memory)
        data_tally_describe(&tally->data, data, &amount, &row);
    TRY(tally_add(tally, amount, row));
    if (entry->walk.count && vec_last(&tally->pending).total != like)
        map_put(&tally->totals_by_walk, entry->walk.hash, vec_last(&tally->pending).total);
    if (amount.region || sample->abi == PERF_ABI_64)
        data_tally_add(&tally->data, data, &vec_last(&tally->pending));

    Wait wait;
    if (tally->events.items[sample->event->index].marks_switch && sample->event == sample->layout &&
        waits_take_sample(&tally->waits, record, amount.thread, amount.stack, &wait))
        return add_wait(tally, &wait);
    return NULL;
}

static Error *tally_entry(Tally *tally, const Entry *entry, const SiteVec *sites)
{
    const PerfRecord *record = entry->record;
    if (record->kind == PERF_FORK || record->kind == PERF_EXIT) {
        waits_take_task(&tally->waits, record);
        return NULL;
    }
    if (!tally->first_time)
        tally->first_time = record->time;
    tally->last_time = MAX(tally->last_time, record->time);
    if (record->kind == PERF_SAMPLE)
        return tally->events.items[record->sample.event->index].serves_wall
                   ? NULL
                   : tally_sample(tally, entry, sites);
    Wait wait;
    if (waits_take_switch(&tally->waits, record, tally_thread(tally, entry->task), &wait))
        return add_wait(tally, &wait);
    return NULL;
}

static Error *pass_on_samples(Tally *tally)
{
    size_t count = tally->pending.count;
    tally->pending.count = 0;
    return count ? tally->sink.take(tally->sink.context, tally->pending.items, count) : NULL;
}

Error *tally_entries(Tally *tally, const Entry *entries, size_t count, const SiteVec *sites)
{
    for (size_t at = 0; at < count; at++) {
        if (at + FAR_AHEAD < count) {
            prefetch_totals(tally, &entries[at]);
            prefetch_registers(&entries[at]);
        }
        TRY(tally_entry(tally, &entries[at], sites));
        if (tally->wall)
            TRY(wall_tally_entry(tally, &entries[at], sites));
    }
    return pass_on_samples(tally);
}

Error *tally_finish(Tally *tally)
{
    Wait wait;
    for (size_t cursor = 0; waits_end_next(&tally->waits, &cursor, tally->last_time, &wait);)
        TRY(add_wait(tally, &wait));
    if (tally->wall)
        TRY(wall_tally_finish(tally));
    data_tally_finish(&tally->data);
    /* No stack or total is added after this, and the passes need the memory. */
    data_tally_free(&tally->data);
    tally->data = (DataTally){0};
    map_free(&tally->totals_by_walk);
    map_free(&tally->builder->totals);
    map_free(&tally->builder->stacks);
    return pass_on_samples(tally);
}

void tally_forget(Tally *tally, Sample *kept, size_t count)
{
    AUTO_VEC IdPointers held = {0};
    vec_push(&held, &tally->last_stack);
    waits_find_stacks(&tally->waits, &held);
    if (tally->wall)
        wall_tally_find_stacks(tally, &held);
    data_tally_forget(&tally->data);
    trim_to_samples(tally->builder->profile, kept, count, &held);
    builder_reindex(tally->builder);
    map_free(&tally->totals_by_walk);
    tally->last_path.count = 0;
}

void tally_free(Tally *tally)
{
    VEC_EACH (event, &tally->events)
        argument_tags_free(&event->arguments);
    data_tally_free(&tally->data);
    tag_builder_free(&tally->tags);
    branch_tally_free(&tally->branches);
    vec_free(&tally->events);
    waits_free(&tally->waits);
    wall_tally_free(tally->wall);
    map_free(&tally->totals_by_walk);
    vec_free(&tally->last_path);
    vec_free(&tally->pending);
}
