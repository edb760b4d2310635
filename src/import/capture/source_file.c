#include "import/capture/source_file.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "names/origin.h"

#include <glob.h>
#include <md5.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COMMIT_HASH_LENGTH = 40,
    MOST_COMPONENTS_TRIED = 32
};

/* The best candidate so far. */
typedef struct {
    const SourceRequest *request;
    Buffer *text;
    SourceState state;
    bool found;
} Search;

static bool has_source_name(const char *path)
{
    static const char *const endings[] = {
        "c",   "h",   "cc",  "cpp", "cxx", "c++",   "cp",   "hh",  "hpp", "hxx", "h++",
        "tcc", "ipp", "tpp", "inl", "inc", "def",   "cppm", "ixx", "cu",  "cuh", "m",
        "mm",  "rs",  "go",  "zig", "s",   "asm",   "y",    "yy",  "l",   "ll",  "f",
        "f90", "f95", "d",   "adb", "ads", "swift", "pyx",  "ispc"};
    const char *name = path_base_name(path), *dot = strrchr(name, '.');
    if (!dot)
        return strstr(path, "/include/c++/") || strstr(path, "/include/llvm/c++/");
    for (size_t at = 0; dot != name && at < COUNT_OF(endings); at++)
        if (strcasecmp(dot + 1, endings[at]) == 0)
            return true;
    return false;
}

static bool read_text(const char *path, Buffer *text, struct stat *status)
{
    uint64_t size;
    int descriptor = file_open_regular(path, &size);
    if (descriptor < 0)
        return false;
    bool usable = size > 0 && size <= LIMIT_SOURCE_SIZE && fstat(descriptor, status) == 0;
    char chunk[1 << 16];
    while (usable && text->length < size) {
        ssize_t length = read(descriptor, chunk, MIN(sizeof chunk, size - text->length));
        usable = length > 0 && !memchr(chunk, '\0', (size_t)length);
        if (usable)
            buffer_append(text, chunk, (size_t)length);
    }
    close(descriptor);
    return usable;
}

static SourceState judge(const SourceRequest *request, const Buffer *text, time_t modified)
{
    struct stat binary;
    if (request->checksum) {
        MD5_CTX context;
        uint8_t sum[MD5_DIGEST_LENGTH];
        MD5Init(&context);
        MD5Update(&context, (const uint8_t *)buffer_text(text), text->length);
        MD5Final(sum, &context);
        return memcmp(sum, request->checksum, sizeof sum) ? SOURCE_DIFFERS : SOURCE_MATCHES;
    }
    bool is_newer = request->binary && stat(binary_path(request->binary), &binary) == 0 &&
                    modified > binary.st_mtime;
    return is_newer ? SOURCE_NEWER : SOURCE_UNCHECKED;
}

typedef enum {
    ANY_VERSION,
    SAME_VERSION, /* it is known to be the compiler's own copy, so its age says nothing */
} Provenance;

/* Returns whether the search is over. A file that has changed is kept until a better one shows. */
static bool try_path(Search *search, const char *path, Provenance provenance)
{
    /* The rule is about the file itself, not about a link to it. A matching checksum shows that the
     * debug info's author has the file already. */
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_BUFFER Buffer text = {0};
    struct stat status;
    if (!real || (!has_source_name(real) && !search->request->checksum) ||
        !read_text(real, &text, &status))
        return false;
    SourceState state =
        judge(search->request, &text, provenance == SAME_VERSION ? 0 : status.st_mtime);
    if (state != SOURCE_MATCHES && !has_source_name(real))
        return false;
    bool is_good = state == SOURCE_MATCHES || state == SOURCE_UNCHECKED;
    if (is_good || !search->found) {
        buffer_truncate(search->text, 0);
        buffer_append(search->text, text.data, text.length);
        search->state = state;
        search->found = true;
    }
    return is_good;
}

static bool try_under(Search *search, const char *directory, const char *rest,
                      Provenance provenance)
{
    AUTO_FREE char *path = string_format("%s/%s", directory, rest);
    return try_path(search, path, provenance);
}

/* A mapping that leads to a file has the last word. */
static bool try_mappings(Search *search, const StringVec *mappings)
{
    const char *path = search->request->path;
    VEC_EACH (mapping, mappings) {
        const char *to = strchr(*mapping, '=') + 1;
        size_t length = (size_t)(to - 1 - *mapping);
        if (strncmp(path, *mapping, length) == 0 &&
            (!length || path[length] == '/' || path[length - 1] == '/') &&
            try_under(search, *to ? to : ".", path + length, ANY_VERSION))
            return true;
    }
    return search->found;
}

/* Whether the end of a path is enough to go by. A library's lib.rs or main.c must not be taken for
 * the user's. */
static bool is_telling(const SourceRequest *request, const char *ending)
{
    if (names_origin(NULL, request->path, "") == ORIGIN_MINE)
        return true;
    const char *slash = strchr(ending, '/');
    return slash && (strchr(slash + 1, '/') || !text_starts_with(ending, "src/"));
}

static bool try_directories(Search *search, const StringVec *directories)
{
    const char *ending = search->request->path;
    for (unsigned tried = 0; ending && tried < MOST_COMPONENTS_TRIED; tried++) {
        ending += strspn(ending, "/");
        if (!is_telling(search->request, ending))
            break;
        VEC_EACH (directory, directories)
            if (try_under(search, *directory, ending, ANY_VERSION))
                return true;
        ending = strchr(ending, '/');
    }
    return false;
}

static bool toolchain_has_commit(const char *library_root, const char *hash)
{
    AUTO_FREE char *path = string_format("%s/../../multirust-channel-manifest.toml", library_root);
    MappedFile manifest;
    Error *error = file_map(path, &manifest);
    if (error) {
        error_free(error);
        return false;
    }
    bool has = manifest.size && memmem(manifest.bytes, manifest.size, hash, COMMIT_HASH_LENGTH);
    file_unmap(&manifest);
    return has;
}

static bool try_rustup(Search *search, const char *hash, const char *rest)
{
    const char *rustup = getenv("RUSTUP_HOME"), *home = getenv("HOME");
    AUTO_FREE char *pattern = string_format("%s%s/toolchains/*/lib/rustlib/src/rust",
                                            rustup ? rustup
                                            : home ? home
                                                   : "",
                                            rustup ? "" : "/.rustup");
    glob_t roots = {0};
    bool over = false;
    if (glob(pattern, 0, NULL, &roots) == 0)
        for (size_t at = 0; at < roots.gl_pathc && !over; at++)
            over = toolchain_has_commit(roots.gl_pathv[at], hash) &&
                   try_under(search, roots.gl_pathv[at], rest, SAME_VERSION);
    globfree(&roots);
    return over;
}

/* Rust's own sources are named /rustc/COMMIT/library/... */
static bool try_rust_sources(Search *search)
{
    static const char root[] = "/rustc/", announcement[] = "rustc version ";
    if (!text_starts_with(search->request->path, root))
        return false;
    const char *hash = search->request->path + strlen(root);
    if (strspn(hash, "0123456789abcdef") != COMMIT_HASH_LENGTH || hash[COMMIT_HASH_LENGTH] != '/')
        return false;
    const char *rest = hash + COMMIT_HASH_LENGTH + 1;
    if (try_rustup(search, hash, rest))
        return true;
    const char *version = strstr(search->request->producer, announcement);
    if (!version)
        return false;
    version += strlen(announcement);
    size_t length = strspn(version, "0123456789.");
    AUTO_FREE char *packaged = string_format("/usr/src/rustc-%.*s", (int)length, version);
    return version[length] != '-' && try_under(search, packaged, rest, SAME_VERSION);
}

bool source_file_read(const CaptureOptions *options, const SourceRequest *request, Buffer *text,
                      SourceState *state)
{
    Search search = {.request = request, .text = text};
    bool over = try_mappings(&search, &options->source_maps) ||
                try_path(&search, request->path, ANY_VERSION) || try_rust_sources(&search) ||
                try_directories(&search, &options->source_dirs);
    if (!over && request->binary && has_source_name(request->path)) {
        AUTO_FREE char *fetched = binary_download_source(request->binary, request->path);
        if (fetched)
            try_path(&search, fetched, SAME_VERSION);
    }
    *state = search.state;
    return search.found;
}
