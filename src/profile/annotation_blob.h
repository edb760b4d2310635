/* The wire format under every annotation blob: a length, then that many bytes deflated. Inside are
 * LEB128 numbers and then strings, which the numbers refer to in order of first use. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "profile/rows.h"

enum {
    LIMIT_BLOB_SIZE = 64 << 20
}; /* bytes, once inflated */

/* Compresses into memory that the caller frees. */
Blob blob_deflate(const void *bytes, size_t size);

/* The size that the blob claims to have once inflated. */
uint64_t blob_inflated_size(Blob blob);

/* Inflates into the arena. False if the blob is damaged or too large. */
bool blob_inflate(Blob blob, Arena *arena, Blob *inflated);

/* All zero is an empty writer. */
typedef struct {
    Interner strings;
    Buffer numbers;
} BlobWriter;

void blob_put_number(BlobWriter *writer, uint64_t number);

/* A number that is likely to be near `*previous`, which it then replaces. */
void blob_put_step(BlobWriter *writer, uint64_t number, uint64_t *previous);

/* Any bytes; they are read back as safe text on one line. */
void blob_put_text(BlobWriter *writer, const char *text);

/* Returns the blob, whose bytes the caller frees, and empties the writer. */
Blob blob_finish(BlobWriter *writer);

/* After damage every read yields 0 or "", so a caller checks once, with blob_close. */
typedef struct {
    Cursor cursor, unread_strings;
    StringVec strings;
} BlobReader;

/* The texts that are read live in the arena. */
BlobReader blob_open(Blob blob, Arena *arena);

uint64_t blob_get_number(BlobReader *reader);
uint64_t blob_get_step(BlobReader *reader, uint64_t *previous);
const char *blob_get_text(BlobReader *reader);

/* A number that must be below `bound`. */
uint32_t blob_get_below(BlobReader *reader, uint64_t bound);

/* A number of items to come, each of which takes at least `least_size` bytes. */
size_t blob_get_count(BlobReader *reader, size_t least_size);

/* Marks the blob as damaged unless the condition holds. */
void blob_expect(BlobReader *reader, bool condition);

/* Whether all that was read was sound. */
bool blob_close(BlobReader *reader);
