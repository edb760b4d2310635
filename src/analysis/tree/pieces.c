#include "analysis/tree/pieces.h"

#include "analysis/tree/links.h"
#include "analysis/tree/rules.h"
#include "base/memory.h"
#include "profile/stack_walk.h"

enum {
    STAGE_DROPPED = LIMIT_FOCUS_STEPS + 1,
    ROWS_PER_UPDATE = 1 << 16,
};

typedef struct {
    Analysis *analysis;
    const Profile *profile;
    Pieces *pieces;
    Rules *rules;
    bool repairs;
    U32Vec chain;
    Id *first_locations; /* by frame: one that has the run of all its locations */
} Survey;

static void add_piece(Survey *survey, const Location *location, Id frame, uint16_t depth,
                      PieceRun *run)
{
    Analysis *analysis = survey->analysis;
    Id function = survey->profile->frames.items[frame].function;
    uint32_t kind = survey->profile->functions.items[function].kind;
    LabelId label = kind == FUNCTION_UNKNOWN ? label_for_address(analysis, location, function)
                                             : analysis->function_labels[function];
    Rule rule = rules_apply(survey->rules, function, label);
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
    run->dropped |= rule.dropped;
    if (piece.focuses || !(piece.hidden || piece.inlined_away)) {
        vec_push(&survey->pieces->all, piece);
        run->count++;
    }
}

static PieceRun make_run(Survey *survey, Id id)
{
    const Profile *profile = survey->profile;
    const Location *location = &profile->locations.items[id];
    PieceRun run = {.first = (uint32_t)survey->pieces->all.count, .known = true};
    if (location_kind_is_cut(location->kind) && !survey->repairs)
        return run;
    if (survey->first_locations[location->frame])
        return survey->pieces->locations[survey->first_locations[location->frame]];
    U32Vec *chain = &survey->chain;
    bool is_named = true;
    for (Id frame = location->frame; frame; frame = profile->frames.items[frame].caller) {
        vec_push(chain, frame);
        is_named &= profile->functions.items[profile->frames.items[frame].function].kind !=
                    FUNCTION_UNKNOWN;
    }
    for (uint16_t depth = 0; chain->count; depth++)
        add_piece(survey, location, chain->items[--chain->count], depth, &run);
    survey->first_locations[location->frame] = is_named ? id : 0;
    return run;
}

static inline uint32_t pass_location(Survey *survey, Id location, uint32_t stage)
{
    Pieces *pieces = survey->pieces;
    PieceRun *run = &pieces->locations[location];
    if (!run->known)
        *run = make_run(survey, location);
    pieces->most_links += run->count;
    for (uint32_t at = 0; stage < pieces->focus_count && at < run->count; at++)
        stage = piece_stage_after(&pieces->all.items[run->first + at], stage);
    return run->dropped ? STAGE_DROPPED : stage;
}

static Error *pass_stacks(Survey *survey, const Progress *progress)
{
    const Profile *profile = survey->profile;
    bool skips = catalog_skips_parents(survey->analysis);
    /* At first, whether a selected stack reaches it. */
    uint8_t *stages = survey->pieces->stages = NEW_ARRAY(uint8_t, profile->stacks.count);
    for (const TotalKey *key = catalog_order(survey->analysis)->totals; key->total; key++)
        stages[key->stack] |= survey->analysis->selection.amounts[key->total].samples != 0;
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--)
        stages[stack_base(profile, id, skips)] |= stages[id];
    stages[0] = 0;

    EACH_ID (id, &profile->stacks) {
        if (id % ROWS_PER_UPDATE == 1)
            TRY(progress_update(progress, "shaping", id, profile->stacks.count));
        if (!stages[id])
            continue;
        const Edge *edge = edge_into(profile, id);
        uint32_t stage = stages[stack_base(profile, id, skips)];
        for (uint32_t at = 0; survey->repairs && at < edge->inferred_count; at++)
            stage = pass_location(
                survey, profile->inferred.items[edge->first_inferred + at].location, stage);
        stages[id] = (uint8_t)pass_location(survey, profile->stacks.items[id].location, stage);
    }
    return rules_check(survey->rules);
}

/* Where no pattern asks which frames are reached, there is no need to look at the stacks. */
static Error *pass_locations(Survey *survey, const Progress *progress)
{
    EACH_ID (id, &survey->profile->locations) {
        if (id % ROWS_PER_UPDATE == 1)
            TRY(progress_update(progress, "shaping", id, survey->profile->locations.count));
        survey->pieces->locations[id] = make_run(survey, id);
    }
    survey->pieces->most_links = survey->analysis->cache->catalog->frame_count;
    return NULL;
}

Error *pieces_build(Analysis *analysis, const Progress *progress, Pieces *pieces)
{
    const Profile *profile = analysis->profile;
    const Shape *shape = &analysis->shape;
    AUTO_FREE Id *first_locations = NEW_ARRAY(Id, profile->frames.count);
    Survey survey = {.analysis = analysis,
                     .profile = profile,
                     .pieces = pieces,
                     .repairs = shape->stacks == STACKS_REPAIRED,
                     .first_locations = first_locations};
    TRY(rules_new(analysis, progress, &survey.rules));
    *pieces = (Pieces){.locations = NEW_ARRAY(PieceRun, profile->locations.count),
                       .focus_count = rules_focus_count(survey.rules)};
    bool has_patterns = shape->steps.count || shape->mine.count || shape->not_mine.count;
    Error *error = (has_patterns ? pass_stacks : pass_locations)(&survey, progress);
    rules_free(survey.rules);
    vec_free(&survey.chain);
    return error;
}

void pieces_free(Pieces *pieces)
{
    vec_free(&pieces->all);
    free(pieces->locations);
    free(pieces->stages);
}
