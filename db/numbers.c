/* Why not SQL: this reads a million samples and their tables in 40 ms of CPU time, and SQLite's
 * virtual machine in 230. (The second figure is for a copy in WAL mode, which only SQL reads.) The
 * layout of pages and records is in SQLite's document "Database File Format". */
#include "db/numbers.h"

#include "base/memory.h"
#include "profile/cell.h"

#include <endian.h>

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    DEEPEST_TREE = 20,
    MOST_COLUMNS = 24,
    /* Zeros after a page, more than the longest cell, so that a cell is decoded first and checked
     * against the page's end once. */
    PAGE_SLACK = 256,
};

typedef struct {
    NumberTree tree;
    NumberScan scan;
    unsigned columns; /* without `id` */
} Walk;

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

/* Returns the end of the record, or NULL unless it holds integers that fit, after the id's place.
 * A record that was written before a column was added is shorter, and that column is 0. */
static inline const uint8_t *decode_record(const Walk *walk, const uint8_t *record)
{
    enum {
        TYPE_NULL = 0,
        TYPE_REAL = 7,
        TYPE_ZERO = 8,
        TYPE_ONE = 9,
    };
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};
    unsigned stored = record[0] - 2U;
    if (stored > walk->columns || record[1] != TYPE_NULL)
        return NULL;
    const uint8_t *types = record + 2, *body = types + stored;
    const Column *column = walk->tree.table->columns;
    void *row = walk->scan.row;
    for (unsigned at = 0; at < stored; at++, column++) {
        unsigned type = types[at];
        if (type > TYPE_ONE || type == TYPE_REAL)
            return NULL;
        uint64_t number = type == TYPE_NULL ? column->null : type - TYPE_ZERO;
        if (sizes[type]) {
            memcpy(&number, body, sizeof number);
            number = (uint64_t)((int64_t)be64toh(number) >> (64 - 8 * sizes[type]));
            body += sizes[type];
            if (number > column->most)
                return NULL;
        }
        cell_set_number(column, row, number);
    }
    for (; column->name; column++)
        cell_set_number(column, row, 0);
    return body;
}

/* The start of a page's cell, or NULL. */
static inline const uint8_t *cell_at(const Walk *walk, const uint8_t *page, size_t index)
{
    size_t pointer = (page[0] == LEAF_PAGE ? 8 : 12) + 2 * index;
    uint64_t offset = pointer < walk->tree.page_size ? big_endian(page + pointer, 2) : 0;
    return offset > pointer && offset < walk->tree.page_size ? page + offset : NULL;
}

static bool visit_leaf(Walk *walk, const uint8_t *page)
{
    NumberScan *scan = &walk->scan;
    for (size_t index = 0, count = big_endian(page + 3, 2); index < count && scan->row; index++) {
        const uint8_t *at = cell_at(walk, page, index);
        if (!at)
            return false;
        uint64_t size = take_varint(&at), id = take_varint(&at);
        const uint8_t *end = decode_record(walk, at);
        if (!end || end > page + walk->tree.page_size || size != (uint64_t)(end - at))
            return false;
        if (id >= scan->first && id <= scan->last)
            scan->row = scan->accept(scan->context, id);
    }
    return scan->row != NULL;
}

static bool visit_page(Walk *walk, uint64_t number, int depth)
{
    AUTO_FREE uint8_t *page = memory_alloc(walk->tree.page_size + PAGE_SLACK, 1);
    memset(page + walk->tree.page_size, 0, PAGE_SLACK);
    if (number < 2 || number > UINT32_MAX || depth > DEEPEST_TREE || !walk->tree.most_pages-- ||
        walk->tree.file->pMethods->xRead(walk->tree.file, page, (int)walk->tree.page_size,
                                         (sqlite3_int64)(number - 1) * walk->tree.page_size) !=
            SQLITE_OK)
        return false;
    if (page[0] != INTERIOR_PAGE)
        return page[0] == LEAF_PAGE && visit_leaf(walk, page);
    for (size_t index = 0, count = big_endian(page + 3, 2); index < count; index++) {
        const uint8_t *cell = cell_at(walk, page, index);
        if (!cell)
            return false;
        int64_t largest_id = (int64_t)take_varint(&(const uint8_t *){cell + 4});
        if (largest_id >= (int64_t)walk->scan.first &&
            !visit_page(walk, big_endian(cell, 4), depth + 1))
            return false;
        if (largest_id >= (int64_t)walk->scan.last)
            return true;
    }
    return visit_page(walk, big_endian(page + 8, 4), depth + 1);
}

/* The table's first page, or 0 unless the table holds only numbers and is defined as we define it.
 */
static int64_t find_root(Connection *connection, const Table *table)
{
    EACH_COLUMN (column, table)
        if (column_holds_bytes(column) || column - table->columns == MOST_COLUMNS)
            return 0;
    AUTO_BUFFER Buffer sql = {0};
    buffer_add(&sql, "SELECT rootpage FROM sqlite_schema WHERE sql = '");
    append_table_definition(&sql, table, true);
    buffer_add_char(&sql, '\'');
    int64_t root;
    error_free(connection_query(connection, sql.data, &root));
    return root;
}

bool numbers_find(Connection *connection, const Table *table, NumberTree *tree)
{
    *tree = (NumberTree){table, .root = (uint64_t)find_root(connection, table)};
    uint8_t header[21] = {0};
    sqlite3_file_control(connection->db, "main", SQLITE_FCNTL_FILE_POINTER, &tree->file);
    if (tree->root && tree->file && tree->file->pMethods)
        tree->file->pMethods->xRead(tree->file, header, sizeof header, 0);
    tree->page_size = (uint32_t)big_endian(header + 16, 2);
    bool has_no_wal = header[18] == 1 && header[19] == 1, reserves_bytes = header[20];
    if (!has_no_wal || reserves_bytes || tree->page_size < 512)
        return false;
    tree->most_pages = connection->file_size / tree->page_size;
    return true;
}

bool numbers_scan(NumberTree tree, NumberScan scan)
{
    Walk walk = {tree, scan, table_column_count(tree.table)};
    return visit_page(&walk, tree.root, 0);
}
