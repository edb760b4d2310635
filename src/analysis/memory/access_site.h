/* From a total to its access to memory, and to the user's line that made it. */
#pragma once

#include "analysis/costs/costs.h"
#include "analysis/listing/code_store.h"

/* The row of the annotations' accesses, or 0. */
Id access_of_total(const Analysis *analysis, const CodeStore *store, Id total);

/* Appends "Type.field", or as much of that as is known. */
void access_append_name(const Profile *profile, Id access, Buffer *out);

/* Appends "stats.hits" if the site's source is sure, and its one atomic operation is such as
 * `stats.hits.fetch_add(...)`. A closure that borrows one field knows it by no other name. */
void access_append_receiver(const Profile *profile, CodeStore *store, const CostSite *site,
                            Buffer *out);

/* The user's innermost line, but where a sample fell after the access, the line of the access. */
CostSite access_site(const Analysis *analysis, CodeStore *store, Id total);

/* Appends "parse  main.c:12", with `gap` between the two. */
void access_site_describe(const Analysis *analysis, const CostSite *site, const char *gap,
                          Buffer *out);

/* What the touch counts for under all filters. */
Amount touch_amount(const Analysis *analysis, const DataTouch *touch);

/* Whether the total was sampled in the function, or in code inlined into it. All are in 0. */
bool access_is_in(const Analysis *analysis, Id total, LabelId function);
