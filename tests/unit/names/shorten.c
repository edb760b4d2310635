/* Short names of single symbols, and what must hold for any name. */
#include "base/text.h"
#include "names/describe.h"
#include "names/fit.h"
#include "names/short.h"
#include "tests/support/unit.h"

#include <string.h>

typedef struct {
    const char *name, *wanted;
} Case;

/* From rustc 1.95, g++ 12 and clang 14. */
static const Case SYMBOLS[] = {
    {"_ZN102_$LT$core..iter..adapters..map..Map$LT$I$C$F$GT$$u20$as$u20$core..iter..traits..it"
     "erator..Iterator$GT$4fold17hb7c021c7aee7d14cE",
     "Map::fold"},
    {"_ZN3std11collections4hash3map28HashMap$LT$K$C$V$C$S$C$A$GT$6insert17he96583f41c521401E",
     "HashMap::insert"},
    {"_ZN9hashbrown3map28HashMap$LT$K$C$V$C$S$C$A$GT$6insert17hb18c875477b68146E.llvm.12345678"
     "90123456789",
     "HashMap::insert"},
    {"_ZN77_$LT$server..AndThen$LT$A$C$F$GT$$u20$as$u20$core..future..future..Future$GT$4poll1"
     "7h52dbd0439c119e3bE",
     "AndThen::poll"},
    {"_ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$17h3223d5f7cf6b1eb"
     "eE",
     "FnOnce::call_once{shim}"},
    {"_ZN4core3ptr65drop_in_place$LT$alloc..vec..Vec$LT$alloc..string..String$GT$$GT$17h15a3e0"
     "e808dca881E",
     "drop_in_place<Vec>"},
    {"_ZN5alloc5slice29_$LT$impl$u20$$u5b$T$u5d$$GT$7sort_by17hbeaeb803f07c3f9aE",
     "slice::sort_by"},
    {"_ZN6server4main17hb72747bace3de1f0E", "server::main"},
    {"_ZN6server4main28_$u7b$$u7b$closure$u7d$$u7d$17h29d489bcbd9d4bfaE", "main::{closure}"},
    {"_ZN6server6handle28_$u7b$$u7b$closure$u7d$$u7d$28_$u7b$$u7b$closure$u7d$$u7d$17hd99e4fe8"
     "3727f239E",
     "handle::{closure}::{closure}"},
    {"_RINvCs4ieVMbDUXEa_6server8checksumhEB2_", "server::checksum"},
    {"_RNCINvCs4ieVMbDUXEa_6server8checksumhE0B4_", "checksum::{closure#0}"},
    {"_RINvNtCsgEmfK2I1SDS_4core3ptr13drop_in_placeINtNtCslNYArtu3iFV_5alloc3vec3VecNtNtBL_6st"
     "ring6StringEECs4ieVMbDUXEa_6server",
     "drop_in_place<Vec>"},
    {"_RNSNvYNCINvNtCsjrHSEGnQ3l9_3std2rt10lang_startuE0INtNtNtCsgEmfK2I1SDS_4core3ops8functio"
     "n6FnOnceuE9call_once6vtableCs4ieVMbDUXEa_6server",
     "FnOnce::call_once{shim}"},
    {"_ZN3svc12_GLOBAL__N_16helperEi", "svc::helper"},
    {"_ZN3svc5parseERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "svc::parse"},
    {"_ZN3svc3runEv.cold", "svc::run"},
    {"_ZN3svclsINS_3KeyEEERSoS2_RKSt6vectorIT_SaIS4_EE", "svc::operator<<"},
    {"_ZNK3svc3KeycvbEv", "Key::operator bool"},
    {"_ZNK3svc3KeyltERKS0_", "Key::operator<"},
    {"_ZNKSt10unique_ptrIN3svc3KeyESt14default_deleteIS1_EEptEv", "unique_ptr::operator->"},
    {"_ZNKSt9_Any_data9_M_accessIZN3svc3runEvEUliE0_EERKT_v", "_Any_data::_M_access"},
    {"_ZNSt17_Function_handlerIFiiEZN3svc3runEvEUliE0_E9_M_invokeERKSt9_Any_dataOi",
     "_Function_handler::_M_invoke"},
    {"_ZNSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEiSt4lessIS5_ESaISt4pairIKS"
     "5_iEEEixEOS5_",
     "map::operator[]"},
    {"_ZNSt6vectorIN3svc3KeyESaIS1_EED2Ev", "vector::~vector"},
    {"_ZSt16__introsort_loopIN9__gnu_cxx17__normal_iteratorIPN3svc3KeyESt6vectorIS3_SaIS3_EEEE"
     "lNS0_5__ops15_Iter_comp_iterIZNS2_3runEvEUlS3_S3_E_EEEvT_SD_T0_T1_.isra.0",
     "std::__introsort_loop"},
    {"_ZSt7forwardIRKZN3svc3runEvEUliE0_EOT_RNSt16remove_referenceIS4_E4typeE", "std::forward"},
    {"_ZZN3svc3runEvENKUliE0_clEi", "run::{lambda#2}"},
    {"_ZZN3svc3runEvENK3$_0clEi", "run::{lambda#0}"},
    {"_Znwm", "operator new"},
    {"parse_header.constprop.0.isra.0", "parse_header"},
    {"memcpy@plt", "memcpy@plt"},
    {"pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"},
    {"net/http.(*conn).serve", "http.(*conn).serve"},
    {"Ljava/util/HashMap;::putVal", "HashMap::putVal"},
    {"_D1m__T5twiceTiZQjFiZi", "twice.twice"},
    {"camlProg__spin_81", "Prog.spin_81"},
    {"_ZNnot_a_real_symbol", "_ZNnot_a_real_symbol"},
};

static const Case SPELLED_OUT[] = {
    {"<AndThen<A, B, F> as Future>::poll", "AndThen::poll"},
    {"<&mut I as core::iter::traits::iterator::Iterator>::next", "Iterator::next"},
    {"<u32 as core::hash::Hash>::hash", "Hash::hash"},
    {"<(A, B) as core::hash::Hash>::hash", "Hash::hash"},
    {"<dyn core::any::Any + core::marker::Send>::is::<u8>", "Any::is"},
    {"core::num::<impl u64>::wrapping_add", "u64::wrapping_add"},
    {"core::ptr::mut_ptr::<impl *mut T>::add", "mut_ptr::add"},
    {"app::<impl core::fmt::Debug for app::model::Key>::fmt", "Key::fmt"},
    {"<[u8]>::sort_by::<app::main::{closure#0}>", "slice::sort_by"},
    {"<app::Map>::walk::{closure#1}", "Map::walk::{closure#1}"},
    {"app::main::{{closure}}::helper", "main::{closure}::helper"},
    {"app::call::<fn(u8) -> u8, [u8; 4]>", "app::call"},
    {"core::ptr::drop_in_place<app::serve<0_u64>::{{closure}}>", "drop_in_place<serve::{closure}>"},
    {"core::ptr::drop_in_place<[app::Key]>", "drop_in_place<[Key]>"},
    {"core::ptr::drop_in_place<(a::Map<u8, u8>, u32)>", "drop_in_place<(Map, u32)>"},
    {"core[c1f1a4ba060b9bfa]::fmt::write", "fmt::write"},
    {"app::main::h0123456789abcdef", "app::main"},
    {"app::_$LT$impl$u20$app..Key$GT$::get::h0123456789abcdef", "Key::get"},
    {"bool a::operator< <int>(a::B<int> const&, int)", "a::operator<"},
    {"a::B<&a::C::operator>, int>::operator>>=(int)", "B::operator>>="},
    {"a::Task<a::Run::operator()<int>(int)::{lambda()#1}>::run()", "Task::run"},
    {"a::B<(1)>(2)>::f()", NULL},
    {"Box<int (char)>::operator()(char) const &&", "Box::operator()"},
    {"a::B::operator std::vector<int>() const", "B::operator vector"},
    {"operator delete[](void*, unsigned long)", "operator delete[]"},
    {"void (*a::pick<int>(int))(char)", "a::pick"},
    {"decltype ((g)({parm#1})) a::f<int>(int)", "a::f"},
    {"a::name[abi:cxx11](int)", "a::name"},
    {"int n::S::add<int>(int) requires std::integral<int>", "S::add"},
    {"bool n::less::operator()<long&>(long&) const requires (a<long&>)&&(b<long&>) [clone .cold]",
     "less::operator()"},
    {"void n::f<int>(int) requires std::is_enum<int>::value", "n::f"},
    {"void n::f<int>(int) requires (sizeof (int))<(8)", "n::f"},
    {"n::twice<long>(long) requires ((sizeof (long))>(2))::{lambda(long)#1}::operator()(long) "
     "const",
     "twice::{lambda#1}"},
    {"n::f<int>(int) requires std::integral<int>::Local::run()", "Local::run"},
    {"n::Iterator<false>::operator==[friend](n::Iterator<false> const&)", "Iterator::operator=="},
    {"(anonymous namespace)::step", "step"},
    {"void std::__1::sort<int*>(int*, int*)", "std::sort"},
    {"non-virtual thunk to a::B::run()", "B::run{thunk}"},
    {"a::B::run() const::{lambda(int)#1}::operator()(int) const", "B::run::{lambda#1}"},
    {"auto a::f()::{lambda(auto:1)#3}::operator()<int>(int) const", "f::{lambda#3}"},
    {"a::f()::'lambda0'(int)::operator()(int) const", "f::{lambda#2}"},
    {"_Znwm@plt", "operator new@plt"},
    {"read.part.0.cold", "read"},
    {"runtime.clone", NULL},
    {"main.init.0", NULL},
    {"slices.Sort[go.shape.[]a/b.T]", "slices.Sort"},
    {"github.com/a/b.(*T[...]).Run.func1", "b.(*T).Run.func1"},
    {"int java.util.HashMap.hash(java.lang.Object)", "HashMap.hash"},
    {"io/netty/Channel$Unsafe:.<init>", "Channel$Unsafe::<init>"},
    {"JS:*fib /srv/my app/fib.js:3:13", "fib"},
    {"LazyCompile:~ /srv/app.js", "{anonymous app.js}"},
    {"py::parse:/srv/parse.py", "parse"},
    {"hot loop 1", NULL},
    {"hot loop(1)", NULL},
    {"[unknown]", NULL},
    {"libc.so.6", NULL},
    {"a<b", NULL},
    {"", NULL},
};

static void check_cases(const Case *cases, size_t count)
{
    SCOPED(function_names_free) FunctionNames names = {0};
    for (const Case *row = cases; row < cases + count; row++) {
        names_describe(&names, row->name, NULL);
        const char *sources[] = {buffer_text(&names.name), buffer_text(&names.key)};
        for (size_t at = 0; at < COUNT_OF(sources); at++) {
            AUTO_BUFFER Buffer out = {0};
            names_shorten(&out, sources[at]);
            assert_string_equal(buffer_text(&out), row->wanted ? row->wanted : row->name);
        }
    }
}

TEST(symbols_get_their_short_names)
{
    check_cases(SYMBOLS, COUNT_OF(SYMBOLS));
}

TEST(demangled_names_get_theirs_and_others_stay)
{
    check_cases(SPELLED_OUT, COUNT_OF(SPELLED_OUT));
}

#define ONE_OF(seed, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[unit_random(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void add_path(Buffer *out, uint64_t *seed, bool rust, int depth);

static void add_types(Buffer *out, uint64_t *seed, bool rust, int depth)
{
    for (uint64_t left = 1 + unit_random(seed, 2); left--;) {
        if (depth > 3 || !unit_random(seed, 3))
            buffer_add(out, rust ? ONE_OF(seed, "u8", "&mut T", "[u8; 4]", "(A, B)", "fn(u8) -> u8")
                                 : ONE_OF(seed, "int", "char const*", "int (char)", "((1)>(2))"));
        else
            add_path(out, seed, rust, depth + 1);
        buffer_add(out, left ? ", " : "");
    }
}

static void add_path(Buffer *out, uint64_t *seed, bool rust, int depth)
{
    bool in_impl = rust && depth < 3 && !unit_random(seed, 3);
    if (in_impl) {
        buffer_add(out, "<");
        add_path(out, seed, rust, depth + 1);
        buffer_add(out, ONE_OF(seed, ">", " as core::Trait>", " as core::From<u8>>"));
    } else {
        buffer_add(out, ONE_OF(seed, "app", "std", "größe"));
    }
    for (uint64_t left = 1 + unit_random(seed, 3); left--;) {
        buffer_format(
            out, "::%s",
            ONE_OF(seed, "Map", "vector", "run", "_Tree", rust ? "drop_in_place" : "sort"));
        if (unit_random(seed, 2)) {
            buffer_add(out, rust && !left && unit_random(seed, 2) ? "::<" : "<");
            add_types(out, seed, rust, depth);
            buffer_add(out, ">");
        }
    }
    while (!unit_random(seed, 4))
        buffer_add(out, rust ? ONE_OF(seed, "::{{closure}}", "::{closure#1}", "::{async_fn#0}")
                             : "::f(int)::{lambda(int)#1}");
}

static void make_name(Buffer *out, uint64_t *seed)
{
    bool rust = unit_random(seed, 2);
    add_path(out, seed, rust, 0);
    if (rust)
        return;
    buffer_add(out, ONE_OF(seed, "::get", "::operator<", "::operator<<", "::operator()",
                           "::operator->", "::operator>", "::operator bool", "::~Map"));
    buffer_add(out, "(");
    add_types(out, seed, rust, 2);
    buffer_add(out, ONE_OF(seed, ")", ") const", ") [clone .cold]"));
}

static bool is_balanced(const char *text)
{
    char expected[64];
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        if (text_starts_with(at, "operator"))
            at += strlen("operator") - 1 + strspn(at + strlen("operator"), "<>-");
        else if (strchr("<([{", *at) && depth < sizeof expected)
            expected[depth++] = *at == '(' ? ')' : (char)(*at + 2);
        else if (strchr(">)]}", *at) && (!depth || expected[--depth] != *at))
            return false;
    }
    return !depth;
}

TEST(short_names_are_balanced_and_idempotent)
{
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        AUTO_BUFFER Buffer name = {0}, once = {0}, twice = {0};
        make_name(&name, &seed);
        names_shorten(&once, name.data);
        names_shorten(&twice, buffer_text(&once));
        if (!once.length || once.length > name.length || !is_balanced(once.data) ||
            strstr(once.data, "Map<") || strcmp(once.data, buffer_text(&twice)) != 0)
            fail_msg("%s gave %s, then %s", name.data, once.data, twice.data);
    }
}

TEST(damaged_names_are_never_lost_and_always_fit)
{
    uint64_t seed = 5;
    SCOPED(function_names_free) FunctionNames names = {0};
    for (int round = 0; round < 5000; round++) {
        AUTO_BUFFER Buffer raw = {0}, name = {0}, out = {0};
        if (round % 2)
            make_name(&raw, &seed);
        else
            buffer_add(&raw, round % 4
                                 ? SYMBOLS[unit_random(&seed, COUNT_OF(SYMBOLS))].name
                                 : SPELLED_OUT[unit_random(&seed, COUNT_OF(SPELLED_OUT) - 1)].name);
        for (uint64_t left = unit_random(&seed, 3); left--;)
            raw.data[unit_random(&seed, raw.length)] =
                *ONE_OF(&seed, "<", ">", "(", ")", "{", ":", " ", ".", "S", "'");
        buffer_truncate(&raw, 1 + unit_random(&seed, 2 * raw.length));
        names_describe(&names, raw.data, "app::{impl#0}::run::{closure#0}<u8>");
        assert_true(names.name.length && names.key.length);
        text_append_safe(&name, names.name.data, names.name.length, TEXT_ONE_LINE);
        names_shorten(&out, name.data);
        assert_true(out.length);

        size_t width = unit_random(&seed, 60);
        buffer_truncate(&out, 0);
        size_t used = names_fit(&out, name.data, width, round % 3 ? "…" : "...");
        assert_in_range(used, 0, width);
        assert_int_equal(used, text_width(buffer_text(&out)));
        assert_true(text_is_safe(buffer_text(&out), out.length, TEXT_ONE_LINE));
    }
}

static void check_fit(const char *name, size_t width, const char *wanted)
{
    AUTO_BUFFER Buffer out = {0};
    names_fit(&out, name, width, "…");
    assert_string_equal(buffer_text(&out), wanted);
}

TEST(a_narrow_column_keeps_the_functions_own_name)
{
    const char *name = "std::vector<std::pair<long, long> >::push_back(std::pair<long, long>&&)";
    check_fit(name, 80, name);
    check_fit(name, 60, "std::vector<std::pair<…> >::push_back(std::pair<…>&&)");
    check_fit(name, 30, "std::vector<…>::push_back(…)");
    check_fit(name, 20, "…or<…>::push_back(…)");
    check_fit(name, 9, "push_back");
    check_fit(name, 7, "pus…ack");
    check_fit("handle::{closure server.rs:42}", 26, "…e::{closure server.rs:42}");
    check_fit("Worker::initialise (worker.c:10)", 16, "…:initialise (…)");
    check_fit("net/http.(*conn).serve", 10, "…(…).serve");
    check_fit("模块::函数名", 9, "…::函数名");
    check_fit("模块::函数名", 4, "…名");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_get_their_short_names),
        cmocka_unit_test(demangled_names_get_theirs_and_others_stay),
        cmocka_unit_test(short_names_are_balanced_and_idempotent),
        cmocka_unit_test(damaged_names_are_never_lost_and_always_fit),
        cmocka_unit_test(a_narrow_column_keeps_the_functions_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
