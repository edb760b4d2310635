/* What an analysis knows of its links, for the files that make its trees and lists. */
#pragma once

#include "analysis/tree/catalog.h"
#include "analysis/tree/expand.h"
#include "analysis/tree/tree.h"
#include "base/ancestry.h"
#include "names/package.h"

/* A node's counterpart in another tree. */
typedef struct {
    NodeId id;
    bool found, exact; /* otherwise it is the nearest caller that is shown */
} Match;

typedef VEC(Match) Matches;

typedef struct AnalysisCache {
    size_t serial; /* among the catalog's analyses, from 1 */
    Catalog *catalog;
    Expander *expander;   /* NULL in a join */
    VEC(Amount) totals;   /* by link */
    Interner extra_names; /* of the labels that are not one of the profile's functions */
    U32Vec extra_labels;
    bool *steps_used;         /* by step: whether it matched a frame */
    bool has_other_tags;      /* --group-by made a group for the values that are not told apart */
    LinkId *collapsed_to;     /* by link: the caller that it merges with, else itself; or NULL */
    uint16_t *nestings;       /* by link: how deep it is in itself, or 0; NULL like the last */
    Amount *collapsed_totals; /* by link; NULL like the last */

    /* Made on demand, by the functions below. */
    Ancestry ancestry;
    Amount *selves;
    LinkId *leaves;
    uint32_t *frame_sites;
    Packages packages;
    Matches matches; /* by node of the analysis that was last matched with this one */
    size_t matched_serial;
    Interner row_values; /* the further columns of lists */
    Map identities;      /* the labels, by what they are in any profile */
} AnalysisCache;

static inline LinkId link_collapsed(const Analysis *analysis, LinkId link)
{
    return analysis->cache->collapsed_to ? analysis->cache->collapsed_to[link] : link;
}

static inline size_t link_column(const Analysis *analysis, LinkId link)
{
    size_t column = analysis->columns.count - 1;
    while (column && link <= analysis->columns.items[column].link_offset)
        column--;
    return column;
}

/* Grows along every path, whichever frames are shown. */
static inline uint64_t link_position(const Link *link)
{
    return map_pair(link->stack, link->rank);
}

/* An order that does not depend on which links were made first. */
static inline int link_compare(const Analysis *analysis, LinkId one, LinkId other)
{
    int order = COMPARE(link_column(analysis, one), link_column(analysis, other));
    if (!order)
        order = COMPARE(analysis->links.items[one].stack, analysis->links.items[other].stack);
    return order ? order : COMPARE(one, other);
}

static inline Id link_function(const Analysis *analysis, const Link *link)
{
    return analysis->profile->frames.items[link->frame].function;
}

/* Whether it is a frame, and one that the focus leaves in view. */
static inline bool link_is_listed(const Analysis *analysis, const Link *link)
{
    return !(link->marks & MARK_OUTSIDE) && label_is_frame(&analysis->labels.items[link->label]);
}

/* Whether its node shows it. If not, the node is that of a caller. */
static inline bool link_has_row(const Analysis *analysis, const Link *link)
{
    return !(link->marks & MARK_OUTSIDE) &&
           (!analysis->cache->collapsed_to ||
            analysis->tree->nodes.items[link->node].label == link->label);
}

/* Each makes all links, and gives an array by link. Totals ignore the collapsing of recursion. */
const Ancestry *links_ancestry(const Analysis *analysis);
const Amount *links_selves(const Analysis *analysis);
const Amount *links_totals(const Analysis *analysis);

/* By frame id: a number for its file and line, below the count of frames; 0 if unknown. */
const uint32_t *frame_sites(const Analysis *analysis);

/* The next frame up in an inverted tree, or 0. */
LinkId inverted_caller(const Analysis *analysis, LinkId link);
