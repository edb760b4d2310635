#include "db/load.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "db/numbers.h"
#include "db/parts.h"
#include "profile/validate.h"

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
    NumberScan scan = {load->next, load->last, next_place(loading), accept_row, loading};
    if (numbers_find(connection, stored, &tree) && (numbers_scan(tree, scan) || loading->error))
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

static Error *load_table(Connection *connection, const Table *table, Profile *profile)
{
    table_clear(table, profile);
    RowLoad load = {table,     1,
                    INT64_MAX, !table_is_referred_to(table),
                    profile,   .rows = table_rows(table, profile)};
    Error *error = load_rows(connection, &load);
    table_set_rows(table, profile, load.rows);
    return error;
}

/* Other threads decode the large tables while this one asks SQL for the rest. */
Error *load_tables(Connection *connection, const Table *const *tables, Profile *profile)
{
    TRY(connection_execute(connection, "SAVEPOINT tables"));
    ThreadPool pool = {.limit = parallel_cores() - 1};
    AUTO_VEC VEC(Parts *) parts = {0};
    EACH_TABLE (table, tables)
        vec_push(&parts, parts_start(connection, table, profile, &pool));
    Error *error = NULL;
    for (size_t at = 0; at < parts.count && !error; at++)
        error = parts.items[at] ? NULL : load_table(connection, tables[at], profile);
    thread_pool_close(&pool);
    for (size_t at = 0; at < parts.count; at++)
        if (parts.items[at] && !parts_finish(parts.items[at]) && !error)
            error = load_table(connection, tables[at], profile);
    error_free(connection_execute(connection, "RELEASE tables"));
    return error;
}
