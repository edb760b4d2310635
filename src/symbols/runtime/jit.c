#include "symbols/runtime/jit.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/find/provenance.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_RECORD_HEADER = 16
};

static void add_code(SymbolTable *table, const char *name, size_t length, uint64_t start,
                     uint64_t size)
{
    Symbol symbol = {
        .name = arena_copy(&table->names, name, length), .start = start, .end = start + size};
    vec_push(&table->symbols, symbol);
}

/* Each line is "START SIZE NAME", in hex with or without 0x. A last line may be half written. */
static void read_perf_map(SymbolTable *table, MappedFile file)
{
    AUTO_BUFFER Buffer line = {0};
    for (Cursor rest = cursor_over(file.bytes, file.size, false); rest.left;) {
        const uint8_t *newline = memchr(rest.at, '\n', rest.left);
        size_t length = newline ? (size_t)(newline - rest.at) + 1 : rest.left;
        buffer_truncate(&line, 0);
        buffer_append(&line, cursor_take(&rest, length), length);
        char *size_text, *name;
        uint64_t start = strtoull(line.data, &size_text, 16);
        uint64_t size = strtoull(size_text, &name, 16);
        size_t gap = strspn(name, " \t"), name_length = strcspn(name + gap, "\r\n");
        if (size && gap && name_length)
            add_code(table, name + gap, name_length, start, size);
    }
}

static void read_jitdump_record(SymbolTable *table, Map *by_index, uint32_t kind, Cursor record)
{
    cursor_take(&record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and mapping */
    if (kind == JITDUMP_MOVE)
        cursor_u64(&record); /* the old address */
    uint64_t start = cursor_u64(&record);
    uint64_t size = cursor_u64(&record);
    uint64_t index = cursor_u64(&record);
    uint32_t moved = kind == JITDUMP_MOVE ? map_get(by_index, index) : 0;
    const char *name = moved ? table->symbols.items[moved - 1].name : "";
    if (kind == JITDUMP_LOAD)
        name = cursor_string(&record);
    if (record.overrun || !*name)
        return;
    add_code(table, name, strlen(name), start, size);
    map_put(by_index, index, (uint32_t)table->symbols.count);
}

static void read_jitdump(SymbolTable *table, MappedFile file)
{
    Cursor rest = cursor_over(file.bytes, file.size, false);
    uint32_t magic = cursor_u32(&rest);
    rest.swap = magic != JITDUMP_MAGIC;
    if (rest.swap && __builtin_bswap32(magic) != JITDUMP_MAGIC)
        return;
    cursor_u32(&rest); /* the version */
    uint32_t header_size = cursor_u32(&rest);
    cursor_take(&rest, (uint64_t)header_size - 3 * sizeof(uint32_t));
    SCOPED(map_free) Map by_index = {0};
    while (rest.left) {
        uint32_t kind = cursor_u32(&rest);
        uint32_t size = cursor_u32(&rest);
        cursor_u64(&rest); /* the time */
        Cursor record = cursor_slice(&rest, (uint64_t)size - JITDUMP_RECORD_HEADER);
        if (kind == JITDUMP_LOAD || kind == JITDUMP_MOVE)
            read_jitdump_record(table, &by_index, kind, record);
    }
}

/* Reads the first of the files that names any code. */
static bool read_first(const Dso *dso, SymbolTable *table, const PathList *paths,
                       void (*read)(SymbolTable *table, MappedFile file))
{
    VEC_EACH (path, paths) {
        MappedFile file;
        error_free(file_map(*path, &file));
        read(table, file);
        if (file_has_changed(&file)) {
            table->symbols.count = 0;
            table->problem = "its perf map or jitdump changed while it was being read: "
                             "import again once nothing rewrites it";
        }
        file_unmap(&file);
        if (table->problem)
            return true;
        if (table->symbols.count) {
            buffer_add(&table->source, *path);
            return true;
        }
        search_paths_note_missing(dso->paths, *path);
    }
    return false;
}

/* The PID by which a live process knows itself, or 0 if there is no such process. */
static uint32_t innermost_pid(uint32_t pid)
{
    AUTO_FREE char *path = string_format("/proc/%" PRIu32 "/status", pid);
    AUTO_BUFFER Buffer status = {0};
    if (!read_pseudo_file(path, &status))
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

static bool read_names(const Dso *dso, SymbolTable *table)
{
    const BinaryRequest *request = &dso->request;
    if (*request->jitdump) {
        SCOPED(path_list_free)
        PathList dumps = candidates(dso, request->jitdump, request->jitdump);
        if (read_first(dso, table, &dumps, read_jitdump))
            return true;
    }
    AUTO_FREE char *outer = string_format("/tmp/perf-%" PRIu32 ".map", request->pid);
    AUTO_FREE char *inner = string_format("/tmp/perf-%" PRIu32 ".map", innermost_pid(request->pid));
    SCOPED(path_list_free) PathList maps = candidates(dso, outer, inner);
    return read_first(dso, table, &maps, read_perf_map);
}

void jit_read_functions(const Dso *dso, SymbolTable *table)
{
    if (!read_names(dso, table))
        table->problem =
            "no perf map or jitdump names this generated code: run node with --perf-basic-prof, or "
            "java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
    table->level = table->problem ? SYMBOLS_NONE : SYMBOLS_NAMES;
    symbol_table_finish_as_history(table);
}
