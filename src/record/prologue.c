#include "record/prologue.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "input/records/format.h"
#include "symbols/elf/elf_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

enum {
    LONGEST_TEXT = 32 << 10 /* a record's size has 16 bits */
};

static void pad(Buffer *out)
{
    buffer_append(out, "\0\0\0\0\0\0\0", -out->length & 7);
}

static void add_u32(Buffer *out, uint32_t value)
{
    buffer_append(out, &value, sizeof value);
}

static void add_u64(Buffer *out, uint64_t value)
{
    buffer_append(out, &value, sizeof value);
}

static void add_string(Buffer *out, const char *text)
{
    buffer_append(out, text, strnlen(text, LONGEST_TEXT));
    buffer_add_char(out, '\0');
}

void prologue_add_record(Buffer *out, uint32_t type, uint16_t misc, const void *fields, size_t size,
                         const char *text)
{
    size_t start = out->length;
    add_u64(out, 0);
    buffer_append(out, fields, size);
    if (text)
        add_string(out, text);
    pad(out);
    if (type < RECORD_FIRST_OF_TOOL)
        buffer_append(out, &(Trailer){0}, sizeof(Trailer));
    struct perf_event_header header = {type, misc, (uint16_t)(out->length - start)};
    memcpy(out->data + start, &header, sizeof header);
}

/* `numbers` are 32 bits each. The text, unless it is NULL, follows them with its length. */
static void add_feature(Buffer *out, uint64_t feature, const void *numbers, size_t count,
                        const char *text)
{
    AUTO_BUFFER Buffer fields = {0};
    add_u64(&fields, feature);
    buffer_append(&fields, numbers, count * sizeof(uint32_t));
    if (text)
        add_u32(&fields, (uint32_t)strnlen(text, LONGEST_TEXT) + 1);
    prologue_add_record(out, RECORD_FEATURE, 0, fields.data, fields.length, text);
}

static void add_machine(Buffer *out, uint32_t cpus, const char *command)
{
    struct utsname system = {0};
    uname(&system);
    add_feature(out, FEATURE_HOSTNAME, "", 0, system.nodename);
    add_feature(out, FEATURE_OS_RELEASE, "", 0, system.release);
    add_feature(out, FEATURE_ARCH, "", 0, system.machine);
    add_feature(out, FEATURE_CPU_COUNT, (uint32_t[]){cpus, cpus}, 2, NULL);
    add_feature(out, FEATURE_COMMAND_LINE, (uint32_t[]){1}, 1, command);
    struct {
        uint32_t version, clock;
        uint64_t wall_time, time;
    } clocks = {1, CLOCK_MONOTONIC, clock_now(CLOCK_REALTIME), clock_now(CLOCK_MONOTONIC)};
    add_feature(out, FEATURE_CLOCK_DATA, &clocks, sizeof clocks / sizeof(uint32_t), NULL);
}

void prologue_add_event(Buffer *out, struct perf_event_attr attributes, const char *name,
                        uint64_t id)
{
    enum {
        UPDATE_NAME = 2
    };
    attributes = perf_event_complete(attributes);
    AUTO_BUFFER Buffer fields = {0};
    buffer_append(&fields, &attributes, attributes.size);
    add_u64(&fields, id);
    prologue_add_record(out, RECORD_ATTR, 0, fields.data, fields.length, NULL);
    uint64_t update[] = {UPDATE_NAME, id};
    prologue_add_record(out, RECORD_EVENT_UPDATE, 0, update, sizeof update, name);
}

/* trace-cmd's format, with each tracepoint as a subsystem of its own and all else empty. */
static void add_tracepoint_formats(Buffer *out, const Counters *counters)
{
    static const char preamble[] = "\x17\x08\x44tracing0.6\0\0\0\0\0\0\0"
                                   "header_page\0\0\0\0\0\0\0\0\0"
                                   "header_event\0\0\0\0\0\0\0\0\0\0\0\0";
    AUTO_BUFFER Buffer data = {0};
    buffer_append(&data, preamble, sizeof preamble);
    uint32_t count = 0;
    VEC_EACH (event, &counters->events)
        count += event->spec->format != NULL;
    add_u32(&data, count);
    VEC_EACH (event, &counters->events) {
        if (!event->spec->format)
            continue;
        buffer_append(&data, event->name, strcspn(event->name, ":"));
        buffer_add_char(&data, '\0');
        add_u32(&data, 1);
        add_u64(&data, strlen(event->spec->format));
        buffer_add(&data, event->spec->format);
    }
    pad(&data);
    if (count) {
        prologue_add_record(out, RECORD_TRACING_DATA, 0, &(uint32_t){(uint32_t)data.length},
                            sizeof(uint32_t), NULL);
        buffer_append(out, data.data, data.length);
    }
}

void prologue_add_header(Buffer *out, const Counters *counters, const char *command)
{
    for (uint32_t at = 0; at < counters->events.count; at++)
        prologue_add_event(out, counters->events.items[at].attributes,
                           counters->events.items[at].name, prologue_event_id(at));
    add_machine(out, counters->cpus, command);
    add_tracepoint_formats(out, counters);
}

/* It is near the top, and the kernel formats the list only as far as it is read. */
static uint64_t kernel_text_address(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[640];
    uint64_t address = 0;
    while (symbols && fgets(line, sizeof line, symbols)) {
        if (text_ends_with(line, " _stext\n")) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    if (symbols)
        fclose(symbols);
    return address;
}

static void add_kernel_mapping(Buffer *out, MmapFields fields, const char *name, const char *notes)
{
    AUTO_BUFFER Buffer bytes = {0};
    read_pseudo_file(&bytes, "%s", notes);
    BuildId id = build_id_from_notes(cursor_over(bytes.data, bytes.length, false));
    for (uint8_t *size = &fields.build_id.size; *size < sizeof fields.build_id.bytes; ++*size)
        if (sscanf(id.hex + 2 * *size, "%2" SCNx8, &fields.build_id.bytes[*size]) != 1)
            break;
    fields.pid = UINT32_MAX;
    fields.protection = PROT_READ | PROT_EXEC;
    prologue_add_record(out, RECORD_MMAP2, PERF_RECORD_MISC_KERNEL | MISC_MMAP_BUILD_ID, &fields,
                        sizeof fields, name);
}

void prologue_add_kernel(Buffer *out)
{
    uint64_t text = kernel_text_address();
    add_kernel_mapping(out, (MmapFields){.start = text, .size = ~text, .offset = text},
                       "[kernel.kallsyms]_stext", "/sys/kernel/notes");
    AUTO_BUFFER Buffer modules = {0};
    if (!read_pseudo_file(&modules, "/proc/modules") || !modules.length)
        return;
    char *rest, name[64];
    for (char *line = strtok_r(modules.data, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        MmapFields fields = {0};
        if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &fields.size,
                   &fields.start) != 3 ||
            !fields.start)
            continue;
        AUTO_FREE char *path = string_format("[%s]", name);
        AUTO_FREE char *notes = string_format("/sys/module/%s/notes/.note.gnu.build-id", name);
        add_kernel_mapping(out, fields, path, notes);
    }
}

static void add_thread(Buffer *out, uint32_t pid, uint32_t tid)
{
    AUTO_BUFFER Buffer name = {0};
    if (!read_pseudo_file(&name, "/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid) ||
        !name.length)
        return;
    buffer_truncate(&name, name.length - 1);
    prologue_add_record(out, RECORD_COMM, 0, (uint32_t[]){pid, tid}, 2 * sizeof pid, name.data);
}

static void add_mapping(Buffer *out, uint32_t pid, const char *line, bool with_data)
{
    MmapFields fields = {.pid = pid, .tid = pid};
    char access[5];
    int path = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &fields.start,
               &fields.size, access, &fields.offset, &fields.file.inode, &path) != 5 ||
        !(with_data || strchr(access, 'x')))
        return;
    bool is_code = strchr(access, 'x');
    fields.protection = PROT_READ | (is_code ? PROT_EXEC : 0);
    fields.size -= fields.start;
    prologue_add_record(out, RECORD_MMAP2, PERF_RECORD_MISC_USER | (is_code ? 0 : MISC_MMAP_DATA),
                        &fields, sizeof fields, line[path] ? line + path : "//anon");
}

void prologue_add_process(Buffer *out, uint32_t pid, bool with_data)
{
    AUTO_VEC U32Vec tids = {0};
    AUTO_BUFFER Buffer maps = {0};
    procfs_threads(pid, &tids);
    VEC_EACH (tid, &tids) {
        add_thread(out, pid, *tid);
        /* A main thread that has ended lists no mappings. */
        if (!maps.length)
            read_pseudo_file(&maps, "/proc/%" PRIu32 "/task/%" PRIu32 "/maps", pid, *tid);
    }
    char *rest;
    for (char *line = maps.length ? strtok_r(maps.data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        add_mapping(out, pid, line, with_data);
}
