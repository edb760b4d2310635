/* DWARF's numbers of varying length. */
#pragma once

#include "base/cursor.h"

static INLINED uint64_t leb128_read(Cursor *cursor, bool is_signed)
{
    uint8_t byte = cursor_u8(cursor);
    uint64_t value = byte & 0x7f;
    unsigned shift = 7;
    while (byte & 0x80) {
        byte = cursor_u8(cursor);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    }
    return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static INLINED uint64_t leb128_unsigned(Cursor *cursor)
{
    return leb128_read(cursor, false);
}
