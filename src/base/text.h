/* Safe text is valid UTF-8 with no control or direction-changing character, so it can go to a
 * terminal as it is. Everything else is spelled out as \xNN. */
#pragma once

#include "base/buffer.h"

typedef enum {
    TEXT_ONE_LINE,
    TEXT_LINES, /* newlines and tabs are kept */
} TextForm;

bool text_is_safe(const char *text, size_t length, TextForm form);
void text_append_safe(Buffer *out, const char *text, size_t length, TextForm form);

/* Decodes one character. Returns its length in bytes, or 0 if the bytes are not UTF-8. */
size_t text_decode(const char *text, size_t length, uint32_t *character);

/* Terminal cells that safe text takes, whatever the process's locale. */
int text_character_width(uint32_t character);
size_t text_width(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *path_base_name(const char *path);

/* A formatted number, returned by value: printf("%s", text_count(n).text). */
typedef struct {
    char text[32];
} NumberText;

NumberText text_count(uint64_t count);          /* 48,211 */
NumberText text_duration(uint64_t nanoseconds); /* 12.0 s, 340 ms */
NumberText text_size(uint64_t bytes);           /* 1.0 GB */
