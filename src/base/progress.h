/* How long work reports its progress and learns that it should stop. */
#pragma once

#include "base/error.h"

typedef struct {
    /* `total` is 0 when unknown. Returns false to cancel. Cheap to call often. */
    bool (*update)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
} Progress;

/* Returns an ERROR_CANCELLED if the work should stop. `progress` may be NULL. */
MUST_USE static inline Error *progress_update(const Progress *progress, const char *stage,
                                              uint64_t done, uint64_t total)
{
    bool go_on = !progress || progress->update(progress->context, stage, done, total);
    return go_on ? NULL : error_cancelled();
}
