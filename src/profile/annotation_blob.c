#include "profile/annotation_blob.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/text.h"

#include <libdeflate.h>

enum {
    COMPRESSION_LEVEL = 3,
    DEFLATE_BEST_RATIO = 1032,
    LONGEST_NUMBER = 10,
};

static size_t encode_number(uint8_t *out, uint64_t number)
{
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        out[length++] = (uint8_t)(number | 0x80);
    out[length++] = (uint8_t)number;
    return length;
}

static void append_number(Buffer *out, uint64_t number)
{
    uint8_t bytes[LONGEST_NUMBER];
    buffer_append(out, bytes, encode_number(bytes, number));
}

static uint64_t decode_number(Cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor_take(cursor, UINT64_MAX);
    return 0;
}

Blob blob_deflate(const void *bytes, size_t size)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_deflate_compress_bound(compressor, size);
    uint8_t *packed = memory_alloc(LONGEST_NUMBER + room, 1);
    size_t length = encode_number(packed, size);
    length += libdeflate_deflate_compress(compressor, bytes, size, packed + length, room);
    libdeflate_free_compressor(compressor);
    return (Blob){packed, length};
}

uint64_t blob_inflated_size(Blob blob)
{
    Cursor cursor = cursor_over(blob.bytes, blob.size, false);
    return decode_number(&cursor);
}

bool blob_inflate(Blob blob, Arena *arena, Blob *inflated)
{
    Cursor cursor = cursor_over(blob.bytes, blob.size, false);
    uint64_t size = decode_number(&cursor);
    if (cursor.overrun || size > LIMIT_BLOB_SIZE || size / DEFLATE_BEST_RATIO > cursor.left)
        return false;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        memory_exhausted();
    uint8_t *bytes = arena_alloc(arena, size + 1);
    bool whole = libdeflate_deflate_decompress(decompressor, cursor.at, cursor.left, bytes, size,
                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    *inflated = (Blob){bytes, whole ? size : 0};
    return whole;
}

void blob_put_number(BlobWriter *writer, uint64_t number)
{
    append_number(&writer->numbers, number);
}

/* The sign goes to the lowest bit, so that small steps either way are short. */
void blob_put_step(BlobWriter *writer, uint64_t number, uint64_t *previous)
{
    uint64_t step = number - *previous;
    blob_put_number(writer, step << 1 ^ (0 - (step >> 63)));
    *previous = number;
}

/* A string's first use is written as 0, which compresses far better than a rising number. */
void blob_put_text(BlobWriter *writer, const char *text)
{
    bool is_new;
    uint32_t number = interner_add_string(&writer->strings, text, &is_new);
    blob_put_number(writer, is_new ? 0 : number);
}

Blob blob_finish(BlobWriter *writer)
{
    AUTO_BUFFER Buffer whole = {0};
    append_number(&whole, writer->numbers.length);
    buffer_append(&whole, writer->numbers.data, writer->numbers.length);
    VEC_EACH (string, &writer->strings.keys) {
        text_append_safe(&whole, string->bytes, string->length, TEXT_ONE_LINE);
        buffer_add_char(&whole, '\0');
    }
    interner_free(&writer->strings);
    buffer_free(&writer->numbers);
    *writer = (BlobWriter){0};
    return blob_deflate(whole.data, whole.length);
}

BlobReader blob_open(Blob blob, Arena *arena)
{
    Blob inflated = {0};
    bool sound = blob_inflate(blob, arena, &inflated);
    Cursor whole = cursor_over(inflated.bytes, inflated.size, false);
    BlobReader reader = {.cursor = cursor_slice(&whole, decode_number(&whole))};
    reader.unread_strings = whole;
    blob_expect(&reader, sound);
    return reader;
}

uint64_t blob_get_number(BlobReader *reader)
{
    return decode_number(&reader->cursor);
}

uint64_t blob_get_step(BlobReader *reader, uint64_t *previous)
{
    uint64_t folded = blob_get_number(reader);
    return *previous += folded >> 1 ^ (0 - (folded & 1));
}

const char *blob_get_text(BlobReader *reader)
{
    uint32_t number = blob_get_below(reader, reader->strings.count + 1);
    if (reader->cursor.overrun)
        return "";
    if (number)
        return reader->strings.items[number - 1];
    const char *text = cursor_string(&reader->unread_strings);
    size_t length = strlen(text);
    blob_expect(reader, !reader->unread_strings.overrun && length <= LIMIT_NAME_LENGTH &&
                            text_is_safe(text, length, TEXT_ONE_LINE));
    if (reader->cursor.overrun)
        return "";
    vec_push(&reader->strings, text);
    return text;
}

uint32_t blob_get_below(BlobReader *reader, uint64_t bound)
{
    uint64_t number = blob_get_number(reader);
    blob_expect(reader, number < MIN(bound, UINT32_MAX));
    return reader->cursor.overrun ? 0 : (uint32_t)number;
}

size_t blob_get_count(BlobReader *reader, size_t least_size)
{
    return blob_get_below(reader, reader->cursor.left / least_size + 1);
}

void blob_expect(BlobReader *reader, bool condition)
{
    if (!condition)
        cursor_take(&reader->cursor, UINT64_MAX);
}

bool blob_close(BlobReader *reader)
{
    vec_free(&reader->strings);
    return !reader->cursor.overrun;
}
