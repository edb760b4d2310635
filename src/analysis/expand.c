/* Turns the selected stacks into links. Each distinct stack of each group is expanded once, from
 * its parent's result, and each location's inline chain is worked out once. */
#include "analysis/internal.h"
#include "base/memory.h"

enum {
    RANK_DEPTH_BITS = 11,
    RANK_OWN_LOCATION = 1 << 15, /* after any inferred one */
    RANK_LAST = (1 << 28) - 1,
    STAGE_DROPPED = LIMIT_FOCUS_STEPS + 1,
    TOTALS_PER_UPDATE = 1 << 14,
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
        .inlined_away = inlined && analysis->shape.inlining == INLINE_OFF,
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

/* Past the limit it adds nothing; links_expand notices. */
static inline LinkId add_link(Analysis *analysis, Link link)
{
    return analysis->links.count < LIMIT_SHOWN_FRAMES ? table_add(&analysis->links, link) : 0;
}

/* `pattern` has what the location's links share, and in `first_marks` go the first one's own. */
static inline Position add_location(Expander *expander, Position position, Link pattern,
                                    uint16_t first_marks)
{
    Pieces *pieces = &expander->locations[pattern.location];
    if (!pieces->known)
        *pieces = make_pieces(expander, pattern.location);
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
        Link link = pattern;
        link.parent = position.link;
        link.label = piece->label;
        link.frame = piece->frame;
        link.rank += piece->depth;
        link.marks |= piece->marks | first_marks;
        if (position.stage < expander->focus_count)
            link.marks |= MARK_OUTSIDE;
        if (is_focus)
            link.marks &= (uint16_t)~MARK_LIBRARY;
        position.link = add_link(expander->analysis, link);
        first_marks = 0;
    }
    return position;
}

static Position add_stack(Expander *expander, Id id)
{
    const Profile *profile = expander->profile;
    const Stack *stack = &profile->stacks.items[id];
    const Edge *edge = &profile->edges.items[stack->edge];
    const uint8_t *suspicions = expander->analysis->cache->catalog->suspicions;
    uint16_t first_marks = suspicions && suspicions[id] ? MARK_SUSPICIOUS | MARK_RECURSIVE : 0;
    uint16_t verdict = (uint16_t)(stack->edge ? (edge->verdict + 1) << MARK_VERDICT_SHIFT : 0);
    Link link = {.stack = id};

    Id base = stack->parent;
    if (expander->repairs && edge->dropped) {
        for (uint32_t left = edge->dropped; left && base; left--)
            base = profile->stacks.items[base].parent;
        first_marks = MARK_REPAIRED;
        expander->leaves_gaps = true;
    }
    Position position = expander->stacks[base].position;
    for (uint32_t at = 0; expander->repairs && at < edge->inferred_count; at++) {
        link.location = profile->inferred.items[edge->first_inferred + at].location;
        link.rank = at << RANK_DEPTH_BITS;
        link.marks = MARK_INFERRED;
        position = add_location(expander, position, link, verdict);
    }
    link.location = stack->location;
    link.rank = RANK_OWN_LOCATION << RANK_DEPTH_BITS;
    link.marks = MARK_RECORDED;
    return add_location(expander, position, link, first_marks | verdict);
}

static Position reach_stack(Expander *expander, Id stack)
{
    StackState *states = expander->stacks;
    U32Vec *pending = &expander->pending;
    for (Id id = stack; states[id].turn != expander->turn;
         id = expander->profile->stacks.items[id].parent)
        vec_push(pending, id);
    while (pending->count) {
        Id id = pending->items[--pending->count];
        states[id] = (StackState){expander->turn, add_stack(expander, id)};
    }
    return states[stack].position;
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
        leaf = add_link(analysis, link);
        if (leaf)
            map_put(&expander->empty_leaves, parent, leaf);
    }
    return leaf;
}

static LinkId leaf_of(Expander *expander, Id total)
{
    Position position = reach_stack(expander, expander->profile->totals.items[total].stack);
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
    LinkId link = label ? add_link(expander->analysis, (Link){.label = label, .rank = 1}) : 0;
    expander->stacks[0] = (StackState){++expander->turn, {.link = link}};
}

/* The selected totals, those of each group together. */
static U32Vec totals_by_group(const Analysis *analysis, const LabelId *groups)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, analysis->labels.count + 1);
    EACH_ID (id, &profile->totals)
        if (analysis->selection.amounts[id].samples)
            starts[groups[profile->totals.items[id].thread] + 1]++;
    for (size_t label = 0; label < analysis->labels.count; label++)
        starts[label + 1] += starts[label];
    U32Vec totals = {0};
    vec_resize(&totals, starts[analysis->labels.count]);
    EACH_ID (id, &profile->totals)
        if (analysis->selection.amounts[id].samples)
            totals.items[starts[groups[profile->totals.items[id].thread]]++] = id;
    return totals;
}

static Error *expand_totals(Expander *expander, const Progress *progress)
{
    Analysis *analysis = expander->analysis;
    AUTO_FREE LabelId *groups = labels_for_groups(analysis);
    AUTO_VEC U32Vec totals = totals_by_group(analysis, groups);
    LabelId current = 0;
    for (size_t at = 0; at < totals.count; at++) {
        Id total = totals.items[at];
        LabelId group = groups[expander->profile->totals.items[total].thread];
        if (!at || group != current)
            start_group(expander, current = group);
        analysis->leaves[total] = leaf_of(expander, total);
        if (analysis->links.count >= LIMIT_SHOWN_FRAMES)
            return error_new("the view has more than %s distinct frames; narrow it with --group "
                             "none, --inline off, --thread or --time",
                             text_count(LIMIT_SHOWN_FRAMES).text);
        if (at % TOTALS_PER_UPDATE == 0)
            TRY(progress_update(progress, "shaping", at, totals.count));
    }
    return NULL;
}

Error *links_expand(Analysis *analysis, const Progress *progress)
{
    const Profile *profile = analysis->profile;
    Expander expander = {.analysis = analysis,
                         .profile = profile,
                         .repairs = analysis->shape.stacks == STACKS_REPAIRED};
    TRY(rules_new(analysis, &expander.rules));
    expander.focus_count = rules_focus_count(expander.rules);
    expander.locations = NEW_ARRAY(Pieces, profile->locations.count);
    expander.stacks = NEW_ARRAY(StackState, profile->stacks.count);
    analysis->leaves = NEW_ARRAY(LinkId, profile->totals.count);
    vec_reserve(&analysis->links, profile->stacks.count * 2);
    vec_push(&analysis->links, (Link){0});

    Error *error = expand_totals(&expander, progress);
    rules_free(expander.rules);
    free(expander.locations);
    free(expander.stacks);
    vec_free(&expander.pieces);
    vec_free(&expander.pending);
    vec_free(&expander.chain);
    map_free(&expander.empty_leaves);
    if (error)
        return error;
    if (analysis->shape.library == LIBRARY_FOLD)
        links_fold(analysis);
    if (analysis->shape.library == LIBRARY_FOLD || expander.leaves_gaps)
        links_prune(analysis);
    return NULL;
}
