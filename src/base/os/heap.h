/* Showing a large profile spends about half of its time in page faults, unless the heap is ready.
 */
#pragma once

#include "base/compiler.h"

/* Grows the heap by `bytes` of untouched memory that the kernel may back with huge pages, and
 * keeps freed memory for reuse from then on. Only a hint. Call it on the main thread. */
void heap_prepare(size_t bytes);
