#include "db/reader.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "db/store.h"
#include "profile/cell.h"
#include "profile/validate.h"

#include <unistd.h>

enum {
    WORTH_TWO_THREADS = 1 << 20
}; /* bytes of file */

bool database_is_sqlite(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    int descriptor = file_open_regular(path, NULL);
    if (descriptor < 0)
        return false;
    bool whole = read(descriptor, start, sizeof start) == sizeof start;
    close(descriptor);
    return whole && memcmp(start, magic, sizeof magic) == 0;
}

static Error *load_annotations(Profile *profile)
{
    Database *database = profile->store_state;
    if (database->has_annotations)
        return NULL;
    Error *error = load_tables(database->connection, annotation_tables, profile);
    if (!error)
        error =
            connection_damaged(database->connection, validate_tables(profile, annotation_tables));
    if (error)
        EACH_TABLE (table, annotation_tables)
            table_clear(table, profile);
    database->has_annotations = !error;
    return error;
}

static void close_store(Profile *profile)
{
    Database *database = profile->store_state;
    connection_close(database->connection);
    free(database);
    profile->store = profile->store_state = NULL;
}

Error *database_attach(const char *path, Profile *profile)
{
    static const ProfileStore store = {
        .scan_samples = database_scan_samples,
        .load_annotations = load_annotations,
        .save_note = database_save_note,
        .save_bookmark = database_save_bookmark,
        .remove_bookmark = database_remove_bookmark,
        .close = close_store,
    };
    Connection *connection;
    TRY(connection_open(path, CONNECTION_READ, &current_format, &connection));
    if (profile->store)
        profile->store->close(profile);
    Database *database = NEW(Database);
    *database = (Database){connection, .has_annotations = true};
    profile->path = profile_text(profile, path);
    profile->store = &store;
    profile->store_state = database;
    return NULL;
}

/* The totals are about half of the work, and hold no text, so they get a thread of their own. */
typedef struct {
    Profile *profile;
    struct {
        Connection *connection;
        VEC(const Table *) tables;
        Error *error;
    } parts[2];
} Load;

/* The mapping ends with the load: were the file overwritten later, touching it would crash. */
static Error *load_mapped(Connection *connection, const Table *const *tables, Profile *profile)
{
    TRY(connection_execute(connection, "PRAGMA mmap_size = 2000000000; BEGIN"));
    TRY(load_tables(connection, tables, profile));
    return connection_execute(connection, "COMMIT; PRAGMA mmap_size = 0");
}

static void load_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Load *load = context;
    vec_push(&load->parts[index].tables, NULL);
    load->parts[index].error =
        load_mapped(load->parts[index].connection, load->parts[index].tables.items, load->profile);
    vec_free(&load->parts[index].tables);
}

/* Another connection to the very same file, or NULL. */
static Connection *connect_again(const Connection *first)
{
    if (first->upgraded || first->file_size < WORTH_TWO_THREADS || parallel_cores() < 2)
        return NULL;
    Connection *second;
    error_free(connection_open(first->path, CONNECTION_READ, &current_format, &second));
    int replaced = 1;
    sqlite3_file_control(first->db, "main", SQLITE_FCNTL_HAS_MOVED, &replaced);
    if (!replaced)
        return second;
    connection_close(second);
    return NULL;
}

static Error *load_all(Connection *connection, Profile *profile)
{
    AUTO_CONNECTION Connection *second = connect_again(connection);
    Load load = {profile, {{.connection = connection}, {.connection = second}}};
    EACH_TABLE (table, all_tables())
        if (!table_is_among(table, annotation_tables))
            vec_push(&load.parts[second && table == &total_table].tables, table);
    parallel_for(second ? 2 : 1, 2, load_part, &load);
    if (load.parts[0].error) {
        error_free(load.parts[1].error);
        return load.parts[0].error;
    }
    TRY(load.parts[1].error);
    return connection_damaged(connection, profile_validate(profile));
}

static Error *load_summary(Connection *connection, Profile *profile)
{
    static const Table *const tables[] = {&meta_table, &recording_table, &note_table,
                                          &bookmark_table, NULL};
    TRY(load_tables(connection, tables, profile));
    return connection_damaged(connection, validate_tables(profile, tables));
}

static Error *open_and_load(const char *path, Error *(*load)(Connection *, Profile *),
                            Profile **result)
{
    *result = NULL;
    AUTO_PROFILE Profile *profile = profile_new();
    TRY(database_attach(path, profile));
    Database *database = profile->store_state;
    database->has_annotations = false;
    TRY(load(database->connection, profile));
    *result = profile;
    profile = NULL;
    return NULL;
}

Error *database_load(const char *path, Profile **profile)
{
    return open_and_load(path, load_all, profile);
}

Error *database_peek(const char *path, Profile **profile)
{
    return open_and_load(path, load_summary, profile);
}
