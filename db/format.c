#include "db/format.h"

#include "base/memory.h"
#include "profile/cell.h"

const Table sample_block_table = {
    "sample_block", sizeof(BlockTimes),
    COLUMNS(NUMBER(BlockTimes, earliest), NUMBER(BlockTimes, latest))};

int stored_table_read(StoredTable *stored, sqlite3 *db, const Table *table)
{
    stored->columns.count = 0;
    EACH_COLUMN (column, table)
        if (!table->is_added && !column->is_added)
            vec_push(&stored->columns, *column);
    int status = SQLITE_OK;
    if (stored->columns.count < table_column_count(table)) {
        AUTO_FREE char *sql = string_format("SELECT * FROM \"%s\"", table->name);
        sqlite3_stmt *all;
        status = sqlite3_prepare_v2(db, sql, -1, &all, NULL);
        for (int at = 0; at < sqlite3_column_count(all); at++)
            EACH_COLUMN (column, table)
                if ((table->is_added || column->is_added) &&
                    sqlite3_stricmp(column->name, sqlite3_column_name(all, at)) == 0)
                    vec_push(&stored->columns, *column);
        sqlite3_finalize(all);
    }
    vec_push(&stored->columns, (Column){0});
    stored->table = *table;
    stored->table.columns = stored->columns.items;
    return status;
}

bool stored_table_has(const StoredTable *stored, const Column *column)
{
    EACH_COLUMN (other, &stored->table)
        if (other->offset == column->offset)
            return true;
    return false;
}

void stored_table_free(StoredTable *stored)
{
    vec_free(&stored->columns);
}

static void append_name(Buffer *sql, const char *name)
{
    const char *quote = sqlite3_keyword_check(name, (int)strlen(name)) ? "\"" : "";
    buffer_format(sql, "%s%s%s", quote, name, quote);
}

void append_column_names(Buffer *sql, const Table *table)
{
    EACH_COLUMN (column, table) {
        buffer_add(sql, column == table->columns ? "" : ", ");
        append_name(sql, column->name);
    }
}

void append_column_definition(Buffer *sql, const Table *table, const Column *column)
{
    append_name(sql, column->name);
    buffer_add(sql, column->type == COLUMN_BLOB ? " BLOB"
                    : column_is_text(column)    ? " TEXT"
                                                : " INTEGER");
    if (column->target) {
        buffer_add(sql, " REFERENCES ");
        append_name(sql, column->target->name);
    } else if (column->type == COLUMN_NUMBER && (table->is_added || column->is_added)) {
        buffer_add(sql, " DEFAULT 0"); /* for the rows that were written before the column */
    }
}

/* Readers refuse a table with nested parentheses: see connection_check_table. */
void append_table_definition(Buffer *sql, const Table *table, bool with_added)
{
    buffer_add(sql, "CREATE TABLE ");
    append_name(sql, table->name);
    buffer_add(sql, " (id INTEGER PRIMARY KEY");
    EACH_COLUMN (column, table) {
        if (column->is_added && !with_added)
            continue;
        buffer_add(sql, ", ");
        append_column_definition(sql, table, column);
    }
    buffer_add(sql, ") STRICT");
}

static void append_tables(Buffer *sql, const Table *const *tables)
{
    EACH_TABLE (table, tables) {
        if (table->is_added)
            continue;
        append_table_definition(sql, table, false);
        buffer_add_char(sql, ';');
    }
}

void append_schema(Buffer *sql)
{
    buffer_format(sql,
                  "PRAGMA application_id = %d;"
                  "CREATE TABLE format (version INTEGER) STRICT; INSERT INTO format VALUES (%d);",
                  APPLICATION_ID, FORMAT_VERSION);
    append_tables(sql, all_tables());
    append_tables(sql, (const Table *const[]){&sample_table, &sample_block_table, NULL});
}

int format_oldest_reader(const Profile *profile)
{
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        EACH_COLUMN (column, table)
            for (size_t id = 1; column->format_1_bound && id < rows.count; id++)
                if (cell_number(column, row_at(table, rows, id)) >= column->format_1_bound)
                    return FORMAT_VERSION;
    }
    return 1;
}
