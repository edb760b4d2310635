#include "analysis/listing/listing_count.h"

#include "analysis/columns/column_set.h"
#include "base/memory.h"

#include <string.h>

/* What lies between a link and the root. */
typedef struct {
    LinkId innermost; /* with the label */
    LinkId chosen;    /* the same, or with a path the one on it */
    LabelId callee;   /* the function that `chosen` calls */
} Above;

typedef struct {
    Spots *spots;
    size_t column;
    Map spot_numbers, callee_numbers;
    U64Vec callee_weights;
} Counter;

static Above *look_above(const Analysis *analysis, ListingRequest request)
{
    Above *above = NEW_ARRAY(Above, analysis_link_count(analysis));
    const Link *links = analysis->links.items;
    EACH_ID (id, &analysis->links) {
        const Link *link = &links[id];
        Above *here = &above[id];
        *here = above[link->parent];
        if (link->label == request.label)
            here->innermost = id;
        if (link->label == request.label && (!request.path || link->node == request.path))
            *here = (Above){id, id, 0};
        else if (here->chosen && !here->callee && link->location != links[here->chosen].location)
            here->callee = link->label;
    }
    return above;
}

/* By frame: whether its inline chain has the label. */
static bool *mark_frames(const Analysis *analysis, LabelId label)
{
    const Profile *profile = analysis->profile;
    bool *marks = NEW_ARRAY(bool, profile->frames.count);
    EACH_ID (id, &profile->frames) {
        const Frame *frame = &profile->frames.items[id];
        bool is_shown = !frame->caller || analysis->shape.inlining == INLINE_ON;
        marks[id] = marks[frame->caller] ||
                    (is_shown && analysis->function_labels[frame->function] == label);
    }
    return marks;
}

static Spot *spot_at(Counter *counter, Id location)
{
    uint32_t fresh = (uint32_t)counter->spots->count + 1;
    uint32_t number = map_get_or_put(&counter->spot_numbers, location, fresh);
    if (number == fresh)
        vec_push(counter->spots, (Spot){.location = location, .column = counter->column});
    return &counter->spots->items[number - 1];
}

static void count_call(Counter *counter, Id location, LabelId callee, Amount amount)
{
    Spot *spot = spot_at(counter, location);
    amount_add(&spot->cost.calls, amount);
    uint32_t fresh = (uint32_t)counter->callee_weights.count + 1;
    uint32_t number = map_get_or_put(&counter->callee_numbers, map_pair(location, callee), fresh);
    if (number == fresh)
        vec_push(&counter->callee_weights, 0);
    uint64_t weight = counter->callee_weights.items[number - 1] += amount.weight;
    if (weight > spot->callee_weight) {
        spot->callee = callee;
        spot->callee_weight = weight;
    }
}

static bool has_address(const Profile *profile, Id location)
{
    const Location *row = &profile->locations.items[location];
    return location && location_kind_is_code(row->kind);
}

static Amount count_column(const Analysis *analysis, ListingRequest request, const Above *above,
                           const bool *is_inside, Counter counter)
{
    const Profile *profile = analysis->profile;
    const ValueColumn *column = &analysis->columns.items[counter.column];
    Amount unplaced = {0};
    EACH_ID (id, &profile->totals) {
        Amount amount = analysis_amount(column->source, id);
        if (!amount.samples)
            continue;
        const StackTotal *total = &profile->totals.items[id];
        Above path = above[analysis_leaves(column->source)[id] + column->link_offset];
        Id sampled = profile_sampled_location(profile, total);
        Id last = profile->stacks.items[total->stack].location;
        Id through = path.chosen ? analysis->links.items[path.chosen].location : 0;
        bool on_path =
            !request.path || (path.chosen && (path.chosen == path.innermost || through == last));
        if (on_path && (is_inside[profile->locations.items[sampled].frame] ||
                        (path.chosen && through == sampled)))
            amount_add(has_address(profile, sampled) ? &spot_at(&counter, sampled)->cost.self
                                                     : &unplaced,
                       amount);
        else if (has_address(profile, through) && through != last)
            count_call(&counter, through, path.callee, amount);
        else if (path.chosen)
            amount_add(&unplaced, amount);
    }
    map_free(&counter.spot_numbers);
    map_free(&counter.callee_numbers);
    vec_free(&counter.callee_weights);
    return unplaced;
}

Amount listing_count(const Analysis *analysis, ListingRequest request, Spots *spots)
{
    AUTO_FREE Above *above = look_above(analysis, request);
    AUTO_FREE bool *is_inside = mark_frames(analysis, request.label);
    Amount unplaced = count_column(analysis, request, above, is_inside, (Counter){.spots = spots});
    for (size_t column = 1; column < analysis->columns.count; column++)
        count_column(analysis, request, above, is_inside,
                     (Counter){.spots = spots, .column = column});
    return unplaced;
}

Error *listing_count_branches(Listing *listing, Spots *spots)
{
    const Analysis *analysis = listing->analysis;
    if (!profile_has_branches(analysis->profile))
        return NULL;
    SCOPED(branch_ranking_free) BranchRanking ranking = {0};
    TRY(branch_ranking_build(analysis_lead(analysis), &ranking));
    listing->has_predictions = ranking.has_predictions;
    const Label *label = &analysis->labels.items[listing->label];
    AUTO_FREE bool *is_inside = mark_frames(analysis, listing->label);
    VEC_EACH (row, &ranking.rows) {
        const Location *source = &analysis->profile->locations.items[row->source];
        if (label->kind == LABEL_UNKNOWN ? source->module == label->module &&
                                               source->address - source->offset == label->address
                                         : is_inside[source->frame])
            vec_push(spots, (Spot){.location = row->source, .branch = row->counts});
    }
    return NULL;
}

void listing_add_value(Listing *listing, Value **values, size_t column, Value value)
{
    if (!column_set_is(listing->analysis) || !value.total.samples)
        return;
    size_t size = listing->analysis->columns.count * sizeof **values;
    if (!*values)
        *values = memset(arena_alloc(&listing->storage, size), 0, size);
    value_add(*values + column, PART_TOTAL, value.total);
    value_add(*values + column, PART_SELF, value.self);
}

void listing_add_spot(Listing *listing, Cost *cost, Value **values, const Spot *spot)
{
    if (!spot->column)
        cost_add(cost, spot->cost);
    listing_add_value(listing, values, spot->column, cost_value(spot->cost));
}
