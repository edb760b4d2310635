#include "db/writer.h"

#include "base/memory.h"
#include "db/descriptor_vfs.h"
#include "db/format.h"
#include "db/function_totals.h"
#include "db/insert.h"
#include "db/replace.h"
#include "db/sample_queue.h"
#include "db/seal.h"
#include "db/stretch.h"
#include "profile/cell.h"
#include "profile/validate.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    SMALLEST_DATABASE = 96 << 10
};

struct DatabaseWriter {
    StagedFile file;
    sqlite3 *db;
    SampleQueue *queue; /* NULL once the samples have ended */
    int status;         /* SQLite's, of the first failure */
};

static bool is_full(int cause)
{
    return cause == ENOSPC || cause == EDQUOT;
}

static Error *full_disk(const DatabaseWriter *writer, int cause)
{
    return error_new("cannot write %s: %s: make room, or use another disk with -o",
                     writer->file.path, strerror(cause));
}

static Error *check(DatabaseWriter *writer, int status)
{
    if (writer->status == SQLITE_OK)
        writer->status = status;
    if (writer->status == SQLITE_OK)
        return NULL;
    int cause = writer->db ? descriptor_database_errno(writer->db) : 0;
    if (is_full(cause))
        return full_disk(writer, cause);
    if (cause)
        return error_system(cause, "cannot write %s", writer->file.path);
    return error_new("cannot write %s: %s", writer->file.path, sqlite3_errstr(writer->status));
}

static Error *execute(DatabaseWriter *writer, const char *sql)
{
    return check(writer, sqlite3_exec(writer->db, sql, NULL, NULL, NULL));
}

Error *database_writer_open(const char *path, DatabaseWriter **result)
{
    *result = NULL;
    if (strcmp(path, "-") == 0)
        return error_usage("a database cannot go to standard output; give -o a file name");
    AUTO_WRITER DatabaseWriter *writer = NEW(DatabaseWriter);
    TRY(staged_file_open(path, &writer->file));
    /* A recording cannot be made again, so a disk that is full already must stop it at its start.
     */
    if (fallocate(writer->file.descriptor, FALLOC_FL_KEEP_SIZE, 0, SMALLEST_DATABASE) != 0 &&
        is_full(errno))
        return full_disk(writer, errno);
    TRY(check(writer, descriptor_database_open(writer->file.descriptor, &writer->db)));
    AUTO_BUFFER Buffer schema = {0};
    buffer_add(&schema, "BEGIN;");
    append_schema(&schema);
    TRY(execute(writer, schema.data));
    writer->queue = sample_queue_new(writer->db);
    *result = writer;
    writer = NULL;
    return NULL;
}

static Error *end_samples(DatabaseWriter *writer)
{
    int status = sample_queue_close(writer->queue);
    writer->queue = NULL;
    return check(writer, status);
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    DatabaseWriter *writer = context;
    if (writer->queue && sample_queue_add(writer->queue, samples, count))
        return NULL;
    return end_samples(writer);
}

SampleSink database_writer_samples(DatabaseWriter *writer)
{
    return (SampleSink){take_samples, writer};
}

/* The samples are read back from the file, as their threads are not known while they are written.
 */
static Error *sum_stretches(DatabaseWriter *writer, const Profile *profile)
{
    TRY(execute(writer, "COMMIT; BEGIN"));
    AUTO_FREE char *path = string_copy(writer->file.path);
    Connection connection = {writer->db, path, .file_size = UINT64_MAX / 8};
    Error *error = stretches_write(&connection, profile);
    if (!error || !descriptor_database_errno(writer->db))
        return error;
    error_free(error);
    return check(writer, SQLITE_IOERR);
}

Error *database_writer_finish(DatabaseWriter *writer, const Profile *profile,
                              Replacement replacement)
{
    TRY(error_context(profile_validate(profile), "cannot write %s", writer->file.path));
    TRY(end_samples(writer));
    FunctionTotals *totals = function_totals_begin(profile);
    int status = SQLITE_OK;
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        if (status == SQLITE_OK)
            status = insert_rows(writer->db, table, row_at(table, rows, 1), rows.count - 1);
    }
    TRY(check(writer, function_totals_end(totals, writer->db, status)));
    TRY(sum_stretches(writer, profile));
    AUTO_FREE char *end =
        string_format("PRAGMA user_version = %d; COMMIT", format_oldest_reader(profile));
    TRY(execute(writer, end));
    if (!seal_apply(writer->file.descriptor))
        return error_system(errno, "cannot write %s", writer->file.path);
    return database_replace(&writer->file, replacement);
}

void database_writer_free(DatabaseWriter *writer)
{
    if (!writer)
        return;
    sample_queue_close(writer->queue);
    sqlite3_close(writer->db);
    staged_file_close(&writer->file);
    free(writer);
}

void database_writer_free_variable(DatabaseWriter **writer)
{
    database_writer_free(*writer);
}
