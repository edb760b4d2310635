/* libdw decodes and sorts every row of a table even to name one file. With its decoder, importing
 * the benchmark's jvm takes twice the CPU time, and tokio 14% more (libdw 0.188, one job, best of
 * 5). */
#include "symbols/dwarf/line_table.h"

#include "base/text.h"
#include "symbols/dwarf/leb128.h"
#include "symbols/elf/range_index.h"

#include <dwarf.h>

enum {
    MD5_SIZE = 16,
    STRETCH_ROWS = 64
};

typedef struct {
    const LineSections *sections;
    Cursor bytes;
    bool is_wide; /* offsets have 64 bits */
} Header;

static uint64_t read_offset(Header *header)
{
    return header->is_wide ? cursor_u64(&header->bytes) : cursor_u32(&header->bytes);
}

static const char *string_at(Cursor section, uint64_t offset)
{
    cursor_take(&section, offset);
    return cursor_string(&section);
}

static void read_field(Header *header, uint64_t content, uint64_t form, LineFile *entry)
{
    Cursor *bytes = &header->bytes;
    LineFile field = {0};
    if (form == DW_FORM_string)
        field.name = cursor_string(bytes);
    else if (form == DW_FORM_line_strp)
        field.name = string_at(header->sections->line_strings, read_offset(header));
    else if (form == DW_FORM_strp)
        field.name = string_at(header->sections->strings, read_offset(header));
    else if (form == DW_FORM_udata)
        field.directory = leb128_unsigned(bytes);
    else if (form == DW_FORM_data1)
        field.directory = cursor_u8(bytes);
    else if (form == DW_FORM_data2)
        field.directory = cursor_u16(bytes);
    else if (form == DW_FORM_data4 || form == DW_FORM_data8)
        field.directory = form == DW_FORM_data4 ? cursor_u32(bytes) : cursor_u64(bytes);
    else if (form == DW_FORM_data16)
        field.md5 = cursor_take(bytes, MD5_SIZE);
    else
        cursor_take(bytes, form == DW_FORM_block ? leb128_unsigned(bytes) : UINT64_MAX);

    if (content == DW_LNCT_path)
        entry->name = field.name;
    else if (content == DW_LNCT_directory_index)
        entry->directory = field.directory;
    else if (content == DW_LNCT_MD5)
        entry->md5 = field.md5;
}

/* DWARF 5 describes the fields of its directories and files before it lists them. */
static void read_described_entries(Header *header, LineFiles *entries)
{
    uint8_t field_count = cursor_u8(&header->bytes);
    const Cursor description = header->bytes;
    for (unsigned at = 0; at < 2U * field_count; at++)
        leb128_unsigned(&header->bytes);
    uint64_t count = leb128_unsigned(&header->bytes);
    for (; count && field_count && !header->bytes.overrun; count--) {
        LineFile entry = {0};
        Cursor fields = description;
        for (unsigned at = 0; at < field_count; at++) {
            uint64_t content = leb128_unsigned(&fields);
            read_field(header, content, leb128_unsigned(&fields), &entry);
        }
        vec_push(entries, entry);
    }
}

/* Before DWARF 5 both lists count from 1. */
static void read_fixed_entries(Cursor *bytes, LineTable *table)
{
    vec_push(&table->directories, (LineFile){0});
    for (const char *name; *(name = cursor_string(bytes));)
        vec_push(&table->directories, (LineFile){.name = name});
    vec_push(&table->files, (LineFile){0});
    for (const char *name; *(name = cursor_string(bytes));) {
        vec_push(&table->files, (LineFile){.name = name, .directory = leb128_unsigned(bytes)});
        leb128_unsigned(bytes); /* the time */
        leb128_unsigned(bytes); /* the size */
    }
}

LineTable line_table_read(const LineSections *sections, uint64_t offset,
                          const char *compile_directory)
{
    Header header = {sections, sections->lines, false};
    Cursor *bytes = &header.bytes;
    cursor_take(bytes, offset);
    uint64_t size = cursor_u32(bytes);
    header.is_wide = size == UINT32_MAX;
    *bytes = cursor_slice(bytes, header.is_wide ? cursor_u64(bytes) : size);
    uint16_t version = cursor_u16(bytes);
    cursor_take(bytes, version >= 5 ? 2 : 0); /* the sizes of addresses and segment selectors */
    uint64_t header_size = read_offset(&header);

    LineTable table = {.compile_directory = compile_directory, .program = *bytes};
    *bytes = cursor_slice(&table.program, header_size);
    table.surveyor.program = table.program;
    table.instruction_size = cursor_u8(bytes);
    cursor_take(bytes, version >= 4 ? 2 : 1); /* operations an instruction, and is_stmt */
    table.line_base = (int8_t)cursor_u8(bytes);
    table.line_range = cursor_u8(bytes);
    table.opcode_base = cursor_u8(bytes);
    table.operand_counts = cursor_take(bytes, (uint64_t)table.opcode_base - 1);
    if (version >= 5) {
        read_described_entries(&header, &table.directories);
        read_described_entries(&header, &table.files);
    } else {
        read_fixed_entries(bytes, &table);
    }
    if (bytes->overrun || version < 2 || version > 5 || !table.line_range)
        line_table_free(&table);
    return table;
}

static bool ends_in_name(const Buffer *path)
{
    const char *last = path_base_name(buffer_text(path));
    return *last && strcmp(last, "..") != 0;
}

/* Goes from `path` along `step`, which may be absolute or NULL. */
static void follow_path(Buffer *path, const char *step)
{
    if (step && *step == '/') {
        buffer_truncate(path, 0);
        buffer_add_char(path, '/');
    }
    for (size_t length; step && *step; step += length + (step[length] == '/')) {
        length = strcspn(step, "/");
        if (length == 2 && text_starts_with(step, "..") && ends_in_name(path)) {
            size_t kept = (size_t)(path_base_name(path->data) - path->data);
            buffer_truncate(path, kept > 1 ? kept - 1 : kept);
        } else if (length > 1 || (length && *step != '.')) {
            if (path->length && path->data[path->length - 1] != '/')
                buffer_add_char(path, '/');
            buffer_append(path, step, length);
        }
    }
}

const char *line_table_path(LineTable *table, uint64_t file)
{
    LineFile *entry = file < table->files.count ? &table->files.items[file] : NULL;
    if (!entry || !entry->name || entry->path)
        return entry ? entry->path : NULL;
    const char *directory = NULL;
    if (entry->directory < table->directories.count)
        directory = table->directories.items[entry->directory].name;
    AUTO_BUFFER Buffer path = {0};
    /* Directory 0 is the compilation's own. */
    if (entry->directory || !directory || !*directory)
        follow_path(&path, table->compile_directory);
    follow_path(&path, directory);
    follow_path(&path, entry->name);
    return entry->path = arena_string(&table->paths, buffer_text(&path));
}

/* Each run_ function returns whether it made a row. */
static INLINED bool run_extended(LineMachine *machine, Cursor operation)
{
    uint8_t opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_set_address) {
        bool is_wide = operation.left == sizeof(uint64_t);
        machine->row.address = is_wide ? cursor_u64(&operation) : cursor_u32(&operation);
    }
    machine->in_sequence = opcode != DW_LNE_end_sequence;
    return !machine->in_sequence;
}

static INLINED bool run_standard(const LineTable *table, LineMachine *machine, uint8_t opcode)
{
    Cursor *program = &machine->program;
    LineRow *row = &machine->row;
    switch (opcode) {
    case 0:
        return run_extended(machine, cursor_slice(program, leb128_unsigned(program)));
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += leb128_unsigned(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += leb128_read(program, true);
        break;
    case DW_LNS_set_file:
        row->file = leb128_unsigned(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255U - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(program);
        break;
    default:
        for (unsigned left = table->operand_counts[opcode - 1]; left; left--)
            leb128_unsigned(program);
    }
    return false;
}

/* False at the end of the program. */
static INLINED bool next_row(const LineTable *table, LineMachine *machine)
{
    if (!machine->in_sequence)
        machine->row = (LineRow){.file = 1, .line = 1};
    machine->in_sequence = true;
    while (machine->program.left) {
        uint8_t opcode = cursor_u8(&machine->program);
        if (opcode >= table->opcode_base) {
            unsigned step = opcode - table->opcode_base;
            machine->row.address += step / table->line_range * table->instruction_size;
            machine->row.line += (int64_t)table->line_base + step % table->line_range;
            return true;
        }
        if (run_standard(table, machine, opcode))
            return true;
    }
    return machine->in_sequence = false;
}

/* Adds the next stretch, if the program has one. */
static bool survey_stretch(LineTable *table, uint64_t code_start)
{
    LineMachine machine = table->surveyor;
    uint64_t low = machine.in_sequence ? vec_last(&table->stretches).high : 0;
    while (!machine.in_sequence) {
        if (!next_row(table, &machine))
            return false;
        low = machine.row.address;
        while (low < code_start && machine.in_sequence)
            next_row(table, &machine);
    }
    LineStretch stretch = {low, low, machine.row, table->program.left - machine.program.left};
    for (unsigned rows = 0; rows < STRETCH_ROWS && machine.in_sequence; rows++)
        if (next_row(table, &machine))
            stretch.high = MAX(stretch.high, machine.row.address);
    vec_push(&table->stretches, stretch);
    table->surveyor = machine;
    return true;
}

/* Returns whether the place has gained a line. */
static bool give_row(LineTable *table, LineRow row, CodePlace *place)
{
    /* Where copies of a function were merged into one, the linker kept the first. */
    if (place->file)
        return false;
    place->file = line_table_path(table, row.file);
    if (place->file) {
        place->line = (uint32_t)row.line;
        place->file_md5 = table->files.items[row.file].md5;
    }
    return place->file;
}

/* Returns how many places have gained a line. */
static size_t resolve_stretch(LineTable *table, const LineStretch *stretch,
                              const uint64_t *addresses, CodePlace *const *places, size_t count)
{
    size_t at = first_at_least(addresses, count, stretch->low);
    LineMachine machine = {table->program, stretch->first, true};
    cursor_take(&machine.program, stretch->resume_at);
    LineRow row = machine.row;
    size_t gained = 0;
    for (; at < count && addresses[at] < stretch->high; at++) {
        /* Some row of the stretch is at `high`, unless the file has changed since the survey. */
        while (machine.in_sequence && machine.row.address <= addresses[at]) {
            row = machine.row;
            next_row(table, &machine);
        }
        gained += give_row(table, row, places[at]);
    }
    return gained;
}

void line_table_resolve(LineTable *table, uint64_t code_start, const uint64_t *addresses,
                        CodePlace *const *places, size_t count)
{
    for (size_t at = 0, unresolved = count;
         unresolved && (at < table->stretches.count || survey_stretch(table, code_start)); at++)
        unresolved -= resolve_stretch(table, &table->stretches.items[at], addresses, places, count);
}

void line_table_free(LineTable *table)
{
    vec_free(&table->directories);
    vec_free(&table->files);
    vec_free(&table->stretches);
    arena_free(&table->paths);
    *table = (LineTable){0};
}
