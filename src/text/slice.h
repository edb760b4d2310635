/* A part of a line. It need not be followed by a NUL. */
#pragma once

#include "base/compiler.h"

#include <string.h>

typedef struct {
    const char *start, *end;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

static inline size_t slice_length(Slice slice)
{
    return (size_t)(slice.end - slice.start);
}

static inline bool slice_is_empty(Slice slice)
{
    return slice.start == slice.end;
}

static inline bool slice_starts_with(Slice slice, const char *prefix)
{
    size_t length = strlen(prefix);
    return slice_length(slice) >= length && memcmp(slice.start, prefix, length) == 0;
}

static inline bool slice_ends_with(Slice slice, const char *suffix)
{
    size_t length = strlen(suffix);
    return slice_length(slice) >= length && memcmp(slice.end - length, suffix, length) == 0;
}

static inline bool slice_equals(Slice slice, const char *text)
{
    return slice_length(slice) == strlen(text) && slice_starts_with(slice, text);
}

/* Each removes the text if it is there, and says whether it was. */
static inline bool slice_drop_prefix(Slice *slice, const char *prefix)
{
    bool is_there = slice_starts_with(*slice, prefix);
    slice->start += is_there ? strlen(prefix) : 0;
    return is_there;
}

static inline bool slice_drop_suffix(Slice *slice, const char *suffix)
{
    bool is_there = slice_ends_with(*slice, suffix);
    slice->end -= is_there ? strlen(suffix) : 0;
    return is_there;
}

/* The first place of `text`, or NULL. */
const char *slice_find(Slice slice, const char *text);

/* What comes before the first `separator`, or all if there is none. `slice` keeps what follows. */
Slice slice_split(Slice *slice, const char *separator);

/* Words are separated by spaces and tabs. A word is empty when there are no more. */
Slice slice_trim(Slice slice);
Slice slice_take_word(Slice *slice);
Slice slice_take_last_word(Slice *slice);

/* Each is true if the whole slice is such a number, and it fits. */
bool slice_to_decimal(Slice slice, uint64_t *value);
bool slice_to_hex(Slice slice, uint64_t *value);

/* A number with a fraction, such as "12", "0.25" or "1e-3": digits times ten to the exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* Digits that do not fit are dropped from the end. A fraction keeps no trailing zeros. */
bool slice_to_fraction(Slice slice, Decimal *number);

/* The number times ten to the `places`, rounded; UINT64_MAX if that does not fit. */
uint64_t decimal_scaled(Decimal number, int places);
