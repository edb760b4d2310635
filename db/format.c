#include "db/format.h"

#include "profile/cell.h"

#include <sqlite3.h>

const Format current_format = {FORMAT_VERSION, (const char *const[FORMAT_VERSION]){NULL}};

const Table sample_table = {
    .name = "sample",
    .columns = (const Column[]){{.name = "time"},
                                {.name = "total", .target = &total_table},
                                {.name = "cpu"},
                                {.name = "weight"},
                                {0}},
};

const Table sample_block_table = {
    .name = "sample_block",
    .columns = (const Column[]){{.name = "earliest"}, {.name = "latest"}, {0}},
};

const Column *column_fallback(const Table *table, const Column *column)
{
    if (table != &function_table ||
        (column->offset != offsetof(Function, raw) && column->offset != offsetof(Function, key)))
        return NULL;
    const Column *name = table->columns;
    while (name->offset != offsetof(Function, name))
        name++;
    return name;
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

/* Readers refuse a table with nested parentheses: see connection_check_table. */
void append_table_definition(Buffer *sql, const Table *table)
{
    buffer_add(sql, "CREATE TABLE ");
    append_name(sql, table->name);
    buffer_add(sql, " (id INTEGER PRIMARY KEY");
    EACH_COLUMN (column, table) {
        buffer_add(sql, ", ");
        append_name(sql, column->name);
        buffer_add(sql, column->type == COLUMN_BLOB ? " BLOB"
                        : column_is_text(column)    ? " TEXT"
                                                    : " INTEGER");
        if (column->target) {
            buffer_add(sql, " REFERENCES ");
            append_name(sql, column->target->name);
        }
    }
    buffer_add(sql, ") STRICT");
}

static void append_tables(Buffer *sql, const Table *const *tables)
{
    EACH_TABLE (table, tables) {
        append_table_definition(sql, table);
        buffer_add_char(sql, ';');
    }
}

void append_schema(Buffer *sql)
{
    buffer_format(sql,
                  "PRAGMA application_id = %d; PRAGMA user_version = %d;"
                  "CREATE TABLE format (version INTEGER) STRICT; INSERT INTO format VALUES (%d);",
                  APPLICATION_ID, OLDEST_READER, FORMAT_VERSION);
    append_tables(sql, all_tables());
    append_tables(sql, (const Table *const[]){&sample_table, &sample_block_table, NULL});
    for (const char *const *view = view_definitions; *view; view++)
        buffer_format(sql, "%s;", *view);
}
