#include "analysis/select/tag_query.h"

#include "base/memory.h"
#include "base/span.h"

#include <errno.h>
#include <inttypes.h>

enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4,
};

typedef struct {
    Span key;
    unsigned outcomes; /* IF_ bits; 0 if there is no operator */
    const char *text;
    bool is_number;
    uint64_t number;
} Condition;

static bool parse_number(const char *text, uint64_t *number)
{
    const char *digits = text + (*text == '-');
    char *end;
    errno = 0;
    *number = strtoull(text, &end, text_starts_with(digits, "0x") ? 16 : 10);
    return *digits >= '0' && *digits <= '9' && !*end && !errno;
}

static Condition parse_condition(const char *text)
{
    static const struct {
        const char *sign;
        unsigned outcomes;
    } operators[] = {{"!=", IF_LESS | IF_GREATER},
                     {"<=", IF_LESS | IF_EQUAL},
                     {">=", IF_GREATER | IF_EQUAL},
                     {"==", IF_EQUAL},
                     {"=", IF_EQUAL},
                     {"<", IF_LESS},
                     {">", IF_GREATER}};
    Condition condition = {{text, text + strcspn(text, "!<>=")}, .text = ""};
    for (size_t at = 0; !condition.outcomes && at < COUNT_OF(operators); at++)
        if (text_starts_with(condition.key.end, operators[at].sign)) {
            condition.outcomes = operators[at].outcomes;
            condition.text = condition.key.end + strlen(operators[at].sign);
        }
    condition.is_number = parse_number(condition.text, &condition.number);
    return condition;
}

static bool orders(const Condition *condition)
{
    return !(condition->outcomes & IF_LESS) != !(condition->outcomes & IF_GREATER);
}

Error *tag_condition_check(const char *text)
{
    Condition condition = parse_condition(text);
    if (span_is_empty(condition.key) || !condition.outcomes)
        return error_usage("'%s' is not of the form KEY=VALUE; also !=, <, <=, > and >=", text);
    if (orders(&condition) && !condition.is_number)
        return error_usage("'%s' is not a whole number, so nothing is less or greater than it",
                           condition.text);
    return NULL;
}

static char *key_of(const char *condition)
{
    Span key = parse_condition(condition).key;
    return string_copy_n(key.start, span_length(key));
}

/* The keys that the shape names, each once. The caller clears the list. */
static TextList keys_named(const Shape *shape)
{
    TextList names = {0};
    Interner seen = {0};
    const char *others[] = {shape->weigh_by, shape->group_by};
    for (size_t at = 0; at < COUNT_OF(others) + shape->tags.count; at++) {
        AUTO_FREE char *own =
            at < COUNT_OF(others) ? NULL : key_of(shape->tags.items[at - COUNT_OF(others)]);
        const char *name = at < COUNT_OF(others) ? others[at] : own;
        bool is_new = false;
        if (name)
            interner_add_string(&seen, name, &is_new);
        if (is_new)
            text_list_add(&names, name);
    }
    interner_free(&seen);
    return names;
}

Id tag_key_find(const Profile *profile, Id event, const char *name)
{
    EACH_ID (id, &profile->tag_keys) {
        const TagKey *key = &profile->tag_keys.items[id];
        if ((!event || key->event == event) && strcmp(key->name, name) == 0)
            return id;
    }
    return 0;
}

Id *tag_rows_of(const Profile *profile, const char *name)
{
    AUTO_FREE bool *is_named = NEW_ARRAY(bool, profile->tag_keys.count);
    EACH_ID (id, &profile->tag_keys)
        is_named[id] = strcmp(profile->tag_keys.items[id].name, name) == 0;
    Id *rows = NEW_ARRAY(Id, profile->tags.count);
    EACH_ID (id, &profile->tags)
        rows[id] =
            is_named[profile->tags.items[id].key] ? id : rows[profile->tags.items[id].parent];
    return rows;
}

void tag_describe(const Profile *profile, Id id, Buffer *out)
{
    /* Few arguments are so far below zero, and all of the kernel's addresses are. */
    static const int64_t least_decimal = -(INT64_C(1) << 32);
    const Tag *tag = &profile->tags.items[id];
    const TagKey *key = &profile->tag_keys.items[tag->key];
    buffer_format(out, "%s=", key->name);
    if (tag->is_other || key->kind == TAG_TEXT)
        buffer_add(out, tag->is_other ? "(other)" : tag->text);
    else if (key->kind == TAG_ADDRESS || (int64_t)tag->number < least_decimal)
        buffer_format(out, "0x%" PRIx64, tag->number);
    else
        buffer_format(out, "%" PRId64, (int64_t)tag->number);
}

static bool holds(const Profile *profile, const Condition *condition, Id id)
{
    const Tag *tag = &profile->tags.items[id];
    TagKind kind = profile->tag_keys.items[tag->key].kind;
    if (!id || tag->is_other || kind == TAG_TEXT || !condition->is_number) {
        bool is_equal =
            id && kind == TAG_TEXT && !tag->is_other && strcmp(tag->text, condition->text) == 0;
        return !orders(condition) && is_equal == (condition->outcomes == IF_EQUAL);
    }
    int order = kind == TAG_ADDRESS ? COMPARE(tag->number, condition->number)
                                    : COMPARE((int64_t)tag->number, (int64_t)condition->number);
    return condition->outcomes & (order < 0 ? IF_LESS : order > 0 ? IF_GREATER : IF_EQUAL);
}

static bool has_other_values(const Profile *profile, Id event, const Id *rows)
{
    VEC_EACH (total, &profile->totals)
        if (total->event == event && profile->tags.items[rows[total->tags]].is_other)
            return true;
    return false;
}

/* A tag must be one of the values that it is said to equal, and meet every other condition. */
static Error *filter_by(const Profile *profile, const Shape *shape, const TagKey *key,
                        TagQuery *query)
{
    AUTO_VEC VEC(Condition) conditions = {0};
    VEC_EACH (text, &shape->tags) {
        Condition condition = parse_condition(*text);
        if (!span_is(condition.key, key->name))
            continue;
        if (key->kind == TAG_TEXT ? orders(&condition) : !condition.is_number)
            return error_new("--tag %s: %s is a %s", *text, key->name,
                             key->kind == TAG_TEXT ? "text, so use = or !=" : "whole number");
        vec_push(&conditions, condition);
    }
    if (!conditions.count)
        return NULL;
    if (!query->passes)
        query->passes = memset(NEW_ARRAY(bool, profile->tags.count), true, profile->tags.count);
    AUTO_FREE Id *rows = tag_rows_of(profile, key->name);
    query->needs_samples |= has_other_values(profile, key->event, rows);
    for (Id id = 0; id < profile->tags.count; id++) {
        bool must_equal = false, equals = false;
        VEC_EACH (condition, &conditions) {
            bool met = holds(profile, condition, rows[id]);
            must_equal |= condition->outcomes == IF_EQUAL;
            equals |= condition->outcomes == IF_EQUAL && met;
            query->passes[id] &= condition->outcomes == IF_EQUAL || met;
        }
        query->passes[id] &= equals || !must_equal;
    }
    return NULL;
}

static Error *weigh_by(const Profile *profile, const TagKey *key, TagQuery *query)
{
    if (key->kind != TAG_INTEGER)
        return error_new("--weigh-by: %s is %s, which cannot be added up; --group-by splits by it",
                         key->name, key->kind == TAG_TEXT ? "a text" : "an address");
    AUTO_FREE Id *rows = tag_rows_of(profile, key->name);
    query->needs_samples |= has_other_values(profile, key->event, rows);
    query->unit = key->unit;
    query->weights = NEW_ARRAY(uint64_t, profile->tags.count);
    EACH_ID (id, &profile->tags)
        query->weights[id] = MAX((int64_t)profile->tags.items[rows[id]].number, 0);
    return NULL;
}

static Error *no_such_key(const Profile *profile, const char *name)
{
    if (profile->tag_keys.count == 1)
        return error_new("there is no tag '%s': these samples have none. Tags are the arguments of "
                         "tracepoints, and redaction removes them",
                         name);
    AUTO_BUFFER Buffer names = {0};
    for (Id id = 1; id < profile->tag_keys.count && names.length < 500; id++)
        if (tag_key_find(profile, 0, profile->tag_keys.items[id].name) == id)
            buffer_format(&names, "%s%s", id > 1 ? ", " : "", profile->tag_keys.items[id].name);
    return error_new("there is no tag '%s'; the profile has: %s", name, buffer_text(&names));
}

Error *tag_query_build(const Profile *profile, const Shape *shape, Id event, TagQuery *query)
{
    *query = (TagQuery){.unit = ""};
    SCOPED(text_list_clear) TextList names = keys_named(shape);
    VEC_EACH (name, &names) {
        if (!tag_key_find(profile, 0, *name))
            return no_such_key(profile, *name);
        const TagKey *key = &profile->tag_keys.items[tag_key_find(profile, event, *name)];
        if (!key->event)
            continue;
        TRY(filter_by(profile, shape, key, query));
        if (shape->weigh_by && strcmp(shape->weigh_by, *name) == 0 &&
            shape->weight == WEIGHT_PERIOD)
            TRY(weigh_by(profile, key, query));
    }
    return NULL;
}

void tag_query_free(TagQuery *query)
{
    free(query->passes);
    free(query->weights);
}

static size_t keys_held(const Profile *profile, const TextList *names, Id event)
{
    size_t count = 0;
    VEC_EACH (name, names)
        count += tag_key_find(profile, event, *name) != 0;
    return count;
}

Id tag_query_event(const Profile *profile, const Shape *shape, Id usual)
{
    SCOPED(text_list_clear) TextList names = keys_named(shape);
    Id best = usual;
    size_t most = keys_held(profile, &names, usual);
    for (Id id = 1; most < names.count && id < profile->events.count; id++) {
        size_t count = keys_held(profile, &names, id);
        best = count > most ? id : best;
        most = MAX(most, count);
    }
    return best;
}

void tag_query_caveats(const Profile *profile, const Shape *shape, Id event, Buffer *out)
{
    SCOPED(text_list_clear) TextList names = keys_named(shape);
    VEC_EACH (name, &names)
        if (!tag_key_find(profile, event, *name))
            buffer_format(out,
                          "%s has no tag '%s', so it is not filtered, split or weighed by it\n",
                          profile->events.items[event].name, *name);
}
