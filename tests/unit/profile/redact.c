#include "profile/copy/redact.h"
#include "names/origin.h"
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

/* Each text is redacted in a profile of its own, so that no other gives its names away. */
static void assert_redacted(const Table *table, const char *name, const char *const cases[][2],
                            size_t count)
{
    const Column *column = table->columns;
    while (strcmp(column->name, name) != 0)
        column++;
    for (size_t at = 0; at < count; at++) {
        AUTO_PROFILE Profile *profile = recorded_on("db7.example.org");
        ((Module *)table_append_blank(&module_table, profile))->path = "/usr/sbin/sshd";
        ((Module *)table_append_blank(&module_table, profile))->path = "inventory-indexer-v2";
        void *row = table_append_blank(table, profile);
        cell_set_bytes(column, row, profile,
                       (Blob){(const uint8_t *)cases[at][0], strlen(cases[at][0])});
        profile_redact(profile, &(RedactionHints){.names = {(const char *[]){"git"}, 1, 1}});
        const char *kept = (const char *)cell_bytes(column, row).bytes;
        assert_string_equal(kept, cases[at][1] ? cases[at][1] : cases[at][0]);
        if (table == &file_table)
            assert_int_equal(names_origin(NULL, kept, ""), names_origin(NULL, cases[at][0], ""));
    }
}

TEST(a_path_keeps_what_is_harmless_and_a_library_stays_one)
{
    static const char *const cases[][2] = {
        {"/mnt/c/Users/Erin Kay/e.so", "/dir1/e.so"},
        {"/home/CORP/frankx/k.so", "/dir1/k.so"},
        {"/nfs/home2/harryp/o.so", "/dir1/o.so"},
        {"/usr/home/ivy/app/src/net/mod.rs", "/usr/dir1/src/dir2/mod.rs"},
        {"../harryp/x.c", "../dir1/x.c"},
        {"C:\\Users\\Erin Kay\\x.c", "dir1\\x.c"},
        {"/home/carol/Carol2.c", "/dir1/REDACTED2.c"},
        {"/home/carol/carolina.c", "/dir1/carolina.c"},
        {"/usr/share/db7/x.c", "/usr/share/REDACTED/x.c"},
        {"/usr/lib/../../nfs/harryp/x.c", "/usr/lib/../../dir1/x.c"},
        {"/usr/lib/debug/nfs/harryp/x.debug", "/usr/lib/debug/dir1/x.debug"},
        {"/lib/modules/6.1-harryp/fs/x.ko", "/lib/modules/dir1/x.ko"},
        {"/u/ivy/.cargo/registry/src/index.crates.io-6f/serde-1.0.1/src/de/mod.rs",
         "/dir1/.cargo/registry/src/index.crates.io-6f/serde-1.0.1/src/de/mod.rs"},
        {"/u/ivy/.cargo/registry/src/crates.corp.example-6f/itoa-1.0.1/src/lib.rs",
         "/dir1/.cargo/registry/src/dir2/itoa-1.0.1/src/lib.rs"},
        {"/u/ivy/.cargo/git/checkouts/secret-1a/2b/src/lib.rs",
         "/dir1/.cargo/git/checkouts/dir2/src/lib.rs"},
        {"/u/.rustup/toolchains/mine/lib/rustlib/src/rust/library/core/src/ptr/mod.rs",
         "/dir1/.rustup/toolchains/dir2/lib/rustlib/src/rust/library/core/src/ptr/mod.rs"},
        {"/u/ivy/go/pkg/mod/github.com/ivy/x@v1/x.go", "/dir1/go/pkg/mod/dir2/x.go"},
        {"/u/ivy/gcc-13/include/c++/13/bits/move.h", "/dir1/include/c++/13/bits/move.h"},
        {"/u/ivy/env/lib/python3.11/json/decoder.py", "/dir1/lib/python3.11/json/decoder.py"},
        {"/u/ivy/node_modules/@ivy/x/a.js", "/dir1/node_modules/dir2/a.js"},
        {"/u/ivy/vendor/ivy/a.c", "/dir1/vendor/dir2/a.c"},
        {"/u/ivy/third_party/a.c", "/dir1/third_party/a.c"},
        {"/u/ivy/_deps/a.c", "/dir1/_deps/a.c"},
        {"/u/ivy/.conan2/p/a.c", "/dir1/.conan2/dir2/a.c"},
        {"/usr/local/include/ivy/a.h", "/usr/local/include/dir1/a.h"},
        {"/usr/lib/x86_64-linux-gnu/libc.so.6"},
        {"/usr/lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/move.h"},
        {"/rustc/90b35a62/library/alloc/src/vec/mod.rs"},
        {"library/std/src/sys/unix/thread.rs"},
        {"../sysdeps/x86_64/multiarch/memmove.S"},
        {"node:internal/modules/cjs/loader"},
        {"src/main.rs"},
        {"//anon"},
        {"[vdso]"},
        {"/"},
        {""},
    };
    assert_redacted(&file_table, "path", cases, COUNT_OF(cases));
}

TEST(directories_stay_apart_and_together_as_they_were)
{
    static const char *const cases[][2] = {{"/a/b/mod.rs", "/dir1/mod.rs"},
                                           {"/a/c/mod.rs", "/dir2/mod.rs"},
                                           {"/a/b/src/x/y.rs", "/dir1/src/dir3/y.rs"},
                                           {"/a/c/src/x/y.rs", "/dir2/src/dir4/y.rs"}};
    AUTO_PROFILE Profile *profile = profile_new();
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        vec_push(&profile->files, (SourceFile){cases[at][0]});
    profile_redact(profile, &(RedactionHints){0});
    EACH_ID (id, &profile->files)
        assert_string_equal(profile->files.items[id].path, cases[id - 1][1]);
}

TEST(a_thread_keeps_only_a_programs_name_and_common_words)
{
    static const char *const cases[][2] = {
        {"sshd: harrypott", "sshd: name1"},
        {"sshd: main", "sshd: name1"},
        {"harryp", "name1"},
        {"worker-harryp", "worker-name1"},
        {"worker-1004455", "worker-name1"},
        {"10.1.2.3", "name1"},
        {"sshdan", "name1"},
        {"ma", "name1"},
        {"größe", "name1"},
        {"sshd"},
        {"inventory-index"},
        {"tokio-runtime-w"},
        {"C2 CompilerThre"},
        {"pool-1-thread-3"},
        {"GC Thread#0"},
        {""},
    };
    assert_redacted(&thread_table, "name", cases, COUNT_OF(cases));
    assert_redacted(&process_table, "name", cases, COUNT_OF(cases));
    static const char *const options[][2] = {
        {"--thread=sshd: harryp\n--process=1004455\n--mine=/nfs/harryp/\n--inline=off\n",
         "--thread=sshd: name1\n--process=1004455\n--mine=/dir1/\n--inline=off\n"}};
    assert_redacted(&bookmark_table, "options", options, 1);
}

TEST(paths_are_found_in_names_and_in_notes)
{
    static const char *const names[][2] = {
        {"f<(lambda at /c/Kay, Erin (x)/a.cc:1:2), (lambda at ../harryp/b.cc:3:4)>",
         "f<(lambda at /dir1/a.cc:1:2), (lambda at ../dir2/b.cc:3:4)>"},
        {"JS:*run file:///nfs/harryp/a.js:1:2", "JS:*run file:///dir1/a.js:1:2"},
        {"JS:run http://intranet:8080/a.js:1", "JS:run http://dir1/a.js:1"},
        {"py::run:/nfs/harryp/a.py", "py::run:/dir1/a.py"},
        {"run (Erin Kay/a.py:3)", "run (dir1/a.py:3)"},
        {"run C:\\Users\\Erin Kay\\a.js:1", "run C:\\dir1\\a.js:1"},
        {"[/nfs/harryp/prog]", "[/dir1/prog]"},
        {"net/http.(*conn).serve"},
        {"f[func(net/http.Header)]"},
        {"Ljava/util/HashMap;::get"},
        {"I2C/C2I adapters"},
        {"Big::operator/(Big const&)"},
        {"f<(4)/(2)>"},
    };
    assert_redacted(&function_table, "name", names, COUNT_OF(names));
    static const char *const notes[][2] = {
        {"see /nfs/harryp, or /c/Erin Kay/a.c at 3 ms/op", "see /dir1, or /dir2/a.c at 3 ms/op"},
        {"~/secret/a.c and secret/b.c.", "~/dir1/a.c and dir2/b.c."},
        {"on db7 in /home/eve by eve", "on REDACTED in /dir1 by REDACTED"},
        {"reads and/or writes, 1 / 2 of /usr/bin/env"},
    };
    assert_redacted(&note_table, "text", notes, COUNT_OF(notes));
    assert_redacted(&recording_table, "kernel",
                    (const char *const[][2]){{"6.1.0-harryp+", "6.1.0"}}, 1);
}

TEST(a_private_number_is_cleared)
{
    const Table table = {"sample", sizeof(Sample),
                         COLUMNS(NUMBER(Sample, time, PRIVATE), NUMBER(Sample, weight))};
    Sample samples[] = {{.time = 1, .weight = 2}, {.time = 3, .weight = 4}};
    redact_numbers(&table, samples, 2);
    assert_int_equal(samples[0].time + samples[1].time, 0);
    assert_int_equal(samples[1].weight, 4);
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
    vec_push(&profile->functions, named("f", "lambda at /tmp/max.cc"));
    vec_push(&profile->notes, (Note){"std::max\ncarol::run", "ask max on Gandalf", "carol", 1});
    vec_push(&profile->notes, (Note){"", "yes", "max", 1});
    assert_int_equal(profile_redact(profile, &(RedactionHints){0}), 1);
    assert_string_equal(profile->functions.items[1].raw, "REDACTED::run");
    assert_string_equal(profile->functions.items[1].key, "REDACTED::run");
    assert_string_equal(profile->functions.items[2].name, "std::max");
    assert_string_equal(profile->functions.items[3].name, "lambda at /tmp/REDACTED.cc");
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
    static const char secret[] = "/nfs/zebedee/x";
    EACH_TABLE (table, all_tables())
        EACH_COLUMN (column, table)
            if (column_is_text(column) && column->keeps != KEEP_ALL)
                cell_set_bytes(column, row_at(table, table_rows(table, profile), 1), profile,
                               (Blob){(const uint8_t *)secret, strlen(secret)});
    profile_redact(profile, &(RedactionHints){0});
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        EACH_COLUMN (column, table) {
            if (rows.count == 1 || !column_holds_bytes(column))
                continue;
            Blob text = cell_bytes(column, row_at(table, rows, 1));
            assert_true(column->type != COLUMN_BLOB || !text.size);
            assert_null(strstr((const char *)text.bytes, "zebedee"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_keeps_what_is_harmless_and_a_library_stays_one),
        cmocka_unit_test(directories_stay_apart_and_together_as_they_were),
        cmocka_unit_test(a_thread_keeps_only_a_programs_name_and_common_words),
        cmocka_unit_test(paths_are_found_in_names_and_in_notes),
        cmocka_unit_test(a_private_number_is_cleared),
        cmocka_unit_test(functions_and_the_notes_on_them_change_alike),
        cmocka_unit_test(no_text_of_any_table_keeps_a_name_and_no_blob_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
