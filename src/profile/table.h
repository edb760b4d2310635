/* Each table is described once, as data. The schema, the writer, the reader, validation, redaction
 * and the copying done by merge and share all follow these descriptions. */
#pragma once

#include "profile/profile.h"

typedef enum {
    COLUMN_NUMBER,    /* uint32_t, uint64_t, or an int32_t whose -1 is stored as NULL */
    COLUMN_REFERENCE, /* an Id in `target` */
    COLUMN_RUN,       /* the first Id of a run of rows in `target`; the next column is its length */
    COLUMN_TEXT,      /* one line of safe text */
    COLUMN_LINES,     /* safe text with newlines and tabs */
    COLUMN_BLOB,
} ColumnType;

/* What redaction keeps of a text: see profile/copy/harmless.h. It keeps no blob. */
typedef enum {
    KEEP_NOTHING,
    KEEP_ALL,       /* it comes from a fixed vocabulary */
    KEEP_VERSION,   /* the leading digits and dots */
    KEEP_AUTHOR,    /* a numbered alias */
    KEEP_FILE_NAME, /* without any directory */
    KEEP_PATH,
    KEEP_TASK,    /* the name of a thread or a process */
    KEEP_SYMBOL,  /* all but the paths in it */
    KEEP_PROSE,   /* the same, for what people write */
    KEEP_OPTIONS, /* one `--name=value` a line */
} Keep;

typedef struct Table Table;

typedef struct {
    const char *name;
    size_t offset, size; /* in the row's struct */
    const Table *target;
    uint64_t most;   /* the largest number that the field holds */
    size_t fallback; /* if not 0, the offset of a text that NULL stands for */
    uint32_t null;   /* the number that NULL stands for */
    uint32_t bound;  /* an enumeration's values are below it; 0 for other numbers */
    uint32_t format_1_bound;
    ColumnType type;
    Keep keeps;
    bool is_added, is_required, is_earlier, is_owner, is_sum, is_private;
} Column;

struct Table {
    const char *name;
    size_t row_size;
    size_t offset;         /* of the vector in Profile, if it has one */
    const Column *columns; /* all but `id`; ends with one that has no name */
    bool is_added;
};

/* clang-format off */
#define COLUMNS(...) .columns = (const Column[]){__VA_ARGS__, {0}}
#define TABLE(table_name, Row, vector, ...) \
    {table_name, sizeof(Row), offsetof(Profile, vector), COLUMNS(__VA_ARGS__)}
/* A table that format 1 lacks. A file has it only if it has rows. Its columns count as ADDED. */
#define ADDED_TABLE(table_name, Row, vector, ...) \
    {table_name, sizeof(Row), offsetof(Profile, vector), COLUMNS(__VA_ARGS__), .is_added = true}

#define COLUMN(kind, Row, field, ...) \
    {.name = #field, .type = (kind), .offset = offsetof(Row, field), \
     .size = sizeof(__typeof__((Row){0}.field)), \
     .null = _Generic((Row){0}.field, int32_t: UINT32_MAX, default: 0), \
     .most = _Generic((Row){0}.field, int32_t: INT32_MAX, uint32_t: UINT32_MAX, \
                      default: UINT64_MAX), __VA_ARGS__}
/* Each takes the row's type and the field, then what its name calls for, then any traits. */
#define NUMBER(...) COLUMN(COLUMN_NUMBER, __VA_ARGS__, )
#define TEXT(...) COLUMN(COLUMN_TEXT, __VA_ARGS__, )
#define LINES(...) COLUMN(COLUMN_LINES, __VA_ARGS__, )
#define BLOB(...) COLUMN(COLUMN_BLOB, __VA_ARGS__, )
#define ENUMERATION(Row, field, ...) NUMBER(Row, field, .bound = __VA_ARGS__)
#define REFERENCE(Row, field, ...) COLUMN(COLUMN_REFERENCE, Row, field, .target = &__VA_ARGS__, )
#define RUN(Row, first, length, table) \
    COLUMN(COLUMN_RUN, Row, first, .target = &(table)), NUMBER(Row, length)
/* clang-format on */

/* The traits of a column */

/* Format 1 lacks it. A file has it only if a row holds something other than 0 or "" there. */
#define ADDED .is_added = true
/* Format 1 knows this many of the enumeration's values. Its readers refuse a file with others. */
#define FORMAT_1_HAS(count) .format_1_bound = (count)
/* The reference is never 0. */
#define REQUIRED .is_required = true
/* It names a smaller id of its own table, which rules out cycles. */
#define EARLIER .is_earlier = true
/* Share and merge copy the row if they copy the one that it names here, or if it names none. */
#define OWNER .is_owner = true
/* Redaction empties a text without this trait, and keeps a number unless it is PRIVATE. */
#define KEEP(what) .keeps = KEEP_##what
#define PRIVATE .is_private = true

extern const Table meta_table, recording_table, warning_table, event_table, process_table,
    thread_table, module_table, file_table, function_table, frame_table, location_table,
    stack_table, wait_object_table, total_table, edge_table, note_table, bookmark_table;

/* Its rows stay in the database, so it is in no list. It holds only numbers and references. */
extern const Table sample_table;

/* The tables that are loaded on demand. Each list ends with NULL. */
extern const Table *const annotation_tables[];

/* All that a Profile holds, each after the other tables that it refers to. */
const Table *const *all_tables(void);
