/* The one bounds-checked reader of binary data. A read past the end yields zero and sets
 * `overrun`, so a parser reads a whole structure and checks once. */
#pragma once

#include "base/compiler.h"

#include <endian.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    size_t left;
    bool swap; /* the data's byte order is not the host's */
    bool overrun;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size, bool swap)
{
    return (Cursor){.at = bytes, .left = size, .swap = swap};
}

/* Passes over `size` bytes and returns their start, or NULL if there are fewer. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size)
{
    if (size > cursor->left || !cursor->at) {
        cursor->overrun |= size > 0;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *start = cursor->at;
    cursor->at += size;
    cursor->left -= (size_t)size;
    return start;
}

/* As cursor_take, for a count that comes from the data. */
static inline const uint8_t *cursor_take_array(Cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes. If there are fewer, both cursors overrun. */
static inline Cursor cursor_slice(Cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor_take(cursor, size);
    return (Cursor){start, start ? (size_t)size : 0, cursor->swap, cursor->overrun};
}

static inline void cursor_read(Cursor *cursor, void *value, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(value, bytes, size);
    else
        memset(value, 0, size);
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    uint8_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    uint16_t value;
    cursor_read(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    uint32_t value;
    cursor_read(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    uint64_t value;
    cursor_read(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap64(value) : value;
}

/* Passes over `text` if it comes next. */
static inline bool cursor_skip_text(Cursor *cursor, const char *text)
{
    size_t size = strlen(text);
    return cursor->left >= size && memcmp(cursor->at, text, size) == 0 && cursor_take(cursor, size);
}

/* A NUL-terminated string in place. Without a NUL the cursor overruns and the result is "". */
static inline const char *cursor_string(Cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    const uint8_t *start = cursor_take(cursor, end ? (size_t)(end - cursor->at) + 1 : UINT64_MAX);
    return start ? (const char *)start : "";
}

/* Little-endian numbers, for loops that have checked their bounds already. */
static inline uint32_t little_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint64_t little_u64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return le64toh(value);
}
