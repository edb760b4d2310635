#include "profile/redact.h"
#include "profile/cell.h"
#include "tests/support/db_random.h"
#include "tests/support/unit.h"

static Profile *recorded_on(const char *host)
{
    Profile *profile = profile_new();
    Recording *recording = table_append_blank(&recording_table, profile);
    recording->host = host;
    return profile;
}

TEST(paths_lose_homes_and_the_names_found_in_them)
{
    static const char *const cases[][2] = {
        {"/home/carol/app/main.c", "~/app/main.c"},
        {"/tmp/carol-build/Carol2.c", "/tmp/REDACTED-build/REDACTED2.c"},
        {"/opt/carolina.c", "/opt/carolina.c"},
        {"/root/x.c", "~/x.c"},
        {"/rootfs/x.c", "/rootfs/x.c"},
        {"/usr/local/corp/home/dmitri/x.c", "~/x.c"},
        {"/Users/eve/x.c", "~/x.c"},
        {"/vol/u/frank/.cargo/registry/x.rs", "~/.cargo/registry/x.rs"},
        {"/var/lib/mine/x.c", "~/x.c"},
        {"/app/src/home/views/x.rs", "/app/src/home/views/x.rs"},
        {"see /home/carol, or file:///home/eve/a.js", "see ~, or file://~/a.js"},
        {"/net/db7.example.org/x", "/net/REDACTED/x"},
        {"on db7 by eve", "on REDACTED by REDACTED"},
    };
    AUTO_PROFILE Profile *profile = recorded_on("db7.example.org");
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        vec_push(&profile->files, (SourceFile){cases[at][0]});
    profile_redact(profile, &(RedactionHints){.home = "/var/lib/mine"});
    EACH_ID (id, &profile->files)
        assert_string_equal(profile->files.items[id].path, cases[id - 1][1]);
}

static Function named(const char *raw, const char *name)
{
    return (Function){.raw = raw, .name = name, .key = name, .debug_name = ""};
}

TEST(functions_and_the_notes_on_them_change_alike)
{
    AUTO_PROFILE Profile *profile = recorded_on("gandalf");
    vec_push(&profile->functions, named("_ZN5carol3runEv", "carol::run"));
    vec_push(&profile->functions, named("_ZSt3max", "std::max"));
    vec_push(&profile->functions, named("f", "lambda at /tmp/max/a.cc"));
    vec_push(&profile->notes, (Note){"std::max\ncarol::run", "ask max on Gandalf", "carol", 1});
    vec_push(&profile->notes, (Note){"", "yes", "max", 1});
    assert_int_equal(profile_redact(profile, &(RedactionHints){0}), 1);
    assert_string_equal(profile->functions.items[1].raw, "REDACTED::run");
    assert_string_equal(profile->functions.items[1].key, "REDACTED::run");
    assert_string_equal(profile->functions.items[2].name, "std::max");
    assert_string_equal(profile->functions.items[3].name, "lambda at /tmp/REDACTED/a.cc");
    assert_string_equal(profile->notes.items[1].path, "std::max\nREDACTED::run");
    assert_string_equal(profile->notes.items[1].text, "ask REDACTED on REDACTED");
    assert_string_equal(profile->notes.items[2].author, "author2");

    RedactionHints hints = {.insisted = {(const char *[]){"max"}, 1, 1}};
    assert_int_equal(profile_redact(profile, &hints), 0);
    assert_string_equal(profile->functions.items[2].name, "std::REDACTED");
}

/* A column added later is covered without anyone thinking of it. */
TEST(no_text_of_any_table_keeps_a_name_and_no_blob_is_left)
{
    AUTO_PROFILE Profile *profile = random_profile(1, 2);
    static const char secret[] = "at /home/zebedee/x for zebedee";
    EACH_TABLE (table, all_tables())
        EACH_COLUMN (column, table)
            if (column_is_text(column) && !strstr("build_id architecture view", column->name))
                cell_set_bytes(column, row_at(table, table_rows(table, profile), 1), profile,
                               (Blob){(const uint8_t *)secret, strlen(secret)});
    profile_redact(profile, &(RedactionHints){0});
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        EACH_COLUMN (column, table) {
            if (rows.count == 1 || !column_holds_bytes(column))
                continue;
            assert_int_not_equal(column->type, COLUMN_BLOB);
            Blob text = cell_bytes(column, row_at(table, rows, 1));
            assert_null(strstr((const char *)text.bytes, "zebedee"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_lose_homes_and_the_names_found_in_them),
        cmocka_unit_test(functions_and_the_notes_on_them_change_alike),
        cmocka_unit_test(no_text_of_any_table_keeps_a_name_and_no_blob_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
