/* The only writes to an existing database. */
#include "base/memory.h"
#include "db/insert.h"
#include "db/store.h"
#include "profile/cell.h"

#include <pwd.h>
#include <time.h>
#include <unistd.h>

static const char *database_author(Profile *profile)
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
    size_t bytes; /* of the row's long texts */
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

static int replace_rows(sqlite3 *db, const void *context)
{
    const Change *change = context;
    int status = delete_rows(db, change);
    return status == SQLITE_OK && change->row ? insert_rows(db, change->table, change->row, 1)
                                              : status;
}

static Error *read_again(Connection *connection, const Table *table, Profile *profile)
{
    return load_tables(connection, (const Table *const[]){table, NULL}, profile);
}

/* Keeps other writers out, and brings in what they have added to the table. */
static Error *begin(Profile *profile, const Table *table, Connection **connection)
{
    const Connection *reader = ((const Database *)profile->store_state)->connection;
    TRY(connection_check_not_replaced(reader));
    TRY(connection_open(reader->path, CONNECTION_WRITE, connection));
    TRY(connection_execute(*connection, "BEGIN IMMEDIATE"));
    TRY(connection_check_not_replaced(reader));
    return read_again(*connection, table, profile);
}

/* Nothing follows the commit, so an error always means that the file is unchanged. */
static Error *commit(Connection *connection, Change change, Profile *profile)
{
    TRY(connection_write(connection, change.table->name, change.bytes, replace_rows, &change));
    TRY(read_again(connection, change.table, profile));
    Error *error = connection_execute(connection, "COMMIT");
    if (error) {
        error_free(connection_execute(connection, "ROLLBACK"));
        error_free(read_again(connection, change.table, profile));
    }
    return error;
}

static Error *apply(Profile *profile, Change change)
{
    AUTO_CONNECTION Connection *connection = NULL;
    TRY(begin(profile, change.table, &connection));
    return commit(connection, change, profile);
}

/* Appends what the author has written in that place, and a newline. A merge may leave many rows. */
static void append_notes(const Profile *profile, const Note *place, Buffer *out)
{
    EACH_ID (id, &profile->notes) {
        const Note *note = &profile->notes.items[id];
        if (strcmp(note->path, place->path) == 0 && strcmp(note->author, place->author) == 0)
            buffer_format(out, "%s\n", note->text);
    }
}

static Error *change_note(Profile *profile, Note row)
{
    AUTO_BUFFER Buffer seen = {0}, text = {0};
    append_notes(profile, &row, &seen);
    AUTO_CONNECTION Connection *connection = NULL;
    TRY(begin(profile, &note_table, &connection));
    append_notes(profile, &row, &text);
    Change change = {&note_table, "path = ? AND author = ?", {row.path, row.author}, NULL, 0};
    if (*row.text) {
        buffer_add(&text, row.text);
        row.text = buffer_text(&text);
        change.row = &row;
    } else if (!text.length) {
        return error_new("you have no note there");
    } else if (strcmp(buffer_text(&seen), buffer_text(&text)) != 0) {
        return error_new("it has changed meanwhile; read it again first");
    }
    change.bytes = strlen(row.path) + text.length;
    return commit(connection, change, profile);
}

Error *database_save_note(Profile *profile, const Note *note)
{
    Note row = {.path = safe_lines(profile, note->path),
                .text = safe_lines(profile, note->text),
                .author = database_author(profile),
                .created = (uint64_t)time(NULL)};
    if (note->author && strcmp(note->author, row.author) != 0)
        return error_new("only its author can remove a note");
    return error_context(change_note(profile, row), "cannot %s the note",
                         *row.text ? "save" : "remove");
}

Error *database_save_bookmark(Profile *profile, const Bookmark *bookmark)
{
    Bookmark row = {.name = profile_text(profile, bookmark->name),
                    .view = profile_text(profile, bookmark->view),
                    .options = safe_lines(profile, bookmark->options),
                    .path = safe_lines(profile, bookmark->path),
                    .author = database_author(profile),
                    .created = (uint64_t)time(NULL)};
    Change change = {
        &bookmark_table, "name = ?", {row.name}, &row, strlen(row.options) + strlen(row.path)};
    return error_context(apply(profile, change), "cannot save the bookmark");
}

Error *database_remove_bookmark(Profile *profile, const char *name)
{
    Change change = {&bookmark_table, "name = ?", {profile_text(profile, name)}, NULL, 0};
    return error_context(apply(profile, change), "cannot remove the bookmark");
}
