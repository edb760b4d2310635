#include "db/reader.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "db/descriptor_vfs.h"
#include "db/replace.h"
#include "db/store.h"
#include "profile/cell.h"
#include "profile/validate.h"

#include <errno.h>
#include <unistd.h>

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
        .scan_stretches = database_scan_stretches,
        .load_annotations = load_annotations,
        .save_note = database_save_note,
        .save_bookmark = database_save_bookmark,
        .remove_bookmark = database_remove_bookmark,
        .close = close_store,
    };
    Connection *connection;
    TRY(connection_open(path, CONNECTION_READ, &connection));
    if (profile->store)
        profile->store->close(profile);
    Database *database = NEW(Database);
    *database = (Database){connection, .has_annotations = true};
    profile->path = profile_text(profile, path);
    profile->store = &store;
    profile->store_state = database;
    return NULL;
}

static Error *save_as(Profile *profile, const char *path)
{
    const Database *database = profile->store_state;
    SCOPED(staged_file_close) StagedFile file = {0};
    TRY(staged_file_open(path, &file));
    sqlite3 *copy;
    int status = descriptor_database_open(file.descriptor, &copy);
    if (status == SQLITE_OK) {
        sqlite3_backup *pages = sqlite3_backup_init(copy, "main", database->connection->db, "main");
        status = pages ? sqlite3_backup_step(pages, -1) : SQLITE_NOMEM;
        sqlite3_backup_finish(pages);
    }
    int cause = descriptor_database_errno(copy);
    sqlite3_close(copy);
    if (status != SQLITE_DONE)
        return error_system(cause ? cause : EIO, "cannot write %s", path);
    TRY(database_replace(&file, REPLACE_NOTHING));
    Database before = *database;
    TRY(database_attach(path, profile));
    Database *after = profile->store_state;
    before.connection = after->connection;
    *after = before;
    return NULL;
}

Error *database_attach_temporary(const char *path, Profile *profile)
{
    static const ProfileStore store = {
        .scan_samples = database_scan_samples,
        .scan_stretches = database_scan_stretches,
        .load_annotations = load_annotations,
        .save_as = save_as,
        .close = close_store,
    };
    Error *error = database_attach(path, profile);
    unlink(path);
    if (!error)
        profile->store = &store;
    return error;
}

static Error *load_all(Connection *connection, Profile *profile)
{
    AUTO_VEC VEC(const Table *) tables = {0};
    EACH_TABLE (table, all_tables())
        if (!table_is_among(table, annotation_tables))
            vec_push(&tables, table);
    vec_push(&tables, NULL);
    TRY(load_tables(connection, tables.items, profile));
    TRY(connection_damaged(connection, profile_validate(profile)));
    database_audit_samples(profile);
    return NULL;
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
    TRY(connection_execute(database->connection, "BEGIN"));
    TRY(load(database->connection, profile));
    TRY(connection_execute(database->connection, "COMMIT"));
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
