#include "profile/validate.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "profile/cell.h"

enum {
    /* Markers and a kernel part come on top of the frames that an import keeps. */
    DEEPEST_STACK = 2 * LIMIT_STACK_DEPTH,
    /* Inline chains and repairs multiply a stack row into frames, which a small hostile file could
     * use to fill memory. Real profiles stay below a tenth of this. */
    FRAMES_PER_STACK_ROW = 128,
    FRAMES_ALWAYS_ALLOWED = 1 << 22,
};

/* These two return the index of the first of `count` rows whose cell is not valid, or `count`. */

static size_t check_runs(const Table *table, const Column *column, const char *rows, size_t count,
                         uint64_t bound)
{
    size_t at = 0;
    for (; at < count; at++, rows += table->row_size) {
        uint64_t first = cell_number(column, rows), length = cell_number(column + 1, rows);
        if (length && (!first || first >= bound || length > bound - first))
            break;
    }
    return at;
}

static size_t check_values(const Table *table, const Column *column, const char *rows, size_t count,
                           uint64_t bound)
{
    const Column known = *column; /* so that its fields stay in registers */
    uint64_t least = known.is_required, range = bound - least;
    size_t at = 0, stride = table->row_size;
    /* A value below the least wraps around, so one comparison tests both ends. */
    for (; at < count && cell_number(&known, rows) - least < range; at++) {
        rows += stride;
        range += known.is_earlier;
    }
    return at;
}

Error *impossible_cell(const Table *table, uint64_t id, const char *column)
{
    return error_new("row %ju of table %s has an impossible %s", (uintmax_t)id, table->name,
                     column);
}

Error *validate_rows(const Profile *profile, const Table *table, const void *rows, size_t count,
                     uint64_t first_id)
{
    EACH_COLUMN (column, table) {
        uint64_t bound = column->is_earlier ? first_id
                         : column->target   ? table_rows(column->target, profile).count
                                            : column->bound;
        if (!bound)
            continue;
        size_t at = (column->type == COLUMN_RUN ? check_runs : check_values)(table, column, rows,
                                                                             count, bound);
        if (at < count)
            return impossible_cell(table, first_id + at, column->name);
    }
    return NULL;
}

enum {
    ROWS_IN_CACHE = 256,
    SLICES = 8,
};

static Error *validate_slice(const Profile *profile, const Table *const *tables, size_t slice,
                             size_t slices)
{
    EACH_TABLE (table, tables) {
        TableRows rows = table_rows(table, profile);
        if (rows.count > LIMIT_TABLE_ROWS)
            return error_new("table %s has more than %d rows", table->name, LIMIT_TABLE_ROWS);
        size_t stop = rows.count * (slice + 1) / slices;
        for (size_t id = MAX(rows.count * slice / slices, 1); id < stop; id += ROWS_IN_CACHE)
            TRY(validate_rows(profile, table, row_at(table, rows, id),
                              MIN(ROWS_IN_CACHE, stop - id), id));
    }
    return NULL;
}

Error *validate_tables(const Profile *profile, const Table *const *tables)
{
    return validate_slice(profile, tables, 0, 1);
}

/* By frame: the length of its inline chain, up to one more than the limit. The caller frees. */
static uint16_t *measure_chains(const Profile *profile)
{
    uint16_t *lengths = NEW_ARRAY(uint16_t, profile->frames.count);
    EACH_ID (id, &profile->frames)
        lengths[id] =
            (uint16_t)(MIN(lengths[profile->frames.items[id].caller], LIMIT_INLINE_DEPTH) + 1);
    return lengths;
}

uint64_t profile_frame_count(const Profile *profile)
{
    AUTO_FREE uint16_t *chains = measure_chains(profile);
    AUTO_FREE uint16_t *lengths = NEW_ARRAY(uint16_t, profile->locations.count);
    EACH_ID (id, &profile->locations)
        lengths[id] = chains[profile->locations.items[id].frame];
    AUTO_FREE uint64_t *inferred_before = NEW_ARRAY(uint64_t, profile->inferred.count + 1);
    EACH_ID (id, &profile->inferred)
        inferred_before[id + 1] =
            inferred_before[id] + lengths[profile->inferred.items[id].location];

    AUTO_FREE uint64_t *added = NEW_ARRAY(uint64_t, profile->edges.count);
    EACH_ID (id, &profile->edges) {
        const Edge *edge = &profile->edges.items[id];
        if (edge->inferred_count)
            added[id] = inferred_before[edge->first_inferred + edge->inferred_count] -
                        inferred_before[edge->first_inferred];
    }

    uint64_t frames = 0;
    VEC_EACH (stack, &profile->stacks)
        if (__builtin_add_overflow(frames, lengths[stack->location] + added[stack->edge], &frames))
            return UINT64_MAX;
    return frames;
}

static Error *check_expansion(const Profile *profile)
{
    AUTO_FREE uint16_t *chains = measure_chains(profile);
    EACH_ID (id, &profile->frames)
        if (chains[id] > LIMIT_INLINE_DEPTH)
            return error_new("an inline chain is longer than %d frames", LIMIT_INLINE_DEPTH);
    if (profile_frame_count(profile) >
        FRAMES_ALWAYS_ALLOWED + (uint64_t)FRAMES_PER_STACK_ROW * profile->stacks.count)
        return error_new("its stacks expand to over %d frames a row", FRAMES_PER_STACK_ROW);
    return NULL;
}

static Error *check_depths(const Profile *profile)
{
    AUTO_FREE uint16_t *depths = NEW_ARRAY(uint16_t, profile->stacks.count);
    EACH_ID (id, &profile->stacks) {
        depths[id] = (uint16_t)(depths[profile->stacks.items[id].parent] + 1);
        if (depths[id] > DEEPEST_STACK)
            return error_new("a stack is deeper than %d frames", DEEPEST_STACK);
    }
    EACH_ID (id, &profile->edges)
        if (profile->edges.items[id].dropped > DEEPEST_STACK)
            return error_new("a repair drops more than %d frames", DEEPEST_STACK);
    return NULL;
}

static bool add_within_range(uint64_t *sum, uint64_t amount)
{
    return !__builtin_add_overflow(*sum, amount, sum) && *sum <= INT64_MAX;
}

static Error *check_sums(const Profile *profile)
{
    EACH_ID (id, &profile->events)
        if (!profile->events.items[id].scale)
            return error_new("event %s has a scale of 0", profile->events.items[id].name);
    AUTO_FREE uint64_t *weights = NEW_ARRAY(uint64_t, profile->events.count);
    uint64_t samples = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        if (!add_within_range(&samples, total->samples) ||
            !add_within_range(&weights[total->event], total->weight))
            return error_new("the total of event %s does not fit in 63 bits",
                             profile->events.items[total->event].name);
    }
    return NULL;
}

typedef struct {
    const Profile *profile;
    Error *errors[SLICES];
} Checks;

static void check_slice(void *context, size_t slice, unsigned worker)
{
    (void)worker;
    Checks *checks = context;
    checks->errors[slice] = validate_slice(checks->profile, all_tables(), slice, SLICES);
}

static Error *(*const limits[])(const Profile *) = {check_expansion, check_depths, check_sums};

static void check_limit(void *context, size_t limit, unsigned worker)
{
    (void)worker;
    Checks *checks = context;
    checks->errors[limit] = limits[limit](checks->profile);
}

static Error *first_error(const Profile *profile, size_t count, ParallelTask *check)
{
    Checks checks = {.profile = profile};
    parallel_for(count, profile_jobs(profile), check, &checks);
    Error *first = NULL;
    for (size_t at = 0; at < count; at++)
        if (first)
            error_free(checks.errors[at]);
        else
            first = checks.errors[at];
    return first;
}

Error *profile_validate(const Profile *profile)
{
    TRY(first_error(profile, SLICES, check_slice));
    return first_error(profile, COUNT_OF(limits), check_limit);
}
