#include "symbols/cfi.h"

#include "base/bisect.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/memory.h"
#include "symbols/binary_fields.h"

#include <dwarf.h>
#include <gelf.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    uint64_t start, entry; /* of a function, and of its rules */
} CfiEntry;

struct CfiTable {
    pthread_mutex_t lock;
    bool tried_eh_frame, tried_debug_frame;
    Elf *elf;
    Dwarf_CFI *eh_frame;
    uint64_t search_table; /* the address of .eh_frame_hdr, or 0 */
    VEC(CfiEntry) entries; /* by start; only where there is no search table */
    bool listed_entries;
    DwarfReader *debug_reader;
    Map by_address; /* to an index into `rows`, plus one */
    VEC(const CfiRow *) rows;
    Interner parts; /* rows and their lists of rules, of which few differ */
};

CfiTable *cfi_table_new(void)
{
    CfiTable *table = NEW(CfiTable);
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void cfi_table_free(CfiTable *table)
{
    if (!table)
        return;
    dwarf_cfi_end(table->eh_frame);
    elf_end(table->elf);
    dwarf_reader_close(table->debug_reader);
    map_free(&table->by_address);
    vec_free(&table->rows);
    vec_free(&table->entries);
    interner_free(&table->parts);
    pthread_mutex_destroy(&table->lock);
    free(table);
}

static bool is_offset(uint64_t number)
{
    return (int64_t)number >= INT32_MIN && (int64_t)number <= INT32_MAX;
}

static CfiRule register_rule(uint64_t base, uint64_t offset)
{
    return (CfiRule){.kind = CFI_REGISTER,
                     .base = (uint8_t)MIN(base, CFI_REGISTER_COUNT),
                     .offset = (int32_t)offset};
}

/* An expression that is too long to keep becomes an empty one, which fails when it is used. */
static CfiRule expression_rule(Arena *storage, CfiRuleKind kind, const Dwarf_Op *ops, size_t count)
{
    count = count > UINT8_MAX ? 0 : count;
    CfiOperation *operations = arena_alloc(storage, count * sizeof *operations);
    for (size_t at = 0; at < count; at++)
        operations[at] = (CfiOperation){ops[at].number, ops[at].number2, ops[at].atom};
    return (CfiRule){
        .kind = (uint8_t)kind, .operation_count = (uint8_t)count, .operations = operations};
}

static CfiRule cfa_rule(Arena *storage, Dwarf_Frame *frame)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return (CfiRule){.kind = CFI_UNDEFINED};
    if (count == 1 && ops[0].atom == DW_OP_bregx && is_offset(ops[0].number2))
        return register_rule(ops[0].number, ops[0].number2);
    return expression_rule(storage, CFI_EXPRESSION, ops, count);
}

/* libdw gives every rule as a location expression; this turns the usual ones back into numbers. */
static CfiRule saved_rule(Arena *storage, Dwarf_Frame *frame, unsigned number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
        return (CfiRule){.kind = CFI_AT_EXPRESSION};
    if (!count)
        return ops ? (CfiRule){.kind = CFI_UNDEFINED} : register_rule(number, 0);
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return register_rule(ops[0].number, 0);
    if (count == 1 && ops[0].atom == DW_OP_call_frame_cfa)
        return (CfiRule){.kind = CFI_AT_CFA};
    if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
        is_offset(ops[1].number))
        return (CfiRule){.kind = CFI_AT_CFA, .offset = (int32_t)ops[1].number};
    if (ops[count - 1].atom == DW_OP_stack_value)
        return expression_rule(storage, CFI_EXPRESSION, ops, count - 1);
    return expression_rule(storage, CFI_AT_EXPRESSION, ops, count);
}

/* NULL if no entry covers the address. */
static const CfiRow *find_row(Interner *parts, Dwarf_CFI *cfi, bool is_eh_frame, uint64_t address,
                              const ArchitectureInfo *info)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;
    Arena *storage = &parts->storage;
    CfiRow row;
    memset(&row, 0, sizeof row); /* its padding too */
    row.cfa = cfa_rule(storage, frame);
    row.is_in_eh_frame = is_eh_frame;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &row.signal_frame);
    if (return_column < 0)
        return NULL;
    row.return_address = saved_rule(storage, frame, (unsigned)return_column);

    CfiRule saved[CFI_REGISTER_COUNT];
    for (unsigned number = 0; number < info->general_registers; number++) {
        if (number == info->stack_pointer)
            continue;
        CfiRule rule = saved_rule(storage, frame, number);
        /* libdw 0.188 calls %rbx undefined until it is saved, so undefined counts as unchanged. */
        if (rule.kind == CFI_UNDEFINED || (rule.kind == CFI_REGISTER && rule.base == number))
            continue;
        rule.target = (uint8_t)number;
        saved[row.saved_count++] = rule;
    }
    row.saved = interner_keep(parts, saved, row.saved_count * sizeof *saved);
    return interner_keep(parts, &row, sizeof row);
}

static void open_eh_frame(CfiTable *table, const Binary *binary)
{
    if (table->tried_eh_frame)
        return;
    table->tried_eh_frame = true;
    table->elf = binary->code ? elf_handle_over(binary->code->bytes) : NULL;
    if (!table->elf)
        return;
    table->eh_frame = dwarf_getcfi_elf(table->elf);
    VEC_EACH (segment, &binary->code->segments)
        if (segment->p_type == PT_GNU_EH_FRAME)
            table->search_table = segment->p_vaddr;
}

static const CfiRow *read_row(CfiTable *table, Binary *binary, uint64_t address,
                              const ArchitectureInfo *info)
{
    open_eh_frame(table, binary);
    const CfiRow *row = find_row(&table->parts, table->eh_frame, true, address, info);
    if (row)
        return row;
    if (!table->tried_debug_frame && table->elf) {
        table->tried_debug_frame = true;
        table->debug_reader = dwarf_reader_open(&binary->debug_info, DWARF_FRAMES);
    }
    Dwarf_CFI *debug_frame =
        table->debug_reader ? dwarf_getcfi(dwarf_reader_handle(table->debug_reader)) : NULL;
    return find_row(&table->parts, debug_frame, false, address, info);
}

const ArchitectureInfo *cfi_architecture(const Binary *binary)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    return info || !binary->code ? info : architecture_narrow(binary->code->header.e_machine);
}

const CfiRow *cfi_row(Binary *binary, uint64_t address)
{
    const ArchitectureInfo *info = cfi_architecture(binary);
    if (!info)
        return NULL;
    CfiTable *table = binary->cfi;
    pthread_mutex_lock(&table->lock);
    uint32_t fresh = (uint32_t)table->rows.count + 1;
    uint32_t number = map_get_or_put(&table->by_address, address, fresh);
    if (number == fresh) {
        const CfiRow *fresh_row = read_row(table, binary, address, info);
        vec_push(&table->rows, fresh_row);
    }
    const CfiRow *row = table->rows.items[number - 1];
    pthread_mutex_unlock(&table->lock);
    return row;
}

const CfiRow *cfi_row_in(Binary *binary, Cursor eh_frame, uint64_t loaded_at, uint64_t address)
{
    const ArchitectureInfo *info = cfi_architecture(binary);
    if (!info || BYTE_ORDER != LITTLE_ENDIAN)
        return NULL;
    /* libdw reads only ELF files. */
    typedef struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } Wrapper;
    Wrapper wrapper = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = info->elf_machine,
         .e_version = EV_CURRENT,
         .e_shoff = offsetof(Wrapper, sections),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = COUNT_OF(wrapper.sections),
         .e_shstrndx = 1},
        {[1] = {.sh_type = SHT_STRTAB,
                .sh_offset = offsetof(Wrapper, names),
                .sh_size = sizeof wrapper.names},
         [2] = {.sh_name = 1,
                .sh_type = SHT_PROGBITS,
                .sh_addr = loaded_at,
                .sh_offset = sizeof wrapper,
                .sh_size = eh_frame.left}},
        "\0.eh_frame"};
    AUTO_BUFFER Buffer image = {0};
    buffer_append(&image, &wrapper, sizeof wrapper);
    buffer_append(&image, eh_frame.at, eh_frame.left);
    Elf *elf = elf_handle_over((Blob){(const uint8_t *)image.data, image.length});
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    pthread_mutex_lock(&binary->cfi->lock);
    const CfiRow *row = find_row(&binary->cfi->parts, cfi, true, address, info);
    pthread_mutex_unlock(&binary->cfi->lock);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    return row;
}

const CfiRule *cfi_saved_rule(const CfiRow *row, unsigned number)
{
    for (size_t at = 0; at < row->saved_count; at++)
        if (row->saved[at].target == number)
            return &row->saved[at];
    return NULL;
}

static Cursor cursor_at(const Binary *binary, uint64_t address)
{
    Blob bytes = binary_bytes(binary, address);
    return cursor_over(bytes.bytes, bytes.size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* libdw does not tell an entry's range. Linkers write a table of sorted pairs of 32-bit
 * offsets: a function's start, and its entry. */
static bool search_entry(const Binary *binary, uint64_t table, uint64_t address, uint64_t *start,
                         uint64_t *entry)
{
    enum {
        USUAL_HEADER = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 |
                       (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24,
        PAIR_SIZE = 8,
    };
    Cursor pairs = cursor_at(binary, table);
    if (cursor_u32(&pairs) != USUAL_HEADER)
        return false;
    cursor_u32(&pairs);
    size_t count = cursor_u32(&pairs);
    count = MIN(count, pairs.left / PAIR_SIZE);
    size_t after =
        BISECT(at, count, table + (int32_t)little_u32(pairs.at + at * PAIR_SIZE) <= address);
    if (!after)
        return false;
    cursor_take_array(&pairs, after - 1, PAIR_SIZE);
    *start = table + (int32_t)cursor_u32(&pairs);
    *entry = table + (int32_t)cursor_u32(&pairs);
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const CfiEntry *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->entry, b->entry);
}

/* gcc links a static program without that table. An entry is its length, a pointer to its CIE,
 * which is 0 in a CIE itself, and the function's start relative to that field. */
static void list_entries(CfiTable *table, const Binary *binary)
{
    table->listed_entries = true;
    const ElfSection *section = binary->code ? elf_file_section(binary->code, ".eh_frame") : NULL;
    if (!section)
        return;
    Cursor rest = cursor_at(binary, section->header.sh_addr);
    rest.left = MIN(rest.left, section->header.sh_size);
    for (uint64_t entry = section->header.sh_addr; rest.left;) {
        uint32_t length = cursor_u32(&rest);
        if (length < 2 * sizeof(uint32_t) || length > rest.left)
            break;
        Cursor fields = cursor_slice(&rest, length);
        if (cursor_u32(&fields))
            vec_push(
                &table->entries,
                (CfiEntry){entry + 2 * sizeof(uint32_t) + (int32_t)cursor_u32(&fields), entry});
        entry += sizeof length + length;
    }
    vec_sort(&table->entries, compare_entries);
}

/* libdw, which reads the encoding, must find rules at the start too. */
static bool find_listed_entry(Binary *binary, uint64_t address, uint64_t *start, uint64_t *entry)
{
    const CfiTable *table = binary->cfi;
    size_t after = BISECT(at, table->entries.count, table->entries.items[at].start <= address);
    if (!after)
        return false;
    *start = table->entries.items[after - 1].start;
    *entry = table->entries.items[after - 1].entry;
    return cfi_row(binary, *start);
}

bool cfi_function_range(Binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    CfiTable *table = binary->cfi;
    pthread_mutex_lock(&table->lock);
    open_eh_frame(table, binary);
    if (!table->search_table && !table->listed_entries)
        list_entries(table, binary);
    pthread_mutex_unlock(&table->lock);
    uint64_t entry = 0;
    if (table->search_table ? !search_entry(binary, table->search_table, address, start, &entry)
                            : !find_listed_entry(binary, address, start, &entry))
        return false;
    /* The start is repeated after the length and the CIE pointer, which confirms the encoding. */
    uint64_t start_field = entry + 2 * sizeof(uint32_t);
    Cursor fields = cursor_at(binary, start_field);
    bool is_usual = start_field + (int32_t)cursor_u32(&fields) == *start;
    *end = *start + cursor_u32(&fields);
    return is_usual && address < *end;
}
