/* Lets SQLite build a database in an open file that may have no name. */
#pragma once

#include <sqlite3.h>

/* Opens a connection on the descriptor, which stays the caller's, and returns SQLite's status.
 * There is no locking, no journal and no fsync. */
int descriptor_database_open(int descriptor, sqlite3 **db);

/* The errno of the connection's first failed read or write, or 0. */
int descriptor_database_errno(sqlite3 *db);
