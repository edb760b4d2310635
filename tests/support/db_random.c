#include "tests/support/db_random.h"

#include "db/writer.h"
#include "profile/cell.h"
#include "tests/support/unit.h"

#include <sqlite3.h>

static Blob random_bytes(uint64_t *seed, const Column *column)
{
    static const char *const texts[] = {"", "a", "main", "it's \"x\"; --", "größe", "a\nb", "12"};
    const char *text = texts[unit_random(seed, COUNT_OF(texts))];
    return (Blob){(const uint8_t *)text, strlen(text) + (column->type == COLUMN_BLOB && *text)};
}

static uint64_t random_number(uint64_t *seed, const Table *table, const Column *column)
{
    if (column->bound)
        return unit_random(seed, column->bound);
    if (table == &total_table || table == &edge_table || table == &event_table)
        return 1 + unit_random(seed, 9);
    return (UINT64_MAX - unit_random(seed, 1000)) >> unit_random(seed, 64) & column->most;
}

/* For numbers, references and runs. */
static void fill_cell(uint64_t *seed, const Table *table, const Column *column,
                      const Profile *profile, void *row)
{
    if (!column->target) {
        cell_set_number(column, row, random_number(seed, table, column));
        return;
    }
    size_t bound = table_rows(column->target, profile).count - (column->target == table);
    size_t least = column->is_required || column->type == COLUMN_RUN;
    size_t target = least + unit_random(seed, bound - least);
    cell_set_number(column, row, target);
    if (column->type == COLUMN_RUN)
        cell_set_number(column + 1, row, 1 + unit_random(seed, MIN(bound - target, 3)));
}

static void fill_row(uint64_t *seed, const Table *table, Profile *profile)
{
    void *row = table_append_blank(table, profile);
    EACH_COLUMN (column, table) {
        if (column_holds_bytes(column))
            cell_set_bytes(column, row, profile, random_bytes(seed, column));
        else
            fill_cell(seed, table, column, profile, row);
        column += column->type == COLUMN_RUN;
    }
}

Profile *random_profile(uint64_t seed, size_t rows)
{
    Profile *profile = profile_new();
    EACH_TABLE (table, all_tables())
        for (size_t row = 0; row < rows; row++)
            fill_row(&seed, table, profile);
    return profile;
}

SampleVec random_samples(uint64_t seed, const Profile *profile, size_t count)
{
    SampleVec samples = {0};
    for (size_t at = 0; at < count; at++) {
        Sample sample = {.time = at * 1000, .weight = unit_random(&seed, 1 << 20)};
        EACH_COLUMN (column, &sample_table)
            if (column->is_added && at % 500 == 499)
                fill_cell(&seed, &sample_table, column, profile, &sample);
        sample.total = 1 + (Id)unit_random(&seed, profile->totals.count - 1);
        sample.cpu = (int32_t)unit_random(&seed, 4) - 1;
        if (unit_random(&seed, 5000) == 0)
            sample.time /= 3;
        vec_push(&samples, sample);
    }
    return samples;
}

const char *write_database(const char *name, const Profile *profile, const SampleVec *samples)
{
    const char *path = unit_scratch_path(name);
    AUTO_WRITER DatabaseWriter *writer = NULL;
    assert_ok(database_writer_open(path, &writer));
    SampleSink sink = database_writer_samples(writer);
    for (size_t at = 0; samples && at < samples->count; at += 777)
        assert_ok(sink.take(sink.context, samples->items + at, MIN(777, samples->count - at)));
    assert_ok(database_writer_finish(writer, profile, REPLACE_FILE));
    return path;
}

void alter_database(const char *path, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
}

static Error *append_samples(void *context, const Sample *samples, size_t count)
{
    SampleVec *all = context;
    for (size_t at = 0; at < count; at++)
        vec_push(all, samples[at]);
    return NULL;
}

SampleSink collect_samples(SampleVec *samples)
{
    return (SampleSink){append_samples, samples};
}
