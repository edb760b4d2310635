#include "profile/copy/harmless.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

enum {
    LONGEST_COMPONENT = 1024, /* NAME_MAX bytes, each spelled out */
    TASK_NAME_LENGTH = 15,
};

/* Among them is every name by which names/origin.c knows a library's file. */
static const char COMMON_DIRECTORIES[] =
    ". .. ~ usr local opt var tmp bin sbin lib lib32 lib64 libexec share include src source tests "
    "test benches examples target build release debug deps modules anon library go pkg mod rust "
    "cargo .cargo .rustup toolchains registry git checkouts vendor third_party _deps "
    "vcpkg_installed .conan .conan2 node_modules site-packages dist-packages";

/* The system, a toolchain or a package manager names these directories, and all below them... */
static const char *const PUBLIC_TREES[] = {"/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/usr/bin",
                                           "/usr/sbin",
                                           "/usr/lib",
                                           "/usr/lib32",
                                           "/usr/lib64",
                                           "/usr/libexec",
                                           "/usr/share",
                                           "usr/include",
                                           "/usr/local/go",
                                           "/usr/src/rustc-*",
                                           "/rustc",
                                           "/rust/deps",
                                           "library/core",
                                           "library/alloc",
                                           "library/std",
                                           "lib/rustlib",
                                           "registry/src/index.crates.io-*",
                                           "registry/src/github.com-*",
                                           "*cargo/registry/src/*/*",
                                           "include/c++",
                                           "lib/gcc",
                                           "lib/clang",
                                           "libstdc++-v3",
                                           "libgcc",
                                           "sysdeps",
                                           "go/src/runtime",
                                           "pkg/mod/golang.org",
                                           "node:*",
                                           "node_modules",
                                           "lib/python3",
                                           "lib/python3.*",
                                           "site-packages",
                                           "dist-packages",
                                           NULL};

/* ...but for these, which lead out of them, or to what others have named. */
static const char *const PUBLIC_TREE_ENDS[] = {"..",   "lib/debug", "lib/modules", "@*",
                                               "home", "Users",     NULL};

/* The words of which runtimes, the kernel and thread pools make their names. */
static const char TASK_WORDS[] =
    "main thread threads worker workers pool runtime io async blocking background bg task timer "
    "signal event loop reader writer producer consumer client server idle tokio rayon actix rt "
    "jemalloc thd libuv node java python perf exec sh bash dash make gc vm c g compiler conc "
    "marker refine service periodic finalizer reference handler dispatcher fork join common "
    "swapper kworker ksoftirqd kswapd migration rcu sched preempt";

/* Paths */

static bool is_separator(char byte)
{
    return byte == '/' || byte == '\\';
}

bool harmless_is_common_directory(Span name)
{
    return span_among(name, COMMON_DIRECTORIES);
}

/* Whether the last components of a path match one of the patterns. */
static bool ends_with_any(const Buffer *path, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        size_t start = path->length, slashes = 0;
        for (const char *at = *patterns; *at; at++)
            slashes += *at == '/';
        while (start && (path->data[start - 1] != '/' || slashes--))
            start--;
        if (fnmatch(*patterns, buffer_text(path) + start, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

/* The alias of a run of directories stands for all of the path up to their end, which `key` spells
 * from the previous alias on. */
static void append_alias(Harmless *harmless, Buffer *out, Buffer *key)
{
    uint32_t number = interner_add(&harmless->directories, key->data, key->length, NULL);
    buffer_format(out, "dir%u", number);
    buffer_truncate(key, 0);
    buffer_format(key, "\n%u", number);
}

static void append_directories(Harmless *harmless, Buffer *out, Span path)
{
    AUTO_BUFFER Buffer seen = {0}, key = {0};
    bool is_public = false, is_hiding = false;
    for (Span name = {path.start, path.start}; name.start < path.end; name.start = ++name.end) {
        while (name.end < path.end && !is_separator(*name.end))
            name.end++;
        buffer_add(&seen, name.start > path.start ? "/" : "");
        span_append(&seen, name);
        is_public = (is_public || ends_with_any(&seen, PUBLIC_TREES)) &&
                    !ends_with_any(&seen, PUBLIC_TREE_ENDS);
        bool is_kept = is_public || span_is_empty(name) || harmless_is_common_directory(name);
        if (is_kept && is_hiding)
            append_alias(harmless, out, &key);
        if (name.start > path.start && (is_kept || !is_hiding))
            buffer_add_char(out, name.start[-1]);
        if (is_kept)
            span_append(out, name);
        is_hiding = !is_kept;
        buffer_add_char(&key, '/');
        span_append(&key, name);
    }
    if (is_hiding)
        append_alias(harmless, out, &key);
    if (!span_is_empty(path) && is_separator(path.end[-1]))
        buffer_add_char(out, path.end[-1]);
}

void harmless_append_path(Harmless *harmless, Buffer *out, const char *path)
{
    const char *file = path + strlen(path);
    while (file > path && !is_separator(file[-1]))
        file--;
    append_directories(harmless, out, (Span){path, file});
    buffer_add(out, file);
}

/* Paths within a text */

/* Whether a word is a relative path to a file such as "a/b.py", not "and/or" or "net/http.Get". */
static bool is_relative_path(const char *word)
{
    size_t length = strcspn(word, " \t\n():,");
    length -= length && word[length - 1] == '.';
    const char *slash = memrchr(word, '/', length), *dot = memrchr(word, '.', length);
    return slash && dot && dot > slash && islower((uint8_t)dot[1]);
}

static bool starts_path(const char *text, const char *at, bool is_prose)
{
    Span before = {text, at};
    if (*at == '\\')
        return span_ends(before, ":") && at - 1 > text && isalpha((uint8_t)at[-2]);
    if (*at == '/')
        return at[1] != ' ' && (at == text || strchr(" \t\n([<:;=,'\"`~*^@|.", at[-1]));
    if (!is_prose && (span_ends(before, " (") || span_ends(before, " at ")))
        return true;
    bool starts_word = at == text ? is_prose : strchr(is_prose ? " \t\n(:" : " (:", at[-1]) != NULL;
    return starts_word && is_relative_path(at);
}

/* A directory's name may hold spaces, so a path goes on to the last slash before a line number or
 * the next path. Prose has slashes of its own, so there a file's name or a fourth word ends it too,
 * and a last word without a dot counts as a directory. */
static const char *end_of_directories(const char *path, bool is_prose)
{
    const char *end = path;
    int spaces = 0;
    for (const char *at = path; *at && *at != '\n' && at - end <= LONGEST_COMPONENT; at++) {
        size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
        if ((digits && at[1 + digits] != '/') || (at[0] == ' ' && at[1] == '/') ||
            (is_prose && *at == ' ' && (++spaces > 2 || memchr(end, '.', (size_t)(at - end)))))
            break;
        if (end == path && text_starts_with(at, " at "))
            break; /* "(lambda at a/b.cc:1:2)": the path is yet to come */
        if (is_separator(*at)) {
            end = at + 1;
            spaces = 0;
        }
    }
    size_t last = is_prose && end > path ? strcspn(end, " \t\n.,:;)'\"`") : 0;
    return end[last] == '.' && isalnum((uint8_t)end[last + 1]) ? end : end + last;
}

void harmless_append_text(Harmless *harmless, Buffer *out, const char *text, bool is_prose)
{
    const char *copied = text;
    for (const char *at = strpbrk(text, "/\\") ? text : ""; *at;) {
        const char *end = starts_path(text, at, is_prose) ? end_of_directories(at, is_prose) : at;
        if (end > at) {
            span_append(out, (Span){copied, at});
            append_directories(harmless, out, (Span){at, end});
            copied = end;
        }
        at = MAX(end, at + 1);
    }
    buffer_add(out, copied);
}

/* Threads and processes */

void harmless_add_program(Harmless *harmless, const char *path)
{
    const char *name = path_base_name(path);
    interner_add(&harmless->programs, name, strnlen(name, TASK_NAME_LENGTH), NULL);
}

/* The length of the harmless word or short number that a text starts with, or 0. */
static size_t harmless_word(const char *text, bool may_be_cut)
{
    size_t length = strspn(text, "0123456789");
    if (length)
        return length <= 3 ? length : 0;
    while (isalpha((uint8_t)text[length]) &&
           !(length && islower((uint8_t)text[length - 1]) && isupper((uint8_t)text[length])))
        length++;
    for (Span words = span_of(TASK_WORDS); length && !span_is_empty(words);) {
        Span word = span_take_word(&words);
        if (strncasecmp(word.start, text, length) == 0 &&
            (span_length(word) == length || (may_be_cut && !text[length])))
            return length;
    }
    return 0;
}

void harmless_append_task(Harmless *harmless, Buffer *out, const char *name)
{
    size_t length = strlen(name), at = MIN(length, TASK_NAME_LENGTH);
    while (at && ((at < length && isalnum((uint8_t)name[at])) ||
                  !interner_find(&harmless->programs, name, at)))
        at--;
    size_t kept = at; /* an alias follows a separator */
    /* A daemon's title names its user after ": ", and three numbers may be an address or an ID. */
    for (int numbers = 0; at < length && !span_ends((Span){name, name + at}, ": ");) {
        size_t separator = strchr(" -_#/:.", name[at]) != NULL;
        size_t word = separator ? 1 : harmless_word(name + at, length == TASK_NAME_LENGTH);
        numbers += is_digit(name[at]);
        if (!word || numbers > 2)
            break;
        at += word;
        kept = separator && !numbers ? at : kept;
    }
    buffer_append(out, name, at == length ? length : kept);
    if (at < length)
        buffer_format(out, "name%u", interner_add_string(&harmless->tasks, name, NULL));
}

void harmless_free(Harmless *harmless)
{
    interner_free(&harmless->programs);
    interner_free(&harmless->directories);
    interner_free(&harmless->tasks);
}
