#include "profile/build/builder.h"

#include "profile/cell.h"

Id *row_index_slot(RowIndex *index, const void *key, size_t size)
{
    uint32_t number = interner_add(&index->keys, key, size, NULL);
    if (number > index->ids.count)
        vec_push(&index->ids, 0);
    return &index->ids.items[number - 1];
}

void row_index_free(RowIndex *index)
{
    interner_free(&index->keys);
    vec_free(&index->ids);
}

Id builder_file(ProfileBuilder *builder, const char *path)
{
    if (!path || !*path)
        return 0;
    Id *id = row_index_slot(&builder->files, path, strlen(path));
    if (!*id) {
        SourceFile file = {profile_text(builder->profile, path)};
        *id = table_add(&builder->profile->files, file);
    }
    return *id;
}

Id builder_function(ProfileBuilder *builder, const Function *function)
{
    AUTO_BUFFER Buffer key = {0};
    uint32_t numbers[] = {function->module, function->file, function->line, function->kind};
    buffer_append(&key, numbers, sizeof numbers);
    buffer_add(&key, function->raw);
    Id *id = row_index_slot(&builder->functions, key.data, key.length);
    if (!*id) {
        Profile *profile = builder->profile;
        Function row = *function;
        row.raw = profile_text(profile, row.raw);
        row.name = row.name ? profile_text(profile, row.name) : row.raw;
        row.key = row.key ? profile_text(profile, row.key) : row.raw;
        row.debug_name = profile_text(profile, row.debug_name);
        *id = table_add(&profile->functions, row);
    }
    return *id;
}

Id builder_frame(ProfileBuilder *builder, Frame frame)
{
    Id *id = row_index_slot(&builder->frames, &frame, sizeof frame);
    if (!*id)
        *id = table_add(&builder->profile->frames, frame);
    return *id;
}

Id builder_unknown_frame(ProfileBuilder *builder, Id module, Origin origin)
{
    Function unknown = {
        .module = module, .raw = "[unknown]", .kind = FUNCTION_UNKNOWN, .origin = origin};
    return builder_frame(builder, (Frame){.function = builder_function(builder, &unknown)});
}

Id builder_location(ProfileBuilder *builder, Location location)
{
    uint64_t key[] = {location.address, map_pair(location.module, location.frame),
                      map_pair(location.version, location.kind)};
    Id *id = row_index_slot(&builder->locations, key, sizeof key);
    if (!*id)
        *id = table_add(&builder->profile->locations, location);
    return *id;
}

Id builder_marker(ProfileBuilder *builder, LocationKind kind, uint64_t address)
{
    Function marker = {.raw = location_kind_is_cut(kind) ? "[truncated]" : "[missing caller]",
                       .kind = FUNCTION_MARKER};
    Id frame = builder_frame(builder, (Frame){.function = builder_function(builder, &marker)});
    return builder_location(builder, (Location){.address = address, .frame = frame, .kind = kind});
}

static uint32_t number_pair(Map *numbers, uint32_t high, uint32_t low)
{
    return map_get_or_put(numbers, map_pair(high, low), (uint32_t)numbers->count + 1);
}

/* One number for a total's stack and its attributes, which are the columns after event, thread and
 * stack. Most totals have none, and their number is the stack. */
static uint32_t number_place(ProfileBuilder *builder, const StackTotal *row)
{
    uint32_t place = row->stack;
    for (const Column *column = total_table.columns + 3; column->name; column++) {
        uint64_t key[] = {column->is_sum ? 0 : cell_number(column, row),
                          map_pair((uint32_t)column->offset, place)};
        if (key[0]) /* the top bit tells these numbers from stacks */
            place = interner_add(&builder->total_places, key, sizeof key, NULL) | 1U << 31;
    }
    return place;
}

static inline uint64_t total_key(ProfileBuilder *builder, const StackTotal *row)
{
    uint32_t kind = number_pair(&builder->total_kinds, row->event, row->thread);
    return map_pair(kind, number_place(builder, row));
}

static bool totals_agree(const StackTotal *a, const StackTotal *b)
{
    EACH_COLUMN (column, &total_table)
        if (!column->is_sum && cell_number(column, a) != cell_number(column, b))
            return false;
    return true;
}

Id builder_count_again(ProfileBuilder *builder, const StackTotal *amount, Id guess)
{
    if (amount->samples > INT64_MAX || amount->weight > INT64_MAX)
        return 0;
    Profile *profile = builder->profile;
    Id fresh = (Id)profile->totals.count, id = guess;
    if (!id || !totals_agree(&profile->totals.items[id], amount))
        id = map_get_or_put(&builder->totals, total_key(builder, amount), fresh);
    if (id == fresh)
        return table_add(&profile->totals, *amount);
    StackTotal *total = &profile->totals.items[id];
    if (total->samples + amount->samples > INT64_MAX || total->weight + amount->weight > INT64_MAX)
        return 0;
    total->samples += amount->samples;
    total->weight += amount->weight;
    return id;
}

Id builder_count(ProfileBuilder *builder, StackTotal amount)
{
    return builder_count_again(builder, &amount, 0);
}

static void forget_stacks(ProfileBuilder *builder)
{
    map_free(&builder->stacks);
    map_free(&builder->total_kinds);
    interner_free(&builder->total_places);
    map_free(&builder->totals);
}

void builder_reindex(ProfileBuilder *builder)
{
    const Profile *profile = builder->profile;
    forget_stacks(builder);
    EACH_ID (id, &profile->stacks) {
        const Stack *stack = &profile->stacks.items[id];
        map_put(&builder->stacks, map_pair(stack->parent, stack->location), id);
    }
    EACH_ID (id, &profile->totals)
        map_put(&builder->totals, total_key(builder, &profile->totals.items[id]), id);
}

void builder_free(ProfileBuilder *builder)
{
    row_index_free(&builder->files);
    row_index_free(&builder->functions);
    row_index_free(&builder->frames);
    row_index_free(&builder->locations);
    forget_stacks(builder);
}
