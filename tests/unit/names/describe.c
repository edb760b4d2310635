/* Full names, keys and origins, as an import stores them. */
#include "names/describe.h"
#include "base/text.h"
#include "names/origin.h"
#include "tests/support/unit.h"

#include <string.h>

#define CLOSURE "28_$u7b$$u7b$closure$u7d$$u7d$"

static void check(const char *raw, const char *qualified, const char *name, const char *key)
{
    SCOPED(function_names_free) FunctionNames names = {0};
    names_describe(&names, raw, qualified);
    assert_string_equal(buffer_text(&names.name), name);
    assert_string_equal(buffer_text(&names.key), key);
}

TEST(dwarf_restores_what_legacy_mangling_loses)
{
    check("_ZN5tokio4task20Harness$LT$T$C$S$GT$8complete17h61052d568b65db45E.llvm.42",
          "tokio::task::Harness<app::serve::{async_fn_env#0}, u8>::complete<app::Job, u8>",
          "tokio::task::Harness<T,S>::complete::<app::Job, u8>", "tokio::task::Harness::complete");
    check("_ZN3app3Map4walk" CLOSURE CLOSURE "17h06c7f4d66c06ec58E",
          "app::{impl#2}::walk::{async_fn#0}::{closure#1}<u8>",
          "app::Map::walk::{async_fn#0}::{closure#1}::<u8>",
          "app::Map::walk::{async_fn#0}::{closure#1}");
    check("_ZN3app4main" CLOSURE "17h06c7f4d66c06ec58E", "{closure#3}", "app::main::{closure#3}",
          "app::main::{closure#3}");
    check("_ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$"
          "17h3223d5f7cf6b1ebeE",
          "core::ops::function::FnOnce::call_once<app::main::{closure_env#0}, ()>",
          "core::ops::function::FnOnce::call_once{{vtable.shim}}::<app::main::{closure_env#0}, ()>",
          "core::ops::function::FnOnce::call_once{shim}");
}

TEST(both_manglings_give_one_key)
{
    const char *qualified = "server::checksum::{async_fn#0}<u8>";
    check("_RNCINvCs4ieVMbDUXEa_6server8checksumhE0B4_", qualified,
          "server::checksum::<u8>::{async_fn#0}", "server::checksum::{async_fn#0}");
    check("_ZN6server8checksum" CLOSURE "17h29d489bcbd9d4bfaE", qualified,
          "server::checksum::{async_fn#0}::<u8>", "server::checksum::{async_fn#0}");
}

TEST(a_traits_default_method_is_one_function)
{
    const char *symbol = "_RNvYNtC3app3MapNtC4core8Iterator3sum";
    const char *name = "<app::Map as core::Iterator>::sum";
    check(symbol, "core::Iterator::sum<app::Map>", name, "core::Iterator::sum");
    check(symbol, "app::{impl#1}::sum", name, name);
}

TEST(keys_drop_what_a_rebuild_changes)
{
    check("_ZN3svc3runEi.isra.0.cold", NULL, "svc::run(int) [clone .isra.0] [clone .cold]",
          "svc::run(int)");
    check("parse.constprop.3", NULL, "parse.constprop.3", "parse");
    check("parse.llvm.123456", NULL, "parse", "parse");
    check("operator()", "svc::run::{unnamed type#2}::operator()",
          "svc::run::{unnamed type#2}::operator()", "svc::run::{lambda#2}");
    check("JS:*fib /a/b.js:3:13", NULL, "JS:*fib /a/b.js:3:13", "JS:fib /a/b.js");
}

TEST(a_mangling_newer_than_the_demangler_still_gives_the_name)
{
    const char *symbol = "_ZN3app4readIjTnMNS_3KeyET_XadL_ZNS1_2idEEEEEbRS1_";
    SCOPED(function_names_free) FunctionNames names = {0};
    names_describe(&names, symbol, NULL);
    assert_string_equal(buffer_text(&names.key), "app::read");
    check("_ZN3app4readIj??", "app::read<int>", "app::read<int>", "app::read");
}

/* From clang 19. */
TEST(constraints_and_explicit_objects_leave_the_path_readable)
{
    /* How much more of these can be read depends on libiberty's version. */
    static const char *const keys[][2] = {
        {"_Z3topIiQsr3stdE8integralIT_EES0_S0_", "top"},
        {"_ZN1n1S3addIiQsr3stdE8integralIT_EEES2_S2_", "n::S::add"},
        {"_ZN1n1BIiE1fEvQgtstT_Li2E", "n::B::f"},
        {"_ZNSsC1EvQ26is_default_constructible_vIT1_E", "std::basic_string::basic_string"},
        {"_ZN1n1BIiEFeqERKS1_S3_Q1CITL0__E", "n::B::operator=="},
    };
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        SCOPED(function_names_free) FunctionNames names = {0};
        names_describe(&names, keys[at][0], NULL);
        assert_string_equal(buffer_text(&names.key), keys[at][1]);
    }
    check("_ZNH1n1S5plainERS0_i", NULL, "n::S::plain(n::S&, int)", "n::S::plain(n::S&, int)");
    const char *lambda = "_ZZN1n5twiceIlQgtstT_Li2EEES1_S1_ENKUllE_clEl";
    SCOPED(function_names_free) FunctionNames names = {0};
    names_describe(&names, lambda, NULL);
    if (strcmp(buffer_text(&names.name), lambda) == 0)
        assert_true(names.wants_qualified);
    else
        assert_string_equal(buffer_text(&names.key), "n::twice::{lambda#1}");
}

/* From g++ 12. */
TEST(a_coroutines_body_bears_its_name)
{
    check("_ZN3app7produceEPZNS_7produceEiE23_ZN3app7produceEi", NULL, "app::produce(int)",
          "app::produce(int)");
    check("_Z3genPZ3genIiE4TaskT_E22_Z3genIiE4TaskT_.Frame.actor", NULL,
          "Task gen<int>(int) [clone .actor]", "gen");
}

TEST(d_and_ocaml_are_demangled)
{
    check("_D4prog4spinFlZl", NULL, "prog.spin(long)", "prog.spin(long)");
    check("_D3gcc8sections3elf3DSO7opApplyFMDFKSQBjQBiQBcQBbZiZi", NULL,
          "gcc.sections.elf.DSO.opApply(scope int(ref gcc.sections.elf.DSO) delegate)",
          "gcc.sections.elf.DSO.opApply(scope int(ref gcc.sections.elf.DSO) delegate)");
    check("_D1m__T5twiceTiZQjFiZi", NULL, "m.twice!(int).twice(int)", "m.twice!(int).twice(int)");
    check("camlStdlib__List__map_482", NULL, "Stdlib.List.map_482", "Stdlib.List.map_482");
    check("camlStdlib__List.map_482", NULL, "Stdlib.List.map_482", "Stdlib.List.map_482");
    check("camlProg$add_12", NULL, "Prog.add_12", "Prog.add_12");
    check("camlStdlib__$5e_139", NULL, "Stdlib.^_139", "Stdlib.^_139");
    check("caml_alloc__small", NULL, "caml_alloc__small", "caml_alloc__small");
}

/* Whether it is demangled in full. */
static bool demangles(const Buffer *symbol)
{
    AUTO_BUFFER Buffer out = {0};
    bool is_done = names_demangle(&out, symbol->data);
    assert_int_equal(is_done, out.length > 0);
    assert_in_range(out.length, 0, NAMES_MAX_DEMANGLED);
    return is_done && !text_ends_with(out.data, "<...>");
}

static Buffer repeated(const char *start, const char *middle, size_t count, const char *end)
{
    Buffer text = {0};
    buffer_add(&text, start);
    while (count--)
        buffer_add(&text, middle);
    buffer_add(&text, end);
    return text;
}

TEST(long_symbols_are_demangled_up_to_the_limit)
{
    AUTO_BUFFER Buffer cpp = repeated("_Z1fI", "8LongName", 900, "Evv");
    AUTO_BUFFER Buffer rust = repeated("_RINvC3app1f", "NtC3app8LongName", 900, "E");
    AUTO_BUFFER Buffer too_long = repeated("_Z1f", "i", NAMES_MAX_SYMBOL, "");
    assert_true(demangles(&cpp));
    assert_true(demangles(&rust));
    assert_false(demangles(&too_long));
}

/* Each type is a pair of the one before it. */
static Buffer doubling(const char *start, const char *end)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Buffer symbol = {0};
    buffer_format(&symbol, "%s1PIiiE", start);
    for (int level = 1; level < 35; level++)
        buffer_format(&symbol, "S0_IS%c_S%c_S%c_E", digits[level], digits[level], digits[level]);
    buffer_add(&symbol, end);
    return symbol;
}

TEST(symbols_made_to_exhaust_the_demangler_are_refused)
{
    Buffer symbols[] = {
        repeated("_Z1f", "P", 16000, "i"),
        repeated("_Z1f", "Fv", 8000, ""),
        repeated("_Z1fIiEv", "1AIRT_E", 2300, ""),
        repeated("_RINvC3app1f", "R", 16000, "hE"),
        repeated("_RNvMINvC3app1fFG", "z", 10, "_EuEh1g"),
        repeated("_D1f", "FS1a", 400, ""),
        repeated("_D1fFHPiPi", "HQgQi", 300, "Zv"),
        doubling("_Z1fIJiEEv", ""),
        doubling("_Z1fIJiEEvDpFv", "E"),
    };
    for (size_t at = 0; at < COUNT_OF(symbols); at++) {
        assert_false(demangles(&symbols[at]));
        buffer_free(&symbols[at]);
    }
}

TEST(origins_follow_paths_then_modules_then_names)
{
    static const struct {
        const char *module, *file, *name;
        Origin origin;
    } cases[] = {
        {"/srv/app", "/home/a/app/src/main.rs", "app::main::{closure#0}", ORIGIN_MINE},
        {"/srv/app", "/usr/src/app/main.c", "main", ORIGIN_MINE},
        {"/usr/bin/app", "/src/key.h", "std::hash<Key>::operator()(Key)", ORIGIN_MINE},
        {"/srv/app", "/rustc/5980/library/core/src/ptr/mod.rs", "read", ORIGIN_LIBRARY},
        {"/srv/app", "/home/a/.cargo/registry/src/x/left-1.0/lib.rs", "left::pad", ORIGIN_LIBRARY},
        {"/srv/app", "/home/a/.cargo/git/checkouts/x/lib.rs", "x::f", ORIGIN_LIBRARY},
        {"/srv/app", "/usr/share/cargo/registry/x-1.0/lib.rs", "x::f", ORIGIN_LIBRARY},
        {"/srv/app", "/usr/bin/../lib/gcc/x/12/../include/c++/12/vector", "f", ORIGIN_LIBRARY},
        {"/srv/app", "/opt/sdk/src/runtime/proc.go", "runtime.main", ORIGIN_LIBRARY},
        {"/srv/app", "/srv/main.go", "main.main", ORIGIN_MINE},
        {"/usr/lib/x86_64-linux-gnu/libz.so.1", "", "inflate", ORIGIN_LIBRARY},
        {"/opt/conda/lib/libstdc++.so.6", "/build/new_op.cc", "f", ORIGIN_LIBRARY},
        {"/srv/lib/libmine.so", "", "inflate", ORIGIN_MINE},
        {"/srv/app", "", "tokio::runtime::park", ORIGIN_LIBRARY},
        {"/srv/app", "", "void std::sort<app::Key*>(app::Key*, app::Key*)", ORIGIN_LIBRARY},
        {"/srv/app", "", "<alloc::vec::Vec<app::Key> as core::ops::Drop>::drop", ORIGIN_LIBRARY},
        {"/srv/app", "", "<app::Key as core::ops::Drop>::drop", ORIGIN_MINE},
        {"/srv/app", "", "<u32 as app::Score>::score", ORIGIN_MINE},
        {"/srv/app", "", "memcpy@plt", ORIGIN_LIBRARY},
        {"", "", "Ljava/util/HashMap;::putVal", ORIGIN_LIBRARY},
        {"", "", "void com.shop.Cart.add(int)", ORIGIN_MINE},
        {"", "", "JS:*parse /srv/node_modules/x/index.js:1:1", ORIGIN_LIBRARY},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Module module = {.path = cases[at].module};
        if (names_origin(&module, cases[at].file, cases[at].name) != cases[at].origin)
            fail_msg("%s in %s", cases[at].name, cases[at].file);
    }
    assert_int_equal(names_origin(&(Module){.kind = MODULE_KERNEL}, NULL, "f"), ORIGIN_KERNEL);
    assert_int_equal(names_origin(NULL, NULL, NULL), ORIGIN_MINE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dwarf_restores_what_legacy_mangling_loses),
        cmocka_unit_test(both_manglings_give_one_key),
        cmocka_unit_test(a_traits_default_method_is_one_function),
        cmocka_unit_test(keys_drop_what_a_rebuild_changes),
        cmocka_unit_test(a_mangling_newer_than_the_demangler_still_gives_the_name),
        cmocka_unit_test(constraints_and_explicit_objects_leave_the_path_readable),
        cmocka_unit_test(a_coroutines_body_bears_its_name),
        cmocka_unit_test(d_and_ocaml_are_demangled),
        cmocka_unit_test(long_symbols_are_demangled_up_to_the_limit),
        cmocka_unit_test(symbols_made_to_exhaust_the_demangler_are_refused),
        cmocka_unit_test(origins_follow_paths_then_modules_then_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
