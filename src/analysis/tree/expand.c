#include "analysis/tree/expand.h"

#include "analysis/tree/ends.h"
#include "analysis/tree/fold.h"
#include "analysis/tree/links.h"
#include "base/bisect.h"
#include "base/memory.h"
#include "profile/stack_walk.h"

enum {
    RANK_DEPTH_BITS = 11,
    RANK_OWN_LOCATION = 1 << 15, /* after any inferred one */
    RANK_LAST = (1 << 28) - 1,
    TIPS_PER_UPDATE = 1 << 14,
    LOOK_AHEAD = 8,
};

/* A range of ends, and the link that they have reached: that of their stack, or a bud. */
typedef struct {
    uint32_t first, stop;
    LinkId link;
    uint32_t first_part, part_count; /* the tips that a bud has grown into */
    bool is_bud;
} Tip;

/* Where a stack has got to. */
typedef struct {
    Id stack;
    LinkId link;
    uint32_t stage; /* the focus steps passed */
} Position;

struct Expander {
    Analysis *analysis;
    const Profile *profile;
    const Extent *extents;
    const End *ends;
    bool repairs, skips, is_complete;
    Pieces pieces;
    Folder *folder;    /* NULL unless libraries are folded */
    VEC(Tip) tips;     /* the parts of tip 0 are the groups */
    U32Vec first_tips; /* by link: the first that was at or below it when it was made */
    uint64_t most_links, climbs;

    VEC(Position) path;
    U32Vec pending;
    Map empty_leaves; /* by parent */
};

/* Past the limit it gives the last link again, and expand_start fails. */
static inline LinkId add_link(Analysis *analysis, Link link)
{
    vec_reserve(&analysis->links, analysis->links.count + 1);
    analysis->links.count += analysis->links.count < LIMIT_SHOWN_FRAMES;
    vec_last(&analysis->links) = link;
    return (LinkId)analysis->links.count - 1;
}

/* All of the location's links get `marks`, and the first gets `first_marks` too. */
static inline Position add_location(Expander *expander, Position position, Id location,
                                    uint32_t rank, uint16_t marks, uint16_t first_marks)
{
    const Pieces *pieces = &expander->pieces;
    PieceRun run = pieces->locations[location];
    for (uint32_t at = run.first; at < run.first + run.count; at++) {
        const Piece *piece = &pieces->all.items[at];
        uint32_t before = position.stage;
        position.stage = piece_stage_after(piece, before);
        bool is_focus = position.stage != before;
        if (piece->hidden || (piece->inlined_away && !is_focus))
            continue;
        uint16_t link_marks = marks | piece->marks | first_marks;
        if (position.stage < pieces->focus_count)
            link_marks |= MARK_OUTSIDE;
        if (is_focus)
            link_marks &= (uint16_t)~MARK_LIBRARY;
        position.link = add_link(expander->analysis, (Link){.parent = position.link,
                                                            .label = piece->label,
                                                            .frame = piece->frame,
                                                            .location = location,
                                                            .stack = position.stack,
                                                            .rank = rank + piece->depth,
                                                            .marks = link_marks});
        first_marks = 0;
    }
    return position;
}

static Position add_stack(Expander *expander, Position position, Id id)
{
    const Profile *profile = expander->profile;
    const Stack *stack = &profile->stacks.items[id];
    const Edge *edge = &profile->edges.items[stack->edge];
    const uint8_t *suspicions = expander->analysis->cache->catalog->suspicions;
    uint16_t first_marks = suspicions && suspicions[id] ? MARK_SUSPICIOUS | MARK_RECURSIVE : 0;
    uint16_t verdict = (uint16_t)(stack->edge ? (edge->verdict + 1) << MARK_VERDICT_SHIFT : 0);

    position.stack = id;
    if (expander->repairs && edge->dropped && edge->verdict == VERDICT_SKID)
        first_marks = MARK_REPAIRED;
    for (uint32_t at = 0; expander->repairs && at < edge->inferred_count; at++) {
        Id location = profile->inferred.items[edge->first_inferred + at].location;
        position = add_location(expander, position, location, at << RANK_DEPTH_BITS, MARK_INFERRED,
                                verdict);
    }
    return add_location(expander, position, stack->location, RANK_OWN_LOCATION << RANK_DEPTH_BITS,
                        MARK_RECORDED, first_marks | verdict);
}

/* Stacks mostly come in order of their ids, but what they refer to is scattered. Unless this is
 * inlined early, gcc finds that it has no effect and removes it. */
__attribute__((always_inline)) static inline void prefetch_after(const Expander *expander, Id id)
{
    const Profile *profile = expander->profile;
    const Pieces *pieces = &expander->pieces;
    if (id + 2 * LOOK_AHEAD >= profile->stacks.count)
        return;
    const Stack *far = &profile->stacks.items[id + 2 * LOOK_AHEAD], *near = far - LOOK_AHEAD;
    __builtin_prefetch(&profile->edges.items[far->edge]);
    __builtin_prefetch(&profile->edges.items[far->edge].inferred_count);
    __builtin_prefetch(&pieces->locations[far->location]);
    __builtin_prefetch(&profile->inferred.items[profile->edges.items[near->edge].first_inferred]);
    __builtin_prefetch(&pieces->all.items[pieces->locations[near->location].first]);
}

/* Samples with no frame to show still need a row, or the lists would not add up. */
static LinkId leaf_at(Expander *expander, LinkId parent)
{
    Analysis *analysis = expander->analysis;
    const Link *last = &analysis->links.items[parent];
    if (last->frame && !(last->marks & MARK_OUTSIDE))
        return parent;
    LinkId leaf = map_get(&expander->empty_leaves, parent);
    if (!leaf) {
        LabelId label = label_for_text(analysis, LABEL_MARKER, "[no frames]", NULL);
        leaf = add_link(analysis, (Link){.parent = parent,
                                         .label = label,
                                         .stack = (Id)expander->profile->stacks.count,
                                         .rank = RANK_LAST,
                                         .marks = MARK_PHYSICAL | MARK_RECORDED});
        map_put(&expander->empty_leaves, parent, leaf);
    }
    return leaf;
}

/* What is shown above a bud must not depend on what lies below it. */
static bool can_bud(const Expander *expander, Position position)
{
    const Link *link = &expander->analysis->links.items[position.link];
    const Extent *extent = &expander->extents[position.stack];
    return link->stack == position.stack && extent->end > extent->first + 1 &&
           !(link->marks & MARK_OUTSIDE) &&
           (!expander->folder || fold_leaves_alone(expander->analysis, link));
}

static inline uint32_t place_of(const Expander *expander, size_t end)
{
    return expander->extents[expander->ends[end].stack].first;
}

/* Follows the first of the ends as far as its stack, or a bud. Returns the ends that go with it. */
static Tip follow(Expander *expander, uint32_t first, uint32_t stop, bool buds)
{
    const End *ends = expander->ends;
    while (place_of(expander, first) >= expander->extents[vec_last(&expander->path).stack].end)
        expander->path.count--;
    Position position = vec_last(&expander->path);
    U32Vec *pending = &expander->pending;
    pending->count = 0;
    for (Id id = ends[first].stack; id != position.stack;
         id = stack_base(expander->profile, id, expander->skips))
        vec_push(pending, id);

    while (pending->count) {
        Id id = pending->items[--pending->count];
        if (!buds)
            prefetch_after(expander, id);
        position = add_stack(expander, position, id);
        if (buds && can_bud(expander, position)) {
            expander->climbs += pending->count;
            size_t count = BISECT(at, stop - first,
                                  place_of(expander, first + at) < expander->extents[id].end);
            return (Tip){first, first + (uint32_t)count, position.link, .is_bud = true};
        }
        vec_push(&expander->path, position);
    }
    Tip tip = {first, first + 1, .link = leaf_at(expander, position.link)};
    while (tip.stop < stop && ends[tip.stop].stack == position.stack)
        tip.stop++;
    return tip;
}

static Amount amount_of(const Expander *expander, const Tip *tip)
{
    return ends_sum(&expander->ends[tip->first], &expander->ends[tip->stop]);
}

/* Gives the links from `first_link` on their totals and first tips. */
static void add_up(Expander *expander, LinkId first_link, uint32_t first_tip)
{
    Analysis *analysis = expander->analysis;
    size_t count = analysis->links.count;
    vec_resize(&analysis->cache->totals, count);
    vec_resize(&expander->first_tips, count);
    Amount *totals = analysis->cache->totals.items;
    uint32_t *firsts = expander->first_tips.items;
    for (uint32_t at = (uint32_t)expander->tips.count; at-- > first_tip;) {
        const Tip *tip = &expander->tips.items[at];
        if (tip->link >= first_link) {
            amount_add(&totals[tip->link], amount_of(expander, tip));
            firsts[tip->link] = at;
        }
    }
    for (size_t id = count; id-- > first_link;) {
        LinkId parent = analysis->links.items[id].parent;
        if (id && parent >= first_link) {
            amount_add(&totals[parent], totals[id]);
            firsts[parent] = firsts[parent] ? MIN(firsts[parent], firsts[id]) : firsts[id];
        }
    }
}

static Error *grow(Expander *expander, uint32_t number, bool buds, const Progress *progress)
{
    Analysis *analysis = expander->analysis;
    Tip bud = expander->tips.items[number];
    if (!bud.is_bud || bud.part_count)
        return NULL;
    LinkId first_link = (LinkId)analysis->links.count;
    uint32_t first_tip = (uint32_t)expander->tips.count;
    Id stack = analysis->links.items[bud.link].stack;
    expander->path.count = 0;
    vec_push(&expander->path,
             (Position){stack, bud.link, stack ? expander->pieces.focus_count : 0});
    for (uint32_t at = bud.first; at < bud.stop; at = vec_last(&expander->tips).stop) {
        Tip tip = follow(expander, at, bud.stop, buds);
        vec_push(&expander->tips, tip);
        if (analysis->links.count >= LIMIT_SHOWN_FRAMES)
            return error_new("the view has more than %s distinct frames; narrow it with --group "
                             "none, --inline off, --thread or --time",
                             text_count(LIMIT_SHOWN_FRAMES).text);
        if (expander->tips.count % TIPS_PER_UPDATE == 0)
            TRY(progress_update(progress, "shaping", at, analysis->end_count));
    }
    map_free(&expander->empty_leaves);
    if (expander->folder) {
        fold_links(expander->folder, bud.link, first_link);
        for (size_t at = first_tip; at < expander->tips.count; at++)
            expander->tips.items[at].link =
                fold_end(expander->folder, expander->tips.items[at].link);
    }
    add_up(expander, first_link, first_tip);
    expander->tips.items[number].first_part = first_tip;
    expander->tips.items[number].part_count = (uint32_t)expander->tips.count - first_tip;
    return NULL;
}

static Error *grow_all(Expander *expander, const Progress *progress)
{
    vec_reserve(&expander->analysis->links, expander->pieces.most_links);
    for (uint32_t at = 1, count = (uint32_t)expander->tips.count; at < count; at++)
        TRY(grow(expander, at, false, progress));
    expander->is_complete = true;
    return NULL;
}

void expand_all(const Analysis *analysis)
{
    Expander *expander = analysis->cache->expander;
    if (expander && !expander->is_complete)
        error_free(grow_all(expander, NULL));
}

/* Finding each next bud takes a climb from the end of a stack, which is quadratic in its depth. So
 * once that has cost more than all of the links would, they are made. */
static void grow_one(Expander *expander, uint32_t tip)
{
    if (expander->climbs / 4 > expander->most_links)
        expand_all(expander->analysis);
    error_free(grow(expander, tip, true, NULL));
}

void expand_link(const Analysis *analysis, LinkId link)
{
    Expander *expander = analysis->cache->expander;
    uint32_t tip = expander && !expander->is_complete ? expander->first_tips.items[link] : 0;
    if (tip && expander->tips.items[tip].link == link)
        grow_one(expander, tip);
}

static void add_groups(Expander *expander, const uint32_t *stops)
{
    Analysis *analysis = expander->analysis;
    vec_push(&analysis->links, (Link){0});
    vec_push(&expander->tips, (Tip){.first_part = 1});
    for (uint32_t label = 0, first = 0; label < analysis->labels.count; first = stops[label++]) {
        if (first == stops[label])
            continue;
        LinkId link = label ? add_link(analysis, (Link){.label = label, .rank = 1}) : 0;
        vec_push(&expander->tips, (Tip){first, stops[label], link, .is_bud = true});
        expander->tips.items[0].part_count++;
        expander->most_links += expander->pieces.most_links + 2;
    }
    add_up(expander, 0, 1);
}

Error *expand_start(Analysis *analysis, const Progress *progress)
{
    Expander *expander = analysis->cache->expander = NEW(Expander);
    *expander = (Expander){.analysis = analysis,
                           .profile = analysis->profile,
                           .extents = catalog_order(analysis)->extents,
                           .repairs = analysis->shape.stacks == STACKS_REPAIRED,
                           .skips = catalog_skips_parents(analysis)};
    TRY(pieces_build(analysis, progress, &expander->pieces));
    AUTO_FREE uint32_t *stops = ends_list(analysis, &expander->pieces);
    expander->ends = analysis->ends;
    add_groups(expander, stops);
    /* A label must not move when growing adds one: for no frames, or for a library. */
    vec_reserve(&analysis->labels, analysis->labels.count + analysis->profile->functions.count + 1);
    if (analysis->shape.library == LIBRARY_FOLD)
        expander->folder = folder_new(analysis);
    /* Folding adds at most two links for each end. */
    bool may_pass_limit = expander->most_links + 3 * analysis->end_count + 1 >= LIMIT_SHOWN_FRAMES;
    bool needs_all = analysis->shape.kept.count || analysis->shape.recursion == RECURSION_COLLAPSE;
    return may_pass_limit || needs_all ? grow_all(expander, progress) : NULL;
}

void expander_free(Expander *expander)
{
    if (!expander)
        return;
    pieces_free(&expander->pieces);
    folder_free(expander->folder);
    vec_free(&expander->tips);
    vec_free(&expander->first_tips);
    vec_free(&expander->path);
    vec_free(&expander->pending);
    map_free(&expander->empty_leaves);
    free(expander);
}

LinkId *expand_leaves(const Analysis *analysis)
{
    expand_all(analysis);
    const Expander *expander = analysis->cache->expander;
    LinkId *leaves = NEW_ARRAY(LinkId, analysis->profile->totals.count);
    VEC_EACH (tip, &expander->tips)
        for (uint32_t at = tip->first; !tip->is_bud && at < tip->stop; at++)
            leaves[expander->ends[at].total] = tip->link;
    return leaves;
}

LinkId expand_toward(const Analysis *analysis, Id total, uint64_t position)
{
    Expander *expander = analysis->cache->expander;
    uint32_t end = analysis->total_places[total] - 1;
    LinkId link;
    for (uint32_t number = 0;; grow_one(expander, number)) {
        const Tip *tips = expander->tips.items, *parts = &tips[tips[number].first_part];
        size_t part = BISECT(at, tips[number].part_count, parts[at].stop <= end);
        number = tips[number].first_part + (uint32_t)part;
        link = tips[number].link;
        if (!tips[number].is_bud || link_position(&analysis->links.items[link]) >= position)
            break;
    }
    while (link_position(&analysis->links.items[link]) > position)
        link = analysis->links.items[link].parent;
    return link;
}

Id expand_shared_total(const Analysis *analysis, LinkId link, const Analysis *other)
{
    const Expander *expander = analysis->cache->expander;
    const Tip *tip = &expander->tips.items[expander->first_tips.items[link]];
    const Tip *groups = &expander->tips.items[1];
    size_t group = BISECT(at, expander->tips.items[0].part_count, groups[at].stop <= tip->first);
    Id stack = analysis->links.items[link].stack;
    /* The row for no frames has no stack. */
    uint32_t end = stack < analysis->profile->stacks.count ? expander->extents[stack].end : 0;
    for (uint32_t at = tip->first;
         at < tip->stop || (at < groups[group].stop && place_of(expander, at) < end); at++)
        if (analysis_shows(other, expander->ends[at].total))
            return expander->ends[at].total;
    return 0;
}

Amount expand_amount_in_place(const Analysis *analysis, LinkId link)
{
    expand_link(analysis, link);
    const Expander *expander = analysis->cache->expander;
    const Tip *tip = &expander->tips.items[expander->first_tips.items[link]];
    if (tip->link == link && tip->is_bud)
        tip = &expander->tips.items[tip->first_part];
    const Stack *last = &analysis->profile->stacks.items[expander->ends[tip->first].stack];
    bool is_in_place = tip->link == link && last->location == analysis->links.items[link].location;
    return is_in_place ? amount_of(expander, tip) : (Amount){0};
}
