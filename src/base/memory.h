/* Allocation that checks for overflow and never returns NULL. */
#pragma once

#include "base/compiler.h"

enum {
    HUGE_PAGE_SIZE = 2 << 20
};

/* Out of memory, these print a message and call exit(1), so atexit handlers still run. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *string_copy(const char *text) __attribute__((returns_nonnull));
char *string_copy_n(const char *text, size_t length) __attribute__((returns_nonnull));
char *string_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
_Noreturn void memory_exhausted(void);

/* Zeroed, for a table that is read all over before it is written. Each of calloc's pages would
 * fault twice, and small pages would overflow the TLB. */
void *memory_for_table(size_t count, size_t size) __attribute__((returns_nonnull));

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* Frees a pointer variable when it leaves its scope. */
#define AUTO_FREE SCOPED(memory_free_variable)
void memory_free_variable(void *variable);
