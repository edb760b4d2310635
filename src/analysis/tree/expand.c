#include "analysis/tree/expand.h"

#include "analysis/tree/fold.h"
#include "analysis/tree/links.h"
#include "analysis/tree/reshape.h"
#include "analysis/tree/rules.h"
#include "base/memory.h"
#include "profile/stack_walk.h"

enum {
    RANK_DEPTH_BITS = 11,
    RANK_OWN_LOCATION = 1 << 15, /* after any inferred one */
    RANK_LAST = (1 << 28) - 1,
    STAGE_DROPPED = LIMIT_FOCUS_STEPS + 1,
    TOTALS_PER_UPDATE = 1 << 14,
    LOOK_AHEAD = 8,
};

/* A frame of a location that is shown or can start a focus. */
typedef struct {
    Id frame;
    LabelId label;
    uint32_t focuses;
    uint16_t marks;
    uint16_t depth;
    bool hidden, inlined_away;
} Piece;

typedef struct {
    uint32_t first;
    uint16_t count;
    bool known, dropped;
} Pieces;

/* Where a stack has got to. */
typedef struct {
    LinkId link;
    uint32_t stage; /* the focus steps passed, or STAGE_DROPPED */
} Position;

typedef struct {
    uint32_t turn; /* the group for which `position` holds */
    Position position;
} StackState;

typedef struct {
    Analysis *analysis;
    const Profile *profile;
    Rules *rules;
    uint32_t focus_count;
    bool repairs;
    VEC(Piece) pieces;
    Pieces *locations;
    StackState *stacks;
    uint32_t turn;
    U32Vec pending, chain;
    Map empty_leaves; /* by group link */
    bool leaves_gaps; /* some links may get no sample */
} Expander;

static void add_piece(Expander *expander, const Location *location, Id frame, uint16_t depth,
                      Pieces *pieces)
{
    Analysis *analysis = expander->analysis;
    Id function = expander->profile->frames.items[frame].function;
    uint32_t kind = expander->profile->functions.items[function].kind;
    LabelId label = kind == FUNCTION_UNKNOWN ? label_for_address(analysis, location, function)
                                             : analysis->function_labels[function];
    Rule rule = rules_apply(expander->rules, function, label);
    bool inlined = depth && kind != FUNCTION_MARKER;
    Piece piece = {
        .frame = frame,
        .label = label,
        .focuses = rule.focuses,
        .marks = (inlined ? MARK_INLINED : MARK_PHYSICAL) | (rule.unfolded ? MARK_UNFOLDED : 0) |
                 (rule.origin != ORIGIN_MINE ? MARK_LIBRARY : 0),
        .depth = depth,
        .hidden = rule.hidden,
        .inlined_away = depth && analysis->shape.inlining == INLINE_OFF,
    };
    pieces->dropped |= rule.dropped;
    if (piece.focuses || !(piece.hidden || piece.inlined_away)) {
        vec_push(&expander->pieces, piece);
        pieces->count++;
    }
}

static Pieces make_pieces(Expander *expander, Id id)
{
    const Location *location = &expander->profile->locations.items[id];
    Pieces pieces = {.first = (uint32_t)expander->pieces.count, .known = true};
    if (location_kind_is_cut(location->kind) && !expander->repairs)
        return pieces;
    U32Vec *chain = &expander->chain;
    for (Id frame = location->frame; frame; frame = expander->profile->frames.items[frame].caller)
        vec_push(chain, frame);
    for (uint16_t depth = 0; chain->count; depth++)
        add_piece(expander, location, chain->items[--chain->count], depth, &pieces);
    return pieces;
}

/* Past the limit it gives the last link again, and links_expand fails. */
static inline LinkId add_link(Analysis *analysis)
{
    vec_reserve(&analysis->links, analysis->links.count + 1);
    analysis->links.count += analysis->links.count < LIMIT_SHOWN_FRAMES;
    return (LinkId)analysis->links.count - 1;
}

/* All of the location's links get `marks`, and the first gets `first_marks` too. */
static inline Position add_location(Expander *expander, Position position, Id stack, Id location,
                                    uint32_t rank, uint16_t marks, uint16_t first_marks)
{
    Pieces *pieces = &expander->locations[location];
    if (!pieces->known)
        *pieces = make_pieces(expander, location);
    if (pieces->dropped || position.stage == STAGE_DROPPED) {
        expander->leaves_gaps = true;
        return (Position){.stage = STAGE_DROPPED};
    }
    for (uint32_t at = pieces->first; at < pieces->first + pieces->count; at++) {
        const Piece *piece = &expander->pieces.items[at];
        bool is_focus = false;
        while (position.stage < expander->focus_count && piece->focuses >> position.stage & 1) {
            position.stage++;
            is_focus = true;
        }
        if (piece->hidden || (piece->inlined_away && !is_focus))
            continue;
        uint16_t link_marks = marks | piece->marks | first_marks;
        if (position.stage < expander->focus_count)
            link_marks |= MARK_OUTSIDE;
        if (is_focus)
            link_marks &= (uint16_t)~MARK_LIBRARY;
        LinkId id = add_link(expander->analysis);
        expander->analysis->links.items[id] = (Link){.parent = position.link,
                                                     .label = piece->label,
                                                     .frame = piece->frame,
                                                     .location = location,
                                                     .stack = stack,
                                                     .rank = rank + piece->depth,
                                                     .marks = link_marks};
        position.link = id;
        first_marks = 0;
    }
    return position;
}

/* The stack whose frames come before this one's. */
static inline Id base_of(const Expander *expander, Id id)
{
    const Profile *profile = expander->profile;
    return expander->repairs ? repaired_parent(profile, id) : profile->stacks.items[id].parent;
}

static Position add_stack(Expander *expander, Position position, Id id)
{
    const Profile *profile = expander->profile;
    const Stack *stack = &profile->stacks.items[id];
    const Edge *edge = &profile->edges.items[stack->edge];
    const uint8_t *suspicions = expander->analysis->cache->catalog->suspicions;
    uint16_t first_marks = suspicions && suspicions[id] ? MARK_SUSPICIOUS | MARK_RECURSIVE : 0;
    uint16_t verdict = (uint16_t)(stack->edge ? (edge->verdict + 1) << MARK_VERDICT_SHIFT : 0);

    if (expander->repairs && edge->dropped && edge->verdict == VERDICT_SKID)
        first_marks = MARK_REPAIRED;
    for (uint32_t at = 0; expander->repairs && at < edge->inferred_count; at++) {
        Id location = profile->inferred.items[edge->first_inferred + at].location;
        position = add_location(expander, position, id, location, at << RANK_DEPTH_BITS,
                                MARK_INFERRED, verdict);
    }
    return add_location(expander, position, id, stack->location,
                        RANK_OWN_LOCATION << RANK_DEPTH_BITS, MARK_RECORDED, first_marks | verdict);
}

/* Stacks come in order of their ids, but what they refer to is scattered. Unless this is inlined
 * early, gcc finds that it has no effect and removes it. */
__attribute__((always_inline)) static inline void prefetch_after(const Expander *expander, Id id)
{
    const Profile *profile = expander->profile;
    if (id + 2 * LOOK_AHEAD >= profile->stacks.count)
        return;
    const Stack *far = &profile->stacks.items[id + 2 * LOOK_AHEAD], *near = far - LOOK_AHEAD;
    __builtin_prefetch(&profile->edges.items[far->edge]);
    __builtin_prefetch(&profile->edges.items[far->edge].inferred_count);
    __builtin_prefetch(&expander->locations[far->location]);
    __builtin_prefetch(&profile->inferred.items[profile->edges.items[near->edge].first_inferred]);
    __builtin_prefetch(&expander->pieces.items[expander->locations[near->location].first]);
}

static Position reach_stack(Expander *expander, Id stack)
{
    StackState *states = expander->stacks;
    U32Vec *pending = &expander->pending;
    for (; states[stack].turn != expander->turn; stack = base_of(expander, stack))
        vec_push(pending, stack);
    Position position = states[stack].position;
    while (pending->count) {
        Id id = pending->items[--pending->count];
        prefetch_after(expander, id);
        position = add_stack(expander, position, id);
        states[id] = (StackState){expander->turn, position};
    }
    return position;
}

/* Samples with no frame to show still need a row, or the lists would not add up. */
static LinkId empty_leaf(Expander *expander, LinkId parent)
{
    LinkId leaf = map_get(&expander->empty_leaves, parent);
    if (!leaf) {
        Analysis *analysis = expander->analysis;
        Link link = {.parent = parent,
                     .label = label_for_text(analysis, LABEL_MARKER, "[no frames]", NULL),
                     .stack = (Id)expander->profile->stacks.count,
                     .rank = RANK_LAST,
                     .marks = MARK_PHYSICAL | MARK_RECORDED};
        leaf = add_link(analysis);
        analysis->links.items[leaf] = link;

        map_put(&expander->empty_leaves, parent, leaf);
    }
    return leaf;
}

static LinkId leaf_of(Expander *expander, Id stack)
{
    Position position = reach_stack(expander, stack);
    if (position.stage != expander->focus_count) {
        expander->leaves_gaps = true;
        return 0;
    }
    const Link *link = &expander->analysis->links.items[position.link];
    if (!link->frame || link->marks & MARK_OUTSIDE)
        return empty_leaf(expander, position.link);
    return position.link;
}

static void start_group(Expander *expander, LabelId label)
{
    LinkId link = label ? add_link(expander->analysis) : 0;
    if (link)
        expander->analysis->links.items[link] = (Link){.label = label, .rank = 1};
    expander->stacks[0] = (StackState){++expander->turn, {.link = link}};
}

/* Makes an end for each selected total, by group and then by stack, with the stack in place of the
 * link. Returns, by label, where the group's ends stop; the caller frees. */
static uint32_t *list_ends(Analysis *analysis)
{
    AUTO_FREE LabelId *groups = labels_for_groups(analysis);
    AUTO_FREE LabelId *by_tags = labels_for_tags(analysis);
    const Profile *profile = analysis->profile;
    const StackTotal *totals = profile->totals.items;
    const Amount *amounts = analysis->selection.amounts;
    uint32_t *stops = NEW_ARRAY(uint32_t, analysis->labels.count + 1);
    EACH_ID (id, &profile->totals)
        stops[(by_tags ? by_tags[totals[id].tags] : groups[totals[id].thread]) + 1] +=
            amounts[id].samples != 0;
    for (size_t label = 0; label < analysis->labels.count; label++)
        stops[label + 1] += stops[label];

    AnalysisCache *cache = analysis->cache;
    vec_reserve(&cache->ends, stops[analysis->labels.count]);
    cache->ends.count = stops[analysis->labels.count];
    const TotalKey *keys = cache->catalog->by_stack;
    for (size_t at = 0; at + 1 < profile->totals.count; at++) {
        __builtin_prefetch(
            &amounts[keys[MIN(at + 2 * LOOK_AHEAD, profile->totals.count - 1)].total]);
        TotalKey key = keys[at];
        LabelId group = by_tags ? by_tags[totals[key.total].tags] : groups[key.thread];
        if (amounts[key.total].samples)
            cache->ends.items[stops[group]++] = (End){key.total, key.stack, amounts[key.total]};
    }
    return stops;
}

static Error *expand_totals(Expander *expander, const Progress *progress)
{
    Analysis *analysis = expander->analysis;
    AUTO_FREE uint32_t *stops = list_ends(analysis);
    End *ends = analysis->cache->ends.items;
    size_t count = analysis->cache->ends.count, kept = 0;
    LabelId group = 0;
    for (size_t at = 0; at < count; at++) {
        if (!at || at == stops[group]) {
            while (at == stops[group])
                group++;
            start_group(expander, group);
        }
        ends[kept] = ends[at];
        ends[kept].link = leaf_of(expander, ends[at].link);
        kept += ends[kept].link != 0;
        if (analysis->links.count >= LIMIT_SHOWN_FRAMES)
            return error_new("the view has more than %s distinct frames; narrow it with --group "
                             "none, --inline off, --thread or --time",
                             text_count(LIMIT_SHOWN_FRAMES).text);
        if (at % TOTALS_PER_UPDATE == 0)
            TRY(progress_update(progress, "shaping", at, count));
    }
    analysis->cache->ends.count = kept;
    return NULL;
}

Error *links_expand(Analysis *analysis, const Progress *progress)
{
    const Profile *profile = analysis->profile;
    Expander expander = {.analysis = analysis,
                         .profile = profile,
                         .repairs = analysis->shape.stacks == STACKS_REPAIRED};
    TRY(rules_new(analysis, progress, &expander.rules));
    expander.focus_count = rules_focus_count(expander.rules);
    expander.locations = NEW_ARRAY(Pieces, profile->locations.count);
    expander.stacks = NEW_ARRAY(StackState, profile->stacks.count);
    analysis->leaves = NEW_ARRAY(LinkId, profile->totals.count);
    vec_reserve(&analysis->links, profile->stacks.count * 3); /* untouched pages cost nothing */
    vec_push(&analysis->links, (Link){0});
    vec_reserve(&expander.pieces, profile->locations.count);

    Error *error = expand_totals(&expander, progress);
    if (!error)
        error = rules_check(expander.rules);
    rules_free(expander.rules);
    free(expander.locations);
    free(expander.stacks);
    vec_free(&expander.pieces);
    vec_free(&expander.pending);
    vec_free(&expander.chain);
    map_free(&expander.empty_leaves);
    if (error)
        return error;
    if (expander.leaves_gaps)
        links_prune(analysis);
    if (analysis->shape.library == LIBRARY_FOLD)
        links_fold(analysis);
    VEC_EACH (end, &analysis->cache->ends)
        analysis->leaves[end->total] = end->link;
    return NULL;
}
