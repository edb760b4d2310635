/* Gives locations their functions, inline chains, files and lines. */
#pragma once

#include "base/progress.h"
#include "profile/build/builder.h"
#include "symbols/binary.h"

typedef struct Symboliser Symboliser;

/* The builder and `progress`, which may be NULL, must outlive the symboliser. */
Symboliser *symboliser_new(ProfileBuilder *builder, unsigned jobs, const Progress *progress);

/* Gives a frame to each location whose frame is 0, looking only at those added since the last
 * call. Sets `symbols`, `symbol_source` and `advice` of their modules, but leaves modules without
 * a binary as they are. `binaries` has an entry, perhaps NULL, for each module id. Fails only when
 * cancelled. */
MUST_USE Error *symboliser_run(Symboliser *symboliser, Binary *const *binaries);

/* Has the next run name these modules' locations afresh. There is an entry for each module id. */
void symboliser_forget(Symboliser *symboliser, const bool *modules);

/* Calls symboliser_run again, with the same binaries. */
LocationNamer symboliser_namer(Symboliser *symboliser);

/* Accepts NULL. */
void symboliser_free(Symboliser *symboliser);
