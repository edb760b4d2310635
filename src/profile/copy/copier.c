#include "profile/copy/copier.h"

#include "base/memory.h"
#include "profile/build/builder.h"
#include "profile/cell.h"
#include "profile/copy/bookmark.h"

typedef struct {
    const Table *table;
    bool copied_as_runs;
    RowIndex index; /* the rows written so far, by identity */
    Interner names; /* of the rows that users pick by name */
    U32Vec namesakes;

    /* For each row of the source. */
    bool *needed;
    Id *new_ids;
} TableCopy;

struct Copier {
    Profile *to;
    const Profile *from;
    VEC(TableCopy) tables; /* in the order of all_tables */
    Buffer key;
    Map events_taken; /* the events of `to` that the source has been given */
    VEC(Sample) samples;
    SampleSink next;
};

static TableCopy *copy_of(const Copier *copier, const Table *table)
{
    TableCopy *copy = copier->tables.items;
    while (copy->table != table)
        copy++;
    return copy;
}

static const void *source_row(const Copier *copier, const Table *table, uint64_t id)
{
    return row_at(table, table_rows(table, copier->from), id);
}

Copier *copier_new(Profile *to)
{
    Copier *copier = NEW(Copier);
    copier->to = to;
    EACH_TABLE (table, all_tables()) {
        vec_push(&copier->tables, (TableCopy){.table = table});
        EACH_COLUMN (column, table)
            if (column->type == COLUMN_RUN)
                copy_of(copier, column->target)->copied_as_runs = true;
    }
    return copier;
}

/* Which rows are needed */

static void need_targets(const Copier *copier, const Table *table, Id id)
{
    const void *row = source_row(copier, table, id);
    EACH_COLUMN (column, table) {
        if (!column->target)
            continue;
        uint64_t length = column->type == COLUMN_RUN ? cell_number(column + 1, row) : 1;
        if (length)
            memset(copy_of(copier, column->target)->needed + cell_number(column, row), true,
                   length);
    }
}

/* References lead to earlier tables and earlier rows, so one backward pass follows them all. */
static void follow_references(const Copier *copier)
{
    for (size_t at = copier->tables.count; at-- > 0;) {
        const TableCopy *copy = &copier->tables.items[at];
        for (Id id = (Id)table_rows(copy->table, copier->from).count - 1; id > 0; id--)
            if (copy->needed[id])
                need_targets(copier, copy->table, id);
    }
}

/* Returns whether more rows are needed than before. */
static bool need_owned_rows(const Copier *copier)
{
    bool has_grown = false;
    VEC_EACH (copy, &copier->tables) {
        TableRows rows = table_rows(copy->table, copier->from);
        EACH_COLUMN (column, copy->table) {
            if (!column->is_owner)
                continue;
            const bool *owners = copy_of(copier, column->target)->needed;
            EACH_ID (id, &rows) {
                uint64_t owner = cell_number(column, row_at(copy->table, rows, id));
                if (!copy->needed[id] && (!owner || owners[owner]))
                    copy->needed[id] = has_grown = true;
            }
        }
    }
    return has_grown;
}

static bool is_copied_whole(const Table *table)
{
    EACH_COLUMN (column, table)
        if (column->is_owner)
            return false;
    return table == &event_table || (table != &meta_table && !table_is_referred_to(table));
}

static void find_needed_rows(const Copier *copier)
{
    const Profile *from = copier->from;
    VEC_EACH (copy, &copier->tables)
        if (is_copied_whole(copy->table))
            memset(copy->needed, true, table_rows(copy->table, from).count);
    bool *totals = copy_of(copier, &total_table)->needed;
    EACH_ID (id, &from->totals)
        totals[id] = from->totals.items[id].samples || from->totals.items[id].weight;
    follow_references(copier);
    /* A recording goes with its totals, but one is always left. */
    bool *recordings = copy_of(copier, &recording_table)->needed;
    if (!memchr(recordings + 1, true, from->recordings.count - 1))
        memset(recordings, true, from->recordings.count);
    while (need_owned_rows(copier))
        follow_references(copier);
}

/* Which rows are the same */

static bool stays_distinct(const Table *table, const void *row)
{
    static const Table *const tables[] = {&recording_table, &warning_table, &process_table,
                                          &thread_table,    &total_table,   NULL};
    if (table != &module_table)
        return table_is_among(table, tables);
    /* Without a build ID, one path may stand for different code. */
    const Module *module = row;
    return !*module->build_id && module->addressing == ADDRESSING_ELF && module->symbols;
}

static uint64_t translated_number(const Copier *copier, const Column *column, const void *row)
{
    uint64_t number = cell_number(column, row);
    return column->target ? copy_of(copier, column->target)->new_ids[number] : number;
}

static uint64_t identifying_number(const Copier *copier, const Table *table, const Column *column,
                                   const void *row)
{
    uint64_t number = translated_number(copier, column, row);
    if (table == &event_table && column->offset == offsetof(Event, precise))
        return 0;
    if (table == &edge_table && column->offset == offsetof(Edge, callee)) {
        /* It is whichever location of its function was seen first. */
        Id frame = profile_physical_frame(copier->to, copier->to->locations.items[number].frame);
        return copier->to->frames.items[frame].function;
    }
    return number;
}

static void append_identity(Copier *copier, const Table *table, const void *row)
{
    EACH_COLUMN (column, table) {
        if (column->type == COLUMN_RUN) {
            for (uint64_t at = 0; at < cell_number(column + 1, row); at++)
                append_identity(copier, column->target,
                                source_row(copier, column->target, cell_number(column, row) + at));
        } else if (column_holds_bytes(column)) {
            Blob value = cell_bytes(column, row);
            buffer_append(&copier->key, &value.size, sizeof value.size);
            buffer_append(&copier->key, value.bytes, value.size);
        } else {
            uint64_t number = identifying_number(copier, table, column, row);
            buffer_append(&copier->key, &number, sizeof number);
        }
    }
}

/* Copying */

static Id append_row(Copier *copier, const Table *table, const void *row)
{
    void *fresh = table_append_blank(table, copier->to);
    EACH_COLUMN (column, table) {
        if (column->type == COLUMN_RUN) {
            for (uint64_t at = 0; at < cell_number(column + 1, row); at++) {
                const void *item =
                    source_row(copier, column->target, cell_number(column, row) + at);
                cell_set_number(column, fresh, append_row(copier, column->target, item) - at);
            }
        } else if (column_holds_bytes(column)) {
            cell_set_bytes(column, fresh, copier->to, cell_bytes(column, row));
        } else {
            cell_set_number(column, fresh, translated_number(copier, column, row));
        }
    }
    return (Id)table_rows(table, copier->to).count - 1;
}

static void make_name_unique(Profile *profile, TableCopy *copy, const char **name)
{
    bool is_new;
    uint32_t first = interner_add_string(&copy->names, *name, &is_new);
    while (!is_new) {
        AUTO_FREE char *numbered = string_format("%s#%u", interner_key(&copy->names, first),
                                                 ++copy->namesakes.items[first - 1]);
        *name = profile_text(profile, numbered);
        interner_add_string(&copy->names, *name, &is_new);
    }
    vec_push(&copy->namesakes, 1);
}

static Id copy_row(Copier *copier, TableCopy *copy, const void *row)
{
    const Table *table = copy->table;
    Profile *to = copier->to;
    if (stays_distinct(table, row))
        return append_row(copier, table, row);
    buffer_truncate(&copier->key, 0);
    append_identity(copier, table, row);
    uint32_t number = interner_add(&copy->index.keys, copier->key.data, copier->key.length, NULL);
    bool is_new = number > copy->index.ids.count;
    Id id = is_new ? 0 : copy->index.ids.items[number - 1];

    /* Two events of one recording are never added together, however alike they look. */
    if (is_new || (table == &event_table && map_get(&copier->events_taken, id))) {
        id = append_row(copier, table, row);
        if (table == &event_table)
            make_name_unique(to, copy, &to->events.items[id].name);
        if (table == &bookmark_table)
            make_name_unique(to, copy, &to->bookmarks.items[id].name);
    }
    if (is_new)
        vec_push(&copy->index.ids, id);
    if (table == &event_table) {
        map_put(&copier->events_taken, id, 1);
        to->events.items[id].precise |= ((const Event *)row)->precise;
    }
    return id;
}

static void copy_bookmark(Copier *copier, TableCopy *copy, Bookmark bookmark)
{
    BookmarkMove move = {copier->from, copier->to, copy_of(copier, &recording_table)->new_ids,
                         copy_of(copier, &event_table)->new_ids};
    AUTO_BUFFER Buffer options = {0};
    if (!bookmark_move_options(&move, bookmark.options, &options)) {
        profile_warn(copier->to, 0, WARNING_NOTICE, "a bookmark left out",
                     "bookmark '%s' was left out, as this file has none of its recordings",
                     bookmark.name);
        return;
    }
    bookmark.options = buffer_text(&options);
    copy_row(copier, copy, &bookmark);
}

static void forget_source(Copier *copier)
{
    VEC_EACH (copy, &copier->tables) {
        free(copy->needed);
        free(copy->new_ids);
    }
    map_free(&copier->events_taken);
}

void copier_add(Copier *copier, const Profile *from)
{
    forget_source(copier);
    copier->from = from;
    VEC_EACH (copy, &copier->tables) {
        copy->needed = NEW_ARRAY(bool, table_rows(copy->table, from).count);
        copy->new_ids = NEW_ARRAY(Id, table_rows(copy->table, from).count);
    }
    find_needed_rows(copier);
    VEC_EACH (copy, &copier->tables) {
        TableRows rows = table_rows(copy->table, from);
        EACH_ID (id, &rows)
            if (copy->table == &bookmark_table)
                copy_bookmark(copier, copy, from->bookmarks.items[id]);
            else if (copy->needed[id] && !copy->copied_as_runs)
                copy->new_ids[id] = copy_row(copier, copy, row_at(copy->table, rows, id));
    }
}

/* Copies the rows that `row` refers to and copier_add left out, as only a sample needs them. */
static void copy_targets(Copier *copier, const Table *table, const void *row)
{
    EACH_COLUMN (column, table) {
        uint64_t first = column->target ? cell_number(column, row) : 0;
        uint64_t length = column->type == COLUMN_RUN ? cell_number(column + 1, row) : first != 0;
        for (uint64_t id = first; id < first + length; id++) {
            TableCopy *copy = copy_of(copier, column->target);
            if (copy->new_ids[id])
                continue;
            copy_targets(copier, copy->table, source_row(copier, copy->table, id));
            if (!copy->copied_as_runs)
                copy->new_ids[id] = copy_row(copier, copy, source_row(copier, copy->table, id));
        }
    }
}

void copier_translate(Copier *copier, const Table *table, void *rows, size_t count)
{
    EACH_COLUMN (column, table) {
        if (!column->target)
            continue;
        const Id *new_ids = copy_of(copier, column->target)->new_ids;
        const Table alone = {COLUMNS(*column)};
        for (size_t at = 0; at < count; at++) {
            void *row = (char *)rows + at * table->row_size;
            uint64_t id = cell_number(column, row);
            if (id && !new_ids[id])
                copy_targets(copier, &alone, row);
            cell_set_number(column, row, new_ids[id]);
        }
    }
}

static Error *copy_samples(void *context, const Sample *samples, size_t count)
{
    Copier *copier = context;
    const Id *totals = copy_of(copier, &total_table)->new_ids;
    copier->samples.count = 0;
    for (size_t at = 0; at < count; at++)
        if (totals[samples[at].total])
            vec_push(&copier->samples, samples[at]);
    copier_translate(copier, &sample_table, copier->samples.items, copier->samples.count);
    return copier->next.take(copier->next.context, copier->samples.items, copier->samples.count);
}

SampleSink copier_samples(Copier *copier, SampleSink next)
{
    copier->next = next;
    return (SampleSink){copy_samples, copier};
}

void copier_free(Copier *copier)
{
    if (!copier)
        return;
    forget_source(copier);
    VEC_EACH (copy, &copier->tables) {
        interner_free(&copy->index.keys);
        vec_free(&copy->index.ids);
        interner_free(&copy->names);
        vec_free(&copy->namesakes);
    }
    vec_free(&copier->tables);
    vec_free(&copier->samples);
    buffer_free(&copier->key);
    free(copier);
}

void copier_free_variable(Copier **copier)
{
    copier_free(*copier);
}
