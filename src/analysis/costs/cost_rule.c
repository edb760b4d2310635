#include "analysis/costs/cost_rule.h"

#include "base/memory.h"
#include "base/span.h"
#include "names/describe.h"

#include <fnmatch.h>

/* The first rule that matches wins. Patterns are those of the shell, and are separated by spaces,
 * so "?" stands for a space. They match a function's key without parameters, with three additions:
 * a C++ copy constructor or assignment ends in "{copy}"; Rust known only from line tables is
 * "PATH::NAME"; and
 * "@FILE" stands for all of a module. */
static const CostRule rules[] = {
    {COST_PAGE_FAULTS, SCOPE_KERNEL, CAUSE_NONE,
     "asm_exc_page_fault exc_page_fault page_fault async_page_fault do_page_fault "
     "do_user_addr_fault handle_mm_fault el0_da el0_ia do_mem_abort"},
    {COST_SYSTEM_CALLS, SCOPE_KERNEL, CAUSE_NONE,
     "entry_SYSCALL* do_syscall_64 syscall_return_via_sysret system_call_fastpath __x64_sys_* "
     "el0_svc* __arm64_sys_*"},

    {COST_ALLOCATION, SCOPE_SEALED, CAUSE_GROWTH,
     "realloc reallocarray __libc_realloc __GI___libc_realloc _int_realloc __rust_realloc "
     "__rdl_realloc __rustc::__r*_realloc je_realloc _rjem_realloc _rjem_rallocx rallocx "
     "mi_realloc* tc_realloc"},
    {COST_ALLOCATION, SCOPE_SEALED, CAUSE_NEW_BLOCK, "malloc __libc_malloc __GI___libc_malloc"},
    {COST_ALLOCATION, SCOPE_SEALED, CAUSE_NONE,
     "calloc free cfree memalign aligned_alloc posix_memalign valloc malloc_usable_size "
     "__libc_malloc* __libc_calloc __libc_free __libc_memalign __GI___libc_free "
     "__posix_memalign _int_malloc _int_free* _int_memalign _mid_memalign malloc_consolidate "
     "sysmalloc unlink_chunk tcache_get tcache_put operator?new* operator?delete* "
     "__rust_alloc __rust_alloc_zeroed __rust_dealloc __rdl_alloc* __rdl_dealloc "
     "__rustc::__r*alloc __rustc::__r*alloc_zeroed "
     "@libjemalloc* mallocx dallocx sdallocx je_malloc* je_calloc je_free* je_*allocx* je_arena_* "
     "je_tcache_* _rjem_* "
     "@libmimalloc* mi_malloc* mi_zalloc* mi_calloc* mi_free* mi_new* mi_heap_*alloc* _mi_malloc* "
     "_mi_free* _mi_page_* "
     "@libtcmalloc* tc_malloc* tc_calloc tc_free* tc_cfree tc_new* tc_delete* tc_memalign "
     "tcmalloc::* TCMallocInternal*"},
    {COST_ALLOCATION, SCOPE_LIBRARY, CAUSE_GROWTH,
     "*_M_realloc_insert *_M_realloc_append *::__push_back_slow_path *::__emplace_back_slow_path"},
    {COST_ALLOCATION, SCOPE_LIBRARY, CAUSE_NONE,
     "alloc::alloc::* <alloc::alloc::Global?as?* alloc::raw_vec::*grow* std::*allocator::*allocate "
     "__gnu_cxx::new_allocator::*allocate"},

    {COST_EXCEPTIONS, SCOPE_SEALED, CAUSE_NONE,
     "__cxa_throw __cxa_rethrow __cxa_*_exception __cxa_begin_catch __cxa_end_catch "
     "__gxx_personality_* _Unwind_RaiseException* _Unwind_Resume* std::rethrow_exception "
     "rust_panic __rustc::rust_panic rust_eh_personality"},

    {COST_REFCOUNTING, SCOPE_LIBRARY, CAUSE_NONE,
     "<alloc::sync::*?as?*::Clone>::clone <alloc::sync::*?as?*::Drop>::drop "
     "<alloc::rc::*?as?*::Clone>::clone <alloc::rc::*?as?*::Drop>::drop alloc::sync::Weak::upgrade "
     "alloc::rc::Weak::upgrade */alloc/src/sync.rs::clone */alloc/src/sync.rs::drop "
     "*/alloc/src/rc.rs::clone */alloc/src/rc.rs::drop "
     "std::_Sp_counted_base::_M_* std::__shared_count::~* std::__shared_count::*{copy} "
     "std::*shared_ptr::*{copy} std::*::__shared*_count::__*_shared "
     "boost::detail::sp_counted_base::*"},
    {COST_DROPPING, SCOPE_LIBRARY, CAUSE_NONE,
     "alloc::*::drop_slow std::*::_M_dispose std::*::__on_zero_shared std::_Destroy"},

    {COST_LOCKING, SCOPE_SEALED, CAUSE_NONE,
     "pthread_mutex_*lock* pthread_rwlock_*lock pthread_spin_*lock __*pthread_mutex_*lock* "
     "__*pthread_rwlock_*lock* __*lll_lock_wa* mtx_lock mtx_unlock"},
    {COST_LOCKING, SCOPE_LIBRARY, CAUSE_NONE,
     "std::*mutex::*lock std::*mutex::*lock_shared std::sync::*::Mutex::*lock "
     "std::sync::*::RwLock::*read std::sync::*::RwLock::*write std::sys::*::Mutex::* "
     "std::sys::*::RwLock::* std::sync::*::ReentrantLock::lock "
     "<std::sync::*Guard?as?*::Drop>::drop "
     "*/sync/mutex/futex.rs::* */sync/rwlock/futex.rs::* parking_lot::raw_* <parking_lot::raw_* "
     "spin::mutex::*lock absl::*Mutex::*ock"},

    {COST_HASHING, SCOPE_LIBRARY, CAUSE_SIPHASH,
     "core::hash::sip::* <core::hash::sip::* <std::*::DefaultHasher?as?* "
     "*/core/src/hash/sip.rs::*"},
    {COST_HASHING, SCOPE_DERIVED, CAUSE_NONE, "<*?as?core::hash::Hash>::hash"},
    {COST_HASHING, SCOPE_LIBRARY, CAUSE_NONE,
     "core::hash::* <*?as?core::hash::Hasher>::* */core/src/hash/mod.rs::* ahash::* foldhash::* "
     "rustc_hash::* hashbrown::map::make_hash hashbrown::*::find* hashbrown::*::insert* "
     "hashbrown::*::rustc_entry hashbrown::*::reserve_rehash* hashbrown::*::remove* "
     "hashbrown::*::get* */hashbrown*.rs::find* */hashbrown*.rs::insert* "
     "std::_Hash_bytes std::*hash::operator() std::_Hashtable::*find* std::_Hashtable::_M_locate "
     "std::_Hashtable::_M_insert* std::_Hashtable::_M_emplace* std::_Hashtable::*rehash* "
     "std::_Hashtable::*erase std::_Hashtable::count std::__detail::_Map_base::* "
     "std::*::__hash_table::find std::*::__hash_table::*emplace* std::*::__hash_table::*rehash* "
     "absl::*hash_internal::* absl::*::raw_hash_set::find* XXH32* XXH64* XXH3_*"},

    {COST_FORMATTING, SCOPE_SEALED, CAUSE_FORMAT,
     "printf fprintf sprintf snprintf asprintf dprintf vprintf vfprintf vsprintf vsnprintf "
     "vasprintf __*printf __*printf_chk __*printf_internal __printf_* __GI___printf_* _IO_*printf "
     "strftime __strftime_* __GI___strftime_l"},
    {COST_FORMATTING, SCOPE_DERIVED, CAUSE_FORMAT, "<*?as?core::fmt::Debug>::fmt"},
    {COST_FORMATTING, SCOPE_LIBRARY, CAUSE_FORMAT,
     "core::fmt::* alloc::fmt::format* <*?as?core::fmt::Display>::fmt <*ToString>::*to_string "
     "std::io::stdio::_print std::io::stdio::_eprint std::io::Write::write_fmt itoa::* ryu::* "
     "std::*to_string std::*to_chars std::*ostream::operator<< std::*ostream::_M_insert "
     "std::__ostream_insert std::*num_put::* std::*stringstream::* std::format std::vformat* "
     "std::__format::* fmt::*format* fmt::*print"},

    {COST_COPYING, SCOPE_SEALED, CAUSE_NONE,
     "memcpy memmove mempcpy bcopy strcpy stpcpy strncpy strcat strncat __memcpy* __memmove* "
     "__mempcpy* __strcpy_* __stpcpy_* __strncpy_* __strcat_* __strncat_*"},
    {COST_COPYING, SCOPE_DERIVED, CAUSE_COPY,
     "<*?as?core::clone::Clone>::clone* *.rs::clone *{copy}"},
    {COST_COPYING, SCOPE_LIBRARY, CAUSE_COPY,
     "strdup strndup __strdup __GI___strdup __strndup *::to_vec *::to_owned "
     "std::*basic_string::_M_assign std::*basic_string::substr"},

    {COST_DROPPING, SCOPE_DERIVED, CAUSE_NONE, "*::drop_in_place* core::ptr::drop_glue* *::~*"},

    {COST_SYSTEM_CALLS, SCOPE_LIBRARY, CAUSE_NONE,
     "syscall read write readv writev pread pread64 pwrite pwrite64 send recv sendto recvfrom "
     "sendmsg recvmsg open open64 close ioctl poll epoll_wait epoll_ctl fsync mmap mmap64 munmap "
     "__libc_read __libc_write __libc_send __libc_recv __libc_open64 __libc_pread64 "
     "__libc_pwrite64 __GI___libc_read __GI___libc_write __GI___writev __GI___close"},
};

#define BIT(kind) (1U << (kind))

/* The innermost kind counts, except that a kind keeps the means by which it works. */
static const struct {
    const char *name, *meaning;
    unsigned keeps;
} kinds[COST_KIND_COUNT] = {
    [COST_NONE] = {"other", "", 0},
    [COST_ALLOCATION] = {"allocation", "malloc, realloc and free; growing a vector",
                         ~BIT(COST_PAGE_FAULTS)},
    [COST_COPYING] = {"copying", "memcpy, clones and copy constructors", 0},
    [COST_HASHING] = {"hashing", "hash functions, and looking up and inserting in hash tables",
                      BIT(COST_COPYING)},
    [COST_LOCKING] = {"locking", "taking and releasing locks, but not the time asleep",
                      BIT(COST_SYSTEM_CALLS)},
    [COST_REFCOUNTING] = {"refcounting", "copying and releasing Arc, Rc and shared_ptr", 0},
    [COST_FORMATTING] = {"formatting", "printf, format!, streams and to_string",
                         BIT(COST_COPYING) | BIT(COST_DROPPING)},
    [COST_DROPPING] = {"dropping", "destructors that you did not write, without what they free", 0},
    [COST_EXCEPTIONS] = {"exceptions", "throwing, unwinding and catching", ~0U},
    [COST_PAGE_FAULTS] = {"page-faults", "the kernel supplying memory on its first use", ~0U},
    [COST_SYSTEM_CALLS] = {"system-calls", "the kernel's work for a call", ~0U},
};

const char *cost_kind_name(CostKind kind)
{
    return kinds[kind].name;
}

const char *cost_kind_meaning(CostKind kind)
{
    return kinds[kind].meaning;
}

CostKind cost_kind_within(CostKind outer, CostKind inner)
{
    return kinds[outer].keeps & BIT(inner) ? outer : inner;
}

/* fnmatch is slow, so it sees only texts that pass two quicker tests. */
typedef struct {
    const char *pattern;
    const char *longest; /* of its pieces without wildcards */
    char first;          /* '*' for any */
    const CostRule *rule;
} Glob;

struct CostMatcher {
    const Profile *profile;
    VEC(Glob) globs;
    Arena storage;
    Buffer subject;
    FunctionNames names;
    const CostRule **of_modules;
};

static void add_glob(CostMatcher *matcher, const CostRule *rule, Span word)
{
    const char *pattern = arena_copy(&matcher->storage, word.start, span_length(word));
    const char *longest = pattern;
    size_t most = 0;
    for (const char *piece = pattern; *piece; piece += strspn(piece, "*?")) {
        size_t length = strcspn(piece, "*?");
        if (length > most)
            longest = piece, most = length;
        piece += length;
    }
    vec_push(&matcher->globs,
             (Glob){pattern, arena_copy(&matcher->storage, longest, most), *pattern, rule});
}

static const CostRule *match(const CostMatcher *matcher, const char *text, bool in_kernel)
{
    VEC_EACH (glob, &matcher->globs)
        if ((glob->first == *text || glob->first == '*') &&
            (glob->rule->scope == SCOPE_KERNEL) == in_kernel && strstr(text, glob->longest) &&
            fnmatch(glob->pattern, text, 0) == 0)
            return glob->rule;
    return NULL;
}

CostMatcher *cost_matcher_new(const Profile *profile)
{
    CostMatcher *matcher = NEW(CostMatcher);
    matcher->profile = profile;
    for (size_t at = 0; at < COUNT_OF(rules); at++)
        for (Span words = span_of(rules[at].patterns); !span_is_empty(words);)
            add_glob(matcher, &rules[at], span_take_word(&words));
    matcher->of_modules = NEW_ARRAY(const CostRule *, profile->modules.count);
    EACH_ID (id, &profile->modules) {
        AUTO_FREE char *text =
            string_format("@%s", path_base_name(profile->modules.items[id].path));
        matcher->of_modules[id] = match(matcher, text, false);
    }
    return matcher;
}

void cost_matcher_free(CostMatcher *matcher)
{
    vec_free(&matcher->globs);
    arena_free(&matcher->storage);
    buffer_free(&matcher->subject);
    function_names_free(&matcher->names);
    free(matcher->of_modules);
    free(matcher);
}

/* A key without its parameters, which only some have, and without "@plt". */
static Span bare_key(const char *key)
{
    Span bare = span_of(key);
    span_take_suffix(&bare, "@plt");
    for (const char *open = key; (open = strchr(open, '(')); open++) {
        Span before = {key, open};
        if (open > key && !strchr(" :<", open[-1]) && !span_ends(before, "operator"))
            return before;
    }
    return bare;
}

/* Whether the name reads "T::T(T const&)" or "T::operator=(T const&)". */
static bool is_copy(Span name, Span key)
{
    const char *colon = memrchr(key.start, ':', span_length(key));
    if (!colon || !span_take_suffix(&name, " const&)"))
        return false;
    Span scope = {key.start, colon}, own = {colon + 1, key.end};
    if (!span_is(own, "operator=") &&
        !(span_take_suffix(&scope, ":") && span_length(scope) >= span_length(own) &&
          span_equal((Span){scope.end - span_length(own), scope.end}, own)))
        return false;
    Span parameter = {strrchr(name.start, '('), name.end};
    return parameter.start && span_take(&parameter, "(") &&
           strncmp(name.start, parameter.start, span_length(parameter)) == 0 &&
           name.start[span_length(parameter)] == ':';
}

const CostRule *cost_rule_for_function(CostMatcher *matcher, Id id)
{
    const Profile *profile = matcher->profile;
    const Function *function = &profile->functions.items[id];
    const char *file = profile->files.items[function->file].path;
    Buffer *subject = &matcher->subject;
    buffer_truncate(subject, 0);
    if (text_ends_with(file, ".rs") && *function->key != '<' && *function->key != '_' &&
        function->key[strcspn(function->key, "<:")] != ':')
        buffer_format(subject, "%s::", file);
    Span key = bare_key(function->key);
    span_append(subject, key);
    if (is_copy(span_of(function->name), key))
        buffer_add(subject, "{copy}");
    const CostRule *rule = match(matcher, buffer_text(subject), function->origin == ORIGIN_KERNEL);
    const CostRule *of_module = matcher->of_modules[function->module];
    return of_module && !(rule && rule->kind == of_module->kind) ? of_module : rule;
}

const CostRule *cost_rule_for_name(CostMatcher *matcher, const char *name)
{
    names_describe(&matcher->names, name, NULL);
    Span key = bare_key(buffer_text(&matcher->names.key));
    buffer_truncate(&matcher->subject, 0);
    span_append(&matcher->subject, key);
    return match(matcher, buffer_text(&matcher->subject), false);
}
