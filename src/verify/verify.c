#include "verify/verify.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "binary/namesakes.h"
#include "verify/folded.h"
#include "verify/judge.h"
#include "verify/ledger.h"
#include "verify/skid.h"
#include "verify/survey.h"
#include "verify/truncation.h"

/* How the samples at or below a stack were recorded, and what is known of the stack so far. */
enum {
    BY_FRAME_POINTERS = 1 << 0,
    BY_DWARF = 1 << 1,
    MAY_SKID = 1 << 2, /* a sample ends here, and its address may be older than its stack */
    ALL_JUNK = 1 << 3, /* no frame down to here is in any mapping */
};

typedef struct {
    Profile *profile;
    CodeGraph *graph;
    Ledger ledger;
    uint8_t *facts;    /* by stack id */
    uint32_t *classes; /* by location id: those of one class get the same verdict as callees */
    Interner class_keys;
    Map edges;          /* by the caller's location, and the callee's class and mode */
    Interner rare_keys; /* of edges that depend on the stack above */
    U32Vec rare_edges;
    Map folded_lists; /* by routine: the number of its list in `lists` */
    Interner lists;
} Verifier;

static uint8_t *gather_facts(const Profile *profile)
{
    uint8_t *facts = NEW_ARRAY(uint8_t, profile->stacks.count);
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        Id process = profile->threads.items[total->thread].process;
        CallGraph mode =
            profile->recordings.items[profile->processes.items[process].recording].call_graph;
        if (mode == CALL_GRAPH_DWARF)
            facts[total->stack] |= BY_DWARF | MAY_SKID;
        /* A chain starts at the interrupt's own address, except with AMD's IBS on older kernels. */
        if (mode == CALL_GRAPH_FRAME_POINTER)
            facts[total->stack] |=
                BY_FRAME_POINTERS | (profile->events.items[total->event].precise ? MAY_SKID : 0);
    }
    for (size_t id = profile->stacks.count - 1; id > 0; id--)
        facts[profile->stacks.items[id].parent] |= facts[id] & (BY_FRAME_POINTERS | BY_DWARF);
    return facts;
}

static uint32_t class_of(Verifier *verifier, Id location)
{
    if (!verifier->classes[location]) {
        CodePlace place = code_place(verifier->graph, location);
        uint32_t key[] = {profile_physical_function(verifier->profile, location),
                          place.routine ? place.routine->number : 0,
                          place.location.module,
                          place.location.kind,
                          place.frame,
                          place.is_outermost};
        verifier->classes[location] = interner_add(&verifier->class_keys, key, sizeof key, NULL);
    }
    return verifier->classes[location];
}

/* The functions that share a routine's code, or NULL. */
static const char *folded_functions(Verifier *verifier, const Routine *routine)
{
    if (!routine || !routine->symbol || routine->symbol->aliases < 2)
        return NULL;
    uint32_t number = map_get(&verifier->folded_lists, routine->number);
    if (!number) {
        AUTO_BUFFER Buffer names = {0};
        list_folded_functions(verifier->graph, routine, &names);
        number = interner_add_string(&verifier->lists, buffer_text(&names), NULL);
        map_put(&verifier->folded_lists, routine->number, number);
    }
    const char *list = interner_key(&verifier->lists, number);
    return *list ? list : NULL;
}

static Id add_call_edge(Verifier *verifier, Id from, Id to, bool by_frame_pointers)
{
    CodePlace caller = code_place(verifier->graph, from), callee = code_place(verifier->graph, to);
    Judgement judgement = judge_edge(verifier->graph, &caller, &callee, by_frame_pointers);
    Edge edge = {.verdict = judgement.verdict,
                 .reason = judgement.reason,
                 .caller = from,
                 .callee = to,
                 .target = judgement.verdict == VERDICT_CONFIRMED ? NULL : judgement.target,
                 .aliases = folded_functions(verifier, callee.routine)};
    AUTO_BUFFER Buffer called = {0};
    if (edge.aliases &&
        (edge.verdict == VERDICT_CONFIRMED || edge.reason == REASON_INDIRECT_CALL)) {
        edge.verdict = VERDICT_FOLDED;
        edge.target = binary_called_name(caller.routine->binary, caller.location.address, &called)
                          ? called.data
                          : NULL;
    }
    Id id = ledger_add(&verifier->ledger, edge);
    ledger_infer_route(&verifier->ledger, &judgement.route);
    route_free(&judgement.route);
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
    if (code_place(verifier->graph, callee).is_outermost)
        edge = (Edge){VERDICT_UNVERIFIABLE, REASON_CONTEXT_SWITCH, .callee = callee, .dropped = 1};
    return ledger_add(&verifier->ledger, edge);
}

static Id edge_between(Verifier *verifier, Id from, Id to, bool by_frame_pointers)
{
    uint64_t key = map_pair(from, class_of(verifier, to) << 1 | by_frame_pointers);
    Id id = map_get(&verifier->edges, key);
    if (!id) {
        bool is_cut = location_kind_is_cut(verifier->profile->locations.items[from].kind);
        id = is_cut ? add_cut_edge(verifier, from, to)
                    : add_call_edge(verifier, from, to, by_frame_pointers);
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

/* The stack is the outermost real frame of a chain of frame pointers. Whatever stands above it was
 * read through a register that held something else. */
static Id chain_end_edge(Verifier *verifier, Id stack)
{
    const Stack *stacks = verifier->profile->stacks.items;
    Id callee = stacks[stack].location;
    bool has_junk = stacks[stack].parent != 0;
    Id *id =
        rare_edge(verifier, VERDICT_TRUNCATED, (Id[]){class_of(verifier, callee), has_junk}, 2);
    if (!*id) {
        CodePlace place = code_place(verifier->graph, callee);
        bool is_whole = may_start_thread(verifier->graph, &place);
        Edge edge = {.verdict = is_whole ? VERDICT_UNVERIFIABLE : VERDICT_TRUNCATED,
                     .reason = is_whole ? REASON_CONTEXT_SWITCH : REASON_NO_FRAME_POINTER,
                     .callee = callee,
                     .dropped = has_junk && (place.routine || place.is_outermost || !is_whole)
                                    ? LIMIT_STACK_DEPTH
                                    : 0};
        *id = ledger_add(&verifier->ledger, edge);
        if (!is_whole)
            ledger_infer_marker(&verifier->ledger, LOCATION_CUT_NO_RULE);
    }
    return *id;
}

/* Returns `plain`, the verdict on the stack's top edge alone, unless skid explains it. */
static Id skid_edge(Verifier *verifier, Id stack, Id plain)
{
    Skid skid = explain_by_skid(verifier->graph, stack);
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
        *id = ledger_add(&verifier->ledger, edge);
        verifier->profile->edges.items[*id].target = model.target;
        ledger_infer_as(&verifier->ledger, skid.same_as);
        ledger_infer_route(&verifier->ledger, &skid.route);
    }
    route_free(&skid.route);
    return *id;
}

/* An edge that the code does not explain may be the work of skid, or of a function that reused the
 * frame pointer. */
static Id reconsider(Verifier *verifier, Id stack, Id plain, bool by_frame_pointers)
{
    CodePlace callee = code_place(verifier->graph, verifier->profile->stacks.items[stack].location);
    const Profile *profile = verifier->profile;
    Edge row = profile->edges.items[plain];
    Id edge = plain;
    bool was_read = row.verdict == VERDICT_IMPOSSIBLE || *row.target;
    if (was_read && verifier->facts[stack] & MAY_SKID &&
        callee.location.kind == LOCATION_INSTRUCTION)
        edge = skid_edge(verifier, stack, plain);
    Id module = profile->locations.items[row.caller].module;
    bool is_garbage =
        row.verdict == VERDICT_IMPOSSIBLE || profile->modules.items[module].kind == MODULE_UNMAPPED;
    if (edge == plain && is_garbage && by_frame_pointers && callee.frame == FRAME_ABSENT)
        return chain_end_edge(verifier, stack);
    return edge;
}

static Id verify_stack(Verifier *verifier, Id id)
{
    const Profile *profile = verifier->profile;
    Stack stack = profile->stacks.items[id];
    unsigned modes = verifier->facts[id] & (BY_FRAME_POINTERS | BY_DWARF);
    bool by_frame_pointers = modes == BY_FRAME_POINTERS;
    if (by_frame_pointers && (!stack.parent || verifier->facts[stack.parent] & ALL_JUNK)) {
        const Location *location = &profile->locations.items[stack.location];
        if (!location_kind_is_code(location->kind))
            return 0;
        if (profile->modules.items[location->module].kind != MODULE_UNMAPPED)
            return chain_end_edge(verifier, id);
        verifier->facts[id] |= ALL_JUNK;
    }
    if (!modes || !stack.parent)
        return 0;
    Id caller = profile->stacks.items[stack.parent].location;
    Id edge = edge_between(verifier, caller, stack.location, by_frame_pointers);
    const Edge *row = &profile->edges.items[edge];
    bool is_unexplained = row->verdict == VERDICT_IMPOSSIBLE || row->reason == REASON_NO_CODE;
    return is_unexplained ? reconsider(verifier, id, edge, by_frame_pointers) : edge;
}

/* Frames that every repair drops say nothing about any sample. */
static void forget_garbage(Profile *profile)
{
    AUTO_FREE bool *is_kept = NEW_ARRAY(bool, profile->stacks.count);
    EACH_ID (id, &profile->totals)
        is_kept[profile->totals.items[id].stack] = true;
    for (size_t id = profile->stacks.count - 1; id > 0; id--) {
        Stack *stack = &profile->stacks.items[id];
        if (!is_kept[id])
            stack->edge = 0;
        else if (profile->edges.items[stack->edge].dropped != LIMIT_STACK_DEPTH)
            is_kept[stack->parent] = true;
    }
}

static void verifier_free(Verifier *verifier)
{
    code_graph_free(verifier->graph);
    ledger_free(&verifier->ledger);
    free(verifier->facts);
    free(verifier->classes);
    interner_free(&verifier->class_keys);
    map_free(&verifier->edges);
    interner_free(&verifier->rare_keys);
    vec_free(&verifier->rare_edges);
    map_free(&verifier->folded_lists);
    interner_free(&verifier->lists);
}

Error *verify_profile(ProfileBuilder *builder, Binary *const *binaries, LocationNamer namer,
                      unsigned jobs, const Progress *progress)
{

    Profile *profile = builder->profile;
    SCOPED(verifier_free)
    Verifier verifier = {.profile = profile,
                         .graph = code_graph_new(profile, binaries),
                         .ledger = ledger_open(builder),
                         .facts = gather_facts(profile),
                         .classes = NEW_ARRAY(uint32_t, profile->locations.count)};
    survey_code(verifier.graph, jobs);
    EACH_ID (id, &profile->stacks) {
        if (id % 4096 == 1)
            TRY(progress_update(progress, "checking stacks", id, profile->stacks.count));
        profile->stacks.items[id].edge = verify_stack(&verifier, id);
    }
    forget_garbage(profile);
    TRY(ledger_settle(&verifier.ledger, namer));
    warn_of_truncation(profile);
    return NULL;
}
