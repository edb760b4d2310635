#include "db/load.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "db/numbers.h"
#include "profile/validate.h"

#include <stdatomic.h>

typedef struct {
    const Connection *connection;
    RowLoad *load;
    StoredTable stored;
    size_t blanked;      /* the places below it have been blanked, or need not be */
    uint64_t bytes_left; /* rows of a hostile file can all share one long text */
    Error *error;
} Loading;

static Error *bad_row(const Loading *loading, const char *column)
{
    return connection_damaged(loading->connection,
                              impossible_cell(loading->load->table, loading->load->next, column));
}

static inline void *next_place(Loading *loading)
{
    RowLoad *load = loading->load;
    void *row = row_reserve(load->table, &load->rows);
    if (load->rows.count < loading->blanked)
        return row;
    loading->blanked = load->rows.count + 1;
    return row_blank(load->table, row);
}

static void *accept_row(void *context, uint64_t id)
{
    Loading *loading = context;
    RowLoad *load = loading->load;
    if (id < load->next || (id > load->next && !load->allows_gaps) ||
        load->rows.count == LIMIT_TABLE_ROWS) {
        loading->error = bad_row(loading, "id");
        return NULL;
    }
    load->next = id + 1;
    if (++load->rows.count == SAMPLES_PER_BLOCK && load->drain &&
        (loading->error = load->drain(load->context)))
        return NULL;
    return next_place(loading);
}

static bool load_cell(Loading *loading, const Column *column, sqlite3_value *value, void *row)
{
    int type = sqlite3_value_type(value);
    if (!column_holds_bytes(column)) {
        uint64_t number = (uint64_t)sqlite3_value_int64(value);
        cell_set_number(column, row, type == SQLITE_NULL ? column->null : number);
        return type == SQLITE_NULL || (type == SQLITE_INTEGER && number <= column->most);
    }
    Blob bytes = {0};
    bytes.bytes = column_is_text(column) ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    bytes.size = bytes.bytes ? (size_t)sqlite3_value_bytes(value) : 0;
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT || bytes.size > loading->bytes_left)
        return false;
    loading->bytes_left -= bytes.size;
    cell_set_bytes(column, row, loading->load->profile, bytes);
    return true;
}

static Error *load_values(void *context, sqlite3_value **values)
{
    Loading *loading = context;
    const Table *table = &loading->stored.table;
    char *row = next_place(loading);
    EACH_COLUMN (column, table)
        if (!load_cell(loading, column, values[1 + (column - table->columns)], row))
            return bad_row(loading, column->name);
    EACH_COLUMN (column, table)
        if (column->fallback &&
            sqlite3_value_type(values[1 + (column - table->columns)]) == SQLITE_NULL)
            memcpy(row + column->offset, row + column->fallback, column->size);
    return accept_row(loading, (uint64_t)sqlite3_value_int64(values[0])) ? NULL : loading->error;
}

enum {
    ROWS_PER_PART = 1 << 15
};

typedef struct {
    NumberTree tree;
    const Table *table;
    TableRows rows;
    atomic_bool failed;
} Parts;

typedef struct {
    char *row;
    size_t row_size;
    uint64_t next, last;
} Part;

static void *accept_in_part(void *context, uint64_t id)
{
    Part *part = context;
    return id == part->next && ++part->next <= part->last ? part->row += part->row_size : NULL;
}

static void load_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Parts *parts = context;
    uint64_t first = 1 + index * ROWS_PER_PART,
             stop = MIN(first + ROWS_PER_PART, parts->rows.count);
    Part part = {row_at(parts->table, parts->rows, first), parts->table->row_size, first, stop - 1};
    memset(part.row, 0, (stop - first) * part.row_size);
    numbers_scan(parts->tree, (NumberScan){first, part.last, part.row, accept_in_part, &part});
    if (part.next != stop)
        parts->failed = true;
}

/* Reads a whole table on all cores. If it has a gap or damage, this leaves the rows as they were.
 */
static bool load_in_parts(Connection *connection, NumberTree tree, RowLoad *load)
{
    enum {
        LEAST_ROW_BYTES = 6
    };
    if (load->drain || load->next != 1 || load->last != INT64_MAX || load->rows.count != 1)
        return false;
    AUTO_FREE char *sql = string_format("SELECT max(id) FROM \"%s\"", load->table->name);
    int64_t last = 0;
    error_free(connection_query(connection, sql, &last));
    if (last < ROWS_PER_PART || last >= LIMIT_TABLE_ROWS ||
        (uint64_t)last > connection->file_size / LEAST_ROW_BYTES)
        return false;
    TableRows *rows = &load->rows;
    rows->items = vec_grow(rows->items, &rows->capacity, (size_t)last + 1, load->table->row_size);
    Parts parts = {tree, load->table, *rows, false};
    parts.rows.count = (size_t)last + 1;
    parallel_for(((size_t)last - 1) / ROWS_PER_PART + 1, parallel_cores(), load_part, &parts);
    if (!parts.failed)
        *rows = parts.rows;
    return !parts.failed;
}

static Error *load_stored(Connection *connection, Loading *loading)
{
    RowLoad *load = loading->load;
    const Table *table = load->table, *stored = &loading->stored.table;
    int64_t exists = true;
    if (table->is_added) {
        AUTO_FREE char *sql =
            string_format("SELECT 1 FROM sqlite_schema WHERE name = '%s'", table->name);
        TRY(connection_query(connection, sql, &exists));
    }
    if (!exists)
        return NULL;
    TRY(connection_check_table(connection, table->name));
    TRY(connection_check(connection, stored_table_read(&loading->stored, connection->db, table)));
    size_t stored_bytes = 0;
    EACH_COLUMN (column, stored)
        stored_bytes += column->size;
    loading->blanked = stored_bytes == table->row_size ? SIZE_MAX : 0;

    NumberTree tree;
    if (numbers_find(connection, stored, &tree) &&
        (load_in_parts(connection, tree, load) ||
         numbers_scan(tree, (NumberScan){load->next, load->last, next_place(loading), accept_row,
                                         loading}) ||
         loading->error))
        return loading->error;
    AUTO_FREE char *rest =
        string_format("WHERE id BETWEEN %ju AND %ju", (uintmax_t)load->next, (uintmax_t)load->last);
    return connection_scan(connection, stored, rest, load_values, loading);
}

/* The first query takes a shared lock, which keeps writers out until the savepoint ends. */
Error *load_rows(Connection *connection, RowLoad *load)
{
    Loading loading = {connection, load, .bytes_left = 4 * connection->file_size + (1 << 24)};
    TRY(connection_execute(connection, "SAVEPOINT load"));
    Error *error = load_stored(connection, &loading);
    error_free(connection_execute(connection, "RELEASE load"));
    stored_table_free(&loading.stored);
    return error;
}

Error *load_tables(Connection *connection, const Table *const *tables, Profile *profile)
{
    EACH_TABLE (table, tables) {
        table_clear(table, profile);
        RowLoad load = {table,     1,
                        INT64_MAX, !table_is_referred_to(table),
                        profile,   .rows = table_rows(table, profile)};
        Error *error = load_rows(connection, &load);
        table_set_rows(table, profile, load.rows);
        if (error)
            return error;
    }
    return NULL;
}
