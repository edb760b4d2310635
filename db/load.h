/* From a table of the file to an array of its rows. What is ADDED and the file lacks is blank. */
#pragma once

#include "db/connection.h"
#include "profile/cell.h"

typedef struct {
    const Table *table;
    uint64_t next, last; /* the range of ids, at most INT64_MAX; `next` advances as rows come */
    bool allows_gaps;
    Profile *profile; /* owns the texts and blobs */
    TableRows rows;   /* is appended to, and stays the caller's */
    /* If set, it is called whenever there are SAMPLES_PER_BLOCK rows, and empties `rows`. */
    Error *(*drain)(void *context);
    void *context;
} RowLoad;

/* The rows are not validated. */
MUST_USE Error *load_rows(Connection *connection, RowLoad *load);

/* Replaces the profile's rows of each listed table with the file's. */
MUST_USE Error *load_tables(Connection *connection, const Table *const *tables, Profile *profile);
