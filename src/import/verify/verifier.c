#include "import/verify/verifier.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "import/callgraph/argument.h"
#include "import/callgraph/call_address.h"
#include "import/callgraph/prescan.h"
#include "import/verify/edge_writer.h"
#include "import/verify/icf.h"
#include "import/verify/judge.h"
#include "import/verify/skid.h"
#include "import/verify/stack_facts.h"
#include "import/verify/truncation.h"
#include "symbols/cfi.h"
#include "symbols/namesakes.h"

struct Verifier {
    ProfileBuilder *builder;
    Profile *profile;
    unsigned jobs;
    bool more_may_come;
    Id next_location, next_stack; /* the first that it has not seen */
    CodeGraph *graph;
    EdgeWriter writer;
    StackFacts facts;
    Map arguments;
    VEC(bool) depends_on_pointer; /* by edge id */
    Map edges;                    /* by the caller's location, and the callee's class and mode */
    Interner rare_keys;           /* of edges that depend on the stack above */
    U32Vec rare_edges;
    Map folded_lists; /* by routine: the number of its list in `lists` */
    Interner lists;
};

/* The functions that share a routine's code, or NULL. */
static const char *folded_functions(Verifier *verifier, const Routine *routine)
{
    if (!routine || !routine->symbol || routine->symbol->aliases < 2)
        return NULL;
    uint32_t number = map_get(&verifier->folded_lists, routine->number);
    if (!number) {
        AUTO_BUFFER Buffer names = {0};
        icf_list_functions(verifier->graph, routine, &names);
        number = interner_add_string(&verifier->lists, buffer_text(&names), NULL);
        map_put(&verifier->folded_lists, routine->number, number);
    }
    const char *list = interner_key(&verifier->lists, number);
    return *list ? list : NULL;
}

static Id add_call_edge(Verifier *verifier, Id from, Id to, Circumstances circumstances)
{
    StackPlace caller = stack_place(verifier->graph, from),
               callee = stack_place(verifier->graph, to);
    circumstances.seen = witnesses_below(&verifier->facts.witnesses, from);
    Judgement judgement = judge_edge(verifier->graph, &caller, &callee, &circumstances);
    /* Of a stripped IFUNC variant, such as memcpy, the call holds the only name. */
    bool is_named_callee =
        judgement.verdict == VERDICT_CONFIRMED && (!callee.routine || callee.routine->symbol);
    Edge edge = {.verdict = judgement.verdict,
                 .reason = judgement.reason,
                 .caller = from,
                 .callee = to,
                 .target = is_named_callee ? NULL : judgement.target,
                 .aliases = folded_functions(verifier, callee.routine),
                 .basis = judgement.basis};
    AUTO_BUFFER Buffer called = {0};
    if (edge.aliases &&
        (edge.verdict == VERDICT_CONFIRMED || edge.reason == REASON_INDIRECT_CALL)) {
        edge.verdict = VERDICT_FOLDED;
        edge.target = binary_called_name(caller.routine->binary, caller.location.address, &called)
                          ? called.data
                          : NULL;
    }
    Id id = edge_writer_add(&verifier->writer, edge);
    edge_writer_infer_route(&verifier->writer, &judgement.route);
    route_free(&judgement.route);
    vec_resize(&verifier->depends_on_pointer, id + 1);
    verifier->depends_on_pointer.items[id] = judgement.depends_on_pointer;
    return id;
}

static Id add_cut_edge(Verifier *verifier, Id marker, Id callee)
{
    static const Reason reasons[LOCATION_KIND_COUNT] = {
        [LOCATION_CUT_DUMP] = REASON_DUMP_TOO_SMALL,
        [LOCATION_CUT_NO_RULE] = REASON_NO_UNWIND_RULE,
        [LOCATION_CUT_DEPTH] = REASON_DEPTH_LIMIT,
        [LOCATION_CUT_BROKEN] = REASON_BROKEN_CHAIN,
    };
    Edge edge = {.verdict = VERDICT_TRUNCATED,
                 .reason = reasons[verifier->profile->locations.items[marker].kind],
                 .caller = marker,
                 .callee = callee};
    if (stack_place(verifier->graph, callee).is_outermost)
        edge = (Edge){VERDICT_UNVERIFIABLE, REASON_CONTEXT_SWITCH, .callee = callee, .dropped = 1};
    return edge_writer_add(&verifier->writer, edge);
}

static Id edge_between(Verifier *verifier, Id from, Id to, bool by_frame_pointers)
{
    uint64_t key = map_pair(from, stack_facts_class(&verifier->facts, to) << 1 | by_frame_pointers);
    Id id = map_get(&verifier->edges, key);
    if (!id) {
        bool is_cut = location_kind_is_cut(verifier->profile->locations.items[from].kind);
        id = is_cut ? add_cut_edge(verifier, from, to)
                    : add_call_edge(verifier, from, to,
                                    (Circumstances){.by_frame_pointers = by_frame_pointers});
        map_put(&verifier->edges, key, id);
    }
    return id;
}

/* Where the id is kept of an edge that depends on more than its two ends; 0 at first. */
static Id *rare_edge(Verifier *verifier, Verdict verdict, const Id *key, size_t count)
{
    AUTO_VEC U32Vec whole_key = {0};
    vec_push(&whole_key, verdict);
    for (size_t at = 0; at < count; at++)
        vec_push(&whole_key, key[at]);
    uint32_t number =
        interner_add(&verifier->rare_keys, whole_key.items, whole_key.count * sizeof(Id), NULL);
    vec_resize(&verifier->rare_edges, verifier->rare_keys.keys.count);
    return &verifier->rare_edges.items[number - 1];
}

/* The stack is the outermost real frame of a chain of frame pointers or of guesses. Whatever
 * stands above it was read from the wrong place. */
static Id chain_end_edge(Verifier *verifier, Id stack, Reason reason)
{
    const Stack *stacks = verifier->profile->stacks.items;
    Id callee = stacks[stack].location;
    bool has_junk = stacks[stack].parent != 0;
    Id *id = rare_edge(verifier, VERDICT_TRUNCATED,
                       (Id[]){stack_facts_class(&verifier->facts, callee), has_junk, reason}, 3);
    if (!*id) {
        StackPlace place = stack_place(verifier->graph, callee);
        bool is_whole = may_start_thread(verifier->graph, &place);
        Edge edge = {.verdict = is_whole ? VERDICT_UNVERIFIABLE : VERDICT_TRUNCATED,
                     .reason = is_whole ? REASON_CONTEXT_SWITCH : reason,
                     .callee = callee,
                     .dropped = has_junk && (place.routine || place.is_outermost || !is_whole)
                                    ? LIMIT_STACK_DEPTH
                                    : 0};
        *id = edge_writer_add(&verifier->writer, edge);
        if (!is_whole)
            edge_writer_infer_marker(&verifier->writer, LOCATION_CUT_NO_RULE);
    }
    return *id;
}

/* Returns `plain`, the verdict on the stack's top edge alone, unless skid explains it. */
static Id skid_edge(Verifier *verifier, Id stack, Id plain)
{
    Skid skid = skid_explain(verifier->graph, stack);
    if (!skid.reason)
        return plain;
    const Stack *stacks = verifier->profile->stacks.items;
    Id kept = stacks[stack].parent;
    for (uint32_t count = 0; count < skid.dropped; count++)
        kept = stacks[kept].parent;
    Id key[] = {plain, skid.dropped, skid.same_as, stacks[kept].location, skid.reason};
    Id *id = rare_edge(verifier, VERDICT_SKID, key, COUNT_OF(key));
    if (!*id) {
        Edge model = verifier->profile->edges.items[plain];
        Edge edge = {VERDICT_SKID, skid.reason, model.caller, model.callee,
                     .dropped = skid.dropped};
        *id = edge_writer_add(&verifier->writer, edge);
        verifier->profile->edges.items[*id].target = model.target;
        edge_writer_infer_as(&verifier->writer, skid.same_as);
        edge_writer_infer_route(&verifier->writer, &skid.route);
    }
    route_free(&skid.route);
    return *id;
}

/* Returns `plain` unless a caller on the stack says where the pointer led. */
static Id argument_edge(Verifier *verifier, Id id, Id plain)
{
    Stack stack = verifier->profile->stacks.items[id];
    Routine *argument = argument_leading_to(verifier->graph, &verifier->arguments, id, plain,
                                            stack_facts_routine(&verifier->facts, stack.location));
    if (!argument)
        return plain;
    Id *edge = rare_edge(verifier, VERDICT_TAIL_CALL, (Id[]){plain, argument->number}, 2);
    if (!*edge)
        *edge = add_call_edge(verifier, verifier->profile->edges.items[plain].caller,
                              stack.location, (Circumstances){.argument = argument});
    return *edge;
}

/* The unwinder has put the handler's registers in place, but not yet jumped there. */
static Id unwound_edge(Verifier *verifier, Id plain)
{
    Id *id = rare_edge(verifier, VERDICT_UNVERIFIABLE, &plain, 1);
    if (!*id) {
        Edge model = verifier->profile->edges.items[plain];
        Edge edge = {VERDICT_UNVERIFIABLE, REASON_CONTEXT_SWITCH, .caller = model.caller,
                     .callee = model.callee};
        *id = edge_writer_add(&verifier->writer, edge);
        edge_writer_infer_marker(&verifier->writer, LOCATION_MISSING_CALLER);
    }
    return *id;
}

/* An unwinder also follows frame pointers: past the end of its dump, and in Go. */
static Id skipped_edge(Verifier *verifier, Id stack, Id plain)
{
    const Profile *profile = verifier->profile;
    Id edge = edge_between(verifier, profile->edges.items[plain].caller,
                           profile->stacks.items[stack].location, true);
    const Edge *row = &profile->edges.items[edge];
    return row->verdict == VERDICT_SKIPPED_CALLER && row->reason != REASON_INDIRECT_PATH ? edge
                                                                                         : plain;
}

/* An edge that the code does not explain may be the work of skid, or of a function that reused the
 * frame pointer. */
static Id reconsider(Verifier *verifier, Id stack, Id plain, bool by_frame_pointers)
{
    StackPlace callee =
        stack_place(verifier->graph, verifier->profile->stacks.items[stack].location);
    const Profile *profile = verifier->profile;
    Edge row = profile->edges.items[plain];
    Id edge = plain;
    bool was_read =
        row.verdict == VERDICT_IMPOSSIBLE || (*row.target && row.verdict != VERDICT_CONFIRMED);
    if (was_read && verifier->facts.bits.items[stack] & MAY_SKID &&
        callee.location.kind == LOCATION_INSTRUCTION)
        edge = skid_edge(verifier, stack, plain);
    Id module = profile->locations.items[row.caller].module;
    bool is_garbage =
        row.verdict == VERDICT_IMPOSSIBLE || profile->modules.items[module].kind == MODULE_UNMAPPED;
    if (edge == plain && is_garbage && by_frame_pointers && callee.frame == FRAME_ABSENT)
        return chain_end_edge(verifier, stack, REASON_NO_FRAME_POINTER);
    if (edge != plain || row.verdict != VERDICT_IMPOSSIBLE)
        return edge;
    /* Without a rule, the unwinder only guessed. */
    if (!by_frame_pointers && callee.routine &&
        !cfi_row(callee.routine->binary, location_inside(&callee.location)))
        return chain_end_edge(verifier, stack, REASON_NO_UNWIND_RULE);
    if (verifier->facts.bits.items[stack] & UNWOUND)
        return unwound_edge(verifier, plain);
    return callee.frame == FRAME_ABSENT && !(verifier->facts.bits.items[stack] & MAY_SKID)
               ? skipped_edge(verifier, stack, plain)
               : plain;
}

static Id verify_stack(Verifier *verifier, Id id)
{
    const Profile *profile = verifier->profile;
    Stack stack = profile->stacks.items[id];
    unsigned modes = verifier->facts.bits.items[id] & (BY_FRAME_POINTERS | BY_DWARF);
    bool by_frame_pointers = stack_facts_by_frame_pointers(&verifier->facts, id);
    if (by_frame_pointers &&
        (!stack.parent || verifier->facts.bits.items[stack.parent] & ALL_JUNK)) {
        const Location *location = &profile->locations.items[stack.location];
        if (!location_kind_is_code(location->kind))
            return 0;
        if (profile->modules.items[location->module].kind != MODULE_UNMAPPED)
            return chain_end_edge(verifier, id, REASON_NO_FRAME_POINTER);
        verifier->facts.bits.items[id] |= ALL_JUNK;
    }
    if (!stack.parent && verifier->facts.bits.items[id] & BY_ANOTHER_TOOL &&
        location_kind_is_code(profile->locations.items[stack.location].kind))
        return chain_end_edge(verifier, id, REASON_NO_FRAME_POINTER);
    if (!modes || !stack.parent)
        return 0;
    Id caller = profile->stacks.items[stack.parent].location;
    Id edge = edge_between(verifier, caller, stack.location, by_frame_pointers);
    if (edge < verifier->depends_on_pointer.count && verifier->depends_on_pointer.items[edge])
        return argument_edge(verifier, id, edge);
    const Edge *row = &profile->edges.items[edge];
    bool is_unexplained = row->verdict == VERDICT_IMPOSSIBLE || row->reason == REASON_NO_CODE;
    return is_unexplained ? reconsider(verifier, id, edge, by_frame_pointers) : edge;
}

/* Frames that every repair drops say nothing about any sample. */
static void forget_garbage(Profile *profile)
{
    AUTO_FREE bool *is_kept = NEW_ARRAY(bool, profile->stacks.count);
    VEC_EACH (total, &profile->totals)
        is_kept[total->stack] = is_kept[total->waker_stack] = true;
    for (size_t id = profile->stacks.count - 1; id > 0; id--) {
        Stack *stack = &profile->stacks.items[id];
        if (!is_kept[id])
            stack->edge = 0;
        else if (profile->edges.items[stack->edge].dropped != LIMIT_STACK_DEPTH)
            is_kept[stack->parent] = true;
    }
}

void verify_conclude(Profile *profile)
{
    forget_garbage(profile);
    truncation_warn(profile);
}

static void verifier_clear(Verifier *verifier)
{
    if (verifier->graph)
        code_graph_free(verifier->graph);
    edge_writer_free(&verifier->writer);
    stack_facts_free(&verifier->facts);
    map_free(&verifier->arguments);
    vec_free(&verifier->depends_on_pointer);
    map_free(&verifier->edges);
    interner_free(&verifier->rare_keys);
    vec_free(&verifier->rare_edges);
    map_free(&verifier->folded_lists);
    interner_free(&verifier->lists);
}

/* Keeps only the references, each of which took a pass over a whole binary. */
static void start_afresh(Verifier *verifier, Binary *const *binaries)
{
    SCOPED(verifier_clear) Verifier old = *verifier;
    *verifier = (Verifier){old.builder,
                           old.builder->profile,
                           old.jobs,
                           old.more_may_come,
                           1,
                           1,
                           .graph = code_graph_new(old.builder->profile, binaries),
                           .writer = edge_writer_open(old.builder)};
    verifier->facts = (StackFacts){verifier->profile, verifier->graph, .next_total = 1};
    for (size_t module = 1; old.graph && module < old.graph->module_count; module++) {
        verifier->graph->modules[module].references = old.graph->modules[module].references;
        old.graph->modules[module].references = NULL;
    }
}

Error *verifier_survey(Verifier *verifier, Binary *const *binaries, LocationNamer namer)
{
    if (!verifier->graph ||
        verifier->graph->module_count != verifier->builder->profile->modules.count)
        start_afresh(verifier, binaries);
    prescan_code(verifier->graph, verifier->next_location, verifier->jobs);
    if (!verifier->more_may_come && call_addresses_convert(verifier->graph, verifier->builder))
        TRY(namer.name_new_locations(namer.context));
    return NULL;
}

Error *verifier_judge(Verifier *verifier, const Progress *progress)
{
    Profile *profile = verifier->profile;
    verifier->next_location = (Id)profile->locations.count;
    AUTO_VEC U32Vec changed = {0};
    stack_facts_update(&verifier->facts, verifier->next_stack, &changed);
    VEC_EACH (id, &changed)
        profile->stacks.items[*id].edge = verify_stack(verifier, *id);
    for (Id id; (id = verifier->next_stack) < profile->stacks.count; verifier->next_stack++) {
        if (id % 4096 == 1)
            TRY(progress_update(progress, "checking stacks", id, profile->stacks.count));
        profile->stacks.items[id].edge = verify_stack(verifier, id);
    }
    /* Settling needs only the writer, and what runs until then needs the memory. */
    if (!verifier->more_may_come) {
        SCOPED(verifier_clear) Verifier old = *verifier;
        *verifier = (Verifier){.writer = old.writer};
        old.writer = (EdgeWriter){0};
    }
    return NULL;
}

Error *verifier_settle(Verifier *verifier, LocationNamer namer)
{
    return edge_writer_settle(&verifier->writer, namer);
}

Error *verifier_update(Verifier *verifier, Binary *const *binaries, LocationNamer namer)
{
    TRY(verifier_survey(verifier, binaries, namer));
    TRY(verifier_judge(verifier, NULL));
    return verifier_settle(verifier, namer);
}

Verifier *verifier_new(ProfileBuilder *builder, unsigned jobs, bool more_may_come)
{
    Verifier *verifier = NEW(Verifier);
    *verifier = (Verifier){.builder = builder, .jobs = jobs, .more_may_come = more_may_come};
    return verifier;
}

void verifier_free(Verifier *verifier)
{
    if (verifier)
        verifier_clear(verifier);
    free(verifier);
}
