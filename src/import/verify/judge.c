#include "import/verify/judge.h"

#include "import/callgraph/link.h"
#include "import/callgraph/pointer.h"
#include "symbols/cfi.h"

#include <string.h>

/* Code that swaps stacks or makes up frames, so that its neighbours are no callers or callees. */
static const char *const switchers[] = {
    "_dl_runtime_resolve*",
    "_dl_runtime_profile*",
    "swapcontext",
    "setcontext",
    "__start_context",
    "__startcontext",
    "jump_fcontext",
    "make_fcontext",
    "ontop_fcontext",
    "__morestack*",
    "runtime.goexit*",
    "runtime.morestack*",
    "runtime.systemstack*",
    "runtime.mcall*",
    "runtime.asyncPreempt*",
    "runtime.sigpanic*",
    "runtime.sigtramp*",
    "runtime.asmcgocall*",
    "runtime.cgocallback*",
    "gogo",
    NULL,
};

/* These end by taking on the registers of a frame further up, and so lose the frames between. */
static const char *const unwinders[] = {"__longjmp*",           "____longjmp_chk",
                                        "_Unwind_Resume*",      "_Unwind_RaiseException",
                                        "_Unwind_ForcedUnwind", NULL};

static const char *const signal_returns[] = {"__restore_rt", "__kernel_rt_sigreturn", NULL};

/* Entry code, which often has no unwind rule to say so. */
static const char *const outermost[] = {"_start",          "_dl_start_user",  "__start_context",
                                        "__startcontext",  "runtime.goexit",  "runtime.goexit.abi0",
                                        "runtime.mstart*", "runtime.rt0_go*", NULL};

/* These call main through a pointer. */
static const char *const main_callers[] = {"__libc_start_call_main", "libc_start_main_stage2",
                                           NULL};

/* The outermost frames that frame pointers reach, since the C library and often Rust's keep none.
 */
static const char *const thread_starts[] = {"main",
                                            "__libc_start_*",
                                            "libc_start_main_stage2",
                                            "start_thread",
                                            "start",
                                            "clone",
                                            "__clone*",
                                            "thread_start",
                                            "_dl_start*",
                                            "_dl_init",
                                            "execute_native_thread_routine*",
                                            NULL};

StackPlace stack_place(CodeGraph *graph, Id location)
{
    StackPlace place = {.location = graph->profile->locations.items[location]};
    place.module_kind = graph->profile->modules.items[place.location.module].kind;
    if (!location_kind_is_code(place.location.kind))
        return place;
    place.routine = routine_at(graph, place.location.module, location_inside(&place.location));
    if (place.routine)
        place.frame = frame_state(place.routine, location_inside(&place.location));
    /* A made-up return address is the first instruction of its function. */
    bool is_inside = place.routine && place.location.address < place.routine->end;
    Routine *entered = is_inside ? place.routine
                                 : routine_at(graph, place.location.module, place.location.address);
    if (entered && routine_is_among(entered, signal_returns))
        place.frame = FRAME_SIGNAL;
    place.is_entry = entered && entered->start == place.location.address;
    const Routine *named = place.routine ? place.routine : entered;
    place.is_outermost = named && routine_is_among(named, outermost);
    return place;
}

Routine *destination_before(CodeGraph *graph, const StackPlace *place)
{
    CallSite *call = place->routine && place->location.kind == LOCATION_RETURN
                         ? routine_call_before(place->routine, place->location.address)
                         : NULL;
    return call ? call_site_destination(graph, place->routine, call) : NULL;
}

static Judgement unverifiable(Reason reason)
{
    return (Judgement){.verdict = VERDICT_UNVERIFIABLE, .reason = reason};
}

/* Why no call instruction can be expected between the two, or be read; else REASON_NONE. */
static Reason find_boundary(const StackPlace *caller, const StackPlace *callee)
{
    if (caller->module_kind == MODULE_KERNEL || callee->module_kind == MODULE_KERNEL)
        return REASON_KERNEL;
    if (caller->location.kind == LOCATION_INSTRUCTION || caller->frame == FRAME_SIGNAL ||
        callee->frame == FRAME_SIGNAL)
        return REASON_SIGNAL;
    if (caller->module_kind == MODULE_JIT || callee->module_kind == MODULE_JIT)
        return REASON_JIT;
    if (caller->is_outermost && !caller->routine)
        return REASON_CONTEXT_SWITCH;
    return (caller->routine || caller->is_entry) && callee->routine ? REASON_NONE : REASON_NO_CODE;
}

static bool is_switcher(const Routine *routine)
{
    return routine && routine->symbol &&
           (routine_is_among(routine, switchers) || routine_is_among(routine, unwinders) ||
            routine_is_among(routine, routine_architecture(routine)->switchers));
}

bool place_unwinds(CodeGraph *graph, const StackPlace *place)
{
    Routine *destination = destination_before(graph, place);
    const char *called = destination ? destination_name(graph, destination) : NULL;
    return (called && text_starts_with(called, "_Unwind_R")) ||
           (place->routine && routine_is_among(place->routine, unwinders));
}

static Judgement context_switch(const Routine *callee)
{
    Judgement judgement = unverifiable(REASON_CONTEXT_SWITCH);
    if (routine_is_among(callee, unwinders))
        vec_push(&judgement.route.waypoints, (Waypoint){0});
    return judgement;
}

static Judgement judge_without_call(CodeGraph *graph, const StackPlace *caller,
                                    const Routine *callee)
{
    if (caller->routine && (caller->routine->has_data || caller->routine->kind != ROUTINE_CODE))
        return unverifiable(REASON_NO_CODE);
    Routine *entered = routine_at(graph, caller->location.module, caller->location.address);
    if (is_switcher(caller->routine) || is_switcher(callee) || is_switcher(entered))
        return context_switch(callee);
    return (Judgement){.verdict = VERDICT_IMPOSSIBLE, .reason = REASON_NO_CALL};
}

static Judgement repair(Verdict verdict, Route route)
{
    Reason reason = route.outcome == ROUTE_ONE    ? REASON_ONE_PATH
                    : route.outcome == ROUTE_MANY ? REASON_MANY_PATHS
                                                  : REASON_INDIRECT_PATH;
    return (Judgement){.verdict = verdict,
                       .reason = reason,
                       .route = route,
                       .basis = route.rests_on_samples ? BASIS_SAMPLES : BASIS_CODE};
}

static Judgement missing_caller(Verdict verdict)
{
    Route route = {.outcome = ROUTE_POINTER};
    vec_push(&route.waypoints, (Waypoint){0});
    return repair(verdict, route);
}

/* One call, and what is known of both its ends. */
typedef struct {
    CodeGraph *graph;
    RouteStart start;
    Routine *callee;
    bool is_linked;
    bool must_skip, may_skip; /* the walk passed, or may have passed, over a caller */
    bool is_frame_unknown;
} Call;

static Judgement confirmed(const Call *call)
{
    return (Judgement){.verdict = VERDICT_CONFIRMED,
                       .reason = call->is_linked ? REASON_LINKED_CALL : REASON_DIRECT_CALL};
}

static bool is_lazy_binding(const Call *call)
{
    const Module *module = &call->graph->profile->modules.items[call->callee->module];
    return call->is_linked && (call->callee->kind == ROUTINE_STUB ||
                               text_starts_with(path_base_name(module->path), "ld-"));
}

static Judgement judge_without_route(const Call *call, bool lost)
{
    if (is_lazy_binding(call) || is_switcher(call->callee) || is_switcher(call->start.destination))
        return context_switch(call->callee);
    bool is_nameless_part =
        !call->callee->symbol && frame_is_open(call->callee, call->callee->start);
    if (call->must_skip && is_nameless_part)
        return missing_caller(VERDICT_SKIPPED_CALLER);
    if (lost || is_nameless_part)
        return unverifiable(REASON_NO_CODE);
    return (Judgement){.verdict = VERDICT_IMPOSSIBLE, .reason = REASON_NO_PATH};
}

static Judgement judge_pointer_call(const Call *call)
{
    RouteStart start = call->start;
    start.destination = &call->graph->pointer;
    Route route = route_find(call->graph, &start, call->callee,
                             call->must_skip ? ROUTE_PAST_FRAME : ROUTE_BY_JUMPS);
    bool is_found = route.outcome == ROUTE_POINTER;
    if (is_found && route.waypoints.count) {
        Judgement judgement =
            repair(call->must_skip ? VERDICT_SKIPPED_CALLER : VERDICT_TAIL_CALL, route);
        judgement.depends_on_pointer =
            !call->must_skip && (route.rests_on_samples || route_has_gap(&route));
        return judgement;
    }
    route_free(&route);
    if (is_found && !call->must_skip)
        return (Judgement){.verdict = VERDICT_UNVERIFIABLE,
                           .reason = REASON_INDIRECT_CALL,
                           .depends_on_pointer = routine_has_entrances(call->graph, call->callee)};
    return call->may_skip ? missing_caller(VERDICT_SKIPPED_CALLER)
                          : judge_without_route(call, false);
}

static Route take(Route *route)
{
    Route taken = *route;
    *route = (Route){0};
    return taken;
}

static Judgement weigh_routes(const Call *call, Route *jumps, Route *skips)
{
    bool is_callee = jumps->outcome == ROUTE_ONE && !jumps->waypoints.count;
    if (call->must_skip && skips->outcome >= (is_callee ? ROUTE_MANY : ROUTE_POINTER))
        return repair(VERDICT_SKIPPED_CALLER, take(skips));
    if (is_callee)
        return confirmed(call);
    if (jumps->outcome >= ROUTE_MANY)
        return repair(VERDICT_TAIL_CALL, take(jumps));
    if (skips->outcome >= ROUTE_MANY)
        return repair(VERDICT_SKIPPED_CALLER, take(skips));
    if (call->start.destination->kind == ROUTINE_CHOICE && !call->start.destination->symbol)
        return judge_pointer_call(call);
    bool is_skip = call->must_skip ? skips->outcome == ROUTE_LOST
                                   : call->is_frame_unknown && skips->outcome == ROUTE_POINTER &&
                                         jumps->outcome != ROUTE_POINTER;
    if (is_skip && !is_lazy_binding(call))
        return repair(VERDICT_SKIPPED_CALLER, take(skips));
    if (jumps->outcome == ROUTE_POINTER && !is_switcher(call->callee))
        return repair(VERDICT_TAIL_CALL, take(jumps));
    return judge_without_route(call, jumps->outcome == ROUTE_LOST);
}

static Judgement judge_bound_call(const Call *call)
{
    SCOPED(route_free)
    Route jumps = route_find(call->graph, &call->start, call->callee, ROUTE_BY_JUMPS);
    SCOPED(route_free) Route skips = {0};
    if (call->must_skip || (call->may_skip && jumps.outcome < ROUTE_MANY))
        skips = route_find(call->graph, &call->start, call->callee, ROUTE_PAST_FRAME);
    return weigh_routes(call, &jumps, &skips);
}

static Routine *main_of(CodeGraph *graph, Id module)
{
    Binary *binary = graph->modules[module].is_sampled ? graph->binaries[module] : NULL;
    const Symbol *main =
        binary && binary_entry(binary) ? binary_function_named(binary, "main") : NULL;
    return main ? routine_at(graph, module, main->start) : NULL;
}

/* The C library's call through a pointer is the call of main, if it is clear which main. */
static Routine *main_called_by(CodeGraph *graph, const Routine *caller, const Routine *callee)
{
    if (!routine_is_among(caller, main_callers))
        return NULL;
    Routine *found = main_of(graph, callee->module);
    if (found)
        return found;
    EACH_ID (module, &graph->profile->modules) {
        Routine *main = main_of(graph, module);
        if (main && found)
            return NULL;
        found = main ? main : found;
    }
    return found;
}

Judgement judge_edge(CodeGraph *graph, const StackPlace *caller, const StackPlace *callee,
                     const Circumstances *circumstances)
{
    bool by_frame_pointers = circumstances->by_frame_pointers;
    Reason boundary = find_boundary(caller, callee);
    if (boundary)
        return unverifiable(boundary);
    CallSite *site =
        caller->routine ? routine_call_before(caller->routine, caller->location.address) : NULL;
    if (!site)
        return judge_without_call(graph, caller, callee->routine);

    Call call = {.graph = graph,
                 .start = {caller->location.module,
                           call_site_destination(graph, caller->routine, site),
                           circumstances->seen},
                 .callee = callee->routine};
    call.is_linked = site->instruction.direct ? call.start.destination->kind == ROUTINE_STUB
                                              : call.start.destination->kind != ROUTINE_POINTER;
    call.must_skip = by_frame_pointers && callee->frame == FRAME_ABSENT;
    /* Without a row the unwinder follows the frame pointer too; and a row may miss an epilogue. */
    call.is_frame_unknown = callee->frame == FRAME_UNKNOWN;
    call.may_skip = call.must_skip || call.is_frame_unknown ||
                    (by_frame_pointers && callee->location.kind == LOCATION_INSTRUCTION);
    if (call.start.destination->kind != ROUTINE_POINTER) {
        Judgement judgement = judge_bound_call(&call);
        judgement.target = destination_name(graph, call.start.destination);
        return judgement;
    }

    if (circumstances->argument) {
        call.start.destination = circumstances->argument;
        Judgement judgement = judge_bound_call(&call);
        judgement.basis = BASIS_ARGUMENT;
        judgement.reason = REASON_INDIRECT_PATH;
        return judgement.route.waypoints.count ? judgement : unverifiable(REASON_INDIRECT_CALL);
    }
    Call of_main = call;
    of_main.start.destination = main_called_by(graph, caller->routine, callee->routine);
    if (of_main.start.destination) {
        Judgement judgement = judge_bound_call(&of_main);
        judgement.target = "main";
        if (judgement.route.waypoints.count)
            return judgement;
        route_free(&judgement.route);
        if (judgement.verdict == VERDICT_CONFIRMED)
            return unverifiable(REASON_INDIRECT_CALL);
    }
    return judge_pointer_call(&call);
}

static bool starts_rust_thread(const char *symbol)
{
    return strstr(symbol, "3std") &&
           (strstr(symbol, "lang_start") || strstr(symbol, "thread_start"));
}

/* The C library's start-up code never returns. That of std::thread makes two virtual calls, to run
 * the task and to delete it, and does nothing else. */
static bool is_stripped_thread_start(const Module *module, Routine *routine)
{
    routine_sweep(routine);
    if (module_is_c_library(module))
        return !routine->returns;
    size_t virtual_calls = 0;
    VEC_EACH (site, &routine->sites)
        virtual_calls += site->instruction.flow == FLOW_CALL && !site->instruction.direct;
    return text_starts_with(path_base_name(module->path), "libstdc++") && virtual_calls == 2 &&
           routine->end - routine->start < 80;
}

bool may_start_thread(const CodeGraph *graph, const StackPlace *place)
{
    Routine *routine = place->routine;
    if (place->is_outermost)
        return true;
    if (!routine)
        return place->module_kind != MODULE_JIT && place->module_kind != MODULE_VDSO;
    const CfiRow *row = cfi_row(routine->binary, location_inside(&place->location));
    if (row && row->return_address.kind == CFI_UNDEFINED)
        return true;
    if (routine->symbol)
        return routine_is_among(routine, thread_starts) ||
               starts_rust_thread(routine->symbol->name);
    return is_stripped_thread_start(&graph->profile->modules.items[routine->module], routine);
}
