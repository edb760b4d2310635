/* A streaming JSON writer. Start with (Json){.out = stream}. `key` is NULL inside an array and
 * for the outermost value, whose end also ends the line. */
#pragma once

#include "base/compiler.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    size_t depth;
    bool after_value;
} Json;

void json_open_object(Json *json, const char *key);
void json_close_object(Json *json);
void json_open_array(Json *json, const char *key);
void json_close_array(Json *json);

/* The text must be UTF-8; NULL writes null. */
void json_string(Json *json, const char *key, const char *text);
void json_unsigned(Json *json, const char *key, uint64_t value);
void json_real(Json *json, const char *key, double value);
void json_bool(Json *json, const char *key, bool value);

/* `value` divided by `scale`, as an integer if it is one. */
void json_scaled(Json *json, const char *key, uint64_t value, uint32_t scale);
