#include "base/os/file.h"
#include "db/reader.h"
#include "db/store.h"
#include "tests/support/db_random.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
#define UP_TO(count)                                                                               \
    "WITH RECURSIVE n(i) AS (SELECT 31 UNION ALL SELECT i + 1 FROM n LIMIT " count ") "

static const char *altered_database(const char *sql)
{
    AUTO_PROFILE Profile *profile = random_profile(5, 30);
    AUTO_VEC SampleVec samples = random_samples(5, profile, 4100);
    const char *path = write_database("altered.db", profile, &samples);
    alter_database(path, sql);
    return path;
}

static Error *read_everything(const char *path)
{
    AUTO_PROFILE Profile *profile = NULL;
    TRY(database_load(path, &profile));
    TRY(profile->store->load_annotations(profile));
    AUTO_VEC SampleVec samples = {0};
    return profile->store->scan_samples(profile, 0, UINT64_MAX, collect_samples(&samples), NULL);
}

TEST(each_kind_of_damage_is_named)
{
    static const char *const cases[][2] = {
        {"PRAGMA application_id = 7", "not a stackview database"},
        {"PRAGMA user_version = 9", "needs database format 9"},
        {"PRAGMA user_version = 9", "reads up to format 3"},
        {"PRAGMA user_version = 0", "no valid format version"},
        {"DROP TABLE thread", "table thread is missing"},
        {"ALTER TABLE note DROP COLUMN author", "no such column"},
        {"UPDATE stack SET parent = id WHERE id = 4",
         "row 4 of table stack has an impossible parent"},
        {"UPDATE frame SET caller = 9 WHERE id = 2", "impossible caller"},
        {"UPDATE stack SET location = 31", "impossible location"},
        {"UPDATE stack SET location = NULL", "impossible location"},
        {"UPDATE stack SET location = 4294967297", "impossible location"},
        {"UPDATE thread SET process = -1", "impossible process"},
        {"UPDATE location SET kind = 200", "impossible kind"},
        {"UPDATE edge SET inferred_count = 4294967295", "impossible first_inferred"},
        {"UPDATE edge SET dropped = 4000000000", "drops more than"},
        {"UPDATE event SET scale = 0", "scale of 0"},
        {"UPDATE stack_total SET event = 1, weight = 1 << 62", "63 bits"},
        {"UPDATE stack_total SET samples = -1", "63 bits"},
        {"DELETE FROM function WHERE id = 3", "impossible id"},
        {"UPDATE source_text SET file = 99", "impossible file"},
        {"UPDATE sample SET total = 31 WHERE id = 4050", "row 4050 of table sample"},
        {"DROP TABLE file; CREATE TABLE file (id INTEGER PRIMARY KEY, path);"
         "INSERT INTO file VALUES (1, 2.5)",
         "impossible path"},
        {UP_TO("2000") "INSERT INTO frame (id, caller, function) SELECT i, i - 1, 1 FROM n",
         "inline chain is longer"},
        {UP_TO("33000") "INSERT INTO stack (id, parent, location) SELECT i, i - 1, 1 FROM n",
         "stack is deeper"},
        {UP_TO("900") "INSERT INTO frame (id, caller, function) SELECT i, i - 1, 1 FROM n;"
                      "UPDATE location SET frame = 930;" UP_TO(
                          "9000") "INSERT INTO stack (id, location) SELECT i, 1 FROM n",
         "stacks expand"},
        {"DROP TABLE stack; CREATE VIEW Stack AS " ENDLESS "SELECT i AS id FROM n", "altered"},
        {"ALTER TABLE file ADD COLUMN slow TEXT AS (hex(zeroblob(9)))", "altered"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_fails(read_everything(altered_database(cases[at][0])), cases[at][1]);
}

TEST(what_a_later_version_or_a_user_adds_is_tolerated)
{
    assert_ok(read_everything(altered_database(
        "UPDATE format SET version = 5; CREATE TABLE extra (a CHECK (a > 0));"
        "ALTER TABLE stack ADD COLUMN extra INTEGER; CREATE INDEX by_time ON sample (time);"
        "CREATE UNIQUE INDEX by_id ON stack (id, parent); DELETE FROM warning WHERE id = 2;"
        "CREATE VIEW endless AS " ENDLESS "SELECT * FROM n")));
}

TEST(computed_statistics_cannot_stall_the_opening)
{
    assert_ok(read_everything(altered_database(
        "CREATE TABLE s (tbl, idx); INSERT INTO s VALUES ('stack', NULL);"
        "PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET name = 'sqlite_stat1', tbl_name = 'sqlite_stat1',"
        " sql = 'CREATE TABLE sqlite_stat1 (tbl, idx, stat AS"
        " (instr(hex(zeroblob(8000000)), hex(zeroblob(4000000)) || tbl)))' WHERE name = 's'")));
}

TEST(texts_are_made_safe)
{
    AUTO_PROFILE Profile *profile = NULL;
    assert_ok(database_load(
        altered_database("UPDATE function SET name = CAST(x'611b0a00ff' AS TEXT), raw = NULL"),
        &profile));
    assert_string_equal(profile->functions.items[1].name, "a\\x1b\\x0a\\x00\\xff");
    assert_string_equal(profile->functions.items[1].raw, "a\\x1b\\x0a\\x00\\xff");
}

TEST(saving_a_note_runs_no_trigger)
{
    const char *path =
        altered_database("CREATE TRIGGER wipe AFTER INSERT ON note BEGIN DELETE FROM stack; END");
    AUTO_PROFILE Profile *profile = NULL;
    assert_ok(database_load(path, &profile));
    assert_ok(profile->store->save_note(profile, &(Note){.path = "new", .text = "hello"}));
    assert_ok(read_everything(path));
}

TEST(changed_bytes_and_cut_files_never_crash)
{
    const char *path = altered_database("DELETE FROM sample_block WHERE id = 2;"
                                        "DELETE FROM sample WHERE id > 50; VACUUM");
    uint64_t size, seed = 11;
    close(file_open_regular(path, &size));
    int descriptor = open(path, O_RDWR);
    size_t refused = 0;
    for (int round = 0; round < 300; round++) {
        /* Most of a page is empty: its header is at the start, and its rows are at the end. */
        uint64_t within = round % 2 ? unit_random(&seed, 24) : 4095 - unit_random(&seed, 200);
        off_t at = (off_t)(unit_random(&seed, size / 4096) * 4096 + within);
        uint8_t before, after = (uint8_t)unit_random(&seed, 256);
        assert_int_equal(pread(descriptor, &before, 1, at), 1);
        assert_int_equal(pwrite(descriptor, &after, 1, at), 1);
        Error *error = read_everything(path);
        refused += error != NULL;
        error_free(error);
        assert_int_equal(pwrite(descriptor, &before, 1, at), 1);
    }
    assert_true(refused > 30);
    for (off_t length = (off_t)size - 4096; length >= 0; length -= 3001) {
        assert_int_equal(ftruncate(descriptor, length), 0);
        assert_fails(read_everything(path), "altered.db");
    }
    close(descriptor);
}

TEST(other_kinds_of_file_are_refused)
{
    const char *fifo = unit_scratch_path("fifo");
    assert_int_equal(mkfifo(fifo, 0600), 0);
    assert_false(database_is_sqlite(fifo));
    assert_fails(read_everything(fifo), "cannot open");
    assert_fails(read_everything("/"), "Is a directory");
    assert_fails(read_everything(":memory:"), "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_damage_is_named),
        cmocka_unit_test(what_a_later_version_or_a_user_adds_is_tolerated),
        cmocka_unit_test(computed_statistics_cannot_stall_the_opening),
        cmocka_unit_test(texts_are_made_safe),
        cmocka_unit_test(saving_a_note_runs_no_trigger),
        cmocka_unit_test(changed_bytes_and_cut_files_never_crash),
        cmocka_unit_test(other_kinds_of_file_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
