/* The file format's identity, and the SQL that follows from the tables' descriptions. */
#pragma once

#include "base/buffer.h"
#include "profile/table.h"

#include <sqlite3.h>

enum {
    APPLICATION_ID = 0x53746b56, /* "StkV" */
    FORMAT_VERSION = 3,          /* see "Versions" in docs/database.md */
    SAMPLES_PER_BLOCK = 4000,    /* sample_block N spans this many samples, the last block fewer */
};

/* The times of a block's samples. */
typedef struct {
    uint64_t earliest, latest;
} BlockTimes;

extern const Table sample_block_table;

/* A table as one file has it: without the ADDED columns that the file lacks, and with the others in
 * the file's order. */
typedef struct {
    Table table;
    VEC(Column) columns; /* behind `table` */
} StoredTable;

/* Returns SQLite's status. If the file comes from someone else, check the table first. */
int stored_table_read(StoredTable *stored, sqlite3 *db, const Table *table);
bool stored_table_has(const StoredTable *stored, const Column *column);
void stored_table_free(StoredTable *stored);

void append_column_definition(Buffer *sql, const Table *table, const Column *column);

/* Appends a CREATE TABLE statement, without a semicolon. It leaves out ADDED columns if asked. */
void append_table_definition(Buffer *sql, const Table *table, bool with_added);

/* Appends the statements that create the tables of format 1. */
void append_schema(Buffer *sql);

/* Appends the names of a table's columns but `id`, with commas between. */
void append_column_names(Buffer *sql, const Table *table);

/* The oldest format whose readers know every value of the profile's enumerations. */
int format_oldest_reader(const Profile *profile);
