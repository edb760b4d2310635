/* The tables that only the SQL views read. They follow from the others, so they are never loaded.
 */
#pragma once

#include "db/format.h"

typedef struct FunctionTotals FunctionTotals;

/* Starts to work them out on another thread. The profile must be valid, and must not change. */
FunctionTotals *function_totals_begin(const Profile *profile);

/* Writes those tables and creates the views, unless SQLite's `status` is a failure already. Returns
 * the status after that, and frees `totals`. */
int function_totals_end(FunctionTotals *totals, sqlite3 *db, int status);
