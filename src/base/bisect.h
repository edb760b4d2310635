/* The one binary search. */
#pragma once

#include "base/compiler.h"

/* The first index below `count` where `is_before`, an expression in `at`, is false, or else
 * `count`. The expression must be true up to some index and false from there on. */
#define BISECT(at, count, is_before)                                                               \
    __extension__({                                                                                \
        size_t bisect_low = 0, bisect_high = (count);                                              \
        while (bisect_low < bisect_high) {                                                         \
            size_t(at) = bisect_low + (bisect_high - bisect_low) / 2;                              \
            if (is_before)                                                                         \
                bisect_low = (at) + 1;                                                             \
            else                                                                                   \
                bisect_high = (at);                                                                \
        }                                                                                          \
        bisect_low;                                                                                \
    })
