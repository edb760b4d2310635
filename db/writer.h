/* Writes a new database. Nothing at the path changes until database_writer_finish succeeds. */
#pragma once

#include "base/os/staged_file.h"
#include "profile/profile.h"

typedef struct DatabaseWriter DatabaseWriter;

/* Fails at once if the path's directory cannot be written. */
MUST_USE Error *database_writer_open(const char *path, DatabaseWriter **result);

/* Copies samples into a bounded queue, which a thread of the writer's drains. One caller at a
 * time. A failed write is returned by a later call, or by database_writer_finish. */
SampleSink database_writer_samples(DatabaseWriter *writer);

/* Writes every table of the profile, annotations included, and gives the file its name. A loaded
 * profile must have had its annotations loaded. Call it once. */
MUST_USE Error *database_writer_finish(DatabaseWriter *writer, const Profile *profile,
                                       Replacement replacement);

/* Discards an unfinished database. Accepts NULL. */
void database_writer_free(DatabaseWriter *writer);

#define AUTO_WRITER SCOPED(database_writer_free_variable)
void database_writer_free_variable(DatabaseWriter **writer);
