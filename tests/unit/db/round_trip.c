#include "db/insert.h"
#include "db/numbers.h"
#include "db/reader.h"
#include "db/store.h"
#include "db/writer.h"
#include "profile/cell.h"
#include "tests/support/db_random.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_same_rows(const Table *table, TableRows left, TableRows right)
{
    assert_int_equal(left.count, right.count);
    EACH_ID (id, &left) {
        const void *a = row_at(table, left, id), *b = row_at(table, right, id);
        EACH_COLUMN (column, table) {
            if (!column_holds_bytes(column)) {
                assert_int_equal(cell_number(column, a), cell_number(column, b));
                continue;
            }
            Blob wanted = cell_bytes(column, a), got = cell_bytes(column, b);
            assert_int_equal(wanted.size, got.size);
            assert_memory_equal(wanted.bytes, got.bytes, got.size);
        }
    }
}

/* The pages of a sound file are read directly; these variants change their size, or force SQL. */
static const char *const variants[] = {
    "",
    "PRAGMA page_size = 512; VACUUM",
    "PRAGMA page_size = 65536; VACUUM",
    "ALTER TABLE stack ADD COLUMN x INTEGER; ALTER TABLE sample ADD COLUMN x INTEGER",
    "PRAGMA journal_mode = WAL",
};

TEST(every_cell_comes_back)
{
    static const size_t sizes[] = {0, 1, 99, 100, 201, 1500, 300, 300, 300, 300};
    for (size_t at = 0; at < COUNT_OF(sizes); at++) {
        AUTO_PROFILE Profile *written = random_profile(at + 1, sizes[at]), *read = NULL;
        const char *path = write_database("cells.db", written, NULL);
        alter_database(path, variants[at % COUNT_OF(variants)]);
        assert_ok(database_load(path, &read));
        /* No samples bear these totals out, which an altered file is warned of. */
        if (text_starts_with(vec_last(&read->warnings).summary, "samples edited"))
            read->warnings.count--;
        assert_int_equal(read->annotations.sources.count, 1);
        assert_ok(read->store->load_annotations(read));
        assert_ok(read->store->load_annotations(read));
        EACH_TABLE (table, all_tables())
            assert_same_rows(table, table_rows(table, written), table_rows(table, read));
    }
}

TEST(a_table_that_is_read_in_parts_comes_back_or_has_its_damage_named)
{
    AUTO_PROFILE Profile *written = random_profile(5, 20);
    uint64_t seed = 5;
    for (size_t id = written->stacks.count; id <= 2 * 16384 + 1; id++)
        vec_push(&written->stacks, (Stack){.parent = (Id)unit_random(&seed, id),
                                           .location = 1 + (Id)unit_random(&seed, 20)});
    static const struct {
        const char *sql, *message;
    } cases[] = {
        {"", NULL},
        {"PRAGMA page_size = 512; VACUUM", NULL},
        {"DELETE FROM stack WHERE id = 16384", "row 16384 of table stack has an impossible id"},
        {"DELETE FROM stack WHERE id = 16385", "row 16385 of table stack has an impossible id"},
        {"UPDATE stack SET id = 40000 WHERE id = 32769",
         "row 32769 of table stack has an impossible id"},
        {"UPDATE stack SET location = 21 WHERE id = 20000",
         "row 20000 of table stack has an impossible location"},
        {"UPDATE stack SET edge = -1 WHERE id = 32769",
         "row 32769 of table stack has an impossible edge"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        const char *path = write_database("parts.db", written, NULL);
        alter_database(path, cases[at].sql);
        AUTO_PROFILE Profile *read = NULL;
        if (cases[at].message) {
            assert_fails(database_load(path, &read), cases[at].message);
            continue;
        }
        assert_ok(database_load(path, &read));
        assert_same_rows(&stack_table, table_rows(&stack_table, written),
                         table_rows(&stack_table, read));
    }
}

TEST(a_time_range_gives_exactly_its_samples_late_ones_included)
{
    AUTO_PROFILE Profile *profile = random_profile(7, 20);
    AUTO_VEC SampleVec samples = random_samples(7, profile, 140001);
    const char *path = write_database("samples.db", profile, &samples);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_true((size_t)status.st_size < 30 * samples.count);
    uint64_t seed = 3;
    for (int round = 0; round < 12; round++) {
        alter_database(path, round == 8 ? variants[3] : "");
        assert_ok(database_attach(path, profile));
        uint64_t from = round ? unit_random(&seed, 141000) * 1000 : 0;
        uint64_t to = round ? from + unit_random(&seed, 9000) * 1000 : UINT64_MAX;
        AUTO_VEC SampleVec got = {0};
        assert_ok(profile->store->scan_samples(profile, from, to, collect_samples(&got), NULL));
        size_t next = 0;
        VEC_EACH (sample, &samples) {
            if (sample->time < from || sample->time >= to)
                continue;
            assert_true(next < got.count);
            EACH_COLUMN (column, &sample_table)
                assert_int_equal(cell_number(column, sample),
                                 cell_number(column, &got.items[next]));
            next++;
        }
        assert_int_equal(next, got.count);
    }
}

/* A sample as a later version might describe it, and a table of that version. */
typedef struct {
    uint64_t time, weight, address, unused;
    Id total, waker;
    int32_t cpu;
    const char *text;
} Later;

static const Table later_samples = {
    "sample", sizeof(Later),
    COLUMNS(NUMBER(Later, time), REFERENCE(Later, total, total_table, REQUIRED), NUMBER(Later, cpu),
            NUMBER(Later, weight), NUMBER(Later, address, ADDED), NUMBER(Later, unused, ADDED),
            REFERENCE(Later, waker, thread_table, ADDED))};
static const Table later_table = {
    "later", sizeof(Later), COLUMNS(TEXT(Later, text), NUMBER(Later, time)), .is_added = true};

/* Returns the size of the file, after the rows were written in two halves. */
static off_t write_later(const char *path, const Table *table, const Later *rows, size_t count)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    Inserter inserter = {.db = db, .table = table};
    assert_int_equal(inserter_add(&inserter, rows, count / 2), SQLITE_OK);
    assert_int_equal(inserter_add(&inserter, rows + count / 2, count - count / 2), SQLITE_OK);
    inserter_free(&inserter);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static Connection *connect_to(const char *path, Profile *profile)
{
    assert_ok(database_attach(path, profile));
    return ((Database *)profile->store_state)->connection;
}

/* Element 0 of `rows` stands for row 0. */
static void assert_later(const char *path, const Table *table, Later *rows, size_t count)
{
    AUTO_PROFILE Profile *profile = profile_new();
    RowLoad load = {table, 1, INT64_MAX, .profile = profile};
    row_blank(table, row_reserve(table, &load.rows));
    load.rows.count++;
    assert_ok(load_rows(connect_to(path, profile), &load));
    assert_same_rows(table, (TableRows){(char *)rows, count, count}, load.rows);
    vec_free(&load.rows);
}

static void *count_row(void *context, uint64_t id)
{
    static Later row;
    *(uint64_t *)context = id;
    return &row;
}

TEST(an_added_column_is_stored_from_the_first_row_that_needs_it)
{
    static Later rows[5001];
    for (Id id = 1; id < COUNT_OF(rows); id++)
        rows[id] = (Later){.time = id, .weight = 7, .total = 1, .cpu = (int32_t)id % 3 - 1};
    AUTO_PROFILE Profile *profile = profile_new();
    const char *path = write_database("later.db", profile, NULL);
    write_later(path, &later_samples, rows + 1, 5000);
    alter_database(path, "ALTER TABLE sample ADD address INT; ALTER TABLE sample DROP address");
    assert_later(path, &later_samples, rows, COUNT_OF(rows));

    /* The columns come in another order than that of their description. */
    rows[9].waker = 3;
    rows[4000].address = 0xffff800000001000;
    write_later(write_database("later.db", profile, NULL), &later_samples, rows + 1, 5000);
    assert_later(path, &later_samples, rows, COUNT_OF(rows));
    Connection *connection = connect_to(path, profile);
    int64_t zeros;
    assert_ok(connection_query(connection, "SELECT sum(address = 0) FROM sample", &zeros));
    assert_int_equal(zeros, 4999);

    SCOPED(stored_table_free) StoredTable stored = {0};
    assert_int_equal(stored_table_read(&stored, connection->db, &later_samples), SQLITE_OK);
    assert_int_equal(table_column_count(&stored.table), 6);
    uint64_t last = 0;
    NumberTree tree;
    assert_true(numbers_find(connection, &stored.table, &tree));
    assert_true(numbers_scan(tree, (NumberScan){1, INT64_MAX, &(Later){0}, count_row, &last}));
    assert_int_equal(last, 5000);
    alter_database(path, "PRAGMA journal_mode = WAL");
    assert_later(path, &later_samples, rows, COUNT_OF(rows));
}

TEST(an_added_table_takes_no_room_until_it_has_rows)
{
    AUTO_PROFILE Profile *profile = profile_new();
    const char *path = write_database("table.db", profile, NULL);
    Later rows[] = {{0}, {.text = "one"}, {.text = "", .time = 2}};
    off_t empty = write_later(path, &later_table, rows, 0);
    assert_later(path, &later_table, rows, 1);
    assert_true(write_later(path, &later_table, rows + 1, 2) > empty);
    assert_later(path, &later_table, rows, 3);
    alter_database(path, "ALTER TABLE later DROP text");
    rows[1].text = "";
    assert_later(path, &later_table, rows, 3);
}

TEST(only_a_value_that_format_1_lacks_shuts_out_its_readers)
{
    AUTO_PROFILE Profile *profile = profile_new();
    vec_push(&profile->events, (Event){.kind = 2});
    assert_int_equal(format_oldest_reader(profile), 1);
    vec_push(&profile->events, (Event){.kind = 3});
    assert_int_equal(format_oldest_reader(profile), FORMAT_VERSION);
}

static bool refuse(void *context, const char *stage, uint64_t done, uint64_t total)
{
    return !(context || stage || done || total);
}

TEST(a_scan_can_be_cancelled)
{
    AUTO_PROFILE Profile *profile = random_profile(1, 3);
    AUTO_VEC SampleVec samples = random_samples(1, profile, 9000), got = {0};
    assert_ok(database_attach(write_database("cancel.db", profile, &samples), profile));
    assert_fails(profile->store->scan_samples(profile, 0, UINT64_MAX, collect_samples(&got),
                                              &(Progress){refuse, NULL}),
                 "cancelled");
    assert_true(got.count < samples.count);
}

static size_t event_count(const char *path)
{
    AUTO_PROFILE Profile *profile = NULL;
    assert_ok(database_load(path, &profile));
    return profile->events.count - 1;
}

TEST(the_earlier_file_changes_only_as_asked)
{
    AUTO_PROFILE Profile *first = random_profile(1, 2), *second = random_profile(2, 3);
    const char *path = write_database("earlier.db", first, NULL);
    AUTO_WRITER DatabaseWriter *abandoned = NULL, *timid = NULL, *keeping = NULL;
    assert_ok(database_writer_open(path, &abandoned));
    assert_ok(database_writer_open(path, &timid));
    assert_ok(database_writer_open(path, &keeping));
    assert_fails(database_writer_finish(timid, second, REPLACE_NOTHING), "File exists");
    assert_int_equal(event_count(path), 2);
    assert_ok(database_writer_finish(keeping, second, REPLACE_KEEPING_OLD));
    assert_int_equal(event_count(path), 3);
    assert_int_equal(event_count(unit_scratch_path("earlier.db.old")), 2);
}

TEST(a_failed_write_names_its_cause_and_spares_the_earlier_file)
{
    AUTO_PROFILE Profile *profile = random_profile(1, 2);
    const char *path = write_database("full.db", profile, NULL);
    AUTO_VEC SampleVec samples = random_samples(1, profile, 4000);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 18, before.rlim_max});
    AUTO_WRITER DatabaseWriter *writer = NULL;
    assert_ok(database_writer_open(path, &writer));
    SampleSink sink = database_writer_samples(writer);
    Error *error = NULL;
    for (int round = 0; round < 1000 && !error; round++)
        error = sink.take(sink.context, samples.items, samples.count);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(error, "File too large");
    assert_fails(database_writer_finish(writer, profile, REPLACE_FILE), "File too large");
    assert_int_equal(event_count(path), 2);
}

TEST(notes_of_two_authors_live_side_by_side)
{
    AUTO_PROFILE Profile *mine = profile_new(), *yours = NULL, *later = NULL;
    const char *path = write_database("notes.db", mine, NULL);
    assert_ok(database_attach(path, mine));
    assert_ok(database_load(path, &yours));
    unsetenv("SUDO_USER");
    setenv("USER", "ann", 1);
    assert_ok(mine->store->save_note(mine, &(Note){.path = "main\nf", .text = "first"}));
    assert_ok(mine->store->save_note(mine, &(Note){.path = "", .text = "gone"}));
    assert_ok(mine->store->save_note(mine, &(Note){.path = "main\nf", .text = "it's\n\033[2J"}));
    assert_ok(mine->store->save_note(mine, &(Note){.path = "", .text = ""}));
    assert_ok(mine->store->save_bookmark(mine, &(Bookmark){.name = "hot", .view = "tree"}));
    assert_ok(mine->store->save_bookmark(mine, &(Bookmark){.name = "cold", .view = "tree"}));
    setenv("USER", "ben", 1);
    assert_ok(yours->store->save_note(yours, &(Note){.path = "main\nf", .text = "second"}));
    assert_ok(yours->store->save_bookmark(yours, &(Bookmark){.name = "hot", .view = "flat"}));
    assert_ok(yours->store->remove_bookmark(yours, "cold"));
    assert_int_equal(yours->notes.count, 3);

    assert_ok(database_peek(path, &later));
    assert_int_equal(later->notes.count, 3);
    assert_string_equal(later->notes.items[1].text, "first\nit's\n\\x1b[2J");
    assert_string_equal(later->notes.items[1].author, "ann");
    assert_string_equal(later->notes.items[2].author, "ben");
    assert_int_equal(later->bookmarks.count, 2);
    assert_string_equal(later->bookmarks.items[1].view, "flat");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_comes_back),
        cmocka_unit_test(a_table_that_is_read_in_parts_comes_back_or_has_its_damage_named),
        cmocka_unit_test(a_time_range_gives_exactly_its_samples_late_ones_included),
        cmocka_unit_test(an_added_column_is_stored_from_the_first_row_that_needs_it),
        cmocka_unit_test(an_added_table_takes_no_room_until_it_has_rows),
        cmocka_unit_test(only_a_value_that_format_1_lacks_shuts_out_its_readers),
        cmocka_unit_test(a_scan_can_be_cancelled),
        cmocka_unit_test(the_earlier_file_changes_only_as_asked),
        cmocka_unit_test(a_failed_write_names_its_cause_and_spares_the_earlier_file),
        cmocka_unit_test(notes_of_two_authors_live_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
