#include "base/os/heap.h"

#include "base/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

void heap_prepare(size_t bytes)
{
#ifdef __GLIBC__
    enum {
        USUAL_MMAP_MAX = 65536
    };
    /* The block becomes the top of the heap, which malloc uses up before it maps anything. */
    if (bytes < 4 * HUGE_PAGE_SIZE || !mallopt(M_MMAP_MAX, 0))
        return;
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    void *block = NULL;
    if (posix_memalign(&block, HUGE_PAGE_SIZE, bytes) == 0)
        madvise(block, bytes, MADV_HUGEPAGE);
    free(block);
    mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
#else
    (void)bytes;
#endif
}
