#include "analysis/costs/costs.h"

#include "base/map.h"
#include "base/memory.h"
#include "profile/stack_walk.h"

#include <string.h>

/* What the frames so far say of a stack. Equal states share a charge. */
typedef struct {
    Id site, via;
    uint8_t kind, cause;
    bool sealed, is_in_realloc;
} State;

typedef struct {
    const CostRule *rule;
    bool known, is_mine;
} Role;

/* A location's last step from one charge to the next. Most have but one. */
typedef struct {
    uint32_t from; /* plus 1; 0 if there is none yet */
    uint32_t to;
    bool starts_anew; /* it leads there from any state that is not sealed */
    bool is_unnamed;
} Memo;

typedef struct {
    const Profile *profile;
    Costs *costs;
    CostMatcher *matcher;
    Role *roles; /* by function */
    Memo *memos; /* by location */
    Map targets; /* by edge: 1 + an index into `target_rules` */
    VEC(const CostRule *) target_rules;
    Interner numbers;
    VEC(State) states; /* beside the charges */
    U32Vec chain;
} Sorter;

static uint32_t charge_for(Sorter *sorter, State state)
{
    bool is_new;
    uint32_t number = interner_add(&sorter->numbers, &state, sizeof state, &is_new);
    if (is_new) {
        vec_push(&sorter->states, state);
        vec_push(&sorter->costs->charges,
                 (Charge){state.site, state.via, state.kind, state.cause, {0}});
    }
    return number - 1;
}

static const Role *role_of(Sorter *sorter, Id function)
{
    Role *role = &sorter->roles[function];
    if (role->known)
        return role;
    const Analysis *analysis = sorter->costs->analysis;
    const Label *label = &analysis->labels.items[analysis->function_labels[function]];
    const CostRule *rule = cost_rule_for_function(sorter->matcher, function);
    bool is_nowhere = label->kind == LABEL_UNKNOWN &&
                      analysis->profile->modules.items[label->module].kind == MODULE_UNMAPPED;
    bool is_mine =
        function && label->origin == ORIGIN_MINE && label->kind != LABEL_MARKER && !is_nowhere;
    *role = (Role){rule && rule->scope == SCOPE_LIBRARY && is_mine ? NULL : rule, true, is_mine};
    return role;
}

static void apply_rule(State *state, const CostRule *rule)
{
    state->kind = (uint8_t)cost_kind_within(state->kind, rule->kind);
    state->sealed |= rule->scope == SCOPE_SEALED;
    state->is_in_realloc |= rule->scope == SCOPE_SEALED && rule->cause == CAUSE_GROWTH;
    /* Lua and others make every new block with realloc, which hands those to malloc. */
    if (rule->cause == CAUSE_NEW_BLOCK && state->is_in_realloc && state->cause == CAUSE_GROWTH)
        state->cause = CAUSE_NEW_BLOCK;
    else if (rule->cause != CAUSE_NEW_BLOCK && !state->cause && state->kind == rule->kind)
        state->cause = (uint8_t)rule->cause;
}

/* A destructor that somebody wrote is work like any other. One that the compiler wrote is all on
 * one line. */
static bool is_users_work(const Sorter *sorter, const Role *role, const Frame *frame)
{
    if (!role->is_mine || !role->rule)
        return role->is_mine;
    return role->rule->kind == COST_DROPPING && role->rule->scope == SCOPE_DERIVED &&
           frame->line != sorter->profile->functions.items[frame->function].line;
}

/* Returns whether the state before it has ceased to matter. */
static bool enter_frame(Sorter *sorter, State *state, Id id)
{
    const Frame *frame = &sorter->profile->frames.items[id];
    const Role *role = role_of(sorter, frame->function);
    if (!state->sealed && is_users_work(sorter, role, frame)) {
        *state = (State){.site = id};
        return true;
    }
    if (!state->via && (state->site || role->rule) &&
        sorter->profile->functions.items[frame->function].kind != FUNCTION_MARKER)
        state->via = frame->function;
    if (role->rule)
        apply_rule(state, role->rule);
    return false;
}

static uint32_t read_location(Sorter *sorter, uint32_t from, Id location)
{
    Memo *memo = &sorter->memos[location];
    const Profile *profile = sorter->profile;
    U32Vec *chain = &sorter->chain;
    for (Id id = profile->locations.items[location].frame; id;
         id = profile->frames.items[id].caller)
        vec_push(chain, id);
    State state = sorter->states.items[from];
    bool anew = false;
    while (chain->count)
        anew |= enter_frame(sorter, &state, chain->items[--chain->count]);
    Id function = profile_physical_function(profile, location);
    *memo = (Memo){from + 1, charge_for(sorter, state), anew,
                   profile->functions.items[function].kind == FUNCTION_UNKNOWN};
    return memo->to;
}

static inline uint32_t enter_location(Sorter *sorter, uint32_t from, Id location)
{
    const Memo *memo = &sorter->memos[location];
    bool is_known =
        memo->from == from + 1 || (memo->starts_anew && !sorter->states.items[from].sealed);
    return is_known ? memo->to : read_location(sorter, from, location);
}

/* A stripped libc has no symbol for the memcpy that it picks, but the call still names it. */
static uint32_t enter_target(Sorter *sorter, uint32_t from, Id edge)
{
    const char *target = sorter->profile->edges.items[edge].target;
    if (!*target)
        return from;
    uint32_t fresh = (uint32_t)sorter->target_rules.count + 1;
    uint32_t number = map_get_or_put(&sorter->targets, edge, fresh);
    if (number == fresh)
        vec_push(&sorter->target_rules, cost_rule_for_name(sorter->matcher, target));
    const CostRule *rule = sorter->target_rules.items[number - 1];
    if (!rule || rule->scope != SCOPE_SEALED)
        return from;
    State state = sorter->states.items[from];
    apply_rule(&state, rule);
    return charge_for(sorter, state);
}

/* The stack is read in its repaired form, as profile/verdict.h defines it. */
static uint32_t enter_stack(Sorter *sorter, Id id, bool repairs)
{
    const Profile *profile = sorter->profile;
    const Stack *stack = &profile->stacks.items[id];
    const Edge *edge = &profile->edges.items[repairs ? stack->edge : 0];
    uint32_t charge = sorter->costs->charge_of[stack_base(profile, id, repairs)];
    for (uint32_t at = 0; at < edge->inferred_count; at++)
        charge = enter_location(sorter, charge,
                                profile->inferred.items[edge->first_inferred + at].location);
    charge = enter_location(sorter, charge, stack->location);
    if (sorter->memos[stack->location].is_unnamed && edge->verdict != VERDICT_SKID &&
        edge->verdict != VERDICT_IMPOSSIBLE)
        charge = enter_target(sorter, charge, stack->edge);
    return charge;
}

Costs costs_collect(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    Costs costs = {.analysis = analysis, .charge_of = NEW_ARRAY(uint32_t, profile->stacks.count)};
    AUTO_FREE Role *roles = NEW_ARRAY(Role, profile->functions.count);
    AUTO_FREE Memo *memos = NEW_ARRAY(Memo, profile->locations.count);
    Sorter sorter = {.profile = profile,
                     .costs = &costs,
                     .matcher = cost_matcher_new(profile),
                     .roles = roles,
                     .memos = memos};
    charge_for(&sorter, (State){0});
    bool repairs = analysis->shape.stacks == STACKS_REPAIRED;
    EACH_ID (id, &profile->stacks)
        costs.charge_of[id] = enter_stack(&sorter, id, repairs);
    EACH_END (end, analysis)
        amount_add(end_is_work(analysis, end)
                       ? &costs.charges.items[costs.charge_of[end->stack]].amount
                       : &costs.kinds[COST_NONE],
                   end_amount(end));
    VEC_EACH (charge, &costs.charges)
        amount_add(&costs.kinds[charge->kind], charge->amount);

    cost_matcher_free(sorter.matcher);
    map_free(&sorter.targets);
    vec_free(&sorter.target_rules);
    interner_free(&sorter.numbers);
    vec_free(&sorter.states);
    vec_free(&sorter.chain);
    return costs;
}

void costs_free(Costs *costs)
{
    vec_free(&costs->charges);
    free(costs->charge_of);
    *costs = (Costs){0};
}

static int compare_places(const CostSite *a, const CostSite *b)
{
    if (a->label != b->label)
        return COMPARE(a->label, b->label);
    return COMPARE(map_pair(a->file, a->line), map_pair(b->file, b->line));
}

static int by_place_and_callee(const void *left, const void *right)
{
    const CostSite *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : COMPARE(a->via, b->via);
}

static int heaviest_first(const void *left, const void *right)
{
    const CostSite *a = left, *b = right;
    int order = COMPARE(b->amount.weight, a->amount.weight);
    return order ? order : by_place_and_callee(a, b);
}

/* Adds up neighbours of one place, and with `by_callee` of one callee. The heaviest gives `via`.
 * In code without a name, the callee is all that tells places apart. */
static void merge_sites(const Costs *costs, CostSites *sites, bool by_callee)
{
    size_t kept = 0;
    VEC_EACH (site, sites) {
        CostSite *last = &sites->items[kept - !!kept];
        bool is_nameless = costs->analysis->labels.items[site->label].kind == LABEL_UNKNOWN;
        if (!kept || compare_places(last, site) ||
            ((by_callee || is_nameless) && last->via != site->via)) {
            sites->items[kept++] = *site;
            continue;
        }
        if (by_callee) {
            last->via_weight += site->via_weight;
        } else if (site->via_weight > last->via_weight) {
            last->via_weight = site->via_weight;
            last->via = site->via;
        }
        amount_add(&last->amount, site->amount);
    }
    sites->count = kept;
}

CostSite costs_site_of(const Costs *costs, const Charge *charge)
{
    const Analysis *analysis = costs->analysis;
    const Frame *frame = &analysis->profile->frames.items[charge->site];
    return (CostSite){analysis->function_labels[frame->function],
                      analysis->profile->functions.items[frame->function].module,
                      frame->file,
                      frame->line,
                      analysis->labels.items[analysis->function_labels[charge->via]].function,
                      charge->amount,
                      charge->amount.weight};
}

void costs_sites_of(const Costs *costs, const bool *wanted, CostSites *sites)
{
    sites->count = 0;
    for (size_t at = 0; at < costs->charges.count; at++)
        if (wanted[at] && costs->charges.items[at].amount.samples)
            vec_push(sites, costs_site_of(costs, &costs->charges.items[at]));
    vec_sort(sites, by_place_and_callee);
    merge_sites(costs, sites, true);
    merge_sites(costs, sites, false);
    vec_sort(sites, heaviest_first);
}

void costs_sites(const Costs *costs, CostKind kind, CostSites *sites)
{
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, costs->charges.count);
    for (size_t at = 0; at < costs->charges.count; at++)
        wanted[at] = costs->charges.items[at].kind == kind;
    costs_sites_of(costs, wanted, sites);
}

const char *cost_site_name(const Costs *costs, const CostSite *site)
{
    return site->label ? costs->analysis->labels.items[site->label].name : "[outside your code]";
}

void cost_site_describe(const Costs *costs, const CostSite *site, Buffer *out)
{
    const Profile *profile = costs->analysis->profile;
    const Label *label = &costs->analysis->labels.items[site->label];
    if (label->kind != LABEL_FUNCTION) {
        buffer_add(out, path_base_name(profile->modules.items[site->module].path));
        return;
    }
    buffer_add(out, label->name);
    AUTO_FREE char *line =
        string_format("%s:%u", path_base_name(profile->files.items[site->file].path), site->line);
    const char *in_name = strstr(label->name, line); /* as in a closure's */
    if (site->file && site->line && !(in_name && in_name[strlen(line)] == '}'))
        buffer_format(out, ", %s", line);
}

const char *cost_site_via(const Costs *costs, const CostSite *site)
{
    const Analysis *analysis = costs->analysis;
    const Label *label = &analysis->labels.items[analysis->function_labels[site->via]];
    return label->kind == LABEL_FUNCTION && label->origin != ORIGIN_KERNEL ? label->name : NULL;
}

size_t costs_ranking(const Costs *costs, CostKind ranking[COST_KIND_COUNT])
{
    size_t count = 0;
    for (CostKind kind = COST_NONE + 1; kind < COST_KIND_COUNT; kind++) {
        if (!costs->kinds[kind].samples)
            continue;
        size_t at = count++;
        for (; at && costs->kinds[ranking[at - 1]].weight < costs->kinds[kind].weight; at--)
            ranking[at] = ranking[at - 1];
        ranking[at] = kind;
    }
    return count;
}
