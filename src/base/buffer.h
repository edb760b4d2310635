/* Growable bytes, always followed by a NUL. All zero is an empty buffer. */
#pragma once

#include "base/compiler.h"

#include <stdarg.h>

typedef struct {
    char *data; /* NULL until the first append: read text through buffer_text */
    size_t length, capacity;
} Buffer;

#define AUTO_BUFFER SCOPED(buffer_free)

void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_add(Buffer *buffer, const char *text);
void buffer_add_char(Buffer *buffer, char byte);
void buffer_add_hex(Buffer *buffer, const uint8_t *bytes, size_t count);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* For a variadic function whose last named parameter is `format`. */
#define BUFFER_FORMAT_REST(buffer, format)                                                         \
    do {                                                                                           \
        va_list rest_;                                                                             \
        va_start(rest_, format);                                                                   \
        buffer_vformat(buffer, format, rest_);                                                     \
        va_end(rest_);                                                                             \
    } while (0)

/* Shortens the buffer to at most `length` bytes. */
void buffer_truncate(Buffer *buffer, size_t length);

/* The contents, valid until the next change; "" when empty. */
const char *buffer_text(const Buffer *buffer) __attribute__((returns_nonnull));

/* Hands the contents to the caller, who frees them, and empties the buffer. */
char *buffer_take(Buffer *buffer) __attribute__((returns_nonnull));

void buffer_free(Buffer *buffer);
