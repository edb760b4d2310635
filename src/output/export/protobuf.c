#include "output/export/protobuf.h"

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

void protobuf_varint(Buffer *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (uint8_t)(value | 0x80);
    bytes[length++] = (uint8_t)value;
    buffer_append(out, bytes, length);
}

void protobuf_number(Buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    protobuf_varint(out, field << 3 | WIRE_VARINT);
    protobuf_varint(out, value);
}

void protobuf_bytes(Buffer *out, unsigned field, const void *bytes, size_t length)
{
    protobuf_varint(out, field << 3 | WIRE_BYTES);
    protobuf_varint(out, length);
    buffer_append(out, bytes, length);
}

void protobuf_nest(Buffer *out, unsigned field, Buffer *inner)
{
    protobuf_bytes(out, field, buffer_text(inner), inner->length);
    buffer_truncate(inner, 0);
}
