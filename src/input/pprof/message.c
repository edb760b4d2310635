#include "input/pprof/message.h"

#include "base/bounds.h"
#include "base/cursor.h"
#include "base/text.h"

static uint64_t take_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return value;
}

static bool take_field(Cursor *cursor)
{
    enum {
        LAST_FIELD = 15,
        NUMBER_FIELDS = 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 15,
        BYTES_FIELDS = 0x7e | 1 << 11 | 1 << 13,
    };
    unsigned key = cursor_u8(cursor), field = key >> 3, wire_type = key & 7;
    unsigned fields = wire_type == 0 ? NUMBER_FIELDS : wire_type == 2 ? BYTES_FIELDS : 0;
    if (field > LAST_FIELD || !(fields >> field & 1))
        return false;
    uint64_t value = take_varint(cursor);
    cursor_take(cursor, wire_type ? value : 0);
    return true;
}

bool message_starts(Span head)
{
    enum {
        ENOUGH_FIELDS = 4
    };
    /* Text can spell fields too, but a profile's have small numbers in them. */
    bool is_binary = false;
    for (const char *at = head.start; at != head.end; at++)
        is_binary |= (uint8_t)*at < '\t';
    Cursor cursor = cursor_over(head.start, span_length(head), false);
    unsigned fields = 0;
    for (; fields < ENOUGH_FIELDS && cursor.left; fields++)
        if (!take_field(&cursor))
            return false;
    return is_binary && fields > 1;
}

static bool take_room(Message *message, uint64_t bytes)
{
    message->room -= MIN(bytes, message->room);
    return message->room;
}

static void *allocate(void *context, size_t size)
{
    Message *message = context;
    return take_room(message, size) ? arena_alloc(&message->storage, MAX(size, 1)) : NULL;
}

static void keep(void *context, void *block)
{
    (void)context;
    (void)block;
}

static Error *damaged(const char *cause)
{
    return error_new("the pprof profile is damaged or cut off (%s); copy or fetch it again", cause);
}

static Error *past_limit(int limit, const char *unit)
{
    return error_new("the pprof profile passes the limit of %s %s", text_count(limit).text, unit);
}

static Error *out_of_room(void)
{
    return past_limit(PPROF_LIMIT_BYTES_PER_BYTE, "decoded bytes for each of its own");
}

static Error *copy_texts(Message *message)
{
    const Pprof__Profile *profile = message->profile;
    if (!profile->n_strings || profile->strings[0].len)
        return damaged("it lacks its table of strings");
    for (size_t at = 0; at < profile->n_strings; at++) {
        ProtobufCBinaryData text = profile->strings[at];
        if (text.len > LIMIT_NAME_LENGTH)
            return past_limit(LIMIT_NAME_LENGTH, "bytes in a name");
        vec_push(&message->texts,
                 text.len ? (char *)arena_copy(&message->storage, text.data, text.len) : "");
    }
    return NULL;
}

static Error *check_text(Message *message, uint64_t index)
{
    if (index >= message->texts.count)
        return damaged("a string is missing");
    return take_room(message, message->profile->strings[index].len) ? NULL : out_of_room();
}

static Error *check_value_type(Message *message, const Pprof__ValueType *type)
{
    TRY(check_text(message, type->type));
    return check_text(message, type->unit);
}

static Error *check_header(Message *message)
{
    const Pprof__Profile *profile = message->profile;
    if (!profile->n_sample_types)
        return damaged("it has no sample types");
    if (profile->n_sample_types > PPROF_LIMIT_SAMPLE_TYPES)
        return past_limit(PPROF_LIMIT_SAMPLE_TYPES, "sample types");
    for (size_t at = 0; at < profile->n_sample_types; at++)
        TRY(check_value_type(message, profile->sample_types[at]));
    if (profile->period_type)
        TRY(check_value_type(message, profile->period_type));
    TRY(check_text(message, profile->drop_frames));
    return check_text(message, profile->default_sample_type);
}

/* From the file's ids to indexes plus 1. */
typedef struct {
    Map mappings, functions, locations;
    Map copies; /* by mapping and function */
} Numbering;

static void numbering_free(Numbering *numbering)
{
    map_free(&numbering->mappings);
    map_free(&numbering->functions);
    map_free(&numbering->locations);
    map_free(&numbering->copies);
}

static Error *number(Map *numbers, uint64_t id)
{
    uint32_t fresh = (uint32_t)numbers->count + 1;
    if (!id || map_get_or_put(numbers, id, fresh) != fresh)
        return damaged("an id is missing or used twice");
    return NULL;
}

static Error *check_function(Message *message, const Pprof__Function *function)
{
    TRY(check_text(message, function->name));
    TRY(check_text(message, function->system_name));
    return check_text(message, function->file);
}

static Error *link_location(Message *message, Numbering *numbering, Pprof__Location *location)
{
    const Pprof__Profile *profile = message->profile;
    TRY(number(&numbering->locations, location->id));
    /* Some writers name a mapping that they leave out, which pprof takes for none. */
    location->mapping = map_get(&numbering->mappings, location->mapping);
    if (location->n_lines > LIMIT_INLINE_DEPTH)
        return past_limit(LIMIT_INLINE_DEPTH, "frames in an inline chain");
    for (size_t at = 0; at < location->n_lines; at++) {
        uint64_t *function = &location->lines[at]->function;
        if (!(*function = map_get(&numbering->functions, *function)))
            return damaged("a function is missing");
        /* A function gets a row in each mapping that has it. */
        uint64_t copy = map_pair((uint32_t)location->mapping, (uint32_t)*function);
        uint32_t fresh = (uint32_t)numbering->copies.count + 1;
        if (map_get_or_put(&numbering->copies, copy, fresh) == fresh)
            TRY(check_function(message, profile->functions[*function - 1]));
    }
    return NULL;
}

static Error *link_sample(Message *message, const Numbering *numbering, Pprof__Sample *sample)
{
    if (sample->n_values != message->profile->n_sample_types)
        return damaged("a sample has the wrong number of values");
    if (sample->n_locations > LIMIT_STACK_DEPTH)
        return past_limit(LIMIT_STACK_DEPTH, "frames in a stack");
    if (sample->n_labels > PPROF_LIMIT_LABELS)
        return past_limit(PPROF_LIMIT_LABELS, "labels on a sample");
    for (size_t at = 0; at < sample->n_locations; at++)
        if (!(sample->locations[at] = map_get(&numbering->locations, sample->locations[at])))
            return damaged("a location is missing");
    for (size_t at = 0; at < sample->n_labels; at++) {
        TRY(check_text(message, sample->labels[at]->key));
        TRY(check_text(message, sample->labels[at]->text));
        TRY(check_text(message, sample->labels[at]->unit));
    }
    return NULL;
}

static Error *link_rows(Message *message)
{
    const Pprof__Profile *profile = message->profile;
    SCOPED(numbering_free) Numbering numbering = {0};
    for (size_t at = 0; at < profile->n_mappings; at++) {
        TRY(number(&numbering.mappings, profile->mappings[at]->id));
        TRY(check_text(message, profile->mappings[at]->file));
        TRY(check_text(message, profile->mappings[at]->build_id));
    }
    for (size_t at = 0; at < profile->n_functions; at++)
        TRY(number(&numbering.functions, profile->functions[at]->id));
    for (size_t at = 0; at < profile->n_locations; at++)
        TRY(link_location(message, &numbering, profile->locations[at]));
    for (size_t at = 0; at < profile->n_samples; at++)
        TRY(link_sample(message, &numbering, profile->samples[at]));
    return NULL;
}

Error *message_decode(Message *message, Span bytes)
{
    size_t size = span_length(bytes);
    if (size > PPROF_LIMIT_BYTES)
        return past_limit(PPROF_LIMIT_BYTES >> 20, "MB, uncompressed");
    message->room = PPROF_LIMIT_ALLOWANCE + (uint64_t)PPROF_LIMIT_BYTES_PER_BYTE * size;
    ProtobufCAllocator allocator = {allocate, keep, message};
    message->profile = pprof__profile__unpack(&allocator, size, (const uint8_t *)bytes.start);
    if (!message->profile)
        return message->room ? damaged("its fields do not decode") : out_of_room();
    TRY(copy_texts(message));
    TRY(check_header(message));
    return link_rows(message);
}

void message_free(Message *message)
{
    vec_free(&message->texts);
    arena_free(&message->storage);
}
