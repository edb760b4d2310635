#include "db/insert.h"

#include "db/format.h"
#include "profile/cell.h"

enum {
    ROWS_PER_STATEMENT = 100
};

static int prepare(const Inserter *inserter, size_t rows, sqlite3_stmt **statement)
{
    AUTO_BUFFER Buffer sql = {0};
    /* OR FAIL spares SQLite a statement journal. */
    buffer_format(&sql, "INSERT OR FAIL INTO \"%s\" (", inserter->table->name);
    append_column_names(&sql, inserter->table);
    buffer_add(&sql, ") VALUES ");
    for (size_t row = 0; row < rows; row++) {
        buffer_add(&sql, row ? "," : "");
        EACH_COLUMN (column, inserter->table)
            buffer_add(&sql, column == inserter->table->columns ? "(?" : ",?");
        buffer_add_char(&sql, ')');
    }
    return sqlite3_prepare_v2(inserter->db, sql.data, -1, statement, NULL);
}

int inserter_add(Inserter *inserter, const void *rows, size_t count)
{
    int status = SQLITE_OK, columns = (int)table_column_count(inserter->table);
    for (size_t done = 0; done < count && status == SQLITE_OK;) {
        size_t batch = count - done >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
        sqlite3_stmt **statement = batch > 1 ? &inserter->many : &inserter->one;
        if (!*statement && (status = prepare(inserter, batch, statement)) != SQLITE_OK)
            break;
        for (int row = 0; row < (int)batch; row++)
            inserter->bind(rows, done++, *statement, 1 + row * columns);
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
}

typedef struct {
    const Table *table;
    const char *first;
} DescribedRows;

static void bind_bytes(const Table *table, const Column *column, const void *row,
                       sqlite3_stmt *statement, int parameter)
{
    Blob value = cell_bytes(column, row);
    const char *bytes = value.size ? (const char *)value.bytes : "";
    const Column *fallback = column_fallback(table, column);
    Blob other = fallback ? cell_bytes(fallback, row) : (Blob){0};
    if (other.size && other.size == value.size && memcmp(other.bytes, bytes, value.size) == 0)
        sqlite3_bind_null(statement, parameter);
    else if (column->type == COLUMN_BLOB)
        sqlite3_bind_blob64(statement, parameter, bytes, value.size, SQLITE_STATIC);
    else
        sqlite3_bind_text64(statement, parameter, bytes, value.size, SQLITE_STATIC, SQLITE_UTF8);
}

static void bind_described(const void *context, size_t index, sqlite3_stmt *statement, int first)
{
    const DescribedRows *rows = context;
    const void *row = rows->first + index * rows->table->row_size;
    EACH_COLUMN (column, rows->table) {
        if (column_holds_bytes(column))
            bind_bytes(rows->table, column, row, statement, first++);
        else if (column->target && !cell_number(column, row))
            sqlite3_bind_null(statement, first++);
        else
            sqlite3_bind_int64(statement, first++, (sqlite3_int64)cell_number(column, row));
    }
}

int insert_rows(sqlite3 *db, const Table *table, const void *rows, size_t count)
{
    Inserter inserter = {.db = db, .table = table, .bind = bind_described};
    int status = inserter_add(&inserter, &(DescribedRows){table, rows}, count);
    inserter_free(&inserter);
    return status;
}
