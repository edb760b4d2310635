/* The few pieces of the Protocol Buffers encoding that pprof's format uses. */
#pragma once

#include "base/buffer.h"

/* A bare number, as a packed field holds them. */
void protobuf_varint(Buffer *out, uint64_t value);

/* Zero is every number's default, so it is left out. */
void protobuf_number(Buffer *out, unsigned field, uint64_t value);

void protobuf_bytes(Buffer *out, unsigned field, const void *bytes, size_t length);

/* Adds a message or a packed list as a field, and empties it for its next use. */
void protobuf_nest(Buffer *out, unsigned field, Buffer *inner);
