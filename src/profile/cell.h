/* One column of one row, reached through its description. */
#pragma once

#include "profile/table.h"

#include <string.h>

#define EACH_TABLE(table, list)                                                                    \
    for (const Table *const *table##_at = (list), *(table); ((table) = *table##_at); table##_at++)
#define EACH_COLUMN(column, table)                                                                 \
    for (const Column *(column) = (table)->columns; (column)->name; (column)++)

typedef VEC(char) TableRows;

static inline bool column_is_text(const Column *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_LINES;
}

static inline bool column_holds_bytes(const Column *column)
{
    return column_is_text(column) || column->type == COLUMN_BLOB;
}

static inline unsigned table_column_count(const Table *table)
{
    unsigned count = 0;
    EACH_COLUMN (column, table)
        count++;
    return count;
}

static inline bool table_is_among(const Table *wanted, const Table *const *tables)
{
    while (*tables && *tables != wanted)
        tables++;
    return *tables != NULL;
}

static inline bool table_is_referred_to(const Table *target)
{
    EACH_COLUMN (column, &sample_table)
        if (column->target == target)
            return true;
    EACH_TABLE (table, all_tables())
        EACH_COLUMN (column, table)
            if (column->target == target)
                return true;
    return false;
}

static inline void *row_at(const Table *table, TableRows rows, size_t id)
{
    return rows.items + id * table->row_size;
}

/* For numbers, references and runs. */
static inline uint64_t cell_number(const Column *column, const void *row)
{
    const void *cell = (const char *)row + column->offset;
    return column->size == sizeof(uint32_t) ? *(const uint32_t *)cell : *(const uint64_t *)cell;
}

static inline void cell_set_number(const Column *column, void *row, uint64_t number)
{
    void *cell = (char *)row + column->offset;
    if (column->size == sizeof(uint32_t))
        *(uint32_t *)cell = (uint32_t)number;
    else
        *(uint64_t *)cell = number;
}

/* The bytes of a text or a blob. */
static inline Blob cell_bytes(const Column *column, const void *row)
{
    const void *cell = (const char *)row + column->offset;
    if (column->type == COLUMN_BLOB)
        return *(const Blob *)cell;
    const char *text = *(const char *const *)cell;
    return (Blob){(const uint8_t *)text, text ? strlen(text) : 0};
}

/* Stores a copy that the profile owns; a text is made safe. */
static inline void cell_set_bytes(const Column *column, void *row, Profile *profile, Blob value)
{
    void *cell = (char *)row + column->offset;
    if (column->type == COLUMN_BLOB)
        *(Blob *)cell = (Blob){arena_copy(&profile->storage, value.bytes, value.size), value.size};
    else
        *(const char **)cell =
            profile_text_n(profile, (const char *)value.bytes, value.size,
                           column->type == COLUMN_LINES ? TEXT_LINES : TEXT_ONE_LINE);
}

/* Sets a row to zeros and empty texts. */
static inline void *row_blank(const Table *table, void *row)
{
    memset(row, 0, table->row_size);
    EACH_COLUMN (column, table)
        if (column_is_text(column))
            *(const char **)(void *)((char *)row + column->offset) = "";
    return row;
}

/* The place after the last row, which is not yet counted. */
static inline void *row_reserve(const Table *table, TableRows *rows)
{
    if (rows->count == rows->capacity)
        rows->items = vec_grow(rows->items, &rows->capacity, rows->count + 1, table->row_size);
    return row_at(table, *rows, rows->count);
}

/* A copy of the table's vector, whose count includes row 0. */
static inline TableRows table_rows(const Table *table, const Profile *profile)
{
    TableRows rows;
    memcpy(&rows, (const char *)profile + table->offset, sizeof rows);
    return rows;
}

/* Stores a changed copy of table_rows' result. */
static inline void table_set_rows(const Table *table, Profile *profile, TableRows rows)
{
    memcpy((char *)profile + table->offset, &rows, sizeof rows);
}

static inline void *table_append_blank(const Table *table, Profile *profile)
{
    TableRows rows = table_rows(table, profile);
    void *row = row_blank(table, row_reserve(table, &rows));
    rows.count++;
    table_set_rows(table, profile, rows);
    return row;
}

/* Leaves only row 0. */
static inline void table_clear(const Table *table, Profile *profile)
{
    TableRows rows = table_rows(table, profile);
    rows.count = 1;
    table_set_rows(table, profile, rows);
}
