/* Whatever database loads must be valid and safe to print, with its samples and annotations. */
#include "base/memory.h"
#include "db/reader.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

static char *scratch_path;

static void remove_scratch(void)
{
    unlink(scratch_path);
}

static void write_scratch(const uint8_t *bytes, size_t size)
{
    if (!scratch_path) {
        scratch_path = string_format("input-%d.db", getpid());
        atexit(remove_scratch);
    }
    int descriptor = open(scratch_path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    REQUIRE(ftruncate(descriptor, (off_t)size) == 0);
    close(descriptor);
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

/* The SQL function mutated(VALUE). */
static void mutated(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    uint8_t bytes[8192] = {0};
    int type = sqlite3_value_type(values[0]);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) {
        int64_t number = sqlite3_value_int64(values[0]);
        size_t width = (size_t)1 << (uint64_t)number % 4;
        LLVMFuzzerMutate((uint8_t *)&number, width, width);
        sqlite3_result_int64(call, number);
        return;
    }
    size_t size = MIN((size_t)sqlite3_value_bytes(values[0]), sizeof bytes);
    if (size)
        memcpy(bytes, sqlite3_value_blob(values[0]), size);
    int length = (int)LLVMFuzzerMutate(bytes, size, sizeof bytes);
    if (type == SQLITE_TEXT)
        sqlite3_result_text(call, (char *)bytes, length, SQLITE_TRANSIENT);
    else
        sqlite3_result_blob(call, bytes, length, SQLITE_TRANSIENT);
}

static int run_statement(void *database, int count, char **values, char **names)
{
    (void)count, (void)names;
    return sqlite3_exec(database, values[0], NULL, NULL, NULL);
}

/* Returns the new size, or 0 if the bytes are no database that can be changed. */
static size_t mutate_one_cell(uint8_t *bytes, size_t size, size_t room)
{
    static const char choose[] =
        "SELECT printf('UPDATE \"%w\" SET \"%w\" = mutated(\"%w\") WHERE rowid = "
        "(SELECT rowid FROM \"%w\" ORDER BY random() LIMIT 1)', t.name, c.name, c.name, t.name) "
        "FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' "
        "ORDER BY random() LIMIT 1";
    sqlite3 *database;
    sqlite3_int64 new_size = 0;
    sqlite3_open(":memory:", &database);
    sqlite3_create_function(database, "mutated", 1, SQLITE_UTF8, NULL, mutated, NULL, NULL);
    sqlite3_deserialize(database, "main", bytes, (sqlite3_int64)size, (sqlite3_int64)room, 0);
    if (sqlite3_exec(database, choose, run_statement, database, NULL) == SQLITE_OK)
        sqlite3_serialize(database, "main", &new_size, SQLITE_SERIALIZE_NOCOPY);
    sqlite3_close(database);
    return (size_t)MAX(new_size, 0);
}

/* Most changes to raw bytes hit empty space or stop in SQLite, so mostly change cells. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    size_t new_size = seed % 4 ? mutate_one_cell(bytes, size, room) : 0;
    return new_size ? new_size : LLVMFuzzerMutate(bytes, size, room);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Profile *profile;
    write_scratch(bytes, size);
    if (!succeeded(database_load(scratch_path, &profile)))
        return 0;
    require_sound(profile);
    SampleSink sink = {require_known_totals, profile};
    succeeded(profile->store->scan_samples(profile, 0, UINT64_MAX, sink, NULL));
    succeeded(profile->store->load_annotations(profile));
    profile_free(profile);
    return 0;
}
