/* The layout of pages and records is in SQLite's document "Database File Format". */
#include "db/numbers.h"

#include "base/memory.h"
#include "profile/cell.h"

#include <endian.h>

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    DEEPEST_TREE = 20,
    /* Zeros after a page, more than the longest cell, so that a cell is decoded first and checked
     * against the page's end once. */
    PAGE_SLACK = 256,
};

typedef struct {
    const NumberScan *scan;
    Connection *connection;
    unsigned columns; /* without `id` */
    sqlite3_file *file;
    uint32_t page_size;
    uint64_t pages_left; /* a hostile tree can name one page many times */
} Walk;

bool table_holds_only_numbers(const Table *table)
{
    EACH_COLUMN (column, table)
        if (column_holds_bytes(column))
            return false;
    return table_column_count(table) <= MOST_NUMBER_COLUMNS;
}

static Error *malformed(const Walk *walk)
{
    return connection_damaged(walk->connection,
                              error_new("table %s is malformed", walk->scan->table->name));
}

static inline uint64_t big_endian(const uint8_t *bytes, unsigned size)
{
    uint64_t value = 0;
    for (unsigned at = 0; at < size; at++)
        value = value << 8 | bytes[at];
    return value;
}

static inline uint64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int length = 0; length < 8; length++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

/* Returns the end of the record, or NULL unless it is `columns` integers after the id's place. */
static inline const uint8_t *decode_record(const uint8_t *record, unsigned columns, NumberRow *row)
{
    enum {
        TYPE_NULL = 0,
        TYPE_REAL = 7,
        TYPE_ONE = 9,
    };
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};
    if (record[0] != columns + 2 || record[1] != TYPE_NULL)
        return NULL;
    const uint8_t *types = record + 2, *body = types + columns;
    row->nulls = 0;
    for (unsigned at = 0; at < columns; at++) {
        unsigned type = types[at];
        if (type > TYPE_ONE || type == TYPE_REAL)
            return NULL;
        uint64_t word;
        memcpy(&word, body, sizeof word);
        int64_t extended = (int64_t)be64toh(word) >> ((64 - 8 * sizes[type]) % 64);
        row->values[at] = sizes[type] ? (uint64_t)extended : type == TYPE_ONE;
        row->nulls |= (uint32_t)(type == TYPE_NULL) << at;
        body += sizes[type];
    }
    return body;
}

/* The start of a page's cell, or NULL. */
static inline const uint8_t *cell_at(const Walk *walk, const uint8_t *page, size_t index)
{
    size_t pointer = (page[0] == LEAF_PAGE ? 8 : 12) + 2 * index;
    uint64_t offset = pointer < walk->page_size ? big_endian(page + pointer, 2) : 0;
    return offset > pointer && offset < walk->page_size ? page + offset : NULL;
}

static Error *visit_leaf(const Walk *walk, const uint8_t *page)
{
    const NumberScan *scan = walk->scan;
    NumberRow row;
    for (size_t index = 0, count = big_endian(page + 3, 2); index < count; index++) {
        const uint8_t *at = cell_at(walk, page, index);
        if (!at)
            return malformed(walk);
        uint64_t size = take_varint(&at);
        row.id = take_varint(&at);
        const uint8_t *end = decode_record(at, walk->columns, &row);
        if (!end || end > page + walk->page_size || size != (uint64_t)(end - at))
            return malformed(walk);
        if (row.id >= scan->first && row.id <= scan->last)
            TRY(scan->visit(scan->context, &row));
    }
    return NULL;
}

static Error *visit_page(Walk *walk, uint64_t number, int depth)
{
    AUTO_FREE uint8_t *page = memory_alloc(walk->page_size + PAGE_SLACK, 1);
    memset(page + walk->page_size, 0, PAGE_SLACK);
    if (number < 2 || number > UINT32_MAX || depth > DEEPEST_TREE || !walk->pages_left-- ||
        walk->file->pMethods->xRead(walk->file, page, (int)walk->page_size,
                                    (sqlite3_int64)(number - 1) * walk->page_size) != SQLITE_OK)
        return malformed(walk);
    if (page[0] == LEAF_PAGE)
        return visit_leaf(walk, page);
    if (page[0] != INTERIOR_PAGE)
        return malformed(walk);
    for (size_t index = 0, count = big_endian(page + 3, 2); index < count; index++) {
        const uint8_t *cell = cell_at(walk, page, index);
        if (!cell)
            return malformed(walk);
        int64_t largest_id = (int64_t)take_varint(&(const uint8_t *){cell + 4});
        if (largest_id >= (int64_t)walk->scan->first)
            TRY(visit_page(walk, big_endian(cell, 4), depth + 1));
        if (largest_id >= (int64_t)walk->scan->last)
            return NULL;
    }
    return visit_page(walk, big_endian(page + 8, 4), depth + 1);
}

/* Sets *root to the table's first page, or to 0 if its pages cannot be read directly. */
static Error *find_root(Walk *walk, int64_t *root)
{
    Connection *connection = walk->connection;
    AUTO_BUFFER Buffer sql = {0};
    buffer_add(&sql, "SELECT rootpage FROM sqlite_schema WHERE sql = '");
    append_table_definition(&sql, walk->scan->table);
    buffer_add_char(&sql, '\'');
    TRY(connection_query(connection, sql.data, root));

    uint8_t header[21] = {0};
    sqlite3_file_control(connection->db, "main", SQLITE_FCNTL_FILE_POINTER, &walk->file);
    if (walk->file && walk->file->pMethods) /* a copy in memory has none */
        walk->file->pMethods->xRead(walk->file, header, sizeof header, 0);
    walk->page_size = (uint32_t)big_endian(header + 16, 2);
    bool has_no_wal = header[18] == 1 && header[19] == 1, reserves_bytes = header[20];
    if (has_no_wal && !reserves_bytes && walk->page_size >= 512)
        walk->pages_left = connection->file_size / walk->page_size;
    else
        *root = 0;
    return NULL;
}

static Error *visit_values(void *context, sqlite3_value **values)
{
    const Walk *walk = context;
    NumberRow row = {.id = (uint64_t)sqlite3_value_int64(*values++)};
    for (unsigned at = 0; at < walk->columns; at++) {
        if (!value_to_number(values[at], &row.values[at]))
            return malformed(walk);
        row.nulls |= (uint32_t)(sqlite3_value_type(values[at]) == SQLITE_NULL) << at;
    }
    return walk->scan->visit(walk->scan->context, &row);
}

static Error *scan_in_transaction(Connection *connection, const NumberScan *scan)
{
    Walk walk = {
        .scan = scan, .connection = connection, .columns = table_column_count(scan->table)};
    int64_t root;
    TRY(find_root(&walk, &root));
    if (root)
        return visit_page(&walk, (uint64_t)root, 0);
    AUTO_FREE char *condition = string_format("WHERE id BETWEEN %ju AND %ju",
                                              (uintmax_t)scan->first, (uintmax_t)scan->last);
    return connection_scan(connection, scan->table, condition, visit_values, &walk);
}

/* The first query takes a shared lock, which keeps writers out until the savepoint ends. */
Error *scan_numbers(Connection *connection, const NumberScan *scan)
{
    TRY(connection_execute(connection, "SAVEPOINT scan"));
    Error *error = scan_in_transaction(connection, scan);
    error_free(connection_execute(connection, "RELEASE scan"));
    return error;
}
