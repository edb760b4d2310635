#include "db/connection.h"

#include "base/memory.h"
#include "base/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    STEPS_PER_CHECK = 4096,
    STEPS_PER_BYTE = 32, /* a sound scan takes less than two */
    LONGEST_STATEMENT = 100000,
    COMPUTING_CPU_SECONDS = 2,
    WAIT_FOR_LOCK_MS = 10000,
    LOCK_POLL_MS = 10,
};

Error *connection_damaged(const Connection *connection, Error *cause)
{
    if (!cause)
        return NULL;
    Error *error = error_new("%s is damaged (%s); copy it again, or import the recording again",
                             connection->path, cause->message);
    error_free(cause);
    return error;
}

Error *connection_check_not_replaced(const Connection *connection)
{
    if (!connection_was_replaced(connection))
        return NULL;
    return error_new("%s was moved or replaced meanwhile; open it again", connection->path);
}

Error *connection_check(const Connection *connection, int status)
{
    const char *path = connection->path;
    switch (status & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return NULL;
    case SQLITE_NOTADB:
        return error_new(
            "%s is not a stackview database; `stackview import` makes one from a recording", path);
    case SQLITE_BUSY:
        TRY(connection_check_not_replaced(connection));
        return error_new("%s is locked by another program; try again when it has finished", path);
    case SQLITE_READONLY:
        return error_new("%s or its directory is read-only; work on a copy", path);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_NOMEM:
        return error_new("cannot use %s: %s", path, sqlite3_errstr(status));
    case SQLITE_INTERRUPT:
        return connection_damaged(connection, error_new("reading it does not end"));
    default:
        return connection_damaged(connection, error_new("%s", sqlite3_errmsg(connection->db)));
    }
}

static void renew_allowance(Connection *connection)
{
    connection->work_left = 256 + connection->file_size / (STEPS_PER_CHECK / STEPS_PER_BYTE);
}

static int has_worked_too_long(void *context)
{
    Connection *connection = context;
    connection->work_left -= connection->work_left > 0;
    return connection->work_left == 0;
}

Error *connection_execute(Connection *connection, const char *sql)
{
    renew_allowance(connection);
    return connection_check(connection, sqlite3_exec(connection->db, sql, NULL, NULL, NULL));
}

/* Returns SQLite's status. A query without rows gives 0. */
static int query_number(Connection *connection, const char *sql, int64_t *number)
{
    renew_allowance(connection);
    sqlite3_stmt *statement;
    *number = 0;
    int status = sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return status;
    if (sqlite3_step(statement) == SQLITE_ROW)
        *number = sqlite3_column_int64(statement, 0);
    return sqlite3_finalize(statement);
}

Error *connection_query(Connection *connection, const char *sql, int64_t *number)
{
    return connection_check(connection, query_number(connection, sql, number));
}

/* Generated columns, checks and computed defaults all need a second parenthesis. Even preparing a
 * query on a view can take for ever, so this looks at the schema's text alone. */
Error *connection_check_table(Connection *connection, const char *table)
{
    AUTO_FREE char *sql = string_format(
        "SELECT max(type = 'table') AND min(type IN ('trigger', 'index') OR"
        " sql LIKE 'CREATE TABLE %%' AND sql NOT LIKE '%%(%%(%%' AND sql NOT LIKE '%%)%%)%%')"
        " FROM sqlite_schema WHERE tbl_name = '%s' COLLATE NOCASE",
        table);
    int64_t plain;
    TRY(connection_query(connection, sql, &plain));
    if (plain)
        return NULL;
    return connection_damaged(connection, error_new("table %s is missing or altered", table));
}

/* Rows reach us through an aggregate function, which costs about half as much as stepping a
 * statement and asking it for each column. */
static void visit_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    Connection *connection = sqlite3_user_data(call);
    connection->visit_error = connection->visit(connection->visit_context, values);
    if (connection->visit_error)
        sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void end_visits(sqlite3_context *call)
{
    sqlite3_result_null(call);
}

Error *connection_scan(Connection *connection, const Table *table, const char *condition,
                       RowVisitor *visit, void *context)
{
    TRY(connection_check_table(connection, table->name));
    AUTO_BUFFER Buffer sql = {0};
    buffer_add(&sql, "SELECT visit(id, ");
    append_column_names(&sql, table);
    buffer_format(&sql, ") FROM \"%s\" NOT INDEXED %s", table->name, condition);
    connection->visit = visit;
    connection->visit_context = context;
    connection->visit_error = NULL;
    int64_t nothing;
    int status = query_number(connection, sql.data, &nothing);
    return connection->visit_error ? connection->visit_error : connection_check(connection, status);
}

bool connection_was_replaced(const Connection *connection)
{
    struct stat now;
    return stat(connection->path, &now) != 0 || now.st_dev != connection->file.st_dev ||
           now.st_ino != connection->file.st_ino;
}

/* SQLite finds a journal by name, and would undo the next file's changes in the replaced one. */
static int wait_for_lock(void *connection, int attempts)
{
    sqlite3_sleep(LOCK_POLL_MS);
    return attempts < WAIT_FOR_LOCK_MS / LOCK_POLL_MS && !connection_was_replaced(connection);
}

/* The schema is "trusted" because SQLite 3.40 otherwise refuses an index on a JSON function. That
 * admits no other function: an index may call only deterministic ones, and we use no view, trigger
 * or computed column of the file's. */
static int open_guarded(Connection *connection, const char *name, int flags)
{
    static const int settings[][2] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},   {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 1},
        {SQLITE_DBCONFIG_ENABLE_VIEW, 0}, {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
        {SQLITE_DBCONFIG_ENABLE_FKEY, 0}, {SQLITE_DBCONFIG_DQS_DML, 0},
    };
    int status = sqlite3_open_v2(name, &connection->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK)
        return status;
    sqlite3 *db = connection->db;
    for (size_t at = 0; at < COUNT_OF(settings); at++)
        sqlite3_db_config(db, settings[at][0], settings[at][1], NULL);
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_SQL_LENGTH, LONGEST_STATEMENT);
    sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 100);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, (int)MIN(connection->file_size + (1 << 24), INT32_MAX));
    sqlite3_extended_result_codes(db, 1);
    sqlite3_busy_handler(db, wait_for_lock, connection);
    sqlite3_progress_handler(db, STEPS_PER_CHECK, has_worked_too_long, connection);
    return sqlite3_create_function(db, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, connection,
                                   NULL, visit_row, end_visits);
}

static time_t cpu_seconds(void)
{
    return (time_t)(clock_now(CLOCK_THREAD_CPUTIME_ID) / NANOSECONDS_A_SECOND);
}

static int is_past(void *deadline)
{
    return cpu_seconds() > *(const time_t *)deadline;
}

/* For work that may compute the file's expressions. One step on a long value can take minutes, so
 * here values are short and time is what counts. */
static int run_timed(Connection *connection, size_t own_bytes, ConnectionWork *work,
                     const void *context)
{
    sqlite3 *db = connection->db;
    time_t deadline = cpu_seconds() + COMPUTING_CPU_SECONDS;
    int usual_length =
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, (int)MIN(LONGEST_STATEMENT + own_bytes, INT32_MAX));
    sqlite3_progress_handler(db, 16, is_past, &deadline);
    int status = work(db, context);
    sqlite3_progress_handler(db, STEPS_PER_CHECK, has_worked_too_long, connection);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, usual_length);
    return status;
}

static int execute(sqlite3 *db, const void *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

/* With the schema SQLite reads sqlite_stat1, whose columns may be computed. */
static int load_schema(Connection *connection)
{
    return run_timed(connection, 0, execute, "SELECT 1 FROM sqlite_schema LIMIT 1");
}

Error *connection_write(Connection *connection, const char *table, size_t bytes,
                        ConnectionWork *work, const void *context)
{
    TRY(connection_check_table(connection, table));
    AUTO_FREE char *sql = string_format(
        "SELECT 1 FROM sqlite_schema WHERE type = 'index' AND tbl_name = '%s' COLLATE NOCASE",
        table);
    int64_t is_indexed;
    TRY(connection_query(connection, sql, &is_indexed));
    if (!is_indexed)
        return connection_check(connection, work(connection->db, context));
    int status = run_timed(connection, bytes, work, context);
    int kind = status & 0xff;
    if (kind != SQLITE_ERROR && kind != SQLITE_CONSTRAINT && kind != SQLITE_TOOBIG &&
        kind != SQLITE_INTERRUPT)
        return connection_check(connection, status);
    return error_new("an index on table %s of %s stands in the way (%s); drop it with sqlite3",
                     table, connection->path, sqlite3_errmsg(connection->db));
}

/* `.dump` leaves out the pragmas, so a restored file is known by its tables. */
static int check_application(Connection *connection, int64_t application)
{
    int64_t tables = 0;
    int status = SQLITE_OK;
    if (!application)
        status = query_number(connection,
                              "SELECT count(*) FROM sqlite_schema"
                              " WHERE name IN ('format', 'stack_total', 'sample_block')",
                              &tables);
    connection->is_restored = tables == 3;
    bool is_ours = application == APPLICATION_ID || connection->is_restored;
    return status == SQLITE_OK && !is_ours ? SQLITE_NOTADB : status;
}

static Error *open_file(Connection *connection, int flags)
{
    /* SQLite gives "file:..." and ":memory:" meanings of its own. */
    AUTO_FREE char *name =
        string_format("%s%s", *connection->path == '/' ? "" : "./", connection->path);
    int64_t application = 0;
    int status = open_guarded(connection, name, flags);
    if (status == SQLITE_OK)
        status = query_number(connection, "PRAGMA application_id", &application);
    if (status == SQLITE_READONLY_ROLLBACK && flags == SQLITE_OPEN_READONLY) {
        /* A crash cut the saving of a note short, and only a writer can undo it. */
        sqlite3_close(connection->db);
        return open_file(connection, SQLITE_OPEN_READWRITE);
    }
    if (status == SQLITE_OK && (!application || application == APPLICATION_ID))
        status = load_schema(connection);
    if (status == SQLITE_OK)
        status = check_application(connection, application);
    return connection_check(connection, status);
}

static Error *query_version(Connection *connection, int64_t *version)
{
    TRY(connection_check_table(connection, "format"));
    return connection_query(connection, "SELECT version FROM format NOT INDEXED", version);
}

static Error *check_format(Connection *connection)
{
    int64_t oldest_reader, version;
    TRY(connection_query(connection, "PRAGMA user_version", &oldest_reader));
    if (connection->is_restored && !oldest_reader)
        TRY(query_version(connection, &oldest_reader));
    if (oldest_reader > FORMAT_VERSION)
        return error_new("%s needs database format %" PRId64 ", and stackview " PACKAGE_VERSION
                         " reads up to format %d; install a newer stackview",
                         connection->path, oldest_reader, FORMAT_VERSION);
    TRY(query_version(connection, &version));
    if (oldest_reader < 1 || version < oldest_reader)
        return connection_damaged(connection, error_new("it has no valid format version"));
    return NULL;
}

/* Without opening it: closing any descriptor of a file drops all of the process's locks on it. */
static Error *look_at_file(Connection *connection)
{
    const char *path = connection->path;
    struct stat *file = &connection->file, log;
    if (stat(path, file) != 0 || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0)
        return error_system(errno, "cannot open %s", path);
    if (!S_ISREG(file->st_mode))
        return error_system(S_ISDIR(file->st_mode) ? EISDIR : EINVAL, "cannot open %s", path);
    AUTO_FREE char *wal = string_format("%s-wal", path);
    connection->file_size = (uint64_t)(file->st_size + (stat(wal, &log) == 0 ? log.st_size : 0));
    return NULL;
}

Error *connection_open(const char *path, ConnectionMode mode, Connection **result)
{
    *result = NULL;
    AUTO_CONNECTION Connection *connection = NEW(Connection);
    connection->path = string_copy(path);
    TRY(look_at_file(connection));
    TRY(open_file(connection,
                  mode == CONNECTION_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE));
    TRY(check_format(connection));
    TRY(connection_execute(connection, "PRAGMA cell_size_check = ON; PRAGMA secure_delete = ON"));
    *result = connection;
    connection = NULL;
    return NULL;
}

void connection_close(Connection *connection)
{
    if (!connection)
        return;
    sqlite3_close(connection->db);
    free(connection->path);
    free(connection);
}

void connection_close_variable(Connection **connection)
{
    connection_close(*connection);
}
