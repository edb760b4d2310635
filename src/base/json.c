#include "base/json.h"

#include <inttypes.h>
#include <math.h>

static void write_quoted(FILE *out, const char *text)
{
    putc('"', out);
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else if (*at < 0x20)
            fprintf(out, "\\u%04x", *at);
        else
            putc(*at, out);
    }
    putc('"', out);
}

static FILE *begin_value(Json *json, const char *key)
{
    if (json->after_value)
        putc(',', json->out);
    if (key) {
        write_quoted(json->out, key);
        putc(':', json->out);
    }
    json->after_value = true;
    return json->out;
}

static void open_nested(Json *json, const char *key, char bracket)
{
    putc(bracket, begin_value(json, key));
    json->depth++;
    json->after_value = false;
}

static void close_nested(Json *json, char bracket)
{
    putc(bracket, json->out);
    json->after_value = --json->depth > 0;
    if (!json->depth)
        putc('\n', json->out);
}

void json_open_object(Json *json, const char *key)
{
    open_nested(json, key, '{');
}

void json_close_object(Json *json)
{
    close_nested(json, '}');
}

void json_open_array(Json *json, const char *key)
{
    open_nested(json, key, '[');
}

void json_close_array(Json *json)
{
    close_nested(json, ']');
}

void json_string(Json *json, const char *key, const char *text)
{
    if (text)
        write_quoted(begin_value(json, key), text);
    else
        fputs("null", begin_value(json, key));
}

void json_unsigned(Json *json, const char *key, uint64_t value)
{
    fprintf(begin_value(json, key), "%" PRIu64, value);
}

void json_real(Json *json, const char *key, double value)
{
    if (isfinite(value))
        fprintf(begin_value(json, key), "%.15g", value);
    else
        json_string(json, key, NULL);
}

void json_scaled(Json *json, const char *key, uint64_t value, uint32_t scale)
{
    if (value % scale)
        json_real(json, key, (double)value / scale);
    else
        json_unsigned(json, key, value / scale);
}

void json_bool(Json *json, const char *key, bool value)
{
    fputs(value ? "true" : "false", begin_value(json, key));
}
