#include "symbols/runtime/jit_file.h"

#include "base/bisect.h"
#include "base/buffer.h"
#include "base/interner.h"

#include <string.h>

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_CPU_CLOCK = 1,
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_UNWINDING = 4,
    JITDUMP_RECORD_HEADER = 16,

    SMALLEST_LEVEL = 8,
    HIGHEST_LEVEL = 63,
};

/* Code of up to 2^L bytes is listed on level L, in the cell of that size in which it starts. So an
 * address has two cells to search on each level, and adding code disturbs nothing. */
static uint64_t cell_key(unsigned level, uint64_t cell)
{
    return cell * (HIGHEST_LEVEL + 1) + level;
}

static void add_code(JitFile *file, const char *name, uint64_t start, uint64_t size, uint64_t time)
{
    JitCode code = {{.name = name, .start = start, .end = start + size, .aliases = 1},
                    .time = time};
    vec_push(&file->codes, arena_copy(&file->storage, &code, sizeof code));
    unsigned level = SMALLEST_LEVEL;
    while (level < HIGHEST_LEVEL && size > UINT64_C(1) << level)
        level++;
    file->levels |= UINT64_C(1) << level;
    uint32_t fresh = (uint32_t)file->cells.count + 1;
    uint32_t number = map_get_or_put(&file->cell_numbers, cell_key(level, start >> level), fresh);
    if (number == fresh)
        vec_push(&file->cells, (U32Vec){0});
    vec_push(&file->cells.items[number - 1], (uint32_t)file->codes.count);
}

static bool holds(const JitFile *file, uint32_t number, uint64_t address)
{
    const Symbol *symbol = &file->codes.items[number - 1]->symbol;
    return symbol->start <= address && address < symbol->end;
}

/* The cells that may list code at the address. Returns how many. */
static size_t cells_for(const JitFile *file, uint64_t address, const U32Vec **cells)
{
    size_t count = 0;
    for (uint64_t left = file->levels; left; left &= left - 1) {
        unsigned level = (unsigned)__builtin_ctzll(left);
        for (uint64_t back = 0; back < 2; back++) {
            uint32_t number =
                map_get(&file->cell_numbers, cell_key(level, (address >> level) - back));
            if (number)
                cells[count++] = &file->cells.items[number - 1];
        }
    }
    return count;
}

uint32_t jit_file_last_at(const JitFile *file, uint64_t address, size_t count)
{
    const U32Vec *cells[2 * HIGHEST_LEVEL];
    uint32_t last = 0;
    for (size_t left = cells_for(file, address, cells); left--;) {
        const uint32_t *numbers = cells[left]->items;
        size_t next = BISECT(at, cells[left]->count, numbers[at] <= count);
        while (next-- && numbers[next] > last)
            if (holds(file, numbers[next], address))
                last = numbers[next];
    }
    return last;
}

uint32_t jit_file_first_at(const JitFile *file, uint64_t address)
{
    const U32Vec *cells[2 * HIGHEST_LEVEL];
    uint32_t first = UINT32_MAX;
    for (size_t left = cells_for(file, address, cells); left--;)
        for (size_t at = 0; at < cells[left]->count && cells[left]->items[at] < first; at++)
            if (holds(file, cells[left]->items[at], address))
                first = cells[left]->items[at];
    return first == UINT32_MAX ? 0 : first;
}

static uint64_t hash_before(Cursor whole, size_t end)
{
    enum {
        COMPARED = 256
    };
    return end ? hash_bytes(whole.at + end - MIN(end, COMPARED), MIN(end, COMPARED)) : 0;
}

static Cursor unread_part(JitFile *file, Cursor whole)
{
    if (file->read > whole.left || hash_before(whole, file->read) != file->hash_of_end)
        jit_file_forget(file);
    cursor_take(&whole, file->read);
    return whole;
}

/* Each line is "START SIZE NAME", in hex with or without 0x. */
static bool read_line(JitFile *file, const char *line)
{
    char *size_text, *name;
    uint64_t start = strtoull(line, &size_text, 16);
    uint64_t size = strtoull(size_text, &name, 16);
    size_t gap = strspn(name, " \t"), length = strcspn(name + gap, "\r\n");
    if (!size || !gap || !length)
        return false;
    add_code(file, arena_copy(&file->storage, name + gap, length), start, size, 0);
    return true;
}

void jit_file_read_map(JitFile *file, Cursor whole)
{
    Cursor rest = unread_part(file, whole);
    if (file->ends_in_half_a_line)
        vec_last(&file->codes)->symbol.end = 0;
    file->ends_in_half_a_line = false;
    AUTO_BUFFER Buffer line = {0};
    while (rest.left) {
        const uint8_t *newline = memchr(rest.at, '\n', rest.left);
        size_t length = newline ? (size_t)(newline - rest.at) + 1 : rest.left;
        buffer_truncate(&line, 0);
        buffer_append(&line, cursor_take(&rest, length), length);
        file->ends_in_half_a_line = read_line(file, line.data) && !newline;
        file->read += newline ? length : 0;
    }
    file->hash_of_end = hash_before(whole, file->read);
}

static void read_load_or_move(JitFile *file, uint32_t kind, uint64_t time, Cursor record)
{
    cursor_take(&record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and mapping */
    if (kind == JITDUMP_MOVE)
        cursor_u64(&record); /* the old address */
    uint64_t start = cursor_u64(&record);
    uint64_t size = cursor_u64(&record);
    uint64_t index = cursor_u64(&record);
    uint32_t moved = kind == JITDUMP_MOVE ? map_get(&file->by_index, index) : 0;
    const char *name = moved ? file->codes.items[moved - 1]->symbol.name : "";
    if (kind == JITDUMP_LOAD)
        name = arena_string(&file->storage, cursor_string(&record));
    Cursor eh_frame = moved ? file->codes.items[moved - 1]->eh_frame : file->next_eh_frame;
    if (kind == JITDUMP_LOAD)
        file->next_eh_frame = (Cursor){0};
    if (record.overrun || !*name)
        return;
    add_code(file, name, start, size, time);
    vec_last(&file->codes)->eh_frame = eh_frame;
    map_put(&file->by_index, index, (uint32_t)file->codes.count);
}

static void read_unwinding(JitFile *file, Cursor record)
{
    uint64_t size = cursor_u64(&record);
    size -= cursor_u64(&record); /* that of .eh_frame_hdr, which comes last */
    cursor_u64(&record);         /* how much is in the process's memory */
    const uint8_t *bytes = cursor_take(&record, size);
    file->next_eh_frame = bytes && size
                              ? cursor_over(arena_copy(&file->storage, bytes, size), size, false)
                              : (Cursor){0};
}

static bool read_dump_header(JitFile *file, Cursor *rest)
{
    uint32_t magic = cursor_u32(rest);
    file->swap = rest->swap = magic != JITDUMP_MAGIC;
    cursor_u32(rest); /* the version */
    Cursor header = cursor_slice(rest, (uint64_t)cursor_u32(rest) - 3 * sizeof(uint32_t));
    cursor_take(&header, 3 * sizeof(uint32_t)); /* the machine, padding and the PID */
    file->opened_at = cursor_u64(&header);
    file->has_cpu_clock = cursor_u64(&header) & JITDUMP_CPU_CLOCK;
    return !rest->overrun && (!file->swap || __builtin_bswap32(magic) == JITDUMP_MAGIC);
}

void jit_file_read_dump(JitFile *file, Cursor whole)
{
    Cursor rest = unread_part(file, whole);
    if (!file->read && !read_dump_header(file, &rest))
        return;
    rest.swap = file->swap;
    while (!rest.overrun) {
        file->read = whole.left - rest.left;
        uint32_t kind = cursor_u32(&rest);
        uint32_t size = cursor_u32(&rest);
        uint64_t time = cursor_u64(&rest);
        Cursor record = cursor_slice(&rest, (uint64_t)size - JITDUMP_RECORD_HEADER);
        if (!rest.overrun && (kind == JITDUMP_LOAD || kind == JITDUMP_MOVE))
            read_load_or_move(file, kind, time, record);
        else if (!rest.overrun && kind == JITDUMP_UNWINDING)
            read_unwinding(file, record);
    }
    file->hash_of_end = hash_before(whole, file->read);
}

void jit_file_forget(JitFile *file)
{
    VEC_EACH (cell, &file->cells)
        vec_free(cell);
    vec_free(&file->cells);
    map_free(&file->cell_numbers);
    map_free(&file->by_index);
    *file = (JitFile){.codes = file->codes, .storage = file->storage};
}

void jit_file_free(JitFile *file)
{
    jit_file_forget(file);
    vec_free(&file->codes);
    arena_free(&file->storage);
}
