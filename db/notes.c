/* The only writes to an existing database. */
#include "base/memory.h"
#include "db/insert.h"
#include "db/reader.h"
#include "db/store.h"
#include "profile/cell.h"

#include <pwd.h>
#include <time.h>
#include <unistd.h>

const char *database_author(Profile *profile)
{
    const char *name = geteuid() == 0 ? getenv("SUDO_USER") : NULL;
    if (!name || !*name)
        name = getenv("USER");
    const struct passwd *account = name && *name ? NULL : getpwuid(getuid());
    return profile_text(profile, account ? account->pw_name : name);
}

static const char *safe_lines(Profile *profile, const char *text)
{
    return text ? profile_text_n(profile, text, strlen(text), TEXT_LINES) : "";
}

/* Deletes the rows that meet a condition, and then adds `row` unless it is NULL. */
typedef struct {
    const Table *table;
    const char *condition;
    const char *parameters[2];
    const void *row;
} Change;

static int delete_rows(sqlite3 *db, const Change *change)
{
    AUTO_FREE char *sql =
        string_format("DELETE FROM %s WHERE %s", change->table->name, change->condition);
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return status;
    for (int at = 0; at < sqlite3_bind_parameter_count(statement); at++)
        sqlite3_bind_text(statement, at + 1, change->parameters[at], -1, SQLITE_STATIC);
    sqlite3_step(statement);
    return sqlite3_finalize(statement);
}

/* The table is read again afterwards, which also brings in what other people have added. */
static Error *apply(Profile *profile, Change change)
{
    const Database *database = profile->store_state;
    AUTO_CONNECTION Connection *connection = NULL;
    TRY(connection_open(database->connection->path, CONNECTION_WRITE, &current_format,
                        &connection));
    TRY(connection_execute(connection, "BEGIN IMMEDIATE"));
    TRY(connection_check_table(connection, change.table->name));
    TRY(connection_check(connection, delete_rows(connection->db, &change)));
    if (change.row)
        TRY(connection_check(connection, insert_rows(connection->db, change.table, change.row, 1)));
    TRY(connection_execute(connection, "COMMIT"));
    return load_tables(connection, (const Table *const[]){change.table, NULL}, profile);
}

Error *database_save_note(Profile *profile, const Note *note)
{
    Note row = {.path = safe_lines(profile, note->path),
                .text = safe_lines(profile, note->text),
                .author = database_author(profile),
                .created = (uint64_t)time(NULL)};
    Change change = {
        &note_table, "path = ? AND author = ?", {row.path, row.author}, *row.text ? &row : NULL};
    return error_context(apply(profile, change), "cannot save the note");
}

Error *database_save_bookmark(Profile *profile, const Bookmark *bookmark)
{
    Bookmark row = {.name = profile_text(profile, bookmark->name),
                    .view = profile_text(profile, bookmark->view),
                    .options = safe_lines(profile, bookmark->options),
                    .path = safe_lines(profile, bookmark->path),
                    .author = database_author(profile),
                    .created = (uint64_t)time(NULL)};
    Change change = {&bookmark_table, "name = ?", {row.name}, &row};
    return error_context(apply(profile, change), "cannot save the bookmark");
}

Error *database_remove_bookmark(Profile *profile, const char *name)
{
    Change change = {&bookmark_table, "name = ?", {profile_text(profile, name)}, NULL};
    return error_context(apply(profile, change), "cannot remove the bookmark");
}
