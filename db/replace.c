#include "db/replace.h"

#include "base/memory.h"
#include "db/connection.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* On success no one else can commit to the database that the path names. */
static Error *try_lock(const char *path, Connection **connection)
{
    TRY(connection_open(path, CONNECTION_WRITE, connection));
    sqlite3 *db = (*connection)->db;
    int status = sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    /* Of a file that only others may write, a reader's lock is all that we can have. */
    if ((status & 0xff) == SQLITE_READONLY)
        status = sqlite3_exec(db, "BEGIN; PRAGMA user_version", NULL, NULL, NULL);
    TRY(connection_check(*connection, status));
    return connection_check_not_replaced(*connection);
}

/* Another import may take the name first, and then it is that one's file which needs the lock. */
static Error *lock(const char *path, Connection **connection)
{
    for (;;) {
        struct stat before = {0}, after;
        stat(path, &before);
        Error *error = try_lock(path, connection);
        if (!error)
            return NULL;
        connection_close(*connection);
        *connection = NULL;
        if (stat(path, &after) != 0 || after.st_ino == before.st_ino)
            return error;
        error_free(error);
    }
}

static Error *check_has_no_notes(Connection *connection)
{
    TRY(connection_check_table(connection, note_table.name));
    TRY(connection_check_table(connection, bookmark_table.name));
    int64_t any;
    TRY(connection_query(
        connection, "SELECT 1 FROM note NOT INDEXED UNION ALL SELECT 1 FROM bookmark NOT INDEXED",
        &any));
    return any ? error_new("%s has gained notes or bookmarks, so only --force replaces it",
                           connection->path)
               : NULL;
}

/* What was imported may have come through a pipe, and cannot be had again. */
static Error *keep_beside(StagedFile *file, Error *refusal)
{
    AUTO_FREE char *wanted = file->path;
    file->path = string_format("%s.new", wanted);
    for (int number = 2; access(file->path, F_OK) == 0; number++) {
        free(file->path);
        file->path = string_format("%s.new%d", wanted, number);
    }
    Error *failure = staged_file_commit(file, REPLACE_NOTHING);
    Error *error = failure ? error_new("%s; %s", refusal->message, failure->message)
                           : error_new("%s; the new database is %s", refusal->message, file->path);
    error_free(failure);
    error_free(refusal);
    return error;
}

/* SQLite finds these files by name, and would replay them into the wrong database. */
static void move_side_file(const char *path, const char *suffix, bool keeps_old, bool matters)
{
    AUTO_FREE char *side = string_format("%s%s", path, suffix);
    AUTO_FREE char *old = string_format("%s.old%s", path, suffix);
    if (keeps_old)
        unlink(old);
    if (!keeps_old || !matters || rename(side, old) != 0)
        unlink(side);
}

/* Moves a write-ahead log's rows into the file, as far as its readers allow. Returns whether there
 * is a log, which means that the database is open elsewhere or was not closed. */
static bool empty_log(const char *path)
{
    AUTO_FREE char *log = string_format("%s-wal", path);
    if (access(log, F_OK) != 0)
        return false;
    AUTO_CONNECTION Connection *connection = NULL;
    error_free(connection_open(path, CONNECTION_WRITE, &connection));
    if (connection) {
        sqlite3_busy_handler(connection->db, NULL, NULL);
        sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    }
    return true;
}

Error *database_replace(StagedFile *file, Replacement replacement)
{
    const char *path = file->path;
    struct stat name;
    bool replaces = replacement != REPLACE_NOTHING && lstat(path, &name) == 0, has_log = false;
    AUTO_CONNECTION Connection *earlier = NULL;
    if (replaces && access(path, F_OK) == 0) {
        /* The slow part of committing comes before the lock. */
        if (fsync(file->descriptor) != 0 && errno != EINVAL)
            return error_system(errno, "cannot write %s", path);
        has_log = empty_log(path);
        Error *error = lock(path, &earlier);
        if (replacement == REPLACE_UNLESS_NOTED && (error || (error = check_has_no_notes(earlier))))
            return keep_beside(file, error);
        error_free(error);
    }
    Error *error = staged_file_commit(file, replaces ? replacement : REPLACE_NOTHING);
    if (error && !replaces && replacement != REPLACE_NOTHING && access(path, F_OK) == 0) {
        error_free(error); /* another program has just created it */
        return database_replace(file, replacement);
    }
    TRY(error);
    bool keeps_old = replaces && replacement != REPLACE_FILE;
    /* A shell that has the log open goes on writing to it under its new name. */
    move_side_file(path, "-wal", keeps_old, has_log);
    move_side_file(path, "-shm", keeps_old, has_log);
    /* The earlier file had no journal if we could lock it, so one would be the new file's. */
    if (!earlier)
        move_side_file(path, "-journal", keeps_old, true);
    return NULL;
}
