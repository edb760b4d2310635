/* Tells, without reading it, a database that is as stackview wrote it from one that was changed. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Marks a finished database. Returns false with errno set on failure. */
bool seal_apply(int descriptor);

/* Any commit breaks the seal, and a copy made through SQLite lacks it. */
bool seal_is_intact(sqlite3 *db);
