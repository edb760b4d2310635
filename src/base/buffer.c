#include "base/buffer.h"

#include "base/memory.h"
#include "base/vec.h"

#include <stdio.h>
#include <string.h>

static char *make_room(Buffer *buffer, size_t more)
{
    size_t wanted = buffer->length + more + 1;
    if (wanted > buffer->capacity || !buffer->data)
        buffer->data = vec_grow(buffer->data, &buffer->capacity, MAX(wanted, 64), 1);
    return buffer->data + buffer->length;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length)
{
    char *end = make_room(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_add_char(Buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = make_room(buffer, 0);
    size_t room = buffer->capacity - buffer->length;
    int length = vsnprintf(end, room, format, arguments);
    if (length < 0)
        memory_exhausted();
    if ((size_t)length >= room)
        vsnprintf(make_room(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer->length += (size_t)length;
}

void buffer_add_hex(Buffer *buffer, const uint8_t *bytes, size_t count)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t at = 0; at < count; at++)
        buffer_append(buffer, (char[]){digits[bytes[at] >> 4], digits[bytes[at] & 15]}, 2);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    BUFFER_FORMAT_REST(buffer, format);
}

void buffer_truncate(Buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(Buffer *buffer)
{
    char *text = buffer->data ? buffer->data : string_copy("");
    *buffer = (Buffer){0};
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
