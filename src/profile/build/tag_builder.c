#include "profile/build/tag_builder.h"

#include <string.h>

Id tag_builder_key(TagBuilder *builder, TagKey key)
{
    Profile *profile = builder->profile;
    AUTO_BUFFER Buffer identity = {0};
    buffer_format(&identity, "%u %u %s %s", key.event, key.kind, key.unit ? key.unit : "",
                  key.name);
    Id *id = row_index_slot(&builder->keys, identity.data, identity.length);
    if (!*id) {
        key.name = profile_text(profile, key.name);
        key.unit = profile_text(profile, key.unit);
        *id = table_add(&profile->tag_keys, key);
        vec_resize(&builder->value_counts, profile->tag_keys.count);
    }
    return *id;
}

static bool is_text(const TagBuilder *builder, Id key)
{
    return builder->profile->tag_keys.items[key].kind == TAG_TEXT;
}

/* A text goes by its number among the texts. */
static uint64_t number_of(TagBuilder *builder, const TagValue *value)
{
    if (!is_text(builder, value->key))
        return value->number;
    bool is_new;
    uint32_t number = interner_add(&builder->texts, value->text, value->length, &is_new);
    if (is_new)
        vec_push(&builder->safe_texts,
                 profile_text_n(builder->profile, value->text, value->length, TEXT_ONE_LINE));
    return number;
}

/* A value that was turned away once is always turned away, so its samples stay together. */
static bool admits(TagBuilder *builder, Id key, uint64_t number)
{
    uint64_t identity[] = {key, number};
    if (builder->tells_all_apart || interner_find(&builder->admitted, identity, sizeof identity))
        return true;
    bool is_address = builder->profile->tag_keys.items[key].kind == TAG_ADDRESS;
    uint32_t *count = &builder->value_counts.items[key];
    if (*count >= (is_address ? LIMIT_TAG_ADDRESSES : LIMIT_TAG_VALUES) ||
        (*count && builder->total_lists >= LIMIT_TAG_LISTS))
        return false;
    interner_add(&builder->admitted, identity, sizeof identity, NULL);
    ++*count;
    return true;
}

static Id extend(TagBuilder *builder, Id parent, Id key, uint64_t number, bool is_other)
{
    uint64_t identity[] = {map_pair(parent, key), is_other, is_other ? 0 : number};
    Id *id = row_index_slot(&builder->rows, identity, sizeof identity);
    if (!*id) {
        Tag tag = {parent, key, 0, "", is_other};
        if (!is_other && is_text(builder, key))
            tag.text = builder->safe_texts.items[number - 1];
        else if (!is_other)
            tag.number = number;
        *id = table_add(&builder->profile->tags, tag);
    }
    return *id;
}

TagLists tag_builder_list(TagBuilder *builder, const TagValue *values, size_t count)
{
    TagLists lists = {0};
    size_t first_other = count, rows_before = builder->profile->tags.count;
    for (size_t at = 0; at < count; at++) {
        uint64_t number = number_of(builder, &values[at]);
        bool is_other = !admits(builder, values[at].key, number);
        first_other = is_other ? MIN(first_other, at) : first_other;
        lists.of_total = extend(builder, lists.of_total, values[at].key, number, is_other);
    }
    builder->total_lists += lists.of_total >= rows_before;
    for (size_t at = first_other; at < count; at++) {
        uint64_t number = number_of(builder, &values[at]);
        if (!admits(builder, values[at].key, number))
            lists.of_sample = extend(builder, lists.of_sample ? lists.of_sample : lists.of_total,
                                     values[at].key, number, false);
    }
    return lists;
}

void tag_builder_free(TagBuilder *builder)
{
    row_index_free(&builder->keys);
    row_index_free(&builder->rows);
    interner_free(&builder->texts);
    vec_free(&builder->safe_texts);
    interner_free(&builder->admitted);
    vec_free(&builder->value_counts);
}
