#include "import/dataflow/access_flow.h"

#include "base/memory.h"
#include "import/dataflow/interpreter.h"
#include "import/dataflow/region.h"
#include "symbols/cfi.h"

enum {
    HOT_FUNCTION = 64, /* of heat */
    PROLOGUE_LENGTH = 8,
    INSTRUCTION_LIMIT = 1 << 18, /* decoded in one function */
    VARIABLE_LIMIT = 512,        /* in one block */
    VISIT_LIMIT = 12,            /* of one block, before all is forgotten there */
};

/* A block that takes part. */
typedef struct {
    uint32_t block;
    uint32_t first_instruction, instruction_count;
    VEC(const Variable *) variables;
    InterpreterState entry;
    uint32_t visits;
    bool has_one_way_in;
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
    Interpreter interpreter;
    uint32_t *node_numbers; /* by block, from 1 */
    VEC(Node) nodes;        /* in order of address */
    VEC(Decoded) decoded;
    RangeVec ranges; /* of the nodes, one each */
    VariableVec variables;
    bool uses_frame; /* some variable is in memory */
} Flowgraph;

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

static void add_node(Flowgraph *graph, Decoding *decoding, uint32_t index, Coverage coverage)
{
    const Block *block = &graph->blocks->blocks.items[index];
    const Step *steps = &graph->blocks->steps.items[block->first];
    /* Whether the frame is settled shows only from the instructions that follow. */
    uint32_t first = (uint32_t)graph->decoded.count, count = coverage.count;
    while (count < MIN(block->count, coverage.count + PROLOGUE_LENGTH) &&
           steps[count - 1].flow != FLOW_CALL)
        count++;
    vec_reserve(&graph->decoded, first + count);
    for (uint32_t at = 0; at < count; at++)
        decoding_get(decoding, &steps[at], &graph->decoded.items[first + at].instruction);
    mark_unsettled(&graph->decoded.items[first], count, graph->interpreter.stack_pointer);
    graph->decoded.count += coverage.count;

    bool has_one_way_in =
        block->first_jumper == NO_BLOCK ||
        (!block->fallen_into &&
         graph->blocks->blocks.items[block->first_jumper].next_jumper == NO_BLOCK);
    vec_push(&graph->nodes, (Node){index, first, coverage.count, .has_one_way_in = has_one_way_in,
                                   .open = coverage.open});
    const Step *last = &steps[coverage.count - 1];
    vec_push(&graph->ranges, (AddressRange){steps->address, last->address + last->length});
    graph->node_numbers[index] = (uint32_t)graph->nodes.count;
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

static bool touches_frame(const Flowgraph *graph, const AccessVec *accesses)
{
    VEC_EACH (access, accesses) {
        uint32_t block = graph->blocks->steps.items[access->step].block;
        const Node *node = &graph->nodes.items[graph->node_numbers[block] - 1];
        uint32_t at =
            node->first_instruction + access->step - graph->blocks->blocks.items[block].first;
        Register base = instruction_memory(&graph->decoded.items[at].instruction)->base;
        if (base == graph->interpreter.stack_pointer || base == graph->interpreter.frame_pointer)
            return true;
    }
    return false;
}

static void build(Flowgraph *graph, Decoding *decoding, const AccessVec *accesses)
{
    size_t count = graph->blocks->blocks.count, size = 0, nodes = 0;
    AUTO_FREE Coverage *coverage = region_choose(graph->blocks, accesses);
    graph->node_numbers = NEW_ARRAY(uint32_t, count);
    for (size_t at = 0; at < count; at++) {
        size += coverage[at].count;
        nodes += coverage[at].count > 0;
    }
    if (size > INSTRUCTION_LIMIT)
        return;
    vec_reserve(&graph->nodes, nodes);
    vec_reserve(&graph->decoded, size + PROLOGUE_LENGTH);
    for (uint32_t at = 0; at < count; at++)
        if (coverage[at].count)
            add_node(graph, decoding, at, coverage[at]);
    inspector_variables(graph->interpreter.inspector, &graph->ranges,
                        touches_frame(graph, accesses), &graph->variables);
    share_out_variables(graph);
}

/* Where the stack pointer is not known, it is measured from the CFA, or else from where it is now.
 */
static void find_frame(Flowgraph *graph, InterpreterState *state)
{
    const Interpreter *interpreter = &graph->interpreter;
    Value *stack = &state->registers[interpreter->stack_pointer];
    if (stack->kind == VALUE_FRAME && !stack->stride)
        return;
    *stack = value_exact(VALUE_FRAME, 0);
    stack->symbol = interpreter->serial + 1;
    const CfiRow *row =
        graph->uses_frame ? cfi_row(interpreter->binary, interpreter->instruction->address) : NULL;
    if (row && row->cfa.kind == CFI_REGISTER && row->cfa.base < GENERAL_REGISTER_LIMIT)
        state->registers[row->cfa.base] = value_exact(VALUE_FRAME, -(int64_t)row->cfa.offset);
}

/* The accesses of a node that are still to be explained. */
typedef struct {
    Access *next, *end;
    Arena *arena;
    Buffer path;
} Questions;

static void answer(const Interpreter *interpreter, InterpreterState *state, Questions *questions)
{
    Access *access = questions->next++;
    FieldMatch match;
    buffer_truncate(&questions->path, 0);
    if (!interpreter_explain(interpreter, state, &match, &questions->path))
        return;
    access->type = match.type;
    access->offset = match.offset;
    access->field = arena_string(questions->arena, buffer_text(&questions->path));
}

static void run_node(Flowgraph *graph, const Node *node, InterpreterState *state,
                     Questions *questions)
{
    const Block *block = &graph->blocks->blocks.items[node->block];
    Interpreter *interpreter = &graph->interpreter;
    interpreter->variables = node->variables.items;
    interpreter->variable_count = node->variables.count;
    *state = node->entry;
    RegisterSet changed = UINT32_MAX;
    for (uint32_t at = 0; at < node->instruction_count; at++) {
        const Decoded *decoded = &graph->decoded.items[node->first_instruction + at];
        interpreter->instruction = &decoded->instruction;
        interpreter->frame_unsettled = decoded->frame_unsettled;
        interpreter->serial = node->first_instruction + at;
        find_frame(graph, state);
        interpreter_declare(interpreter, state, changed);
        if (questions && questions->next->step == block->first + at) {
            answer(interpreter, state, questions);
            if (questions->next == questions->end)
                return;
        }
        interpreter_run(interpreter, state);
        changed = decoded->instruction.written;
    }
}

/* NULL unless the block takes part and learns from those before it. */
static Node *listener(const Flowgraph *graph, uint32_t block)
{
    uint32_t number = block == NO_BLOCK ? 0 : graph->node_numbers[block];
    return number && !graph->nodes.items[number - 1].open ? &graph->nodes.items[number - 1] : NULL;
}

static void pass_on(const Node *from, Node *to, const InterpreterState *state)
{
    if (!to || to->open)
        return;
    if (to->visits >= VISIT_LIMIT) {
        interpreter_forget(&to->entry);
        to->open = to->pending = true;
    } else if (!to->reached || (to->has_one_way_in && to > from)) {
        to->entry = *state;
        to->reached = to->pending = true;
    } else {
        to->pending |= interpreter_join(&to->entry, state, to <= from || from->visits > 1);
    }
}

static void open_node(Node *node)
{
    interpreter_forget(&node->entry);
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
        Node *next = listener(graph, block->next), *target = listener(graph, block->jump);
        node->pending = false;
        node->visits++;
        if (!next && !target)
            continue;
        InterpreterState state;
        run_node(graph, node, &state, NULL);
        pass_on(node, next, &state);
        pass_on(node, target, &state);
        if (target && target->pending)
            at = MIN(at, (size_t)(target - graph->nodes.items));
    }
}

void access_flow_explain(const Blocks *blocks, Decoding *decoding, Binary *binary,
                         Inspector *inspector, AccessVec *accesses, Arena *arena)
{
    if (!accesses->count)
        return;
    Flowgraph graph = {blocks, .interpreter = interpreter_new(binary, inspector)};
    uint64_t heat = 0;
    VEC_EACH (access, accesses)
        heat += MIN(access->heat, HOT_FUNCTION);
    graph.interpreter.is_hot = heat >= HOT_FUNCTION;
    build(&graph, decoding, accesses);
    settle(&graph);

    Questions questions = {.end = accesses->items, .arena = arena};
    while (questions.end < accesses->items + accesses->count) {
        questions.next = questions.end;
        uint32_t block = blocks->steps.items[questions.next->step].block;
        while (questions.end < accesses->items + accesses->count &&
               blocks->steps.items[questions.end->step].block == block)
            questions.end++;
        InterpreterState state;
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
