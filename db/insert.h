/* Appending rows to a table, many to a statement. An ADDED column or table is created when the
 * first row needs it. The functions return SQLite's status. */
#pragma once

#include "db/format.h"

/* Start with only `db` and `table`. */
typedef struct {
    sqlite3 *db;
    const Table *table;
    StoredTable stored;
    sqlite3_stmt *many, *one; /* prepared when first needed */
} Inserter;

int inserter_add(Inserter *inserter, const void *rows, size_t count);
void inserter_free(Inserter *inserter);

/* The same, for rows that come all at once. */
int insert_rows(sqlite3 *db, const Table *table, const void *rows, size_t count);
