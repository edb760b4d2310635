#include "analysis/tree/pieces.h"

#include "analysis/tree/catalog.h"
#include "analysis/tree/rules.h"
#include "base/memory.h"
#include "profile/stack_walk.h"

enum {
    STAGE_DROPPED = LIMIT_FOCUS_STEPS + 1,
    STACKS_PER_UPDATE = 1 << 16,
};

typedef struct {
    Analysis *analysis;
    const Profile *profile;
    Pieces *pieces;
    Rules *rules;
    bool repairs;
    U32Vec chain;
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
    const Location *location = &survey->profile->locations.items[id];
    PieceRun run = {.first = (uint32_t)survey->pieces->all.count, .known = true};
    if (location_kind_is_cut(location->kind) && !survey->repairs)
        return run;
    U32Vec *chain = &survey->chain;
    for (Id frame = location->frame; frame; frame = survey->profile->frames.items[frame].caller)
        vec_push(chain, frame);
    for (uint16_t depth = 0; chain->count; depth++)
        add_piece(survey, location, chain->items[--chain->count], depth, &run);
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
    uint8_t *stages = survey->pieces->stages;
    for (const TotalKey *key = catalog_order(survey->analysis)->totals; key->total; key++)
        stages[key->stack] |= survey->analysis->selection.amounts[key->total].samples != 0;
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--)
        stages[stack_base(profile, id, skips)] |= stages[id];
    stages[0] = 0;

    EACH_ID (id, &profile->stacks) {
        if (id % STACKS_PER_UPDATE == 1)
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

Error *pieces_build(Analysis *analysis, const Progress *progress, Pieces *pieces)
{
    const Profile *profile = analysis->profile;
    Survey survey = {.analysis = analysis,
                     .profile = profile,
                     .pieces = pieces,
                     .repairs = analysis->shape.stacks == STACKS_REPAIRED};
    TRY(rules_new(analysis, progress, &survey.rules));
    *pieces = (Pieces){.locations = NEW_ARRAY(PieceRun, profile->locations.count),
                       .stages = NEW_ARRAY(uint8_t, profile->stacks.count),
                       .focus_count = rules_focus_count(survey.rules)};
    vec_reserve(&pieces->all, 2 * profile->locations.count);
    Error *error = pass_stacks(&survey, progress);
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
