#include "ui/terminal/config.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    LIMIT_CONFIG_SIZE = 1 << 20
};

typedef Error *Setter(Config *config, const char *name, const char *value);

static Error *set_option(Config *config, const char *name, const char *value)
{
    Error *error = NULL;
    if (config->hook && config->hook(config->hook_context, name, value, &error))
        return error;
    if (strcasecmp(name, "mouse") != 0)
        return error_new("'%s' is not an option: those are mouse and the shaping options of "
                         "--help, while keys go under [keys] and colours under [colours]",
                         name);
    config->mouse = strcasecmp(value, "on") == 0;
    if (!config->mouse && strcasecmp(value, "off") != 0)
        return error_new("mouse is 'on' or 'off', not '%s'", value);
    return NULL;
}

static Error *set_keys(Config *config, const char *name, const char *value)
{
    return keymap_bind(&config->keymap, name, value);
}

static Error *set_colour(Config *config, const char *name, const char *value)
{
    return theme_set(&config->theme, name, value);
}

static const struct {
    const char *heading;
    Setter *set;
} sections[] = {
    {"[options]", set_option},
    {"[keys]", set_keys},
    {"[colours]", set_colour},
    {"[colors]", set_colour},
};

Config config_default(void)
{
    return (Config){.keymap = keymap_default(), .theme = theme_default(), .mouse = true};
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length && strchr(" \t", text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

/* No-break spaces come with text pasted from a web page. */
static void plain_spaces(char *line)
{
    for (char *space = line; (space = strstr(space, "\u00a0"));)
        space[0] = space[1] = ' ';
}

static Error *parse_line(Config *config, Setter **set, const char *text, size_t length)
{
    if (memchr(text, '\0', length))
        return error_new("this is not UTF-8 text: save the file as UTF-8");
    AUTO_FREE char *copy = string_copy_n(text, length);
    plain_spaces(copy);
    char *comment = strchr(copy, '#');
    /* Names such as {closure#1} are the values of options. */
    while (comment && *set == set_option && comment != copy && isalpha((uint8_t)comment[-1]) &&
           isdigit((uint8_t)comment[1]))
        comment = strchr(comment + 1, '#');
    if (comment)
        *comment = '\0';
    char *line = trimmed(copy);
    if (!*line || *line == ';')
        return NULL;
    for (size_t at = 0; at < COUNT_OF(sections); at++) {
        if (strcasecmp(line, sections[at].heading) == 0) {
            *set = sections[at].set;
            return NULL;
        }
    }
    if (*line == '[')
        return error_new("%s is not a section: use [options], [keys] or [colours]", line);
    char *equals = strchr(line, '=');
    if (!equals)
        return error_new("expected NAME = VALUE, not '%s'", line);
    *equals = '\0';
    const char *value = trimmed(equals + 1);
    if (comment && !*value)
        return error_new("a # starts a comment: the key is called Hash, and colours are names or "
                         "numbers");
    return (*set)(config, trimmed(line), value);
}

Error *config_parse(Config *config, const char *name, const char *text, size_t length)
{
    static const char byte_order_mark[] = "\ufeff";
    size_t at = sizeof byte_order_mark - 1;
    if (length < at || memcmp(text, byte_order_mark, at) != 0)
        at = 0;
    Setter *set = set_option;
    for (size_t line = 1; at < length; line++) {
        size_t end = at;
        while (end < length && text[end] != '\n' && text[end] != '\r')
            end++;
        TRY(error_context(parse_line(config, &set, text + at, end - at), "%s:%zu", name, line));
        at = end + 1 + (end + 1 < length && text[end] == '\r' && text[end + 1] == '\n');
    }
    return NULL;
}

Error *config_load(Config *config)
{
    Config given = *config;
    *config = config_default();
    config->hook = given.hook;
    config->hook_context = given.hook_context;
    AUTO_FREE char *directory = directory_for_config();
    if (!directory)
        return NULL;
    AUTO_FREE char *path = string_format("%s/config", directory);
    if (access(path, F_OK) != 0)
        return NULL;
    MappedFile file;
    TRY(file_map(path, &file));
    Error *error = file.size > LIMIT_CONFIG_SIZE
                       ? error_new("%s is over 1 MiB, too large for a configuration file", path)
                       : config_parse(config, path, (const char *)file.bytes, file.size);
    file_unmap(&file);
    return error;
}
