/* The parts of the ProfileStore that a database provides. A profile's `store_state` is its
 * Database. The contracts are in profile/store.h. */
#pragma once

#include "db/load.h"

typedef struct {
    Connection *connection;
    bool has_annotations;
    bool has_edited_samples; /* so ids may have gaps, and sample_block cannot be trusted */
} Database;

Error *database_scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                             const Progress *progress);
Error *database_scan_stretches(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                               const StretchSink *stretches, const Progress *progress);

/* Adds a warning to a validated profile if its samples do not bear out its totals. It reads them
 * only if the file has been changed since it was written. */
void database_audit_samples(Profile *profile);

Error *database_save_note(Profile *profile, const Note *note);
Error *database_save_bookmark(Profile *profile, const Bookmark *bookmark);
Error *database_remove_bookmark(Profile *profile, const char *name);
