#include "analysis/select/shape_text.h"

#include "analysis/select/pattern.h"
#include "analysis/select/tag_query.h"
#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef enum {
    FORM_CHOICE,
    FORM_TEXT,
    FORM_LIST,
    FORM_TIME,
    FORM_STEP
} Form;

typedef struct {
    ShapeOption option;
    Form form;
    size_t offset; /* in Shape, of a choice, a text or a list */
    StepAction action;
    StepTarget target;
} Entry;

#define CHOICE(field) .form = FORM_CHOICE, .offset = offsetof(Shape, field)
#define TEXT(field) .form = FORM_TEXT, .offset = offsetof(Shape, field)
#define LIST(field) .form = FORM_LIST, .offset = offsetof(Shape, field)
#define STEP(does, to) .form = FORM_STEP, .action = STEP_##does, .target = TARGET_##to

static const Entry entries[] = {
    {{"inline", "on|off", "show inlined frames"}, CHOICE(inlining)},
    {{"names", "short|full|raw", "how functions are named, and so merged"}, CHOICE(names)},
    {{"stacks", "repaired|recorded", "apply the repairs that the code proves"}, CHOICE(stacks)},
    {{"library", "show|fold", "fold library and kernel frames"}, CHOICE(library)},
    {{"recursion", "keep|collapse", "merge recursive calls into the first"}, CHOICE(recursion)},
    {{"weight", "period|samples", "what percentages are made of"}, CHOICE(weight)},
    {{"group", "command|none|process|thread|pool", "split the tree at its top"}, CHOICE(group)},
    {{"call-sites", "merge|split", "a row for each calling line"}, CHOICE(call_sites)},
    {{"idle", "apart|include", "count the idle task, and threads that only wait for work"},
     CHOICE(idle)},
    {{"event", "NAME", "the event to show"}, TEXT(event)},
    {{"columns", "A,B,...", "these events side by side; also all, or recordings; repeatable"},
     LIST(columns)},
    {{"sort-by", "COLUMN", "the column that orders the rows"}, TEXT(sort_by)},
    {{"thread", "TID|NAME", "only this thread; repeatable"}, LIST(threads)},
    {{"process", "PID|NAME", "only this process; repeatable"}, LIST(processes)},
    {{"recording", "NUMBER|NAME", "only this part of a merged file; repeatable"}, LIST(recordings)},
    {{"time", "FROM-TO", "only this range, in seconds from the start"}, .form = FORM_TIME},
    {{"critical-path", "off|on", "only the wall time that decided when all that ended"},
     CHOICE(critical_path)},
    {{"tag", "KEY=VALUE",
      "only samples with this tracepoint argument or label; also !=, <, >; repeatable"},
     LIST(tags)},
    {{"group-by", "KEY", "split the tree at its top by this tag"}, TEXT(group_by)},
    {{"weigh-by", "KEY", "weigh each sample by this tag, such as a count of bytes"},
     TEXT(weigh_by)},
    {{"mine", "REGEX", "count these functions, files or modules as your own; repeatable"},
     LIST(mine)},
    {{"not-mine", "REGEX", "count them as library code; repeatable"}, LIST(not_mine)},
    {{"focus", "REGEX", "start the tree at matching functions; repeatable"}, STEP(FOCUS, REGEX)},
    {{"hide", "REGEX", "give their time to their callers; repeatable"}, STEP(HIDE, REGEX)},
    {{"drop", "REGEX", "leave out the samples that hold them; repeatable"}, STEP(DROP, REGEX)},
    {{"unfold", "REGEX", "show the library frames that their rows hide; repeatable"},
     STEP(UNFOLD, REGEX)},
    {{"focus-function", "NAME", "--focus, by exact name; repeatable"}, STEP(FOCUS, FUNCTION)},
    {{"hide-function", "NAME", "--hide, by exact name; repeatable"}, STEP(HIDE, FUNCTION)},
    {{"drop-function", "NAME", "--drop, by exact name; repeatable"}, STEP(DROP, FUNCTION)},
    {{"unfold-function", "NAME", "--unfold, by exact name; repeatable"}, STEP(UNFOLD, FUNCTION)},
    {{"focus-module", "NAME", "--focus, on all of a module; repeatable"}, STEP(FOCUS, MODULE)},
    {{"hide-module", "NAME", "--hide, all of a module; repeatable"}, STEP(HIDE, MODULE)},
    {{"drop-module", "NAME", "--drop, for all of a module; repeatable"}, STEP(DROP, MODULE)},
};

static const uint64_t second = 1000000000;

const ShapeOption *shape_option(size_t index)
{
    return index < COUNT_OF(entries) ? &entries[index].option : NULL;
}

static const Entry *find_entry(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(entries); at++)
        if (strcmp(entries[at].option.name, name) == 0)
            return &entries[at];
    return NULL;
}

static void *field_of(const Shape *shape, const Entry *entry)
{
    return (char *)shape + entry->offset;
}

/* Empty past the last. */
static NumberText choice_word(const Entry *entry, uint32_t index)
{
    const char *word = entry->option.argument;
    for (; index && *word; index--) {
        word += strcspn(word, "|");
        word += *word == '|';
    }
    NumberText text;
    snprintf(text.text, sizeof text.text, "%.*s", (int)strcspn(word, "|"), word);
    return text;
}

NumberText shape_choice(const Shape *shape, const char *name)
{
    const Entry *entry = find_entry(name);
    return choice_word(entry, *(uint32_t *)field_of(shape, entry));
}

void shape_cycle(Shape *shape, const char *name)
{
    const Entry *entry = find_entry(name);
    uint32_t *choice = field_of(shape, entry);
    *choice = choice_word(entry, *choice + 1).text[0] ? *choice + 1 : 0;
}

static Error *set_choice(Shape *shape, const Entry *entry, const char *value)
{
    for (uint32_t index = 0; choice_word(entry, index).text[0]; index++)
        if (strcmp(choice_word(entry, index).text, value) == 0) {
            *(uint32_t *)field_of(shape, entry) = index;
            return NULL;
        }
    return error_usage("'%s' is not one of %s", value, entry->option.argument);
}

static uint64_t parse_unit(const char **text)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t size = 1;
    for (size_t at = 0; at < COUNT_OF(units); at++, size *= 1000)
        if (text_starts_with(*text, units[at])) {
            *text += strlen(units[at]);
            return size;
        }
    return second;
}

/* Reads "1.5" or "20ms" exactly, whatever the locale. Without digits it reads nothing. */
static bool parse_time(const char **text, uint64_t *time)
{
    const char *at = *text;
    uint64_t whole = 0, billionths = 0;
    size_t digits = 0;
    for (; isdigit((uint8_t)*at); at++, digits++) {
        if (whole > INT64_MAX / 10)
            return false;
        whole = whole * 10 + (uint64_t)(*at - '0');
    }
    if (*at == '.')
        for (uint64_t place = second / 10; isdigit((uint8_t) * ++at); place /= 10, digits++)
            billionths += place * (uint64_t)(*at - '0');
    if (!digits)
        return true;
    uint64_t unit = parse_unit(&at);
    *time = whole * unit + billionths * unit / second;
    *text = at;
    return whole < INT64_MAX / unit;
}

static Error *set_time(Shape *shape, const char *value)
{
    uint64_t from = 0, to = UINT64_MAX;
    const char *at = value;
    if (!parse_time(&at, &from) || *at++ != '-' || !parse_time(&at, &to) || *at)
        return error_usage("'%s' is not a range such as 1.5-2, 200ms-350ms or 10-", value);
    if (from >= to)
        return error_usage("'%s' must end after it starts", value);
    shape->from = from;
    shape->to = to == UINT64_MAX ? 0 : to;
    return NULL;
}

static Error *set_entry(Shape *shape, const Entry *entry, const char *value)
{
    if (!*value || !text_is_safe(value, strlen(value), TEXT_ONE_LINE))
        return error_usage("the value must be one line of UTF-8 text, and not empty");
    if (strcmp(entry->option.argument, "REGEX") == 0) {
        Pattern *pattern = NULL;
        TRY(pattern_new(value, &pattern));
        pattern_free(pattern);
    }
    if (strcmp(entry->option.name, "tag") == 0)
        TRY(tag_condition_check(value));
    switch (entry->form) {
    case FORM_CHOICE:
        return set_choice(shape, entry, value);
    case FORM_TIME:
        return set_time(shape, value);
    case FORM_TEXT:
        free(*(char **)field_of(shape, entry));
        *(char **)field_of(shape, entry) = string_copy(value);
        break;
    case FORM_LIST:
        text_list_add(field_of(shape, entry), value);
        break;
    case FORM_STEP:
        shape_push_step(shape, entry->action, entry->target, value);
        break;
    }
    return NULL;
}

Error *shape_set(Shape *shape, const char *name, const char *value)
{
    const Entry *entry = find_entry(name);
    if (!entry)
        return error_usage("--%s is not a shaping option of this version", name);
    return error_context(set_entry(shape, entry, value), "--%s", name);
}

Error *shape_parse(Shape *shape, const char *lines)
{
    AUTO_FREE char *copy = string_copy(lines);
    char *rest = NULL;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *equals = strchr(line, '=');
        if (!text_starts_with(line, "--") || !equals)
            return error_usage("'%s' is not of the form --name=value", line);
        *equals = '\0';
        TRY(shape_set(shape, line + 2, equals + 1));
    }
    return NULL;
}

void shell_quote(Buffer *out, const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= (isascii(*at) && isalnum(*at)) || strchr("_-+./:,@", *at);
    if (plain) {
        buffer_add(out, word);
        return;
    }
    /* fish reads a backslash as an escape even within single quotes, if one of these follows. */
    buffer_add_char(out, '\'');
    for (const char *at = word; *at; at++)
        if (*at == '\'' || (*at == '\\' && (!at[1] || at[1] == '\\' || at[1] == '\'')))
            buffer_format(out, "'\\%c'", *at);
        else
            buffer_add_char(out, *at);
    buffer_add_char(out, '\'');
}

static void print_option(const Entry *entry, const char *value, ShapeSpelling spelling, Buffer *out)
{
    if (spelling == SHAPE_AS_LINES) {
        buffer_format(out, "--%s=%s\n", entry->option.name, value);
    } else {
        buffer_format(out, " --%s=", entry->option.name);
        shell_quote(out, value);
    }
}

static void append_seconds(Buffer *out, uint64_t time)
{
    buffer_format(out, "%" PRIu64 ".%09" PRIu64, time / second, time % second);
    while (out->data[out->length - 1] == '0')
        buffer_truncate(out, out->length - 1);
    if (out->data[out->length - 1] == '.')
        buffer_truncate(out, out->length - 1);
}

static void print_entry(const Shape *shape, const Entry *entry, ShapeSpelling spelling, Buffer *out)
{
    if (entry->form == FORM_CHOICE && *(uint32_t *)field_of(shape, entry)) {
        print_option(entry, shape_choice(shape, entry->option.name).text, spelling, out);
    } else if (entry->form == FORM_TEXT && *(char **)field_of(shape, entry)) {
        print_option(entry, *(char **)field_of(shape, entry), spelling, out);
    } else if (entry->form == FORM_LIST) {
        const TextList *list = field_of(shape, entry);
        VEC_EACH (text, list)
            print_option(entry, *text, spelling, out);
    } else if (entry->form == FORM_TIME && shape_has_range(shape)) {
        AUTO_BUFFER Buffer range = {0};
        append_seconds(&range, shape->from);
        buffer_add_char(&range, '-');
        if (shape->to)
            append_seconds(&range, shape->to);
        print_option(entry, buffer_text(&range), spelling, out);
    }
}

void shape_print_resets(const Shape *shape, const Shape *base, Buffer *out)
{
    for (const Entry *entry = entries; entry < entries + COUNT_OF(entries); entry++)
        if (entry->form == FORM_CHOICE && !*(uint32_t *)field_of(shape, entry) &&
            *(uint32_t *)field_of(base, entry))
            print_option(entry, choice_word(entry, 0).text, SHAPE_AS_SHELL, out);
}

void shape_print(const Shape *shape, ShapeSpelling spelling, Buffer *out)
{
    const Entry *end = entries + COUNT_OF(entries);
    for (const Entry *entry = entries; entry < end; entry++)
        print_entry(shape, entry, spelling, out);
    VEC_EACH (step, &shape->steps)
        for (const Entry *entry = entries; entry < end; entry++)
            if (entry->form == FORM_STEP && entry->action == step->action &&
                entry->target == step->target)
                print_option(entry, step->text, spelling, out);
}
