/* A decoded pprof profile in which every reference holds. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "base/span.h"
#include "src/input/pprof/profile.pb-c.h"

enum {
    PPROF_LIMIT_BYTES = 256 << 20,
    PPROF_LIMIT_SAMPLE_TYPES = 64,
    PPROF_LIMIT_LABELS = 64, /* of one sample */
    /* What it may decode to, and what its texts may come to if written out at each use. */
    PPROF_LIMIT_ALLOWANCE = 64 << 20,
    PPROF_LIMIT_BYTES_PER_BYTE = 32,
};

/* A reference to a mapping, location or function is its index plus 1, whatever the file's ids. */
typedef struct {
    Pprof__Profile *profile;
    StringVec texts; /* not safe text; one with a NUL in it ends there */
    Arena storage;
    uint64_t room;
} Message;

/* The format has no magic number, so this goes by the first fields. */
bool message_starts(Span head);

/* Start with all zero, and call message_free whatever happens. */
MUST_USE Error *message_decode(Message *message, Span bytes);

static inline const char *message_text(const Message *message, uint64_t index)
{
    return message->texts.items[index];
}

void message_free(Message *message);
