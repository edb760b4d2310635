/* What all of a profile's tables have in common. Enum values in rows are stored in databases:
 * add to the end, and never renumber. */
#pragma once

#include "base/vec.h"

/* An index into one of the profile's tables, and the row's id in the database. Row 0 of every
 * table is a blank that stands for "none": its numbers are 0 and its texts "". */
typedef uint32_t Id;

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Blob;

/* Declares `id` as each real row of a table in turn. */
#define EACH_ID(id, table) for (Id(id) = 1; (id) < (table)->count; (id)++)

/* Appends a row and yields its id. */
#define table_add(table, ...) (vec_push(table, __VA_ARGS__), (Id)((table)->count - 1))
