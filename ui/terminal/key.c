#include "ui/terminal/key.h"

#include "base/text.h"
#include "ui/terminal/grid.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A key's first name is the one shown. */
static const struct {
    Key key;
    const char *name;
} names[] = {
    {' ', "Space"},
    {'#', "Hash"},
    {TAB_KEY, "Tab"},
    {ENTER_KEY, "Enter"},
    {ENTER_KEY, "Return"},
    {ESCAPE_KEY, "Esc"},
    {ESCAPE_KEY, "Escape"},
    {BACKSPACE_KEY, "Backspace"},
    {UP_KEY, "Up"},
    {DOWN_KEY, "Down"},
    {LEFT_KEY, "Left"},
    {RIGHT_KEY, "Right"},
    {SHIFT_LEFT_KEY, "Shift-Left"},
    {SHIFT_RIGHT_KEY, "Shift-Right"},
    {SHIFT_TAB_KEY, "Shift-Tab"},
    {PAGE_UP_KEY, "PgUp"},
    {PAGE_UP_KEY, "PageUp"},
    {PAGE_DOWN_KEY, "PgDn"},
    {PAGE_DOWN_KEY, "PageDown"},
    {HOME_KEY, "Home"},
    {END_KEY, "End"},
    {INSERT_KEY, "Insert"},
    {DELETE_KEY, "Delete"},
};

bool key_is_text(Key key)
{
    return (key >= ' ' && key < BACKSPACE_KEY) || (key >= 0xa0 && key < UP_KEY);
}

KeyName key_spell(Key key)
{
    AUTO_BUFFER Buffer text = {0};
    for (size_t at = 0; at < COUNT_OF(names) && !text.length; at++)
        if (names[at].key == key)
            buffer_add(&text, names[at].name);
    if (!text.length && key >= F1_KEY)
        buffer_format(&text, "F%u", key - F1_KEY + 1);
    if (!text.length && key < ' ')
        buffer_format(&text, "Ctrl-%c", (char)(key + '@'));
    if (!text.length)
        text_append_character(&text, key);
    KeyName name;
    snprintf(name.text, sizeof name.text, "%s", buffer_text(&text));
    return name;
}

Key key_parse(const char *name)
{
    Key key;
    size_t length = strlen(name);
    if (text_decode(name, length, &key) == length)
        return key_is_text(key) ? key : 0;
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (strcasecmp(name, names[at].name) == 0)
            return names[at].key;
    for (key = F1_KEY; key <= F12_KEY; key++)
        if (strcasecmp(name, key_spell(key).text) == 0)
            return key;
    for (key = CONTROL_KEY('A'); key <= CONTROL_KEY('Z'); key++)
        if (strcasecmp(name, key_spell(key).text) == 0)
            return key;
    return 0;
}
