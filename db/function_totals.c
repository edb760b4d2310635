#include "db/function_totals.h"

#include "base/memory.h"
#include "base/os/thread_pool.h"
#include "db/insert.h"
#include "db/views.h"
#include "names/short.h"
#include "profile/stack_walk.h"

#include <string.h>

/* Below this many stack totals SQL walks them soon enough, and the sums would swell the file. */
enum {
    MANY_TOTALS = 20000
};

typedef struct {
    Id merged_into;
    const char *text;
} ShortName;

typedef struct {
    Id event, function;
    uint32_t repaired;
    uint64_t self_samples, total_samples, self_weight, total_weight;
} FunctionTotal;

typedef VEC(FunctionTotal) FunctionTotalVec;

struct FunctionTotals {
    const Profile *profile;
    ThreadPool pool;
    ShortNames names;
    FunctionTotalVec recorded, repaired; /* from index 1; empty if they are not stored */
};

static const Table short_name_table = {
    "short_name", sizeof(ShortName),
    COLUMNS(REFERENCE(ShortName, merged_into, function_table), TEXT(ShortName, text))};

static const Table function_total_table = {
    "function_total", sizeof(FunctionTotal),
    COLUMNS(REFERENCE(FunctionTotal, event, event_table),
            REFERENCE(FunctionTotal, function, function_table), NUMBER(FunctionTotal, repaired),
            NUMBER(FunctionTotal, self_samples), NUMBER(FunctionTotal, total_samples),
            NUMBER(FunctionTotal, self_weight), NUMBER(FunctionTotal, total_weight))};

/* Moves a path from one total's stack to the next. A function's total is what is counted while it
 * is on the path, so recursion counts once. */
typedef struct {
    const Profile *profile;
    const Id *groups; /* NULL for recorded stacks, whose functions stay apart */
    Id event;
    uint64_t samples, weight; /* counted so far */
    U32Vec path, pending;     /* stacks */
    U32Vec marks;             /* for each stack of the path: where its entries start */
    U32Vec entries;           /* the rows of the path's functions, at their outermost frames */
    bool *has_stack, *has_function;
    uint32_t *places; /* by function: its latest row */
    FunctionTotalVec rows;
} Walk;

static FunctionTotal *row_of(Walk *walk, Id function)
{
    uint32_t *place = &walk->places[function];
    if (walk->rows.items[*place].event != walk->event)
        *place = table_add(&walk->rows, ((FunctionTotal){.event = walk->event,
                                                         .function = function,
                                                         .repaired = walk->groups != NULL}));
    return &walk->rows.items[*place];
}

static Id function_at(const Walk *walk, Id frame)
{
    Id function = walk->profile->frames.items[frame].function;
    return walk->groups ? walk->groups[function] : function;
}

static void enter_location(Walk *walk, Id location)
{
    const Profile *profile = walk->profile;
    for (Id frame = profile->locations.items[location].frame; frame;
         frame = profile->frames.items[frame].caller) {
        Id function = function_at(walk, frame);
        if (walk->has_function[function])
            continue;
        walk->has_function[function] = true;
        FunctionTotal *row = row_of(walk, function);
        row->total_samples -= walk->samples;
        row->total_weight -= walk->weight;
        vec_push(&walk->entries, walk->places[function]);
    }
}

static void enter(Walk *walk, Id id)
{
    const Profile *profile = walk->profile;
    const Stack *stack = &profile->stacks.items[id];
    const Edge *edge = &profile->edges.items[stack->edge];
    vec_push(&walk->path, id);
    vec_push(&walk->marks, (uint32_t)walk->entries.count);
    walk->has_stack[id] = true;
    for (uint32_t at = 0; walk->groups && at < edge->inferred_count; at++)
        enter_location(walk, profile->inferred.items[edge->first_inferred + at].location);
    enter_location(walk, stack->location);
}

static void leave_until(Walk *walk, Id stack)
{
    size_t kept = walk->entries.count;
    while (walk->path.count && vec_last(&walk->path) != stack) {
        walk->has_stack[walk->path.items[--walk->path.count]] = false;
        kept = walk->marks.items[--walk->marks.count];
    }
    while (walk->entries.count > kept) {
        FunctionTotal *row = &walk->rows.items[walk->entries.items[--walk->entries.count]];
        walk->has_function[row->function] = false;
        row->total_samples += walk->samples;
        row->total_weight += walk->weight;
    }
}

static Id caller_of(const Walk *walk, Id id)
{
    const Profile *profile = walk->profile;
    const Stack *stacks = profile->stacks.items;
    if (walk->groups)
        return repaired_parent(profile, id);
    Id parent = stacks[id].parent;
    return location_kind_is_cut(profile->locations.items[stacks[parent].location].kind) ? 0
                                                                                        : parent;
}

static void count(Walk *walk, const StackTotal *total)
{
    const Profile *profile = walk->profile;
    if (total->event != walk->event)
        leave_until(walk, 0);
    walk->event = total->event;
    Id stack = total->stack;
    for (; stack && !walk->has_stack[stack]; stack = caller_of(walk, stack))
        vec_push(&walk->pending, stack);
    leave_until(walk, stack);
    while (walk->pending.count)
        enter(walk, walk->pending.items[--walk->pending.count]);
    Id frame = profile->locations.items[profile->stacks.items[total->stack].location].frame;
    FunctionTotal *leaf = row_of(walk, function_at(walk, frame));
    leaf->self_samples += total->samples;
    leaf->self_weight += total->weight;
    walk->samples += total->samples;
    walk->weight += total->weight;
}

/* The totals by event and then by stack, in which order the path moves least. The caller frees. */
static Id *order_totals(const Profile *profile)
{
    const StackTotal *totals = profile->totals.items;
    size_t count = profile->totals.count;
    AUTO_FREE Id *by_stack = NEW_ARRAY(Id, count);
    AUTO_FREE uint32_t *firsts = NEW_ARRAY(uint32_t, profile->stacks.count + 1);
    EACH_ID (id, &profile->totals)
        firsts[totals[id].stack + 1]++;
    EACH_ID (id, &profile->stacks)
        firsts[id] += firsts[id - 1];
    EACH_ID (id, &profile->totals)
        by_stack[firsts[totals[id].stack]++] = id;
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, profile->events.count + 1);
    EACH_ID (id, &profile->totals)
        starts[totals[id].event + 1]++;
    EACH_ID (id, &profile->events)
        starts[id] += starts[id - 1];
    Id *order = NEW_ARRAY(Id, count);
    for (size_t at = 0; at + 1 < count; at++)
        order[starts[totals[by_stack[at]].event]++] = by_stack[at];
    return order;
}

static int compare_rows(const void *left, const void *right)
{
    const FunctionTotal *one = left, *other = right;
    int order = COMPARE(one->event, other->event);
    return order ? order : COMPARE(one->function, other->function);
}

static FunctionTotalVec add_up(const Profile *profile, const Id *order, const Id *groups)
{
    AUTO_FREE bool *has_stack = NEW_ARRAY(bool, profile->stacks.count);
    AUTO_FREE bool *has_function = NEW_ARRAY(bool, profile->functions.count);
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, profile->functions.count);
    Walk walk = {profile, groups, .has_stack = has_stack, .has_function = has_function,
                 .places = places};
    vec_push(&walk.rows, (FunctionTotal){0});
    size_t last = profile->totals.count - 1;
    for (size_t at = 0; at < last; at++) {
        __builtin_prefetch(&profile->totals.items[order[MIN(at + 8, last)]]);
        if (profile->totals.items[order[at]].stack)
            count(&walk, &profile->totals.items[order[at]]);
    }
    leave_until(&walk, 0);
    vec_sort(&walk.rows, compare_rows);
    vec_free(&walk.path);
    vec_free(&walk.pending);
    vec_free(&walk.marks);
    vec_free(&walk.entries);
    return walk.rows;
}

static void work_out(void *context)
{
    FunctionTotals *totals = context;
    const Profile *profile = totals->profile;
    totals->names = short_names_new(profile);
    if (profile->totals.count <= MANY_TOTALS)
        return;
    AUTO_FREE Id *order = order_totals(profile);
    totals->recorded = add_up(profile, order, NULL);
    totals->repaired = add_up(profile, order, totals->names.group);
}

FunctionTotals *function_totals_begin(const Profile *profile)
{
    FunctionTotals *totals = NEW(FunctionTotals);
    *totals = (FunctionTotals){profile, .pool.limit = 1};
    thread_pool_add(&totals->pool, (PoolJob){work_out, totals, true});
    return totals;
}

static int write_short_names(sqlite3 *db, const Profile *profile, const ShortNames *names)
{
    AUTO_FREE ShortName *rows = NEW_ARRAY(ShortName, profile->functions.count);
    EACH_ID (id, &profile->functions)
        if (names->group[id] != id)
            rows[id].merged_into = names->group[id];
        else if (strcmp(names->text[id], profile->functions.items[id].name) != 0)
            rows[id].text = names->text[id];
    return insert_rows(db, &short_name_table, rows + 1, profile->functions.count - 1);
}

static int write_totals(sqlite3 *db, const FunctionTotalVec *rows)
{
    return insert_rows(db, &function_total_table, rows->items + 1, rows->count - 1);
}

static int write_all(sqlite3 *db, const FunctionTotals *totals)
{
    bool stores_totals = totals->recorded.count;
    AUTO_BUFFER Buffer sql = {0};
    append_table_definition(&sql, &short_name_table, true);
    buffer_add_char(&sql, ';');
    if (stores_totals)
        append_table_definition(&sql, &function_total_table, true);
    views_append(&sql, stores_totals);
    int status = sqlite3_exec(db, sql.data, NULL, NULL, NULL);
    if (status == SQLITE_OK)
        status = write_short_names(db, totals->profile, &totals->names);
    if (status != SQLITE_OK || !stores_totals)
        return status;
    status = write_totals(db, &totals->recorded);
    return status ? status : write_totals(db, &totals->repaired);
}

int function_totals_end(FunctionTotals *totals, sqlite3 *db, int status)
{
    thread_pool_close(&totals->pool);
    if (status == SQLITE_OK)
        status = write_all(db, totals);
    short_names_free(&totals->names);
    vec_free(&totals->recorded);
    vec_free(&totals->repaired);
    free(totals);
    return status;
}
