#include "base/text.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

size_t text_decode(const char *text, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *character = length ? bytes[0] : 0;
    if (*character < 0x80)
        return length ? 1 : 0;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t at = 1; at < size; at++) {
        if ((bytes[at] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[at] & 0x3fU);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return size;
}

static bool is_harmless(uint32_t character, TextForm form)
{
    if (character == '\n' || character == '\t')
        return form == TEXT_LINES;
    bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    bool not_in_xml = character == 0xfffe || character == 0xffff;
    return !control && !reorders && !not_in_xml;
}

static size_t safe_prefix(const char *text, size_t length, TextForm form)
{
    size_t at = 0;
    while (at < length) {
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        uint32_t character;
        size_t size = text_decode(text + at, length - at, &character);
        if (!size || !is_harmless(character, form))
            break;
        at += size;
    }
    return at;
}

bool text_is_safe(const char *text, size_t length, TextForm form)
{
    return safe_prefix(text, length, form) == length;
}

void text_append_safe(Buffer *out, const char *text, size_t length, TextForm form)
{
    for (size_t at = 0; at < length;) {
        size_t safe = safe_prefix(text + at, length - at, form);
        buffer_append(out, text + at, safe);
        at += safe;
        if (at < length)
            buffer_format(out, "\\x%02x", (uint8_t)text[at++]);
    }
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

int text_character_width(uint32_t character)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (character < 0x80)
        return 1;
    pthread_once(&once, load_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (size_t left = strlen(text); left;) {
        uint32_t character;
        size_t size = text_decode(text, left, &character);
        width += size ? (size_t)text_character_width(character) : 1;
        text += MAX(size, 1);
        left -= MAX(size, 1);
    }
    return width;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

NumberText text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    NumberText number = {{0}};
    for (int at = 0, out = 0; at < length; at++) {
        if (at && (length - at) % 3 == 0)
            number.text[out++] = ',';
        number.text[out++] = digits[at];
    }
    return number;
}

/* About three significant digits, in the largest of four units that are 1,000 apart. */
static NumberText with_unit(uint64_t amount, const char *const units[4])
{
    double value = (double)amount;
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    NumberText number;
    snprintf(number.text, sizeof number.text, "%.*f %s", unit && value < 99.95, value, units[unit]);
    return number;
}

NumberText text_duration(uint64_t nanoseconds)
{
    return with_unit(nanoseconds, (const char *const[]){"ns", "us", "ms", "s"});
}

NumberText text_size(uint64_t bytes)
{
    return with_unit(bytes, (const char *const[]){"B", "kB", "MB", "GB"});
}
