/* A connection to a database that someone else may have made to do harm. It runs no view, trigger,
 * virtual table or computed column of the file's, and stops a statement that works for longer than
 * the file's size can account for. */
#pragma once

#include "db/format.h"

#include <sqlite3.h>
#include <sys/stat.h>

typedef struct Connection Connection;

/* Receives one row. An error ends the scan. */
typedef Error *RowVisitor(void *context, sqlite3_value **values);

struct Connection {
    sqlite3 *db;
    char *path;
    struct stat file;   /* when it was opened */
    uint64_t file_size; /* with its write-ahead log */
    bool is_restored;   /* from a dump */

    uint64_t work_left;
    RowVisitor *visit;
    void *visit_context;
    Error *visit_error;
};

typedef enum {
    CONNECTION_READ,
    CONNECTION_WRITE,
} ConnectionMode;

/* Fails unless the file is a stackview database that this version can read. */
MUST_USE Error *connection_open(const char *path, ConnectionMode mode, Connection **result);

/* Rolls back an open transaction. Accepts NULL. */
void connection_close(Connection *connection);

#define AUTO_CONNECTION SCOPED(connection_close_variable)
void connection_close_variable(Connection **connection);

/* Turns SQLite's status into an error for the user, or NULL. */
MUST_USE Error *connection_check(const Connection *connection, int status);

/* Says that the file is damaged, for this cause. Passes NULL through. */
MUST_USE Error *connection_damaged(const Connection *connection, Error *cause);

MUST_USE Error *connection_execute(Connection *connection, const char *sql);

/* Fails unless the table exists and is plain data. Call it before naming a table in SQL. */
MUST_USE Error *connection_check_table(Connection *connection, const char *table);

/* Whether the path has come to name another file, or none. */
bool connection_was_replaced(const Connection *connection);
MUST_USE Error *connection_check_not_replaced(const Connection *connection);

/* Returns SQLite's status. */
typedef int ConnectionWork(sqlite3 *db, const void *context);

/* Runs work that adds up to `bytes` to a table. It bounds what the table's indexes may compute. */
MUST_USE Error *connection_write(Connection *connection, const char *table, size_t bytes,
                                 ConnectionWork *work, const void *context);

/* The first column of the first row, or 0 if there is no row. */
MUST_USE Error *connection_query(Connection *connection, const char *sql, int64_t *number);

/* Visits a table's rows, each as `id` and then the described columns. `condition` is "" or a WHERE
 * clause. */
MUST_USE Error *connection_scan(Connection *connection, const Table *table, const char *condition,
                                RowVisitor *visit, void *context);
