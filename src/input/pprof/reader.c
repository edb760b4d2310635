#include "input/pprof/reader.h"

#include "base/memory.h"
#include "input/pprof/places.h"
#include "input/pprof/sample_types.h"
#include "profile/build/tag_builder.h"
#include "profile/validate.h"

typedef struct {
    Message message;
    ProfileBuilder *builder;
    Id recording;
    SampleTypes types;
    Places places;
    TagBuilder tags;
    RowIndex processes, threads, keys;
} Reader;

bool pprof_recognises(Span head)
{
    return message_starts(head);
}

static const Pprof__Label *find_label(const Reader *reader, const Pprof__Sample *sample,
                                      const char *keys)
{
    static const Pprof__Label none = PPROF__LABEL__INIT;
    for (size_t at = 0; at < sample->n_labels; at++)
        if (span_among(span_of(message_text(&reader->message, sample->labels[at]->key)), keys))
            return sample->labels[at];
    return &none;
}

static uint32_t number_of(const Pprof__Label *label)
{
    return label->number > 0 && label->number <= UINT32_MAX ? (uint32_t)label->number : 0;
}

static Id thread_of(Reader *reader, const Pprof__Sample *sample)
{
    Profile *profile = reader->builder->profile;
    uint64_t process_key[] = {find_label(reader, sample, "process")->text,
                              number_of(find_label(reader, sample, "pid"))};
    Id *process = row_index_slot(&reader->processes, process_key, sizeof process_key);
    if (!*process) {
        Process row = {.recording = reader->recording,
                       .pid = (uint32_t)process_key[1],
                       .name =
                           profile_text(profile, message_text(&reader->message, process_key[0]))};
        *process = table_add(&profile->processes, row);
    }
    uint64_t key[] = {find_label(reader, sample, "thread")->text,
                      number_of(find_label(reader, sample, "tid")), *process};
    Id *thread = row_index_slot(&reader->threads, key, sizeof key);
    if (!*thread) {
        Thread row = {.process = *process,
                      .tid = (uint32_t)key[1],
                      .name = profile_text(profile, message_text(&reader->message, key[0]))};
        *thread = table_add(&profile->threads, row);
    }
    return *thread;
}

static Id key_of(Reader *reader, Id event, const Pprof__Label *label)
{
    uint64_t identity[] = {event, label->key, label->unit, label->text != 0};
    Id *id = row_index_slot(&reader->keys, identity, sizeof identity);
    if (!*id) {
        const char *name = message_text(&reader->message, label->key);
        const char *unit = label->unit ? message_text(&reader->message, label->unit) : name;
        bool has_unit = !label->text && span_among(span_of(unit), "bytes nanoseconds");
        TagKey key = {event, name, has_unit ? unit : "", label->text ? TAG_TEXT : TAG_INTEGER};
        *id = tag_builder_key(&reader->tags, key);
    }
    return *id;
}

static Id tags_of(Reader *reader, Id event, const Pprof__Sample *sample)
{
    TagValue values[PPROF_LIMIT_LABELS];
    size_t count = 0;
    for (size_t at = 0; at < sample->n_labels; at++) {
        const Pprof__Label *label = sample->labels[at];
        const char *text = message_text(&reader->message, label->text);
        /* pprof takes a label with neither a text, a number nor a unit for none. */
        if (label->key && (label->text || label->number || label->unit))
            values[count++] = (TagValue){key_of(reader, event, label), (uint64_t)label->number,
                                         text, strlen(text)};
    }
    return count ? tag_builder_list(&reader->tags, values, count).of_total : 0;
}

static Error *add_sample(Reader *reader, const Pprof__Sample *sample)
{
    Id thread = 0, stack = 0;
    for (size_t at = 0; at < sample->n_values; at++) {
        StackTotal amount = sample_types_amount(&reader->types, sample, at);
        if (!amount.samples)
            continue;
        if (!thread) {
            thread = thread_of(reader, sample);
            stack = places_stack(&reader->places, sample);
        }
        amount.thread = thread;
        amount.stack = stack;
        amount.tags = tags_of(reader, amount.event, sample);
        if (!builder_count(reader->builder, amount))
            return error_new("the values of `%s` do not fit in 63 bits; scale them down",
                             reader->builder->profile->events.items[amount.event].name);
    }
    return NULL;
}

/* Its duration stays 0, which says that the samples have no times. */
static void add_recording(Reader *reader, const char *name)
{
    Profile *profile = reader->builder->profile;
    const Pprof__Profile *message = reader->message.profile;
    Recording recording = {.name = profile_text(profile, name),
                           .started = message->time <= INT64_MAX ? message->time : 0,
                           .call_graph = CALL_GRAPH_TEXT};
    recording.host = recording.architecture = recording.kernel = recording.perf_version = "";
    recording.command = recording.clock = "";
    reader->recording = table_add(&profile->recordings, recording);
    if (*message_text(&reader->message, message->drop_frames))
        profile_warn(profile, reader->recording, WARNING_NOTICE, "all frames kept",
                     "the profile names frames for pprof to cut off, such as its allocator's; "
                     "they are kept, and `--library fold` or --hide gives their cost to callers");
}

static Error *decode(Message *message, PprofSource *source, void *context)
{
    AUTO_BUFFER Buffer bytes = {0};
    char block[1 << 16];
    for (size_t count = 1; count && bytes.length <= PPROF_LIMIT_BYTES;) {
        TRY(source(context, block, sizeof block, &count));
        buffer_append(&bytes, block, count);
    }
    return message_decode(message, (Span){bytes.data, bytes.data + bytes.length});
}

static void reader_free(Reader *reader)
{
    message_free(&reader->message);
    places_free(&reader->places);
    tag_builder_free(&reader->tags);
    row_index_free(&reader->processes);
    row_index_free(&reader->threads);
    row_index_free(&reader->keys);
}

Error *pprof_read(const char *name, PprofSource *source, void *context, ProfileBuilder *builder)
{
    SCOPED(reader_free)
    Reader reader = {.builder = builder,
                     .places = {.message = &reader.message, .builder = builder},
                     .tags = {.profile = builder->profile, .tells_all_apart = true}};
    TRY(decode(&reader.message, source, context));
    add_recording(&reader, name);
    TRY(sample_types_add(&reader.types, &reader.message, builder->profile, reader.recording));
    for (size_t at = 0; at < reader.message.profile->n_samples; at++)
        TRY(add_sample(&reader, reader.message.profile->samples[at]));
    return profile_validate(builder->profile);
}
