/* Adds tags to a profile so that equal lists get one row. Start with (TagBuilder){.profile = p}. */
#pragma once

#include "profile/build/builder.h"

/* The values of one key that totals tell apart. */
enum {
    LIMIT_TAG_VALUES = 1000,
    LIMIT_TAG_ADDRESSES = 32,
    LIMIT_TAG_LISTS = 1 << 16, /* once the totals have so many, no key gains a value */
};

typedef struct {
    Profile *profile;
    bool tells_all_apart; /* for an input that has totals but no samples */
    RowIndex keys, rows;
    Interner texts;
    VEC(const char *) safe_texts;
    Interner admitted;   /* keys with the values that totals tell apart */
    U32Vec value_counts; /* by key */
    size_t total_lists;
} TagBuilder;

/* One of a sample's tags. Its text need not be safe, nor end in a NUL. */
typedef struct {
    Id key;
    uint64_t number;
    const char *text;
    size_t length;
} TagValue;

/* For StackTotal.tags and Sample.tags. */
typedef struct {
    Id of_total, of_sample;
} TagLists;

/* Copies the texts. A NULL unit is none. */
Id tag_builder_key(TagBuilder *builder, TagKey key);

/* Samples share most rows if they give their keys in one order. */
TagLists tag_builder_list(TagBuilder *builder, const TagValue *values, size_t count);

void tag_builder_free(TagBuilder *builder);
