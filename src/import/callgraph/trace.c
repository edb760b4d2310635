#include "import/callgraph/trace.h"

#include "base/bisect.h"
#include "base/memory.h"

enum {
    STEP_LIMIT = 20000,       /* instructions passed in one walk */
    ARGUMENT_STEP_LIMIT = 32, /* arguments are set just before their call */
    TABLE_READ_DISTANCE = 8,
};

/* What a walk needs of one instruction. All but the first two are decoded on first use. */
typedef struct {
    uint32_t offset;
    uint8_t flow;
    bool decoded;
    uint8_t operation;
    Register result, source;     /* `source` is the register copied, or the base of the load */
    RegisterSet written, passed; /* `passed`: registers that walk `walk` followed through here */
    uint32_t walk;
    int64_t value;
} Line;

typedef struct Listing {
    VEC(Line) lines;
    U64Vec jumps;    /* pairs of the target's offset and the jump's line, sorted */
    U32Vec switches; /* lines of indirect jumps */
    uint32_t walks;
} Listing;

typedef struct {
    Routine *routine;
    Listing *listing;
    Decoder *decoder;
    const uint8_t *bytes;
    size_t step_limit;
} Tracer;

/* A register at a line. */
typedef struct {
    uint32_t line;
    Register reg;
} RegisterAt;

typedef VEC(RegisterAt) Places;

void listing_free(Listing *listing)
{
    if (!listing)
        return;
    vec_free(&listing->lines);
    vec_free(&listing->jumps);
    vec_free(&listing->switches);
    free(listing);
}

static Listing *list_routine(const Routine *routine, const uint8_t *bytes)
{
    Listing *listing = NEW(Listing);
    const ArchitectureInfo *architecture = routine_architecture(routine);
    uint32_t size = (uint32_t)(routine->end - routine->start);
    for (uint32_t offset = 0; offset < size;) {
        Scanned found = architecture->scan(bytes + offset, size - offset, offset);
        uint32_t line = (uint32_t)listing->lines.count;
        if (found.direct && found.flow != FLOW_CALL && found.target < size)
            vec_push(&listing->jumps, map_pair((uint32_t)found.target, line));
        else if (found.flow == FLOW_JUMP && !found.direct && !found.through_slot)
            vec_push(&listing->switches, line);
        Line row = {.offset = offset, .flow = (uint8_t)found.flow};
        if (found.landmark == LANDMARK_PADDING) {
            row.decoded = true;
            row.operation = OPERATION_NOP;
        }
        vec_push(&listing->lines, row);
        offset += found.length;
    }
    vec_sort(&listing->jumps, compare_u64);
    return listing;
}

static Tracer tracer_for(CodeGraph *graph, Routine *routine)
{
    Decoder **decoder = &graph->decoders[binary_architecture(routine->binary)];
    if (!*decoder)
        *decoder = decoder_new(binary_architecture(routine->binary));
    const uint8_t *bytes = binary_bytes(routine->binary, routine->start).bytes;
    return (Tracer){routine, routine->listing, *decoder, bytes, STEP_LIMIT};
}

static void need_listing(Tracer *tracer)
{
    if (!tracer->listing)
        tracer->listing = tracer->routine->listing = list_routine(tracer->routine, tracer->bytes);
}

static void decode(const Tracer *tracer, uint64_t offset, Instruction *instruction)
{
    const Routine *routine = tracer->routine;
    decoder_decode(tracer->decoder, tracer->bytes + offset, routine->end - routine->start - offset,
                   routine->start + offset, instruction);
}

static const Line *decoded_line(const Tracer *tracer, uint32_t number)
{
    Line *line = &tracer->listing->lines.items[number];
    if (line->decoded)
        return line;
    Instruction instruction;
    decode(tracer, line->offset, &instruction);
    const Operand *first = &instruction.operands[0], *last = first;
    if (instruction.operand_count)
        last = &instruction.operands[instruction.operand_count - 1];
    bool is_whole = first->kind == OPERAND_REGISTER && first->size == sizeof(uint64_t);
    bool is_plain_load = instruction.operand_count == 2 && last->index == REGISTER_NONE &&
                         !last->segment && !instruction.writeback;
    line->decoded = true;
    line->written = instruction.written;
    line->operation = (uint8_t)instruction.operation;
    if (!is_whole || (instruction.operation == OPERATION_LOAD && !is_plain_load))
        line->operation = OPERATION_OTHER;
    line->result = first->reg;
    line->source = last->kind == OPERAND_MEMORY ? last->base : last->reg;
    line->value = last->value;
    return line;
}

/* Queues the lines that can run just before this one. */
static void queue_predecessors(const Listing *listing, RegisterAt place, Places *queue)
{
    size_t before = queue->count;
    const Line *line = &listing->lines.items[place.line];
    Flow previous = place.line ? line[-1].flow : FLOW_STOP;
    if (previous == FLOW_NEXT || previous == FLOW_CALL || previous == FLOW_BRANCH)
        vec_push(queue, (RegisterAt){place.line - 1, place.reg});
    const U64Vec *jumps = &listing->jumps;
    size_t first = BISECT(at, jumps->count, jumps->items[at] >> 32 < line->offset);
    for (size_t at = first; at < jumps->count && jumps->items[at] >> 32 == line->offset; at++)
        vec_push(queue, (RegisterAt){(uint32_t)jumps->items[at], place.reg});
    if (queue->count == before && place.line && line->operation != OPERATION_NOP)
        VEC_EACH (jump, &listing->switches)
            vec_push(queue, (RegisterAt){*jump, place.reg});
}

/* Finds the lines that give a register the value it has before a line, through plain copies.
 * Returns false if some value comes from outside the routine, or the walk is too long. */
static bool find_writers(const Tracer *tracer, RegisterAt start, Places *writers)
{
    Listing *listing = tracer->listing;
    uint32_t walk = ++listing->walks;
    bool complete = start.line > 0;
    AUTO_VEC Places queue = {0};
    queue_predecessors(listing, start, &queue);
    for (size_t at = 0; at < queue.count; at++) {
        if (queue.count > tracer->step_limit)
            return false;
        RegisterAt place = queue.items[at];
        Line *seen = &listing->lines.items[place.line];
        RegisterSet bit = 1U << place.reg;
        seen->passed = seen->walk == walk ? seen->passed : 0;
        if (seen->passed & bit)
            continue;
        seen->walk = walk;
        seen->passed |= bit;
        const Line *line = decoded_line(tracer, place.line);
        if (line->written & bit) {
            bool is_copy = line->operation == OPERATION_MOVE && line->result == place.reg &&
                           line->source >= 0 && line->source < GENERAL_REGISTER_LIMIT;
            if (!is_copy) {
                vec_push(writers, place);
                continue;
            }
            place.reg = line->source;
        }
        complete &= place.line > 0;
        queue_predecessors(listing, place, &queue);
    }
    return complete;
}

/* The one line that sets a register before a line, or NULL. Only addressing by pages needs it. */
static const Line *only_writer(const Tracer *tracer, uint32_t line, Register reg)
{
    if (!routine_architecture(tracer->routine)->addresses_by_page || reg < 0 ||
        reg >= GENERAL_REGISTER_LIMIT)
        return NULL;
    AUTO_VEC Places writers = {0};
    if (!find_writers(tracer, (RegisterAt){line, reg}, &writers) || writers.count != 1)
        return NULL;
    return decoded_line(tracer, writers.items[0].line);
}

/* The page that adrp put in a register before a line, or 0. */
static uint64_t page_in(const Tracer *tracer, uint32_t line, Register reg)
{
    const Line *writer = only_writer(tracer, line, reg);
    return writer && writer->operation == OPERATION_ADRP ? (uint64_t)writer->value : 0;
}

/* The same, or a place in such a page, from which gcc reaches a file's globals. */
static uint64_t anchor_in(const Tracer *tracer, uint32_t line, Register reg)
{
    const Line *writer = only_writer(tracer, line, reg);
    if (!writer || writer->operation != OPERATION_ADD)
        return writer && writer->operation == OPERATION_ADRP ? (uint64_t)writer->value : 0;
    Instruction sum;
    decode(tracer, writer->offset, &sum);
    uint64_t page =
        page_in(tracer, (uint32_t)(writer - tracer->listing->lines.items), sum.operands[1].reg);
    return page && sum.operands[2].kind == OPERAND_IMMEDIATE ? page + sum.operands[2].value : 0;
}

/* Position-independent code adds an entry of a table of small offsets to a base. */
static bool follows_table_read(const Tracer *tracer, uint32_t line)
{
    for (uint32_t at = line - MIN(line, TABLE_READ_DISTANCE); at < line; at++) {
        Instruction instruction;
        decode(tracer, tracer->listing->lines.items[at].offset, &instruction);
        const Operand *entry = instruction_memory(&instruction);
        if (instruction.operation == OPERATION_LOAD && entry && entry->index != REGISTER_NONE &&
            entry->size < sizeof(uint64_t))
            return true;
    }
    return false;
}

static void add_origin(const Tracer *tracer, RegisterAt writer, Origins *origins)
{
    const Line *line = decoded_line(tracer, writer.line);
    bool loads = line->operation == OPERATION_LOAD && line->result == writer.reg;
    uint64_t base = loads ? anchor_in(tracer, writer.line, line->source) : 0;
    if (loads && (base || line->source == REGISTER_NONE) && origins->slot_count < TRACED_SLOTS) {
        uint64_t slot = base + line->value;
        if (!origins->slot_count || origins->slots[origins->slot_count - 1] != slot)
            origins->slots[origins->slot_count++] = slot;
    } else {
        origins->has_other = true;
        origins->is_field |= loads;
        origins->field_offset = loads ? line->value : origins->field_offset;
        origins->is_switch |=
            line->operation == OPERATION_ADD && follows_table_read(tracer, writer.line);
    }
}

/* Fixed-address code jumps through a table of addresses, which may be cases or functions. */
static bool is_table_of_cases(const Routine *routine, const Operand *table)
{
    Blob entries = binary_bytes(routine->binary, (uint64_t)table->value);
    if (table->base != REGISTER_NONE || entries.size < sizeof(uint64_t))
        return false;
    uint64_t first = 0;
    for (size_t at = sizeof first; at > 0; at--)
        first = first << 8 | entries.bytes[at - 1];
    return first > routine->start && first < routine->end;
}

static uint32_t line_at(const Tracer *tracer, uint64_t offset)
{
    const Line *lines = tracer->listing->lines.items;
    return (uint32_t)BISECT(at, tracer->listing->lines.count - 1, lines[at].offset < offset);
}

Origins trace_site(CodeGraph *graph, Routine *routine, const CallSite *site)
{
    Tracer tracer = tracer_for(graph, routine);
    uint64_t offset = site_address(site) - routine->start;
    Instruction instruction;
    decode(&tracer, offset, &instruction);
    const Operand *operand = &instruction.operands[0];
    Origins origins = {.has_other = true};
    if (operand->kind == OPERAND_MEMORY) {
        origins.is_switch = is_table_of_cases(routine, operand);
        origins.is_field = operand->base != REGISTER_NONE && operand->index == REGISTER_NONE;
        origins.field_offset = operand->value;
    }
    if (operand->kind != OPERAND_REGISTER || operand->reg < 0 ||
        operand->reg >= GENERAL_REGISTER_LIMIT)
        return origins;
    need_listing(&tracer);
    AUTO_VEC Places writers = {0};
    RegisterAt start = {line_at(&tracer, offset), operand->reg};
    origins.has_other = !find_writers(&tracer, start, &writers) || !writers.count;
    VEC_EACH (writer, &writers)
        add_origin(&tracer, *writer, &origins);
    return origins;
}

static void add_taken_address(const Tracer *tracer, uint32_t number, U64Vec *addresses)
{
    Instruction instruction;
    decode(tracer, tracer->listing->lines.items[number].offset, &instruction);
    const Operand *second = &instruction.operands[1], *third = &instruction.operands[2];
    bool is_constant = second->kind == OPERAND_IMMEDIATE ||
                       (instruction.operation == OPERATION_LEA && second->base == REGISTER_NONE);
    uint64_t page = instruction.operation == OPERATION_ADD && third->kind == OPERAND_IMMEDIATE
                        ? page_in(tracer, number, second->reg)
                        : 0;
    if (page)
        vec_push(addresses, page + third->value);
    else if (is_constant && instruction.flow == FLOW_NEXT)
        vec_push(addresses, (uint64_t)second->value);
}

void trace_taken_addresses(CodeGraph *graph, Routine *routine, U64Vec *addresses)
{
    Tracer tracer = tracer_for(graph, routine);
    need_listing(&tracer);
    for (uint32_t number = 0; number < MIN(tracer.listing->lines.count, STEP_LIMIT); number++)
        add_taken_address(&tracer, number, addresses);
}

/* A value that is stored or computed with on the way was not loaded for the call. */
static bool is_left_over(const Tracer *tracer, RegisterAt writer, uint32_t call)
{
    for (uint32_t at = writer.line + 1; at < MIN(call, writer.line + ARGUMENT_STEP_LIMIT); at++) {
        Instruction instruction;
        decode(tracer, tracer->listing->lines.items[at].offset, &instruction);
        if (instruction.flow != FLOW_NEXT)
            break;
        for (uint32_t each = 0; each < instruction.operand_count; each++) {
            const Operand *operand = &instruction.operands[each];
            if (operand->kind == OPERAND_REGISTER && operand->reg == writer.reg && operand->read &&
                instruction.operation != OPERATION_MOVE)
                return true;
        }
    }
    return false;
}

void trace_arguments(CodeGraph *graph, Routine *routine, const CallSite *site, U64Vec *addresses)
{
    Tracer tracer = tracer_for(graph, routine);
    need_listing(&tracer);
    uint32_t line = line_at(&tracer, site_address(site) - routine->start);
    tracer.step_limit = ARGUMENT_STEP_LIMIT;
    AUTO_VEC Places writers = {0};
    for (int reg = 0; reg < GENERAL_REGISTER_LIMIT; reg++)
        if (routine_architecture(routine)->argument_registers >> reg & 1)
            find_writers(&tracer, (RegisterAt){line, (Register)reg}, &writers);
    VEC_EACH (writer, &writers) {
        Origins origins = {0};
        add_origin(&tracer, *writer, &origins);
        LinkTarget target;
        size_t before = addresses->count;
        if (origins.slot_count && binary_slot_target(routine->binary, origins.slots[0], &target))
            vec_push(addresses, target.address);
        else if (decoded_line(&tracer, writer->line)->operation != OPERATION_ADRP)
            add_taken_address(&tracer, writer->line, addresses);
        if (addresses->count > before && is_left_over(&tracer, *writer, line))
            addresses->count = before;
    }
}
