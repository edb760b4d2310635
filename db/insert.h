/* Appending rows to a table, a hundred to a statement. The functions return SQLite's status. */
#pragma once

#include "profile/table.h"

#include <sqlite3.h>

/* Binds the row at `index` to the parameters from `first` on. */
typedef void RowBinder(const void *rows, size_t index, sqlite3_stmt *statement, int first);

typedef struct {
    sqlite3 *db;
    const Table *table;
    RowBinder *bind;
    sqlite3_stmt *many, *one; /* prepared when first needed */
} Inserter;

int inserter_add(Inserter *inserter, const void *rows, size_t count);
void inserter_free(Inserter *inserter);

/* Appends an array of a described table's rows. */
int insert_rows(sqlite3 *db, const Table *table, const void *rows, size_t count);
