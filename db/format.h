/* The file format's identity, and the parts of the schema that no table description gives. */
#pragma once

#include "base/buffer.h"
#include "profile/table.h"

enum {
    APPLICATION_ID = 0x53746b56, /* "StkV" */

    /* Stored in format.version. Any change to the schema raises it and adds an upgrade. */
    FORMAT_VERSION = 1,
    /* Stored as user_version. An added table, column or view does not raise it. */
    OLDEST_READER = 1,

    SAMPLES_PER_BLOCK = 4000, /* sample_block N spans this many samples, the last block fewer */
};

/* What a reader understands. */
typedef struct {
    int version;
    const char *const *upgrades; /* element N - 1 is the SQL that turns format N into N + 1 */
} Format;

extern const Format current_format;

/* The tables that no profile holds in memory. A block gives the earliest and the latest time of
 * its samples. */
extern const Table sample_table, sample_block_table;

/* Appends a CREATE TABLE statement, without a semicolon. */
void append_table_definition(Buffer *sql, const Table *table);

/* Appends the statements that create an empty database. */
void append_schema(Buffer *sql);

/* Appends the names of a table's columns but `id`, with commas between. */
void append_column_names(Buffer *sql, const Table *table);

/* The column whose text this one takes where it is NULL; NULL for most. */
const Column *column_fallback(const Table *table, const Column *column);

/* The statements that create the documented views, ended by NULL. */
extern const char *const view_definitions[];
