#include "base/vec.h"

#include "base/memory.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = MAX(*capacity + *capacity / 2, 8);
    *capacity = MAX(wanted, grown);
    return memory_resize(items, *capacity, item_size);
}

void vec_set_count(void *items, size_t *count, size_t wanted, size_t item_size)
{
    if (wanted > *count)
        memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
}

void vec_free_variable(void *vec)
{
    memory_free_variable(vec); /* `items` is the first member */
}

int compare_u64(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
