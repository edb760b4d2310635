#include "import/tally/data_tally.h"

#include "import/tally/data_source.h"
#include "input/records/format.h"

#include <inttypes.h>

enum {
    /* An estimate needs this many samples, and one in so many of all. */
    LEAST_SAMPLES = 10,
    VARIABLE_ONE_IN = 100,
    LINE_ONE_IN = 500,
    HOT_LINE_ONE_IN = 50, /* its fields are worth a thorough search */

    STACK_GROWTH = 8 << 20,
    RED_ZONE = 256,
};

typedef struct TalliedVariable {
    Global global;
    Id region;        /* 0 until it is needed */
    uint64_t samples; /* estimated */
} TalliedVariable;

typedef struct VariablePart {
    Id total;
    uint32_t variable;
    uint64_t samples;
} VariablePart;

static Id region_row(DataTally *tally, RegionKind kind, const char *path, const char *variable)
{
    Profile *profile = tally->globals.profile;
    AUTO_BUFFER Buffer key = {0};
    buffer_add_char(&key, (char)kind);
    buffer_append(&key, path, strlen(path) + 1);
    buffer_add(&key, variable);
    Id *row = row_index_slot(&tally->regions, key.data, key.length);
    if (!*row)
        *row = table_add(&profile->data_regions, (DataRegion){kind, profile_text(profile, path),
                                                              profile_text(profile, variable)});
    return *row;
}

/* 0 if the address is in no variable. */
static uint32_t variable_at(DataTally *tally, const UserSpace *space, uint64_t address)
{
    Global global = globals_find(&tally->globals, space, address);
    if (!global.symbol)
        return 0;
    uint32_t fresh = (uint32_t)tally->variables.count + 1;
    uint32_t number = map_get_or_put(&tally->variable_numbers,
                                     hash_mix(global.bias) ^ (uintptr_t)global.symbol, fresh);
    if (number == fresh)
        vec_push(&tally->variables, (TalliedVariable){.global = global});
    return number;
}

static Id variable_region(DataTally *tally, uint32_t number)
{
    TalliedVariable *variable = &tally->variables.items[number - 1];
    if (!variable->region) {
        AUTO_BUFFER Buffer name = {0};
        global_append_name(variable->global, &name);
        const Module *module = &tally->globals.profile->modules.items[variable->global.module];
        variable->region = region_row(tally, REGION_FILE, module->path, buffer_text(&name));
    }
    return variable->region;
}

static bool is_in_kernel(uint64_t address)
{
    return (int64_t)address < 0;
}

static Id mapping_region(DataTally *tally, DataSample sample, uint64_t address)
{
    if (!address || is_in_kernel(address))
        return region_row(tally, address ? REGION_KERNEL : REGION_UNKNOWN, "", "");
    const Mapping *mapping = address_space_next(sample.space->data, address);
    /* A stack grows after the fault that calls for it. */
    if (mapping && text_starts_with(mapping->path, "[stack") &&
        address + STACK_GROWTH >= mapping->start)
        return region_row(tally, REGION_STACK, "", "");
    if (!mapping || address < mapping->start)
        return region_row(tally, REGION_UNKNOWN, "", "");
    if (strcmp(mapping->path, "[heap]") == 0)
        return region_row(tally, REGION_HEAP, "", "");
    if (*mapping->path)
        return region_row(tally, REGION_FILE, mapping->path, "");

    /* Other threads' stacks are plain memory, which the kernel may join to its neighbours. */
    const Module *module = &tally->globals.profile->modules.items[sample.site->module->row];
    const ArchitectureInfo *info = architecture_info(module->architecture);
    uint64_t top = info ? sample_register(&sample.record->sample, info, info->stack_pointer) : 0;
    bool is_stack = top >= mapping->start && top < mapping->end && address + RED_ZONE >= top &&
                    address - top + RED_ZONE < STACK_GROWTH;
    return region_row(tally, is_stack ? REGION_STACK : REGION_ANONYMOUS, "", "");
}

/* A group's access is its leader's. */
void data_tally_describe(DataTally *tally, DataSample sample, StackTotal *total, Sample *row)
{
    const PerfSample *fields = &sample.record->sample;
    if (fields->event != fields->layout)
        return;
    PerfAccess access = fields->access;
    total->level = data_source_level(access.source);
    if (!total->level && (!access.address || fields->event->type == EVENT_TYPE_HARDWARE))
        return;
    uint32_t variable = variable_at(tally, sample.space, access.address);
    total->region =
        variable ? variable_region(tally, variable) : mapping_region(tally, sample, access.address);
    row->address = access.address;
    row->latency = access.latency;
}

/* The others are sampled at the start of an instruction, or in the kernel. */
static bool interrupts(const PerfEvent *event)
{
    return event->is_clock ||
           (event->type != EVENT_TYPE_SOFTWARE && event->type != EVENT_TYPE_TRACEPOINT);
}

static void count_variable(DataTally *tally, Id total, uint32_t variable)
{
    uint32_t fresh = (uint32_t)tally->parts.count + 1;
    uint32_t number = map_get_or_put(&tally->part_numbers, map_pair(total, variable), fresh);
    if (number == fresh)
        vec_push(&tally->parts, (VariablePart){total, variable, 0});
    tally->parts.items[number - 1].samples++;
    tally->variables.items[variable - 1].samples++;
}

void data_tally_add(DataTally *tally, DataSample sample, const Sample *row)
{
    const Profile *profile = tally->globals.profile;
    const PerfSample *fields = &sample.record->sample;
    const StackTotal *total = &profile->totals.items[row->total];
    bool is_measured = total->region;
    if (tally->is_off || !interrupts(fields->layout))
        return;
    tally->eligible += !is_measured;
    if (!is_measured && sample.record->mode != PERF_MODE_USER)
        return;
    Binary *binary = tally->globals.modules->binaries.items[sample.site->module->row];
    const SiteAccess *access =
        is_measured && !fields->exact_ip
            ? NULL
            : site_access_find(&tally->accesses, binary, sample.site, fields->exact_ip);
    uint64_t address = row->address;
    if (!is_measured && access)
        address = site_access_address(access, binary, sample.site, fields);
    if (!address)
        return;

    LineUse use = {.address = address,
                   .total = row->total,
                   .tid = sample.record->tid,
                   .global = variable_at(tally, sample.space, address),
                   .size = access ? access->memory.size : 0,
                   .writes = (access && access->writes) ||
                             (is_measured && data_source_writes(fields->access.source)),
                   .is_measured = is_measured};
    if (use.global && !is_measured)
        count_variable(tally, row->total, use.global);
    Id process = is_in_kernel(address) ? 0 : profile->threads.items[total->thread].process;
    sharing_add(&tally->sharing, (LineAccess){use, row->time, process, row->latency,
                                              total->level == MEMORY_OTHER_CORE});
}

static const char *field_name(DataTally *tally, const SharedUse *shared)
{
    const LineUse *use = &shared->use;
    bool is_hot = shared->line_samples >= tally->eligible / HOT_LINE_ONE_IN;
    Profile *profile = tally->globals.profile;
    Global global = tally->variables.items[use->global - 1].global;
    AUTO_BUFFER Buffer name = {0};
    global_append_name(global, &name);
    uint64_t offset = use->address - global.bias - global.symbol->start;
    if (!globals_append_field(&tally->globals, global, use->address,
                              profile->totals.items[use->total].stack, is_hot, &name) &&
        global.symbol->end - global.symbol->start > use->size)
        buffer_format(&name, "+%" PRIu64, offset);
    return profile_text(profile, buffer_text(&name));
}

static void add_shared_lines(DataTally *tally)
{
    Profile *profile = tally->globals.profile;
    const SharedUses *uses =
        sharing_finish(&tally->sharing, MAX(LEAST_SAMPLES, tally->eligible / LINE_ONE_IN));
    VEC_EACH (shared, uses) {
        const LineUse *use = &shared->use;
        const StackTotal *total = &profile->totals.items[use->total];
        bool is_named = shared != uses->items && shared[-1].line == shared->line &&
                        shared[-1].use.address == use->address;
        DataTouch touch = {.total = use->total,
                           .samples = shared->samples,
                           .out_of = total->samples,
                           .region =
                               use->global ? variable_region(tally, use->global) : total->region,
                           .line = shared->line,
                           .address = use->address,
                           .offset = use->address % CACHE_LINE_SIZE,
                           .size = use->size,
                           .writes = use->writes,
                           .overlaps = shared->overlaps,
                           .latency = shared->latency,
                           .name = is_named      ? vec_last(&profile->data_touches).name
                                   : use->global ? field_name(tally, shared)
                                                 : ""};
        vec_push(&profile->data_touches, touch);
    }
}

void data_tally_finish(DataTally *tally)
{
    if (tally->is_off)
        return;
    Profile *profile = tally->globals.profile;
    uint64_t least = MAX(LEAST_SAMPLES, tally->eligible / VARIABLE_ONE_IN);
    VEC_EACH (part, &tally->parts) {
        if (tally->variables.items[part->variable - 1].samples < least)
            continue;
        DataTouch touch = {.total = part->total,
                           .samples = part->samples,
                           .out_of = profile->totals.items[part->total].samples,
                           .region = variable_region(tally, part->variable),
                           .name = ""};
        vec_push(&profile->data_touches, touch);
    }
    add_shared_lines(tally);
}

void data_tally_forget(DataTally *tally)
{
    tally->is_off = true;
}

void data_tally_free(DataTally *tally)
{
    globals_free(&tally->globals);
    site_accesses_free(&tally->accesses);
    sharing_free(&tally->sharing);
    row_index_free(&tally->regions);
    map_free(&tally->variable_numbers);
    vec_free(&tally->variables);
    map_free(&tally->part_numbers);
    vec_free(&tally->parts);
}
