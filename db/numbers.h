/* Decodes the tables that hold only integers, which are the big ones, from the file's b-tree pages.
 */
#pragma once

#include "db/connection.h"

typedef struct {
    const Table *table; /* as it is stored */
    sqlite3_file *file;
    uint32_t page_size;
    uint64_t root;
    uint64_t most_pages; /* a hostile tree can name one page many times */
} NumberTree;

/* Returns false if only SQL can read the table. The tree is valid until the transaction ends. */
bool numbers_find(Connection *connection, const Table *table, NumberTree *tree);

typedef struct {
    uint64_t first, last; /* the range of ids, at most INT64_MAX */
    void *row;            /* where the next row goes */
    /* Takes that row, and returns the place for the next, or NULL to stop. */
    void *(*accept)(void *context, uint64_t id);
    void *context;
} NumberScan;

/* Passes on the rows in the order of the file, and returns whether it reached their end. It stops
 * at whatever is not exactly as we write it, and leaves it to SQL to read the rest or to name the
 * damage. Several threads may scan at once. */
bool numbers_scan(NumberTree tree, NumberScan scan);
