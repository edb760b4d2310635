/* The few pieces of the Protocol Buffers encoding that pprof's format uses. */
#pragma once

#include "base/buffer.h"

/* A bare number, as a packed field holds them. */
void proto_varint(Buffer *out, uint64_t value);

/* Zero is every number's default, so it is left out. */
void proto_number(Buffer *out, unsigned field, uint64_t value);

void proto_bytes(Buffer *out, unsigned field, const void *bytes, size_t length);

/* Adds a message or a packed list as a field, and empties it for its next use. */
void proto_nest(Buffer *out, unsigned field, Buffer *inner);
