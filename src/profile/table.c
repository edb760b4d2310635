#include "profile/table.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

static const Table *listed[64];

static void list_tables(void)
{
    const Table *const *groups[] = {code_place_tables, verdict_tables, sample_tables, note_tables,
                                    annotation_tables};
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        for (const Table *const *table = groups[group]; *table; table++) {
            assert(count + 1 < COUNT_OF(listed));
            listed[count++] = *table;
        }
    }
}

const Table *const *all_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_tables);
    return listed;
}

TableRows table_rows(const Table *table, const Profile *profile)
{
    TableRows rows;
    memcpy(&rows, (const char *)profile + table->offset, sizeof rows);
    return rows;
}

void *table_append_blank(const Table *table, Profile *profile)
{
    TableRows rows = table_rows(table, profile);
    if (rows.count == rows.capacity)
        rows.items = vec_grow(rows.items, &rows.capacity, rows.count + 1, table->row_size);
    char *row = memset(rows.items + rows.count++ * table->row_size, 0, table->row_size);
    memcpy((char *)profile + table->offset, &rows, sizeof rows);
    const char *empty = "";
    for (const Column *column = table->columns; column->name; column++)
        if (column->type == COLUMN_TEXT || column->type == COLUMN_LINES)
            memcpy(row + column->offset, &empty, sizeof empty);
    return row;
}
