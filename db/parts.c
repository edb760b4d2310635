#include "db/parts.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "db/numbers.h"
#include "profile/cell.h"

enum {
    LEAST_PART = 1 << 14, /* rows */
    LEAST_ROW_BYTES = 6,  /* in the file, so a false last id cannot ask for much memory */
};

typedef struct {
    const NumberTree *tree;
    char *row;
    size_t row_size;
    uint64_t next, stop;
} Part;

struct Parts {
    const Table *table;
    Profile *profile;
    StoredTable stored;
    NumberTree tree;
    VEC(Part) all;
};

static void *accept_row(void *context, uint64_t id)
{
    Part *part = context;
    return id == part->next && ++part->next < part->stop ? part->row += part->row_size : NULL;
}

static void load_part(void *context)
{
    Part part = *(Part *)context; /* its neighbours share a cache line */
    memset(part.row, 0, (part.stop - part.next) * part.row_size);
    numbers_scan(*part.tree, (NumberScan){part.next, part.stop - 1, part.row, accept_row, &part});
    *(Part *)context = part;
}

/* 0 unless the table is large, and can be decoded without SQL. */
static size_t count_rows(Connection *connection, Parts *parts)
{
    const Table *table = parts->table;
    EACH_COLUMN (column, table)
        if (column_holds_bytes(column))
            return 0;
    if (connection->file_size < LEAST_PART * LEAST_ROW_BYTES)
        return 0;
    AUTO_FREE char *sql = string_format("SELECT max(id) FROM \"%s\"", table->name);
    int64_t last = 0;
    Error *error = connection_check_table(connection, table->name);
    error_free(error ? error : connection_query(connection, sql, &last));
    bool is_fit = last >= LEAST_PART && last < LIMIT_TABLE_ROWS &&
                  (uint64_t)last <= connection->file_size / LEAST_ROW_BYTES &&
                  stored_table_read(&parts->stored, connection->db, table) == SQLITE_OK &&
                  numbers_find(connection, &parts->stored.table, &parts->tree);
    return is_fit ? (size_t)last + 1 : 0;
}

Parts *parts_start(Connection *connection, const Table *table, Profile *profile, ThreadPool *pool)
{
    Parts *parts = NEW(Parts);
    *parts = (Parts){.table = table, .profile = profile};
    TableRows rows = table_rows(table, profile);
    rows.count = count_rows(connection, parts);
    if (!rows.count) {
        parts_finish(parts);
        return NULL;
    }
    if (rows.count > rows.capacity)
        rows.items = vec_grow(rows.items, &rows.capacity, rows.count, table->row_size);
    table_set_rows(table, profile, rows);
    /* Threads that start in one huge page would each have it cleared. */
    size_t size = MAX(LEAST_PART, rows.count / (4 * (pool->limit + 1)));
    for (size_t id = 1; id < rows.count; id += size)
        vec_push(&parts->all, (Part){&parts->tree, row_at(table, rows, id), table->row_size, id,
                                     MIN(id + size, rows.count)});
    VEC_EACH (part, &parts->all)
        thread_pool_add(pool, (PoolJob){load_part, part, true});
    return parts;
}

bool parts_finish(Parts *parts)
{
    bool is_whole = true;
    VEC_EACH (part, &parts->all)
        is_whole &= part->next == part->stop;
    if (!is_whole)
        table_clear(parts->table, parts->profile);
    stored_table_free(&parts->stored);
    vec_free(&parts->all);
    free(parts);
    return is_whole;
}
