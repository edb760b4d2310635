/* The tables that only the SQL views read. They follow from the others, so they are never loaded.
 */
#pragma once

#include "db/format.h"

/* Writes those tables, and creates the views. Returns SQLite's status. */
int function_totals_write(sqlite3 *db, const Profile *profile);
