#include "analysis/summary/slow_code.h"

#include "arch/instruction.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/span.h"

#include <string.h>

enum {
    MOST_FUNCTIONS = 8,       /* that are read, for each finder */
    MOST_INSTRUCTIONS = 4000, /* of each */
    LONGEST_LOOP = 200,
    /* Unoptimised code uses those for arguments, and hardly any other. */
    MOST_UNOPTIMISED_REGISTERS = 8,
};

static const double least_unoptimised_percent = 30, least_loop_percent = 15;

typedef VEC(Instruction) Instructions;

/* A physical function, its samples, and one of its locations. */
typedef struct {
    Id function, location;
    Amount amount;
} Hot;

typedef VEC(Hot) Hots;

static int hottest_first(const void *left, const void *right)
{
    const Hot *a = left, *b = right;
    int order = COMPARE(b->amount.weight, a->amount.weight);
    return order ? order : COMPARE(a->function, b->function);
}

/* `amounts` is by function. */
static Hots hottest_functions(const Summary *summary, const Amount *amounts, double least_percent)
{
    const Profile *profile = summary->analysis->profile;
    Hots hots = {0};
    EACH_ID (id, &profile->functions)
        if (profile->functions.items[id].kind == FUNCTION_NAMED &&
            summary_is_heavy(summary, amounts[id], least_percent))
            vec_push(&hots, (Hot){id, 0, amounts[id]});
    vec_sort(&hots, hottest_first);
    hots.count = MIN(hots.count, MOST_FUNCTIONS);
    for (Id id = 1; hots.count && id < profile->locations.count; id++) {
        Id function = profile_physical_function(profile, id);
        VEC_EACH (hot, &hots)
            if (hot->function == function &&
                location_kind_is_code(profile->locations.items[id].kind) &&
                (!hot->location ||
                 summary->plain_work[id].weight > summary->plain_work[hot->location].weight))
                hot->location = id;
    }
    return hots;
}

/* Returns NULL if the code was not kept. */
static const FunctionCode *decode(Summary *summary, Id location, Instructions *instructions)
{
    const Profile *profile = summary->analysis->profile;
    const Location *at = &profile->locations.items[location];
    Architecture architecture = profile->modules.items[at->module].architecture;
    instructions->count = 0;
    if (!location || !architecture_info(architecture) || !summary_code(summary))
        return NULL;
    const FunctionCode *code = code_store_function(summary_code(summary), at->module,
                                                   at->address - (at->kind == LOCATION_RETURN));
    Decoder *decoder = code && !code->excerpt ? decoder_new(architecture) : NULL;
    if (!decoder)
        return NULL;
    VEC_EACH (piece, &code->pieces)
        for (uint32_t offset = 0;
             piece->bytes && offset < piece->size && instructions->count < MOST_INSTRUCTIONS;) {
            Instruction next;
            decoder_decode(decoder, piece->bytes + offset, piece->size - offset,
                           piece->address + offset, &next);
            vec_push(instructions, next);
            offset += next.length;
        }
    decoder_free(decoder);
    return instructions->count ? code : NULL;
}

static const ArchitectureInfo *architecture_at(const Profile *profile, Id location)
{
    return architecture_info(
        profile->modules.items[profile->locations.items[location].module].architecture);
}

/* The user's frame among those inlined at a location, or 0. */
static Id own_frame(const Analysis *analysis, Id location)
{
    const Frame *frames = analysis->profile->frames.items;
    Id id = analysis->profile->locations.items[location].frame;
    while (id && analysis->labels.items[analysis->function_labels[frames[id].function]].origin !=
                     ORIGIN_MINE)
        id = frames[id].caller;
    return id;
}

static CostSite place_of(const Analysis *analysis, Id id)
{
    const Frame *frame = &analysis->profile->frames.items[id];
    return (CostSite){.label = analysis->function_labels[frame->function],
                      .module = analysis->profile->functions.items[frame->function].module,
                      .file = frame->file,
                      .line = frame->line};
}

/* How a function keeps its variables. */
typedef struct {
    size_t instructions, on_stack, reloads, slots, inlined, detours;
    RegisterSet registers;
    bool calls_trifle;
} Habits;

static bool is_register(const Operand *operand, Register number)
{
    return operand->kind == OPERAND_REGISTER && operand->reg == number;
}

/* Whether a value from the frame takes one step more than it needs: it is loaded into one register
 * only to be copied to another, or is stored only to be loaded again. */
static bool is_detour(const Instruction *first, const Instruction *second)
{
    const Operand *slot = instruction_memory(first), *again = instruction_memory(second);
    if (first->operation == OPERATION_STORE)
        return second->operation == OPERATION_LOAD && again && again->base == slot->base &&
               again->value == slot->value && again->index == slot->index;
    return (first->operation == OPERATION_LOAD || first->operation == OPERATION_LEA) &&
           second->operation == OPERATION_MOVE &&
           is_register(&second->operands[1], first->operands[0].reg);
}

/* Functions that do no more than return their argument, which any optimiser inlines. */
static bool is_trifle(const char *symbol)
{
    return span_among(span_of(symbol),
                      "_ZN63_$LT$I$u20$as$u20$core..iter..traits..collect..IntoIterator* "
                      "_ZSt4moveIR* _ZSt7forwardI*") ||
           /* The first of those in Rust's v0 scheme: its impl is in the trait's own module. */
           (text_starts_with(symbol, "_RNvX") && strstr(symbol, "NtB2_12IntoIterator9into_iter"));
}

static Habits habits_of(const ArchitectureInfo *architecture, const FunctionCode *code,
                        const Instructions *instructions)
{
    Habits habits = {.instructions = instructions->count};
    SCOPED(map_free) Map slots = {0};
    bool has_frame = false; /* otherwise the frame pointer is a register like any other */
    VEC_EACH (each, instructions) {
        const Operand *memory = instruction_memory(each);
        const CodeSpan *span = function_code_span(code, each->address);
        has_frame |= each->operation == OPERATION_MOVE &&
                     each->operands[0].reg == architecture->frame_pointer &&
                     each->operands[1].reg == architecture->stack_pointer;
        if (memory && memory->index == REGISTER_NONE &&
            (memory->base == architecture->stack_pointer ||
             (has_frame && memory->base == architecture->frame_pointer))) {
            habits.on_stack += memory->read || memory->written;
            habits.reloads += memory->read && memory->size <= 8;
            habits.detours += each < &vec_last(instructions) && is_detour(each, each + 1);
            map_put(&slots, (uint64_t)memory->value, 1);
        }
        habits.inlined += span && span->scope;
        if (each->flow != FLOW_CALL && each->known)
            habits.registers |= each->written;
    }
    habits.slots = slots.count;
    VEC_EACH (target, &code->targets)
        habits.calls_trifle |= is_trifle(target->name);
    return habits;
}

/* Benchmarks keep variables in memory on purpose. Without source, so few slots may be just that. */
static bool defeats_optimiser(Summary *summary, Id module, const FunctionCode *code, Habits habits)
{
    SourcePlace start = code->scopes.items->definition;
    const SourceExcerpt *source = code_store_source(summary_code(summary), module, start.file);
    uint32_t end = start.line;
    VEC_EACH (span, &code->spans)
        if (!span->scope && strcmp(span->place.file, start.file) == 0)
            end = MAX(end, span->place.line);
    for (size_t at = source ? source_excerpt_search(source, start.line) : 0;
         source && at < source->lines.count && source->lines.items[at].number <= end; at++) {
        const char *text = source->lines.items[at].text;
        if ((strstr(text, "volatile ") && !strchr(text, '*')) || strstr(text, "DoNotOptimize"))
            return true;
    }
    return !source && habits.slots < 4;
}

/* No optimiser takes many detours, or uses the stack much while most registers lie idle. */
static bool looks_unoptimised(Habits habits)
{
    if (habits.calls_trifle)
        return true;
    if (habits.slots < 2 || habits.inlined * 4 > habits.instructions)
        return false;
    if (habits.detours >= 3 && habits.detours * 16 >= habits.instructions)
        return true;
    return habits.on_stack * 4 >= habits.instructions &&
           habits.reloads * 8 >= habits.instructions &&
           __builtin_popcount(habits.registers) <= MOST_UNOPTIMISED_REGISTERS;
}

static const char *optimising_advice(const Function *function, const char *file)
{
    bool is_rust = text_ends_with(file, ".rs") || text_starts_with(function->raw, "_R") ||
                   (!*file && strstr(function->raw, "17h") && text_ends_with(function->raw, "E"));
    return is_rust ? "Build with --release (rustc: -O), and debug = true in [profile.release], "
                     "then record again: other findings may vanish."
                   : "Build with -O2 -g, then record again: other findings may vanish.";
}

/* By function: the samples in it, and in the library code of its own module that it calls. Such
 * code is generic, and so was compiled in the same way. */
static Amount *own_work(const Summary *summary)
{
    const Profile *profile = summary->analysis->profile;
    const Costs *costs = &summary->costs;
    Amount *amounts = NEW_ARRAY(Amount, profile->functions.count);
    AUTO_FREE Id *hosts = NEW_ARRAY(Id, costs->charges.count);
    for (size_t at = 0; at < costs->charges.count; at++) {
        Id frame = profile_physical_frame(profile, costs->charges.items[at].site);
        hosts[at] = profile->frames.items[frame].function;
    }
    EACH_END (end, costs->analysis) {
        Id host = hosts[costs->charge_of[end->stack]];
        if (end_is_work(costs->analysis, end) &&
            profile->locations.items[profile->stacks.items[end->stack].location].module ==
                profile->functions.items[host].module)
            amount_add(&amounts[host], end_amount(end));
    }
    return amounts;
}

void find_unoptimised_build(Summary *summary)
{
    const Analysis *analysis = summary->analysis;
    const Profile *profile = analysis->profile;
    AUTO_FREE Amount *amounts = own_work(summary);
    AUTO_VEC Hots hots = hottest_functions(summary, amounts, 1);
    AUTO_VEC Instructions instructions = {0};
    Amount read = {0}, found = {0};
    const Hot *first = NULL;
    Habits sum = {0};
    size_t count = 0;
    VEC_EACH (hot, &hots) {
        const FunctionCode *code = decode(summary, hot->location, &instructions);
        if (!code || text_ends_with(code->scopes.items->definition.file, ".go"))
            continue;
        amount_add(&read, hot->amount);
        Habits habits = habits_of(architecture_at(profile, hot->location), code, &instructions);
        if (!looks_unoptimised(habits) ||
            defeats_optimiser(summary, profile->functions.items[hot->function].module, code,
                              habits))
            continue;
        amount_add(&found, hot->amount);
        first = first ? first : hot;
        count++;
        sum.instructions += habits.instructions;
        sum.on_stack += habits.on_stack;
    }
    if (!first || amount_percent(found, read) < 60)
        return;
    /* The functions that were read speak for the rest of their module, if they all agree. */
    const Function *function = &profile->functions.items[first->function];
    if (amount_percent(found, read) >= 90 && count > 2) {
        found = (Amount){0};
        EACH_ID (id, &profile->functions)
            if (profile->functions.items[id].module == function->module)
                amount_add(&found, amounts[id]);
    }
    if (!summary_is_heavy(summary, found, least_unoptimised_percent))
        return;
    summary_add(summary,
                (Diagnosis){.kind = "unoptimised-build",
                            .title = "An unoptimised build",
                            .percent = summary_percent(summary, found),
                            .rank = 100,
                            .place = place_of(analysis, own_frame(analysis, first->location)),
                            .evidence = summary_text(
                                summary,
                                "In %zu hot function%s, %zu of %zu instructions move variables "
                                "to or from the stack, where an optimiser would use registers.",
                                count, count == 1 ? "" : "s", sum.on_stack, sum.instructions),
                            .advice = optimising_advice(function,
                                                        profile->files.items[function->file].path),
                            .view = "annotate"});
}

/* The instructions from `first` to `last`, which jumps back to it. */
typedef struct {
    const Instruction *first, *last;
} Loop;

/* The loop around an address, if it has no other branch and no call. Else `first` is NULL. */
static Loop straight_loop(const Instructions *instructions, uint64_t address)
{
    const Instruction *last = instructions->items, *end = last + instructions->count;
    while (last < end && last->address != address)
        last++;
    while (last < end && last->flow == FLOW_NEXT)
        last++;
    if (last == end || last->flow != FLOW_BRANCH || !last->direct || last->target > address)
        return (Loop){0};
    const Instruction *first = last;
    while (first > instructions->items && first->address != last->target &&
           first[-1].flow == FLOW_NEXT && last - first < LONGEST_LOOP)
        first--;
    return (Loop){first->address == last->target ? first : NULL, last};
}

static RegisterSet bit_of(Register number, const ArchitectureInfo *architecture)
{
    return number >= 0 && number < architecture->general_registers ? 1U << number : 0;
}

/* Vectors help only where memory is read in order: not in a recurrence over registers, nor where
 * the loop loads its own addresses. */
static bool walks_arrays(const ArchitectureInfo *architecture, Loop loop)
{
    RegisterSet changed = 0, loaded = 0, addressing = 0;
    for (const Instruction *each = loop.first; each <= loop.last; each++) {
        const Operand *memory = instruction_memory(each);
        RegisterSet inputs = 0;
        for (uint32_t at = 0; at < each->operand_count; at++)
            if (each->operands[at].kind == OPERAND_REGISTER && each->operands[at].read)
                inputs |= bit_of(each->operands[at].reg, architecture);
        if (memory && !memory->read && !memory->written)
            inputs |= bit_of(memory->base, architecture) | bit_of(memory->index, architecture);
        changed |= each->written;
        if ((memory && memory->read) || inputs & loaded)
            loaded |= each->written & ~(each->writeback ? bit_of(memory->base, architecture) : 0);
        if (memory && memory->read)
            addressing |= bit_of(memory->base, architecture) | bit_of(memory->index, architecture);
    }
    return addressing & changed && !(addressing & loaded);
}

static Amount amount_within(const Summary *summary, Id module, Loop loop)
{
    const Profile *profile = summary->analysis->profile;
    Amount amount = {0};
    EACH_ID (id, &profile->locations) {
        const Location *location = &profile->locations.items[id];
        if (location->module == module && location->address >= loop.first->address &&
            location->address <= loop.last->address)
            amount_add(&amount, summary->plain_work[id]);
    }
    return amount;
}

static void judge_loop(Summary *summary, Id hottest, Loop loop)
{
    const Analysis *analysis = summary->analysis;
    const Profile *profile = analysis->profile;
    size_t scalar = 0, vector = 0;
    for (const Instruction *each = loop.first; each <= loop.last; each++) {
        scalar += each->arithmetic == ARITHMETIC_SCALAR;
        vector += each->arithmetic == ARITHMETIC_VECTOR;
    }
    const Location *location = &profile->locations.items[hottest];
    Amount amount = amount_within(summary, location->module, loop);
    Id frame = own_frame(analysis, hottest);
    if (scalar <= vector || !frame || !walks_arrays(architecture_at(profile, hottest), loop) ||
        !summary_is_heavy(summary, amount, least_loop_percent))
        return;
    summary_add(
        summary,
        (Diagnosis){
            .kind = "scalar-loop",
            .title = "A floating-point loop without vectors",
            .percent = summary_percent(summary, amount),
            .place = place_of(analysis, frame),
            .address = location->address,
            .evidence = summary_text(summary,
                                     "Of the loop's %td instructions, %zu compute one number at a "
                                     "time, and %zu several.",
                                     loop.last - loop.first + 1, scalar, vector),
            .advice =
                text_ends_with(profile->files.items[profile->frames.items[frame].file].path, ".rs")
                    ? "Unless each turn needs the last one's result, walk slices in order, "
                      "and keep several partial sums with chunks_exact."
                    : "Unless each turn needs the last one's result, walk arrays in order "
                      "and build with -O3; a sum also needs several partial sums, or "
                      "-ffast-math.",
            .view = "annotate"});
}

void find_scalar_loops(Summary *summary)
{
    const Profile *profile = summary->analysis->profile;
    VEC_EACH (diagnosis, &summary->diagnoses)
        if (strcmp(diagnosis->kind, "unoptimised-build") == 0)
            return;
    AUTO_FREE Amount *amounts = NEW_ARRAY(Amount, profile->functions.count);
    EACH_ID (id, &profile->locations)
        if (summary->plain_work[id].samples)
            amount_add(&amounts[profile_physical_function(profile, id)], summary->plain_work[id]);
    AUTO_VEC Hots hots = hottest_functions(summary, amounts, least_loop_percent);
    AUTO_VEC Instructions instructions = {0};
    VEC_EACH (hot, &hots) {
        if (!own_frame(summary->analysis, hot->location) ||
            !decode(summary, hot->location, &instructions))
            continue;
        Loop loop = straight_loop(&instructions, profile->locations.items[hot->location].address);
        if (loop.first)
            judge_loop(summary, hot->location, loop);
    }
}
