/* From a table of the file to its array in a profile. */
#include "base/bounds.h"
#include "db/numbers.h"
#include "db/store.h"
#include "profile/cell.h"

typedef struct {
    const Connection *connection;
    const Table *table;
    Profile *profile;
    TableRows rows;
    uint64_t last_id;
    bool ids_are_positions;
    uint64_t bytes_left; /* rows of a hostile file can all share one long text */
} Loading;

static bool is_referred_to(const Table *target)
{
    EACH_TABLE (table, all_tables())
        EACH_COLUMN (column, table)
            if (column->target == target)
                return true;
    return target == &total_table;
}

/* `values` are those of the whole row. */
static bool load_bytes(Loading *loading, const Column *column, sqlite3_value **values, void *row)
{
    const Column *columns = loading->table->columns;
    sqlite3_value *value = values[column - columns];
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        return false;
    const Column *fallback = type == SQLITE_NULL ? column_fallback(loading->table, column) : NULL;
    if (fallback)
        value = values[fallback - columns];
    Blob bytes = {0};
    bytes.bytes = column_is_text(column) ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    bytes.size = bytes.bytes ? (size_t)sqlite3_value_bytes(value) : 0;
    if (bytes.size > loading->bytes_left)
        return false;
    loading->bytes_left -= bytes.size;
    cell_set_bytes(column, row, loading->profile, bytes);
    return true;
}

static Error *bad_row(const Loading *loading, const char *column)
{
    return connection_damaged(loading->connection,
                              error_new("row %zu of table %s has an impossible %s",
                                        loading->rows.count, loading->table->name, column));
}

/* The place for the row of that id, or NULL if the id cannot come next. */
static inline void *next_row(Loading *loading, uint64_t id)
{
    TableRows *rows = &loading->rows;
    if (id <= loading->last_id || (loading->ids_are_positions && id != rows->count) ||
        rows->count == LIMIT_TABLE_ROWS)
        return NULL;
    loading->last_id = id;
    if (rows->count == rows->capacity)
        rows->items =
            vec_grow(rows->items, &rows->capacity, rows->count + 1, loading->table->row_size);
    return row_at(loading->table, *rows, rows->count);
}

static inline bool load_number(const Column *column, uint64_t number, void *row)
{
    cell_set_number(column, row, number);
    return number <= UINT32_MAX || column->size == sizeof number;
}

static Error *load_number_row(void *context, const NumberRow *numbers)
{
    Loading *loading = context;
    void *row = next_row(loading, numbers->id);
    if (!row)
        return bad_row(loading, "id");
    const uint64_t *value = numbers->values;
    EACH_COLUMN (column, loading->table)
        if (!load_number(column, *value++, row))
            return bad_row(loading, column->name);
    loading->rows.count++;
    return NULL;
}

static Error *load_mixed_row(void *context, sqlite3_value **values)
{
    Loading *loading = context;
    void *row = next_row(loading, (uint64_t)sqlite3_value_int64(*values++));
    if (!row)
        return bad_row(loading, "id");
    sqlite3_value **value = values;
    EACH_COLUMN (column, loading->table) {
        uint64_t number;
        bool sound = column_holds_bytes(column)
                         ? load_bytes(loading, column, values, row)
                         : value_to_number(*value, &number) && load_number(column, number, row);
        if (!sound)
            return bad_row(loading, column->name);
        value++;
    }
    loading->rows.count++;
    return NULL;
}

Error *load_tables(Connection *connection, const Table *const *tables, Profile *profile)
{
    EACH_TABLE (table, tables) {
        Loading loading = {.connection = connection,
                           .table = table,
                           .profile = profile,
                           .rows = table_rows(table, profile),
                           .ids_are_positions = is_referred_to(table),
                           .bytes_left = 4 * connection->file_size + (1 << 24)};
        loading.rows.count = 1;
        NumberScan numbers = {table, 1, INT64_MAX, load_number_row, &loading};
        Error *error = table_holds_only_numbers(table)
                           ? scan_numbers(connection, &numbers)
                           : connection_scan(connection, table, "", load_mixed_row, &loading);
        table_set_rows(table, profile, loading.rows);
        if (error)
            return error;
    }
    return NULL;
}
