/* Forward data flow to a fixed point, over only the blocks that lead up to the accesses. */
#include "annotate/access.h"
#include "annotate/machine.h"
#include "base/memory.h"
#include "binary/cfi.h"

enum {
    /* How many instructions back an access looks: the hotter, the further. */
    LEAST_REACH = 32,
    REACH_PER_SAMPLE = 16,
    MOST_REACH = 2048,

    INSTRUCTION_LIMIT = 1 << 16, /* decoded in one function */
    VARIABLE_LIMIT = 512,        /* in one block */
    VISIT_LIMIT = 12,            /* of one block, before all is forgotten there */
};

/* A block that takes part. */
typedef struct {
    uint32_t block;
    uint32_t first_instruction;
    VEC(const Variable *) variables;
    MachineState entry;
    uint32_t ways_in, visits;
    bool open; /* it can be reached in ways that are not followed, so nothing is known at entry */
    bool reached; /* `entry` is set */
    bool pending;
} Node;

typedef struct {
    Instruction instruction;
    bool frame_unsettled;
} Decoded;

typedef struct {
    const Blocks *blocks;
    Machine machine;
    uint32_t *node_numbers; /* by block, from 1 */
    VEC(Node) nodes;        /* in order of address */
    VEC(Decoded) decoded;
    RangeVec ranges; /* of the nodes, one each */
    VariableVec variables;
    bool uses_frame; /* some variable is in memory */
} Flowgraph;

static void extend_reach(uint32_t *reach, U32Vec *work, uint32_t block, uint32_t wanted)
{
    if (wanted > reach[block]) {
        reach[block] = wanted;
        vec_push(work, block);
    }
}

/* Gives each block that matters a reach above 0: how many instructions before it matter too. */
static void spread_reach(const Blocks *blocks, const AccessVec *accesses, uint32_t *reach)
{
    AUTO_VEC U32Vec work = {0};
    VEC_EACH (access, accesses) {
        uint64_t wanted = LEAST_REACH + MIN(access->samples, MOST_REACH) * REACH_PER_SAMPLE;
        extend_reach(reach, &work, blocks->steps.items[access->step].block,
                     (uint32_t)MIN(wanted, MOST_REACH));
    }
    for (size_t at = 0; at < work.count && at < 16 * blocks->blocks.count; at++) {
        uint32_t index = work.items[at];
        const Block *block = &blocks->blocks.items[index];
        if (reach[index] <= 1)
            continue;
        uint32_t from = block->fallen_into ? index - 1 : block->first_jumper;
        for (bool falls = block->fallen_into; from != NO_BLOCK; falls = false) {
            const Block *before = &blocks->blocks.items[from];
            extend_reach(reach, &work, from, reach[index] - MIN(before->count, reach[index] - 1));
            from = falls ? block->first_jumper : before->next_jumper;
        }
    }
}

/* Negative if the instruction grows the frame, positive if it shrinks it. */
static int64_t frame_change(const Instruction *instruction, Register stack_pointer)
{
    const Operand *memory = instruction_memory(instruction);
    if (instruction->flow == FLOW_CALL || !(instruction->written >> stack_pointer & 1))
        return 0;
    if (memory && memory->base == stack_pointer && instruction->writeback)
        return instruction->writeback;
    Operation operation = instruction->operation;
    return operation == OPERATION_PUSH || operation == OPERATION_SUB || operation == OPERATION_AND
               ? -1
               : 1;
}

static void mark_unsettled(Decoded *decoded, uint32_t count, Register stack_pointer)
{
    bool shrunk = false, will_grow = false;
    for (uint32_t at = 0; at < count; at++) {
        decoded[at].frame_unsettled = shrunk;
        shrunk |= frame_change(&decoded[at].instruction, stack_pointer) > 0;
        shrunk &= decoded[at].instruction.flow != FLOW_CALL;
    }
    for (uint32_t at = count; at--;) {
        will_grow &= decoded[at].instruction.flow != FLOW_CALL;
        will_grow |= frame_change(&decoded[at].instruction, stack_pointer) < 0;
        decoded[at].frame_unsettled |= will_grow;
    }
}

static void add_node(Flowgraph *graph, Decoder *decoder, uint32_t index)
{
    const Block *block = &graph->blocks->blocks.items[index];
    uint32_t first = (uint32_t)graph->decoded.count;
    vec_reserve(&graph->decoded, first + block->count);
    for (uint32_t at = 0; at < block->count; at++) {
        const Step *step = &graph->blocks->steps.items[block->first + at];
        decoder_decode(decoder, step->bytes, step->length, step->address,
                       &graph->decoded.items[graph->decoded.count++].instruction);
    }
    mark_unsettled(&graph->decoded.items[first], block->count, graph->machine.stack_pointer);
    vec_push(&graph->nodes, (Node){.block = index, .first_instruction = first});
    vec_push(&graph->ranges, blocks_range(graph->blocks, block));
    graph->node_numbers[index] = (uint32_t)graph->nodes.count;
}

static void count_ways_in(Flowgraph *graph, Node *node)
{
    const Block *blocks = graph->blocks->blocks.items, *block = &blocks[node->block];
    node->ways_in = block->fallen_into;
    node->open = block->fallen_into && !graph->node_numbers[node->block - 1];
    for (uint32_t from = block->first_jumper; from != NO_BLOCK; from = blocks[from].next_jumper) {
        node->ways_in++;
        node->open |= !graph->node_numbers[from];
    }
    node->open |= !node->ways_in || block->entry;
}

static void share_out_variables(Flowgraph *graph)
{
    VEC_EACH (variable, &graph->variables) {
        graph->uses_frame |= variable->holding == HELD_IN_MEMORY;
        /* A store asks about the address after it, which may be the next block's. */
        size_t at = ranges_search(&graph->ranges, variable->range.low - (variable->range.low > 0));
        for (; at < graph->nodes.count && graph->ranges.items[at].low < variable->range.high;
             at++) {
            Node *node = &graph->nodes.items[at];
            if (node->variables.count < VARIABLE_LIMIT)
                vec_push(&node->variables, variable);
        }
    }
}

static void build(Flowgraph *graph, Decoder *decoder, const AccessVec *accesses)
{
    size_t count = graph->blocks->blocks.count;
    AUTO_FREE uint32_t *reach = NEW_ARRAY(uint32_t, count);
    spread_reach(graph->blocks, accesses, reach);
    graph->node_numbers = NEW_ARRAY(uint32_t, count);
    for (uint32_t at = 0; at < count; at++)
        if (reach[at] &&
            graph->decoded.count + graph->blocks->blocks.items[at].count <= INSTRUCTION_LIMIT)
            add_node(graph, decoder, at);
    VEC_EACH (node, &graph->nodes)
        count_ways_in(graph, node);
    inspector_variables(graph->machine.inspector, &graph->ranges, &graph->variables);
    share_out_variables(graph);
}

/* Where the stack pointer is not known, it is measured from the CFA, or else from where it is now.
 */
static void find_frame(Flowgraph *graph, MachineState *state)
{
    const Machine *machine = &graph->machine;
    Value *stack = &state->registers[machine->stack_pointer];
    if (stack->kind == VALUE_FRAME && !stack->stride)
        return;
    *stack = value_exact(VALUE_FRAME, 0);
    stack->symbol = machine->serial + 1;
    const CfiRow *row =
        graph->uses_frame ? cfi_row(machine->binary, machine->instruction->address) : NULL;
    if (row && row->cfa.kind == CFI_REGISTER && row->cfa.base < GENERAL_REGISTER_LIMIT)
        state->registers[row->cfa.base] = value_exact(VALUE_FRAME, -(int64_t)row->cfa.offset);
}

/* The accesses of a node that are still to be explained. */
typedef struct {
    Access *next, *end;
    Arena *arena;
    Buffer path;
} Questions;

static void answer(const Machine *machine, MachineState *state, Questions *questions)
{
    Access *access = questions->next++;
    FieldMatch match;
    buffer_truncate(&questions->path, 0);
    if (!machine_explain(machine, state, &match, &questions->path))
        return;
    access->type = match.type;
    access->offset = match.offset;
    access->field = arena_string(questions->arena, buffer_text(&questions->path));
}

static void run_node(Flowgraph *graph, const Node *node, MachineState *state, Questions *questions)
{
    const Block *block = &graph->blocks->blocks.items[node->block];
    Machine *machine = &graph->machine;
    machine->variables = node->variables.items;
    machine->variable_count = node->variables.count;
    *state = node->entry;
    RegisterSet changed = UINT32_MAX;
    for (uint32_t at = 0; at < block->count; at++) {
        const Decoded *decoded = &graph->decoded.items[node->first_instruction + at];
        machine->instruction = &decoded->instruction;
        machine->frame_unsettled = decoded->frame_unsettled;
        machine->serial = node->first_instruction + at;
        find_frame(graph, state);
        machine_declare(machine, state, changed);
        if (questions && questions->next->step == block->first + at) {
            answer(machine, state, questions);
            if (questions->next == questions->end)
                return;
        }
        machine_run(machine, state);
        changed = decoded->instruction.written;
    }
}

static void pass_on(Flowgraph *graph, const Node *from, uint32_t block, const MachineState *state)
{
    if (block == NO_BLOCK || !graph->node_numbers[block])
        return;
    Node *to = &graph->nodes.items[graph->node_numbers[block] - 1];
    if (to->open)
        return;
    if (to->visits >= VISIT_LIMIT) {
        machine_forget(&to->entry);
        to->open = to->pending = true;
    } else if (!to->reached || (to->ways_in == 1 && to > from)) {
        to->entry = *state;
        to->reached = to->pending = true;
    } else {
        to->pending |= machine_join(&to->entry, state, to <= from || from->visits > 1);
    }
}

static void open_node(Node *node)
{
    machine_forget(&node->entry);
    node->open = node->reached = node->pending = true;
}

static void settle(Flowgraph *graph)
{
    VEC_EACH (node, &graph->nodes)
        if (node->open)
            open_node(node);
    /* A node that is opened late is part of a loop that only a jump table leads into. */
    size_t unreached = 0;
    for (size_t at = 0; at < graph->nodes.count || unreached < graph->nodes.count;) {
        if (at == graph->nodes.count) {
            if (!graph->nodes.items[unreached].reached)
                open_node(&graph->nodes.items[at = unreached]);
            unreached++;
            continue;
        }
        Node *node = &graph->nodes.items[at++];
        if (!node->pending)
            continue;
        const Block *block = &graph->blocks->blocks.items[node->block];
        MachineState state;
        node->pending = false;
        node->visits++;
        run_node(graph, node, &state, NULL);
        pass_on(graph, node, block->next, &state);
        pass_on(graph, node, block->jump, &state);
        uint32_t target = block->jump == NO_BLOCK ? 0 : graph->node_numbers[block->jump];
        if (target && graph->nodes.items[target - 1].pending)
            at = MIN(at, target - 1);
    }
}

void accesses_explain(const Blocks *blocks, Decoder *decoder, Binary *binary, Inspector *inspector,
                      AccessVec *accesses, Arena *arena)
{
    if (!accesses->count)
        return;
    Architecture architecture = binary_architecture(binary);
    Register stack_pointer =
        architecture == ARCHITECTURE_X86_64 ? X86_64_STACK_POINTER : AARCH64_STACK_POINTER;
    Flowgraph graph = {blocks, .machine = {binary, inspector, architecture, stack_pointer,
                                           .fixed_position = !binary_bytes(binary, 0).size}};
    build(&graph, decoder, accesses);
    settle(&graph);

    Questions questions = {.end = accesses->items, .arena = arena};
    while (questions.end < accesses->items + accesses->count) {
        questions.next = questions.end;
        uint32_t block = blocks->steps.items[questions.next->step].block;
        while (questions.end < accesses->items + accesses->count &&
               blocks->steps.items[questions.end->step].block == block)
            questions.end++;
        MachineState state;
        if (graph.node_numbers[block])
            run_node(&graph, &graph.nodes.items[graph.node_numbers[block] - 1], &state, &questions);
    }
    buffer_free(&questions.path);
    VEC_EACH (node, &graph.nodes)
        vec_free(&node->variables);
    vec_free(&graph.nodes);
    vec_free(&graph.decoded);
    vec_free(&graph.ranges);
    vec_free(&graph.variables);
    free(graph.node_numbers);
}
