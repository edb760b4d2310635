/* Turns the selected stacks into links, as far down as they are asked for. A link whose callees are
 * not made yet is a bud, and stands for a range of ends: see ends.h. */
#pragma once

#include "analysis/tree/analysis.h"

typedef struct Expander Expander;

/* Lists the ends, and makes the root and the groups. Fails only here, since a view that might pass
 * LIMIT_SHOWN_FRAMES is expanded at once. */
MUST_USE Error *expand_start(Analysis *analysis, const Progress *progress);

/* Accepts NULL. */
void expander_free(Expander *expander);

/* Makes sure that the link has its callees. The links and their totals may move. */
void expand_link(const Analysis *analysis, LinkId link);
void expand_all(const Analysis *analysis);

/* The rest are not for a join: ask one of its columns. */

/* By total: the link in which its stack ends, or 0. The caller frees. */
LinkId *expand_leaves(const Analysis *analysis);

/* The last link at or before a link_position on the stack of a total that is shown. */
LinkId expand_toward(const Analysis *analysis, Id total, uint64_t position);

/* A total that passes through the link and that `other` shows too; 0 if there is none. */
Id expand_shared_total(const Analysis *analysis, LinkId link, const Analysis *other);

/* The samples that end in the link and were taken at its own address. */
Amount expand_amount_in_place(const Analysis *analysis, LinkId link);
