/* Growable arrays of any type. All zero is an empty vector. Growth moves the items. */
#pragma once

#include "base/compiler.h"

#include <stdlib.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(uint32_t) U32Vec;
typedef VEC(uint64_t) U64Vec;
typedef VEC(const char *) StringVec;

/* The macros evaluate `vec`, a pointer, more than once. */
#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))

#define vec_reserve(vec, wanted)                                                                   \
    ((size_t)(wanted) > (vec)->capacity                                                            \
         ? (void)((vec)->items =                                                                   \
                      vec_grow((vec)->items, &(vec)->capacity, wanted, VEC_ITEM_SIZE(vec)))        \
         : (void)0)

/* The value must not read the vector's count. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

/* Sets the count; new items are zero. */
#define vec_resize(vec, wanted)                                                                    \
    (vec_reserve(vec, wanted),                                                                     \
     vec_set_count((vec)->items, &(vec)->count, wanted, VEC_ITEM_SIZE(vec)))

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_at(vec, at) ((at) < (vec)->count ? &(vec)->items[at] : NULL)
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), compare) : (void)0)

/* Declares `item` as a pointer to each item in turn. The loop must not grow the vector. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__ (&*(vec)->items)(item) = (vec)->items;                                         \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* Frees a vector variable when it leaves its scope. */
#define AUTO_VEC SCOPED(vec_free_variable)

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void vec_set_count(void *items, size_t *count, size_t wanted, size_t item_size);
void vec_free_variable(void *vec);

/* An order for qsort. */
int compare_u64(const void *left, const void *right);
