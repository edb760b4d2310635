#include "symbols/jit.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "base/text.h"
#include "symbols/binary_fields.h"
#include "symbols/find/provenance.h"
#include "symbols/runtime/jit_file.h"

#include <inttypes.h>

typedef struct {
    JitFile file;
    PathList paths; /* where it may be; once it has named code, only where it is */
    bool is_unsteady;
} Source;

struct Jit {
    pthread_mutex_t lock; /* for all else */
    Source dump, map;
    bool was_read, has_news;
    bool is_monotonic; /* the recording's clock is the one that runtimes use */
    uint64_t mapped_at, looked_at;
    uint32_t latest;
};

Jit *jit_new(void)
{
    Jit *jit = NEW(Jit);
    pthread_mutex_init(&jit->lock, NULL);
    return jit;
}

void jit_free(Jit *jit)
{
    if (!jit)
        return;
    jit_file_free(&jit->dump.file);
    jit_file_free(&jit->map.file);
    path_list_free(&jit->dump.paths);
    path_list_free(&jit->map.paths);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}

/* The PID by which a live process knows itself, or 0 if there is no such process. */
static uint32_t innermost_pid(uint32_t pid)
{
    AUTO_BUFFER Buffer status = {0};
    if (!read_pseudo_file(&status, "/proc/%" PRIu32 "/status", pid))
        return 0;
    const char *line = strstr(buffer_text(&status), "\nNSpid:");
    if (!line)
        return pid;
    const char *last = strchrnul(line + 1, '\n');
    while (last > line && last[-1] != '\t')
        last--;
    return (uint32_t)strtoul(last, NULL, 10);
}

/* `inner` is the path as the process itself would write it, and `outer` goes by the recorded PID.
 */
static PathList candidates(const Dso *dso, const char *outer, const char *inner)
{
    const BinaryRequest *request = &dso->request;
    PathList paths = {0};
    VEC_EACH (root, &dso->paths->symfs)
        vec_push(&paths, string_format("%s%s", *root, outer));
    VEC_EACH (directory, &dso->paths->debug_dirs)
        vec_push(&paths, string_format("%s/%s", *directory, path_base_name(outer)));
    /* On another machine the same PID is another process. */
    if (provenance_host(request) == HOST_OTHER)
        return paths;
    if (provenance_process_is_alive(request))
        vec_push(&paths, string_format("/proc/%" PRIu32 "/root%s", request->pid, inner));
    vec_push(&paths, string_copy(outer));
    return paths;
}

static bool names_code(const Source *source)
{
    return source->file.cells.count;
}

static void keep_only(PathList *paths, const char *path)
{
    char *kept = string_copy(path);
    path_list_free(paths);
    vec_push(paths, kept);
}

/* Follows the first of the files that names any code. One that has gone keeps its names. */
static void read_source(Jit *jit, Source *source, void (*read)(JitFile *file, Cursor whole))
{
    VEC_EACH (path, &source->paths) {
        MappedFile mapped;
        error_free(file_map(*path, &mapped));
        if (mapped.size) {
            size_t known = source->file.codes.count;
            read(&source->file, cursor_over(mapped.bytes, mapped.size, false));
            source->is_unsteady = file_has_changed(&mapped);
            if (source->is_unsteady || !names_code(source))
                jit_file_forget(&source->file);
            jit->has_news |= source->file.codes.count != known;
        }
        file_unmap(&mapped);
        if (names_code(source)) {
            keep_only(&source->paths, *path);
            return;
        }
    }
}

static void read_sources(const Dso *dso, Jit *jit)
{
    if (!names_code(&jit->map)) {
        uint32_t pid = dso->request.pid;
        AUTO_FREE char *outer = string_format("/tmp/perf-%" PRIu32 ".map", pid);
        AUTO_FREE char *inner = string_format("/tmp/perf-%" PRIu32 ".map", innermost_pid(pid));
        path_list_free(&jit->map.paths);
        jit->map.paths = candidates(dso, outer, inner);
    }
    read_source(jit, &jit->dump, jit_file_read_dump);
    read_source(jit, &jit->map, jit_file_read_map);
    jit->was_read = true;
}

static Jit *lock(Binary *binary)
{
    Jit *jit = binary->jit;
    pthread_mutex_lock(&jit->lock);
    if (!jit->was_read)
        read_sources(&binary->dso, jit);
    return jit;
}

static void unlock(Jit **jit)
{
    pthread_mutex_unlock(&(*jit)->lock);
}

void jit_set_dump(Binary *binary, const char *path, uint64_t mapped_at, const char *clock)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    if (names_code(&jit->dump))
        return;
    path_list_free(&jit->dump.paths);
    jit->dump.paths = candidates(&binary->dso, path, path);
    jit->mapped_at = mapped_at;
    jit->is_monotonic = strcmp(clock, "monotonic") == 0;
    read_source(jit, &jit->dump, jit_file_read_dump);
}

/* What to add to the dump's times to get the recording's. On another clock, the mapping of the dump
 * and the writing of its header are taken for one moment, unless the header has a third clock. */
static bool clock_offset(const Jit *jit, uint64_t *offset)
{
    const uint64_t an_hour = UINT64_C(3600) * NANOSECONDS_A_SECOND, a_calendar_date = 1ULL << 60;
    const JitFile *dump = &jit->dump.file;
    uint64_t first = names_code(&jit->dump) ? dump->codes.items[0]->time : 0;
    if (!first || dump->has_cpu_clock)
        return false;
    bool is_same_clock = jit->is_monotonic && first < a_calendar_date;
    *offset = is_same_clock ? 0 : jit->mapped_at - dump->opened_at;
    return is_same_clock ||
           (jit->mapped_at && dump->opened_at && first - dump->opened_at < an_hour);
}

uint32_t jit_advance(Binary *binary, uint64_t time)
{
    enum {
        NANOSECONDS_BETWEEN_LOOKS = 2000000
    };
    SCOPED(unlock) Jit *jit = lock(binary);
    const JitFile *dump = &jit->dump.file;
    bool may_grow = !binary->dso.request.recorded_at;
    if (may_grow && time > jit->looked_at + NANOSECONDS_BETWEEN_LOOKS &&
        (jit->latest == dump->codes.count || !jit->latest)) {
        jit->looked_at = time;
        read_source(jit, &jit->dump, jit_file_read_dump);
    }
    uint64_t offset;
    if (clock_offset(jit, &offset))
        while (jit->latest < dump->codes.count &&
               dump->codes.items[jit->latest]->time + offset <= time)
            jit->latest++;
    return jit->latest;
}

static const Symbol *symbol_of(const JitFile *file, uint32_t number)
{
    return number ? &file->codes.items[number - 1]->symbol : NULL;
}

/* Where times are known, an address without a version was sampled before the runtime got round to
 * telling of its first code. */
static const Symbol *function_at(const Jit *jit, uint64_t address)
{
    const JitFile *dump = &jit->dump.file, *map = &jit->map.file;
    uint64_t offset;
    uint32_t number = clock_offset(jit, &offset) ? jit_file_first_at(dump, address)
                                                 : jit_file_last_at(dump, address, SIZE_MAX);
    return number ? symbol_of(dump, number)
                  : symbol_of(map, jit_file_last_at(map, address, SIZE_MAX));
}

bool jit_find(Binary *binary, uint64_t address, uint32_t latest, uint32_t *version)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    *version = jit_file_last_at(&jit->dump.file, address, latest);
    return *version || function_at(jit, address);
}

const Symbol *jit_function_at(Binary *binary, uint64_t address, uint32_t version)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    return version ? symbol_of(&jit->dump.file, version) : function_at(jit, address);
}

const CfiRow *jit_row(Binary *binary, uint64_t address, uint32_t version)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    const JitFile *dump = &jit->dump.file;
    uint32_t number = version ? version : jit_file_last_at(dump, address, SIZE_MAX);
    const JitCode *code = number ? dump->codes.items[number - 1] : NULL;
    if (!code || !code->eh_frame.left)
        return NULL;
    uint64_t start = code->symbol.start, padded = (code->symbol.end - start + 7) / 8 * 8;
    return cfi_row_in(binary, code->eh_frame, start + padded, address);
}

bool jit_is_ambiguous(Binary *binary, uint64_t address)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    const Symbol *first = symbol_of(&jit->dump.file, jit_file_first_at(&jit->dump.file, address));
    if (!first)
        first = symbol_of(&jit->map.file, jit_file_first_at(&jit->map.file, address));
    return first && strcmp(first->name, function_at(jit, address)->name) != 0;
}

bool jit_refresh(Binary *binary)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    read_sources(&binary->dso, jit);
    bool has_news = jit->has_news;
    jit->has_news = false;
    return has_news;
}

SymbolLevel jit_describe(Binary *binary, Buffer *source, Buffer *advice)
{
    SCOPED(unlock) Jit *jit = lock(binary);
    const Source *sources[] = {&jit->dump, &jit->map};
    for (size_t at = 0; at < COUNT_OF(sources); at++) {
        if (names_code(sources[at])) {
            buffer_add(source, sources[at]->paths.items[0]);
            return SYMBOLS_NAMES;
        }
        VEC_EACH (path, &sources[at]->paths)
            search_paths_note_missing(binary->dso.paths, *path);
    }
    buffer_add(advice, jit->dump.is_unsteady || jit->map.is_unsteady
                           ? "its perf map or jitdump changed while it was being read: "
                             "import again once nothing rewrites it"
                           : "no perf map or jitdump names this generated code");
    return SYMBOLS_NONE;
}
