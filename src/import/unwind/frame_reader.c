#include "import/unwind/frame_reader.h"

#include "arch/scan.h"
#include "base/bisect.h"
#include "base/memory.h"
#include "import/unwind/effects.h"
#include "import/unwind/expression.h"
#include "import/unwind/way.h"
#include "symbols/binary.h"

#include <string.h>

enum {
    CALL_ALIGNMENT = 16, /* of the stack pointer, at a call that keeps to the ABI */
    DECODED_KEPT = 1 << 12,
    LOOK_BACK = 2048, /* bytes, for the entry of a function without a symbol */
    ENTRIES_TRIED = 48,
    RETURNS_TRIED = 8,
};

typedef struct DecodedInstruction {
    const uint8_t *bytes;
    Instruction instruction;
} DecodedInstruction;

/* One question. */
typedef struct {
    FrameReader *reader;
    Binary *binary;
    const ArchitectureInfo *architecture;
    const Symbol *function; /* may be NULL */
    uint64_t address;
    bool is_return_address;
} Reading;

static const CfiRow outermost = {.return_address.kind = CFI_UNDEFINED};

static const Instruction *decode(const Reading *reading, uint64_t address)
{
    FrameReader *reader = reading->reader;
    Decoder **decoder = &reader->decoders[binary_architecture(reading->binary)];
    if (!*decoder)
        *decoder = decoder_new(binary_architecture(reading->binary));
    if (!reader->decoded)
        reader->decoded = NEW_ARRAY(DecodedInstruction, DECODED_KEPT);
    Blob code = binary_bytes(reading->binary, address);
    DecodedInstruction *kept = &reader->decoded[hash_mix(address) % DECODED_KEPT];
    if (kept->bytes != code.bytes)
        decoder_decode(*decoder, code.bytes, code.size, address, &kept->instruction);
    kept->bytes = code.bytes;
    return &kept->instruction;
}

static bool fits_rule(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

/* How to compute a term from the registers at the start of the way; undefined if one cannot. */
static CfiRule rule_for(Arena *rows, const Effects *effects, Term term)
{
    if (term.unknown < GENERAL_REGISTER_LIMIT && fits_rule(term.offset))
        return (CfiRule){
            .kind = CFI_REGISTER, .base = (uint8_t)term.unknown, .offset = (int32_t)term.offset};
    const Slot *origin = effects_origin(effects, term.unknown);
    if (!origin || origin->address.unknown >= GENERAL_REGISTER_LIMIT)
        return (CfiRule){.kind = CFI_UNDEFINED};
    CfiOperation operations[] = {{origin->address.unknown, origin->address.offset, OP_BREGX},
                                 {.code = OP_DEREF},
                                 {.first = term.offset, .code = OP_PLUS_UCONST}};
    return (CfiRule){.kind = CFI_EXPRESSION,
                     .operation_count = COUNT_OF(operations),
                     .operations = arena_copy(rows, operations, sizeof operations)};
}

static CfiRule restoring_rule(Arena *rows, const Effects *effects, Term cfa, Term value)
{
    const Slot *origin = effects_origin(effects, value.unknown);
    if (origin && !value.offset && origin->address.unknown == cfa.unknown &&
        fits_rule(origin->address.offset - cfa.offset))
        return (CfiRule){.kind = CFI_AT_CFA,
                         .offset = (int32_t)(origin->address.offset - cfa.offset)};
    return rule_for(rows, effects, value);
}

static const CfiRow *keep_row(Arena *rows, CfiRow row, const CfiRule *saved)
{
    row.saved = arena_copy(rows, saved, row.saved_count * sizeof *saved);
    return arena_copy(rows, &row, sizeof row);
}

static bool is_unchanged(const Effects *effects, unsigned number)
{
    return term_equals(effects->registers[number], (Term){number, 0});
}

/* A way that goes on after a call that never returns ends in another function's return, and so
 * seems to make that call with no frame. */
static const CfiRow *read_way_out(const Reading *reading, const U64Vec *way)
{
    const ArchitectureInfo *info = reading->architecture;
    SCOPED(effects_free) Effects effects = effects_none(info);
    const Term *top = &effects.registers[info->stack_pointer];
    Term at_call = reading->is_return_address ? *top : (Term){UNKNOWN_ZERO, 0};
    VEC_EACH (address, way) {
        const Instruction *instruction = decode(reading, *address);
        at_call = instruction->flow == FLOW_CALL ? *top : at_call;
        effects_add(&effects, instruction);
    }
    Term cfa = {top->unknown, top->offset + info->call_pushes};
    uint64_t frame = cfa.offset - at_call.offset;
    if (at_call.unknown == cfa.unknown && (!frame || frame % CALL_ALIGNMENT))
        return NULL;
    Term caller =
        info->call_pushes ? effects_load(&effects, *top) : effects.registers[info->link_register];
    Arena *rows = &reading->reader->rows;
    CfiRow row = {.cfa = rule_for(rows, &effects, cfa),
                  .return_address = restoring_rule(rows, &effects, cfa, caller)};
    if (row.cfa.kind == CFI_UNDEFINED || row.return_address.kind == CFI_UNDEFINED)
        return NULL;

    CfiRule saved[GENERAL_REGISTER_LIMIT];
    for (unsigned number = 0; number < info->general_registers; number++) {
        if (number == info->stack_pointer || is_unchanged(&effects, number))
            continue;
        saved[row.saved_count] = restoring_rule(rows, &effects, cfa, effects.registers[number]);
        saved[row.saved_count++].target = (uint8_t)number;
    }
    return keep_row(rows, row, saved);
}

static const CfiRow *read_to_return(const Reading *reading)
{
    const Symbol *function = reading->function;
    SCOPED(way_search_free)
    WaySearch search =
        way_search(reading->binary, reading->address, WAY_TO_RETURN, function ? function->end : 0);
    const CfiRow *row = NULL;
    for (int tried = 0; !row && tried < RETURNS_TRIED && way_next(&search); tried++)
        row = read_way_out(reading, &search.way);
    return row;
}

/* Where the value is that a register had at the function's entry. */
static CfiRule saving_rule(const Effects *effects, unsigned number)
{
    const ArchitectureInfo *info = effects->architecture;
    Term wanted = {number, 0};
    if (is_unchanged(effects, number))
        return (CfiRule){.kind = CFI_REGISTER, .base = (uint8_t)number};
    VEC_EACH (slot, &effects->slots)
        if (term_equals(slot->value, wanted) && slot->address.unknown == info->stack_pointer &&
            fits_rule(slot->address.offset - info->call_pushes))
            return (CfiRule){.kind = CFI_AT_CFA,
                             .offset = (int32_t)(slot->address.offset - info->call_pushes)};
    return (CfiRule){.kind = CFI_UNDEFINED};
}

/* The CFA by the frame pointer if that is set, since the stack pointer may have moved in a loop. */
static CfiRule cfa_since_entry(const Effects *effects)
{
    const ArchitectureInfo *info = effects->architecture;
    uint8_t bases[] = {info->frame_pointer, info->stack_pointer};
    for (size_t at = 0; at < COUNT_OF(bases); at++) {
        Term term = effects->registers[bases[at]];
        uint64_t offset = info->call_pushes - term.offset;
        if (term.unknown == info->stack_pointer && fits_rule(offset))
            return (CfiRule){.kind = CFI_REGISTER, .base = bases[at], .offset = (int32_t)offset};
    }
    return (CfiRule){.kind = CFI_UNDEFINED};
}

/* A thread's first code clears the frame pointer without saving it, as the ABI asks, or takes more
 * off its new stack than it put there. */
static bool has_no_caller(const Effects *effects)
{
    const ArchitectureInfo *info = effects->architecture;
    Term top = effects->registers[info->stack_pointer];
    return (term_equals(effects->registers[info->frame_pointer], (Term){UNKNOWN_ZERO, 0}) &&
            saving_rule(effects, info->frame_pointer).kind == CFI_UNDEFINED) ||
           (top.unknown == info->stack_pointer && (int64_t)top.offset > 0);
}

/* A way that is only guessed must lead to a frame, and at a call to one that keeps to the ABI.
 */
static const CfiRow *read_from(const Reading *reading, uint64_t entry, uint64_t goal, bool is_guess)
{
    const ArchitectureInfo *info = reading->architecture;
    SCOPED(way_search_free)
    WaySearch search = way_search(reading->binary, entry, goal, 0);
    if (!way_next(&search))
        return NULL;
    SCOPED(effects_free) Effects effects = effects_none(info);
    VEC_EACH (address, &search.way)
        effects_add(&effects, decode(reading, *address));
    if (has_no_caller(&effects))
        return frame_reader_returns(reading->binary, reading->address) ? NULL : &outermost;

    CfiRow row = {.cfa = cfa_since_entry(&effects),
                  .return_address = {.kind = CFI_AT_CFA, .offset = -info->call_pushes}};
    if (!info->call_pushes)
        row.return_address = saving_rule(&effects, info->link_register);
    Term top = effects.registers[info->stack_pointer];
    bool is_aligned = top.unknown != info->stack_pointer ||
                      (info->call_pushes - top.offset) % CALL_ALIGNMENT == 0;
    if (row.cfa.kind == CFI_UNDEFINED || row.return_address.kind == CFI_UNDEFINED ||
        (is_guess && !(reading->is_return_address ? is_aligned : top.offset)))
        return NULL;

    CfiRule saved[GENERAL_REGISTER_LIMIT];
    for (unsigned number = 0; number < info->general_registers; number++) {
        if (number == info->stack_pointer || is_unchanged(&effects, number))
            continue;
        saved[row.saved_count] = saving_rule(&effects, number);
        saved[row.saved_count++].target = (uint8_t)number;
    }
    return keep_row(&reading->reader->rows, row, saved);
}

/* A function can start wherever the code before does not run on, the nearest place first. */
static const CfiRow *read_from_guessed_entry(const Reading *reading)
{
    uint64_t back =
        BISECT(at, LOOK_BACK, binary_bytes(reading->binary, reading->address - at - 1).size > at);
    uint64_t start = reading->address - back;
    const uint8_t *bytes = binary_bytes(reading->binary, start).bytes;
    AUTO_VEC U64Vec entries = {0};
    bool has_ended = back < LOOK_BACK;
    for (uint64_t at = 0; at < back;) {
        Scanned found = reading->architecture->scan(bytes + at, back - at, start + at);
        if (found.landmark != LANDMARK_PADDING) {
            if (has_ended)
                vec_push(&entries, start + at);
            has_ended = found.flow != FLOW_NEXT && found.flow != FLOW_BRANCH;
        }
        at += found.length;
    }
    const CfiRow *row = NULL;
    for (size_t tried = 0; !row && tried < MIN(entries.count, ENTRIES_TRIED); tried++)
        row = read_from(reading, entries.items[entries.count - 1 - tried], reading->address, true);
    return row;
}

const CfiRow *frame_reader_row(FrameReader *reader, Binary *binary, uint64_t address,
                               bool is_return_address)
{
    const Symbol *function = binary_function_at(binary, address - is_return_address);
    Reading reading = {reader,   binary,  architecture_info(binary_architecture(binary)),
                       function, address, is_return_address};
    if (!reading.architecture)
        return NULL;
    const CfiRow *row = read_to_return(&reading);
    bool has_entry = function && !strstr(function->name, ".cold");
    if (!row && has_entry)
        row = read_from(&reading, function->start, address, false);
    /* What only a table leads to has the frame that the jump through it had. */
    if (!row && has_entry && !function->size_is_guess)
        row = read_from(&reading, function->start, WAY_TO_TABLE, true);
    if (!row && (!function || function->size_is_guess))
        row = read_from_guessed_entry(&reading);
    return row;
}

bool frame_reader_frame_size(FrameReader *reader, Binary *binary, uint64_t address, uint64_t *size)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    uint64_t entry, end;
    if (!info || !cfi_function_range(binary, address - 1, &entry, &end))
        return false;
    Reading reading = {.reader = reader, .binary = binary, .architecture = info};
    SCOPED(way_search_free) WaySearch search = way_search(binary, entry, address, 0);
    if (!way_next(&search))
        return false;
    SCOPED(effects_free) Effects effects = effects_none(info);
    VEC_EACH (stop, &search.way)
        effects_add(&effects, decode(&reading, *stop));
    Term frame = effects.registers[info->frame_pointer],
         top = effects.registers[info->stack_pointer];
    *size = frame.offset - top.offset;
    return frame.unknown == info->stack_pointer && top.unknown == info->stack_pointer;
}

bool frame_reader_returns(Binary *binary, uint64_t address)
{
    const Symbol *function = binary_function_at(binary, address - 1);
    SCOPED(way_search_free)
    WaySearch search = way_search(binary, address, WAY_TO_RETURN, function ? function->end : 0);
    return way_next(&search);
}

void frame_reader_free(FrameReader *reader)
{
    for (size_t at = 0; at < COUNT_OF(reader->decoders); at++)
        decoder_free(reader->decoders[at]);
    arena_free(&reader->rows);
    free(reader->decoded);
}
