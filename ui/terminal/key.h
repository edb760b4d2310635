/* Keys, and their names in help and in the configuration file. */
#pragma once

#include "base/compiler.h"

/* A character, or one of the following. */
typedef uint32_t Key;

#define CONTROL_KEY(letter) ((letter)&0x1f)

enum {
    TAB_KEY = '\t',
    ENTER_KEY = '\r',
    ESCAPE_KEY = 0x1b,
    BACKSPACE_KEY = 0x7f,
    UP_KEY = 0x110000, /* past the last character */
    DOWN_KEY,
    LEFT_KEY,
    RIGHT_KEY,
    SHIFT_LEFT_KEY,
    SHIFT_RIGHT_KEY,
    SHIFT_TAB_KEY,
    PAGE_UP_KEY,
    PAGE_DOWN_KEY,
    HOME_KEY,
    END_KEY,
    INSERT_KEY,
    DELETE_KEY,
    F1_KEY,
    F12_KEY = F1_KEY + 11,
};

typedef struct {
    char text[16];
} KeyName;

KeyName key_spell(Key key);

/* 0 if the name is no key's. Case matters only in a single character. */
Key key_parse(const char *name);

bool key_is_text(Key key);
