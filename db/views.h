/* The views of docs/database.md. Their names and columns are kept for good. stackview itself never
 * runs them. */
#pragma once

#include "base/buffer.h"

/* Appends the statements that create them, each after a semicolon. With `has_function_totals`, the
 * lists of functions read that table instead of walking every stack. */
void views_append(Buffer *sql, bool has_function_totals);
