#include "names/origin.h"

#include "base/text.h"
#include "names/managed.h"
#include "names/types.h"

static const char LIBRARY_PATH_STARTS[] =
    "/rustc/* /rust/deps/* /usr/include/* /usr/local/include/* /usr/lib/* /usr/lib64/* "
    "/usr/src/rustc-* /usr/share/go* /usr/local/go/* library/core/* library/alloc/* library/std/* "
    "node:*";

static const char *const LIBRARY_PATH_PIECES[] = {
    "/lib/rustlib/", "cargo/registry/", "/registry/src/",   "/git/checkouts/",   "/include/c++/",
    "/lib/gcc/",     "/lib/clang/",     "/libstdc++-v3/",   "/libgcc/",          "/sysdeps/",
    "/usr/include/", "/pkg/mod/",       "/go/src/runtime/", "/node_modules/",    "/site-packages/",
    "/lib/python3",  "/vendor/",        "/third_party/",    "/vcpkg_installed/", "/_deps/",
    "/.conan",
};

static const char SYSTEM_LIBRARY_DIRECTORIES[] =
    "/lib/* /lib32/* /lib64/* /usr/lib/* /usr/lib32/* /usr/lib64/*";

static const char RUNTIME_MODULES[] =
    "libc.so* libc-2.* libc.musl* libm.so* libm-2.* libpthread* libdl.so* librt.so* ld-linux* "
    "ld-2.* ld-musl* libstdc++* libc++* libgcc_s* libgomp* libstd-* libjvm.so libjava.so "
    "librustc_driver* libjli.so libnode.so* libpython* libjemalloc* libtcmalloc* libmimalloc*";

/* Without source paths, only well-known crates and namespaces can be told from the user's. */
static const char LIBRARY_ROOTS[] =
    "std core alloc __rustc compiler_builtins panic_unwind hashbrown addr2line gimli miniz_oxide "
    "rustc_demangle tokio tokio_* mio futures futures_* async_std async_task rayon rayon_core "
    "crossbeam crossbeam_* parking_lot parking_lot_core lock_api once_cell num_cpus slab smallvec "
    "bytes memchr regex regex_* aho_corasick serde serde_* itertools indexmap ahash rand rand_* "
    "hyper hyper_util h2 axum tower tonic prost rustls tracing tracing_* libc "
    "__gnu_cxx __cxxabiv1 __pstl boost absl folly fmt Eigen tbb v8";

static const char RUNTIME_FUNCTIONS[] =
    "_start _init _fini __libc_* __GI_* _IO_* _dl_* _int_malloc _int_free __cxa_* __gxx_* "
    "_Unwind_* __rust_* __rdl_* rust_begin_unwind rust_panic __mem* __str* __pthread_* "
    "start_thread clone clone3 __clone* malloc calloc realloc free cfree memcpy memmove memset "
    "memcmp Builtins_*";

static const char MANAGED_RUNTIME[] =
    "java.* java/* javax.* javax/* jdk.* jdk/* sun.* sun/* com.sun.* com/sun/* scala.* scala/* "
    "kotlin.* kotlin/* runtime.* runtime/* internal/* syscall.* sync.* sync/* reflect.* os.* "
    "fmt.* sort.* slices.* strings.* strconv.* bytes.* bufio.* time.* math.* math/* net.* net/* "
    "encoding/* crypto/* compress/* golang.org/*";

static const char JIT_STUBS[] =
    "Interpreter StubRoutines* I2C/C2I* vtable* itable* call_stub Builtin:* BytecodeHandler:* "
    "Stub:* Handler:* RegExp:*";

static bool is_library_file(Span file)
{
    if (span_among(file, LIBRARY_PATH_STARTS))
        return true;
    for (size_t at = 0; span_length(file) && at < COUNT_OF(LIBRARY_PATH_PIECES); at++) {
        const char *piece = LIBRARY_PATH_PIECES[at];
        if (memmem(file.start, span_length(file), piece, strlen(piece)))
            return true;
    }
    return false;
}

/* A program in a system directory may well be what the user came to look at. */
static bool is_library_module(const Module *module)
{
    const char *path = module->path ? module->path : "", *base = path_base_name(path);
    return module->kind == MODULE_VDSO || span_among(span_of(base), RUNTIME_MODULES) ||
           strstr(path, "rustup/toolchains/") ||
           (strstr(base, ".so") && (span_among(span_of(path), SYSTEM_LIBRARY_DIRECTORIES) ||
                                    strstr(path, "/site-packages/") || strstr(path, "/jdk")));
}

static bool has_library_root(Span path)
{
    while (span_take(&path, "<") || span_take(&path, "&") || span_take(&path, "mut "))
        continue;
    return span_among((Span){path.start, span_word_end(path)}, LIBRARY_ROOTS);
}

static bool is_library_native(const ParsedName *name)
{
    const NamePart *root = &name->parts[0];
    if (name->is_plt)
        return true;
    if (root->kind == PART_IMPL) {
        /* An impl is the user's if its type or its trait is. */
        RustImpl impl = rust_impl_read(root->word);
        return (impl.type.kind != TYPE_NAMED || has_library_root(impl.type.text)) &&
               (!span_length(impl.trait) || has_library_root(impl.trait));
    }
    if (name->count > 1)
        return has_library_root(root->word);
    return span_among(root->word, RUNTIME_FUNCTIONS) || span_starts(root->word, "operator new") ||
           span_starts(root->word, "operator delete");
}

static bool is_library_name(Span text)
{
    ParsedName native;
    if (name_parse(text, &native))
        return is_library_native(&native);
    ManagedName managed;
    if (!managed_parse(text, &managed))
        return false;
    if (managed.is_script)
        return is_library_file(managed.file);
    return span_among((Span){managed.package.start, managed.own.end}, MANAGED_RUNTIME);
}

Origin names_origin(const Module *module, const char *file, const char *name)
{
    file = file ? file : "";
    name = name ? name : "";
    if (module && module->kind == MODULE_KERNEL)
        return ORIGIN_KERNEL;
    if ((module && is_library_module(module)) || is_library_file(span_of(file)))
        return ORIGIN_LIBRARY;
    if (module && module->kind == MODULE_JIT && span_among(span_of(name), JIT_STUBS))
        return ORIGIN_LIBRARY;
    /* Go's root can be anywhere, and a relative path says nothing. */
    if (file[0] == '/' && !text_ends_with(file, ".go") && !text_ends_with(file, ".s"))
        return ORIGIN_MINE;
    return is_library_name(span_of(name)) ? ORIGIN_LIBRARY : ORIGIN_MINE;
}
