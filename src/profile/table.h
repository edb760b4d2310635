/* Each table is described once, as data. The schema, the writer, the reader, validation and the
 * copying done by merge and share all follow these descriptions. */
#pragma once

#include "profile/profile.h"

typedef enum {
    COLUMN_NUMBER,    /* uint32_t or uint64_t, by `size` */
    COLUMN_REFERENCE, /* an Id in `target` */
    COLUMN_RUN,       /* the first Id of a run of rows in `target`; the next column is its length */
    COLUMN_TEXT,      /* one line of safe text */
    COLUMN_LINES,     /* safe text with newlines and tabs */
    COLUMN_BLOB,
} ColumnType;

enum {
    COLUMN_REQUIRED = 1, /* the reference is never 0 */
    COLUMN_EARLIER = 2,  /* it names a smaller id of its own table, which rules out cycles */
};

typedef struct Table Table;

typedef struct {
    const char *name;
    ColumnType type;
    size_t offset, size; /* in the row's struct */
    const Table *target;
    unsigned flags;
    uint32_t bound; /* an enumeration's values are below it; 0 for other numbers */
} Column;

struct Table {
    const char *name;
    size_t row_size;
    size_t offset;         /* of the vector in Profile */
    const Column *columns; /* all but `id`; ends with one that has no name */
};

#define TABLE(table_name, Row, vector, ...)                                                        \
    {                                                                                              \
        table_name, sizeof(Row), offsetof(Profile, vector), (const Column[])                       \
        {                                                                                          \
            __VA_ARGS__,                                                                           \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }
#define COLUMN(Row, field, ...)                                                                    \
    {                                                                                              \
        .name = #field, .offset = offsetof(Row, field),                                            \
        .size = sizeof(__typeof__(((Row *)0)->field)), __VA_ARGS__                                 \
    }
#define NUMBER(Row, field) COLUMN(Row, field, .type = COLUMN_NUMBER)
#define ENUMERATION(Row, field, count) COLUMN(Row, field, .type = COLUMN_NUMBER, .bound = (count))
#define TEXT(Row, field) COLUMN(Row, field, .type = COLUMN_TEXT)
#define LINES(Row, field) COLUMN(Row, field, .type = COLUMN_LINES)
#define BLOB(Row, field) COLUMN(Row, field, .type = COLUMN_BLOB)
#define REFERENCE(Row, field, table, rules)                                                        \
    COLUMN(Row, field, .type = COLUMN_REFERENCE, .target = &(table), .flags = (rules))
#define RUN(Row, first, length, table)                                                             \
    COLUMN(Row, first, .type = COLUMN_RUN, .target = &(table)), NUMBER(Row, length)

extern const Table meta_table, recording_table, warning_table, event_table, process_table,
    thread_table, module_table, file_table, function_table, frame_table, location_table,
    stack_table, total_table, edge_table, note_table, bookmark_table;

/* Each list ends with NULL. */
extern const Table *const code_place_tables[],
    *const verdict_tables[], *const sample_tables[], *const note_tables[],
                                                         *const annotation_tables[];

/* All of them, each after the other tables that it refers to. */
const Table *const *all_tables(void);

typedef VEC(char) TableRows;

/* A copy of the table's vector, whose count includes row 0. */
TableRows table_rows(const Table *table, const Profile *profile);

/* Appends a row of zeros and empty texts, and returns it. */
void *table_append_blank(const Table *table, Profile *profile);
