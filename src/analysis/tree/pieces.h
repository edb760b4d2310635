/* What a shape makes of each location and each stack, whichever group it is in. All that can fail,
 * and all that the shape's patterns decide, happens here, so links can be made at any later time.
 */
#pragma once

#include "analysis/tree/analysis.h"

/* A frame of a location that is shown or can start a focus. */
typedef struct {
    Id frame;
    LabelId label;
    uint32_t focuses; /* see Rule */
    uint16_t marks;
    uint16_t depth;
    bool hidden, inlined_away;
} Piece;

typedef struct {
    uint32_t first;
    uint16_t count;
    bool known, dropped;
} PieceRun;

typedef struct {
    VEC(Piece) all;
    PieceRun *locations; /* known for those that a selected stack reaches */
    uint8_t *stages;     /* by such a stack: the focus steps passed, unless dropped; or NULL */
    uint32_t focus_count;
    uint64_t most_links; /* that one group can have */
} Pieces;

/* The pieces need pieces_free on failure too. */
MUST_USE Error *pieces_build(Analysis *analysis, const Progress *progress, Pieces *pieces);
void pieces_free(Pieces *pieces);

/* Whether focus and drop leave a selected stack in view. */
static inline bool pieces_keep(const Pieces *pieces, Id stack)
{
    return !pieces->stages || pieces->stages[stack] == pieces->focus_count;
}

static inline uint32_t piece_stage_after(const Piece *piece, uint32_t stage)
{
    while (stage < LIMIT_FOCUS_STEPS && piece->focuses >> stage & 1)
        stage++;
    return stage;
}
