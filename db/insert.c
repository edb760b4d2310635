#include "db/insert.h"

#include "profile/cell.h"

enum {
    ROWS_PER_STATEMENT = 32
};

static bool is_used(const Table *table, const Column *column, const char *rows, size_t count)
{
    const char *end = rows + count * table->row_size;
    if (column_holds_bytes(column))
        while (rows < end && !cell_bytes(column, rows).size)
            rows += table->row_size;
    else
        while (rows < end && !cell_number(column, rows))
            rows += table->row_size;
    return rows < end;
}

static int read_stored(Inserter *inserter, const char *change)
{
    inserter_free(inserter);
    int status = sqlite3_exec(inserter->db, change, NULL, NULL, NULL);
    return status ? status : stored_table_read(&inserter->stored, inserter->db, inserter->table);
}

static int make_room(Inserter *inserter, const void *rows, size_t count)
{
    const Table *table = inserter->table;
    AUTO_BUFFER Buffer sql = {0};
    int status = inserter->stored.columns.count ? SQLITE_OK : read_stored(inserter, "");
    if (status == SQLITE_ERROR && table->is_added) {
        append_table_definition(&sql, table, true);
        return read_stored(inserter, sql.data);
    }
    EACH_COLUMN (column, table) {
        if (status || stored_table_has(&inserter->stored, column) ||
            !is_used(table, column, rows, count))
            continue;
        buffer_format(&sql, ";ALTER TABLE \"%s\" ADD COLUMN ", table->name);
        append_column_definition(&sql, table, column);
    }
    return sql.length ? read_stored(inserter, sql.data) : status;
}

static int prepare(sqlite3 *db, const Table *table, size_t rows, sqlite3_stmt **statement)
{
    AUTO_BUFFER Buffer sql = {0};
    /* OR FAIL spares SQLite a statement journal. */
    buffer_format(&sql, "INSERT OR FAIL INTO \"%s\" (", table->name);
    append_column_names(&sql, table);
    buffer_add(&sql, ") VALUES ");
    for (size_t row = 0; row < rows; row++) {
        buffer_add(&sql, row ? "," : "");
        EACH_COLUMN (column, table)
            buffer_add(&sql, column == table->columns ? "(?" : ",?");
        buffer_add_char(&sql, ')');
    }
    return sqlite3_prepare_v2(db, sql.data, -1, statement, NULL);
}

static void bind_bytes(const Column *column, const char *row, sqlite3_stmt *statement,
                       int parameter)
{
    Blob value = cell_bytes(column, row);
    const char *bytes = value.size ? (const char *)value.bytes : "";
    const char *other =
        column->fallback ? *(const char *const *)(const void *)(row + column->fallback) : NULL;
    if (other && *other && strcmp(other, bytes) == 0)
        sqlite3_bind_null(statement, parameter);
    else if (column->type == COLUMN_BLOB)
        sqlite3_bind_blob64(statement, parameter, bytes, value.size, SQLITE_STATIC);
    else
        sqlite3_bind_text64(statement, parameter, bytes, value.size, SQLITE_STATIC, SQLITE_UTF8);
}

static inline void bind_cell(const Column *column, const char *row, sqlite3_stmt *statement,
                             int parameter)
{
    if (column_holds_bytes(column))
        bind_bytes(column, row, statement, parameter);
    else if ((column->target || column->null) && cell_number(column, row) == column->null)
        sqlite3_bind_null(statement, parameter);
    else
        sqlite3_bind_int64(statement, parameter, (sqlite3_int64)cell_number(column, row));
}

int inserter_add(Inserter *inserter, const void *rows, size_t count)
{
    int status = count ? make_room(inserter, rows, count) : SQLITE_OK;
    const Table *table = &inserter->stored.table;
    for (const char *row = rows; count && status == SQLITE_OK;) {
        size_t batch = count >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
        sqlite3_stmt **statement = batch > 1 ? &inserter->many : &inserter->one;
        if (!*statement && (status = prepare(inserter->db, table, batch, statement)) != SQLITE_OK)
            break;
        for (int parameter = 1; batch; batch--, count--, row += table->row_size)
            EACH_COLUMN (column, table)
                bind_cell(column, row, *statement, parameter++);
        sqlite3_step(*statement);
        status = sqlite3_reset(*statement);
    }
    return status;
}

void inserter_free(Inserter *inserter)
{
    sqlite3_finalize(inserter->many);
    sqlite3_finalize(inserter->one);
    inserter->many = inserter->one = NULL;
    stored_table_free(&inserter->stored);
}

int insert_rows(sqlite3 *db, const Table *table, const void *rows, size_t count)
{
    Inserter inserter = {.db = db, .table = table};
    int status = inserter_add(&inserter, rows, count);
    inserter_free(&inserter);
    return status;
}
