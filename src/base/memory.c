#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

_Noreturn void memory_exhausted(void)
{
    fputs("stackview: out of memory; free some, or raise the limit that `ulimit -a` shows\n",
          stderr);
    exit(EXIT_FAILURE);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_alloc(size_t count, size_t size)
{
    return memory_resize(NULL, count, size);
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_for_table(size_t count, size_t size)
{
    char *block = memory_alloc(count, size);
    size_t bytes = count * size, before = -(uintptr_t)block % HUGE_PAGE_SIZE;
    if (bytes >= before + HUGE_PAGE_SIZE)
        madvise(block + before, (bytes - before) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    explicit_bzero(block, bytes); /* a compiler would turn memset into calloc */
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        memory_exhausted();
    return checked(realloc(block, MAX(bytes, 1)));
}

char *string_copy(const char *text)
{
    return checked(strdup(text));
}

char *string_copy_n(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void memory_free_variable(void *variable)
{
    void *block;
    memcpy(&block, variable, sizeof block);
    free(block);
}
