/* Finds repeats along the paths of a forest in linear time, whatever its depth. */
#pragma once

#include "base/compiler.h"

typedef struct {
    uint32_t id;
    uint32_t end; /* the position just past its subtree */
} Visit;

/* Rows in depth-first order. */
typedef struct {
    Visit *visits;
    size_t count;
} Ancestry;

/* Row N's parent, a smaller id, is at `parents` plus N times `stride` bytes. Row 0 is the root. */
Ancestry ancestry_new(const uint32_t *parents, size_t stride, size_t count);
void ancestry_free(Ancestry *ancestry);

/* Sets to 0 each key that a row above has too, so that sums over the rest count a sample once.
 * `keys` is by row, each is below `key_count`, and 0 is no key. */
void ancestry_keep_outermost(const Ancestry *ancestry, uint32_t *keys, size_t key_count);
