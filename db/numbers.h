/* Scans the tables that hold only integers, which are the big ones.
 *
 * Where such a table is defined exactly as we define it, its rows are decoded straight from the
 * file's b-tree pages, several times faster than SQLite's virtual machine can hand them over. Any
 * other file goes through SQL, with the same result. */
#pragma once

#include "db/connection.h"

enum {
    MOST_NUMBER_COLUMNS = 16,
};

typedef struct {
    uint64_t id;
    uint64_t values[MOST_NUMBER_COLUMNS]; /* the other columns; NULL reads as 0 */
    uint32_t nulls;                       /* bit N is set if values[N] is NULL */
} NumberRow;

typedef struct {
    const Table *table;
    uint64_t first, last; /* the range of ids, at most INT64_MAX */
    Error *(*visit)(void *context, const NumberRow *row);
    void *context;
} NumberScan;

bool table_holds_only_numbers(const Table *table);

/* Visits the rows in the order of the file. An error ends the scan. */
MUST_USE Error *scan_numbers(Connection *connection, const NumberScan *scan);
