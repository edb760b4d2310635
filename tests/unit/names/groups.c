/* Short names within a profile: what merges, and how namesakes are told apart. */
#include "names/describe.h"
#include "names/instantiated.h"
#include "names/origin.h"
#include "names/qualify.h"
#include "names/short.h"
#include "profile/build/builder.h"
#include "tests/support/unit.h"

#include <string.h>

#define CLOSURE "28_$u7b$$u7b$closure$u7d$$u7d$"

typedef struct {
    const char *wanted, *raw, *qualified, *file;
    uint32_t line;
    Id module;
} Row;

static Profile *profile_of(const Row *rows, size_t count)
{
    Profile *profile = profile_new();
    vec_push(&profile->modules, (Module){.path = "/srv/other"});
    SCOPED(builder_free) ProfileBuilder builder = {.profile = profile};
    SCOPED(function_names_free) FunctionNames names = {0};
    for (const Row *row = rows; row < rows + count; row++) {
        names_describe(&names, row->raw, row->qualified);
        const char *name = buffer_text(&names.name);
        builder_function(
            &builder, &(Function){row->module, row->raw, name, buffer_text(&names.debug_name),
                                  buffer_text(&names.key), builder_file(&builder, row->file),
                                  row->line, FUNCTION_NAMED, names_origin(NULL, row->file, name)});
    }
    assert_int_equal(profile->functions.count, count + 1);
    return profile;
}

/* Rows must share a group exactly if they share a module and the wanted name. */
static void check_rows(const Row *rows, size_t count)
{
    AUTO_PROFILE Profile *profile = profile_of(rows, count);
    SCOPED(short_names_free) ShortNames names = short_names_new(profile);
    for (size_t at = 0; at < count; at++) {
        assert_string_equal(names.text[at + 1], rows[at].wanted);
        size_t first = 0;
        while (strcmp(rows[first].wanted, rows[at].wanted) != 0 ||
               rows[first].module != rows[at].module)
            first++;
        assert_int_equal(names.group[at + 1], first + 1);
    }
}

#define ROW(wanted_name, ...)                                                                      \
    {                                                                                              \
        .wanted = (wanted_name), .raw = __VA_ARGS__                                                \
    }
#define CHECK(...) check_rows((Row[]){__VA_ARGS__}, COUNT_OF(((Row[]){__VA_ARGS__})))

TEST(instantiations_and_clones_merge)
{
    CHECK(ROW("app::sum", "_ZN3app3sum17hb72747bace3de1f0E", "app::sum<u8>", "/a/m.rs", 3),
          ROW("app::sum", "_ZN3app3sum17h29d489bcbd9d4bfaE", "app::sum<u16>", "/a/m.rs", 3),
          ROW("vector::clear", "_ZNSt6vectorIiSaIiEE5clearEv"),
          ROW("vector::clear", "_ZNSt6vectorIlSaIlEE5clearEv.isra.0"), ROW("parse", "parse"),
          ROW("parse", "parse.cold"), ROW("parse", "parse", .module = 1),
          ROW("fold", "fold<u8>", NULL, "/a/iter.rs", 10),
          ROW("fold", "fold<u16>", NULL, "/a/iter.rs", 12), ROW("fib", "JS:~fib /a.js:3:1"),
          ROW("fib", "JS:*fib /a.js:3:1"));
}

TEST(closures_say_where_they_were_written)
{
    CHECK(
        ROW("handle::{async server.rs:40}", "_ZN3app6handle" CLOSURE "17hb72747bace3de1f0E",
            "app::handle::{async_fn#0}", "/a/server.rs", 40),
        ROW("handle::{async block server.rs:41}", "app::handle::{async_fn#0}::{async_block#0}",
            NULL, "/a/server.rs", 41),
        ROW("handle::{closure#1 server.rs:42}", "app::handle::{async_fn#0}::{closure#1}", NULL,
            "/a/server.rs", 42),
        ROW("handle::{closure#2 server.rs:42}", "app::handle::{async_fn#0}::{closure#2}", NULL,
            "/a/server.rs", 42),
        ROW("run::{closure#0 a.rs:7}", "app::run::{closure#0}", NULL, "/a/a.rs", 7),
        ROW("run::{closure#0.0 a.rs:7}", "app::run::{closure#0}::{closure#0}", NULL, "/a/a.rs", 7),
        ROW("run::{closure#2.1.0 a.rs:7}", "app::run::{closure#2}::{closure#1}::{closure#0}", NULL,
            "/a/a.rs", 7),
        ROW("{closure a.rs:8}", "{closure#0}", NULL, "/a/a.rs", 8),
        ROW("{closure a.rs:9}", "{closure#0}", NULL, "/a/a.rs", 9),
        ROW("run::{lambda a.cpp:12}", "_ZZN3svc3runEvENKUliE0_clEi", NULL, "/a/a.cpp", 12),
        ROW("run::{lambda a.cpp:13}", "operator()", "svc::run::{unnamed type}::operator()",
            "/a/a.cpp", 13));
}

TEST(closures_that_differ_only_by_hash_stay_apart)
{
    CHECK(ROW("main::{closure} (2)", "_ZN3app4main" CLOSURE "17hb72747bace3de1f0E"),
          ROW("main::{closure} (1)", "_ZN3app4main" CLOSURE "17h29d489bcbd9d4bfaE"),
          ROW("main::{closure} (1)", "_ZN3app4main" CLOSURE "17h29d489bcbd9d4bfaE.llvm.7"));
}

TEST(namesakes_keep_just_enough_to_differ)
{
    CHECK(ROW("hash::map::HashMap::insert", "std::collections::hash::map::HashMap<K,V>::insert"),
          ROW("hashbrown::map::HashMap::insert", "hashbrown::map::HashMap<K,V>::insert"),
          ROW("btree::HashMap::insert", "app::btree::HashMap<K,V>::insert"),
          ROW("<Key as Debug>::fmt", "<app::Key as core::fmt::Debug>::fmt"),
          ROW("<Key as Display>::fmt", "<app::Key as core::fmt::Display>::fmt"),
          ROW("<Key as From<u8>>::from", "<app::Key as core::convert::From<u8>>::from"),
          ROW("<Key as From<u16>>::from", "<app::Key as core::convert::From<u16>>::from"),
          ROW("<u8 as Hash>::hash", "<u8 as core::hash::Hash>::hash"),
          ROW("<str as Hash>::hash", "<str as core::hash::Hash>::hash"),
          ROW("drop_in_place<a::Key>", "core::ptr::drop_in_place<a::Key>"),
          ROW("drop_in_place<b::Key>", "core::ptr::drop_in_place<b::Key<u8>>"),
          ROW("init (a.c:3)", "init", NULL, "/a/a.c", 3),
          ROW("init (b.c:9)", "init", NULL, "/a/b.c", 9),
          ROW("poll (raw.rs)", "poll<u8>", NULL, "/a/raw.rs"),
          ROW("poll (task/mod.rs)", "poll<u8>", NULL, "/a/task/mod.rs"),
          ROW("poll (time/mod.rs)", "poll<u8>", NULL, "/a/time/mod.rs"),
          ROW("main", "main", NULL, "/a/a.c", 20), ROW("main", "main", NULL, "/b/b.c", 30, 1),
          ROW("a/util.Max", "a/util.Max"), ROW("b/util.Max", "b/util.Max"),
          ROW("{anonymous a.js:4}", "JS:* /a.js:4:1"), ROW("get (a.js:1)", "JS:*get /a.js:1:1"),
          ROW("get (a.js:9)", "JS:*get /a.js:9:1"));
}

TEST(overloads_keep_their_parameters)
{
    CHECK(ROW("svc::put(int)", "_ZN3svc3putEi"),
          ROW("svc::put(Key const&)", "_ZN3svc3putERKNS_3KeyE"),
          ROW("vector::push_back(int const&)", "_ZNSt6vectorIiSaIiEE9push_backERKi"),
          ROW("vector::push_back(int&&)", "_ZNSt6vectorIiSaIiEE9push_backEOi"),
          ROW("Cart.add(int)", "void com.shop.Cart.add(int)"),
          ROW("Cart.add(long)", "void com.shop.Cart.add(long)"));
}

static void check_instantiated(const Row *rows, size_t count, const char *wanted)
{
    AUTO_PROFILE Profile *profile = profile_of(rows, count);
    SCOPED(short_names_free) ShortNames names = short_names_new(profile);
    AUTO_BUFFER Buffer out = {0};
    assert_int_equal(names_instantiated_with(&out, &names, profile, 1) > 0, *wanted != 0);
    assert_string_equal(buffer_text(&out), wanted);
}

TEST(library_frames_name_the_closures_that_they_run)
{
    const Row rust[] = {
        ROW("", "core::iter::fold::<(u8, core::iter::map_fold::{closure_env#0}<&mut "
                "app::{impl#0}::walk::{closure_env#1}>), app::serve::{async_fn_env#0}<0>>"),
        ROW("", "app::Map::walk::{closure#0}", NULL, "/a/map.rs", 5),
        ROW("", "app::Map::walk::{closure#1}", NULL, "/a/map.rs", 6),
    };
    check_instantiated(rust, 3, "Map::walk::{closure map.rs:6}, serve::{async_fn#0}");
    check_instantiated(rust + 1, 2, "");
    const Row cpp[] = {
        ROW("", "_ZNSt17_Function_handlerIFiiEZN3svc3runEvEUliE0_E9_M_invokeERKSt9_Any_dataOi"),
        ROW("", "operator()", "svc::run::{unnamed type#2}::operator()", "/a/a.cpp", 12),
    };
    check_instantiated(cpp, 2, "run::{lambda a.cpp:12}");
    check_instantiated(&(Row)ROW("", "std::sort<int *, (lambda at /a/b.cpp:4:9)>"), 1,
                       "{lambda b.cpp:4}");
}

TEST(a_bare_closure_takes_its_path_from_the_frame_that_runs_it)
{
    const Row rows[] = {
        ROW("", "map<u8, app::{impl#0}::walk::{closure_env#1}<u8>>"),
        ROW("", "map<u8, app::other::{closure_env#1}<u8>>"),
        ROW("walk::{closure a.rs:3}", "{closure#1}<u8>", NULL, "/a.rs", 3),
        ROW("{closure a.rs:4}", "{closure#1}<u16>", NULL, "/a.rs", 4),
        ROW("{closure a.rs:5}", "{closure#0}<u8>", NULL, "/a.rs", 5),
        ROW("{closure a.rs:6}", "{closure#1}<u8>", NULL, "/a.rs", 6),
    };
    AUTO_PROFILE Profile *profile = profile_of(rows, COUNT_OF(rows));
    Id walking = table_add(&profile->frames, (Frame){.function = 1});
    Id other = table_add(&profile->frames, (Frame){.function = 2});
    for (Id closure = 3; closure <= 6; closure++)
        vec_push(&profile->frames, (Frame){.caller = walking, .function = closure});
    vec_push(&profile->frames, (Frame){.caller = other, .function = 6});
    names_qualify_closures(profile);
    SCOPED(short_names_free) ShortNames names = short_names_new(profile);
    for (Id closure = 3; closure <= 6; closure++)
        assert_string_equal(names.text[closure], rows[closure - 1].wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instantiations_and_clones_merge),
        cmocka_unit_test(closures_say_where_they_were_written),
        cmocka_unit_test(closures_that_differ_only_by_hash_stay_apart),
        cmocka_unit_test(namesakes_keep_just_enough_to_differ),
        cmocka_unit_test(overloads_keep_their_parameters),
        cmocka_unit_test(a_bare_closure_takes_its_path_from_the_frame_that_runs_it),
        cmocka_unit_test(library_frames_name_the_closures_that_they_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
