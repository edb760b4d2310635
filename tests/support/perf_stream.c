#include "tests/support/perf_stream.h"

#include "base/memory.h"
#include "tests/support/unit.h"

#include <zstd.h>

static const uint64_t pid_and_tid = (uint64_t)TEST_PID << 32 | TEST_PID;

static void put_words(Buffer *out, Words words)
{
    if (words.count)
        buffer_append(out, words.words, words.count * sizeof *words.words);
}

void put_record(Buffer *out, uint32_t type, uint16_t misc, const void *body, size_t size)
{
    uint16_t rest[] = {misc, (uint16_t)(RECORD_HEADER_SIZE + size)};
    buffer_append(out, &type, sizeof type);
    buffer_append(out, rest, sizeof rest);
    if (size)
        buffer_append(out, body, size);
}

void put_event(Buffer *out, TestEvent event)
{
    enum {
        SAMPLE_ID_ALL = 1 << 18,
        ATTRIBUTE_SIZE = 96
    };
    if (out->length == 0) {
        buffer_add(out, "PERFILE2");
        put_words(out, WORDS(16));
    }
    AUTO_BUFFER Buffer body = {0};
    uint32_t start[] = {event.type, ATTRIBUTE_SIZE};
    buffer_append(&body, start, sizeof start);
    put_words(&body, WORDS(event.config, event.period, TEST_FIELDS | event.fields,
                           event.read_format, SAMPLE_ID_ALL | event.flags, 0, 0, 0,
                           event.branch_type, event.user_registers, 0, event.id));
    put_record(out, RECORD_ATTR, 0, body.data, body.length);
}

void put_sample(Buffer *out, uint64_t id, uint64_t time, uint64_t ip, Words rest)
{
    AUTO_BUFFER Buffer body = {0};
    put_words(&body, WORDS(id, ip, pid_and_tid, time));
    put_words(&body, rest);
    put_record(out, RECORD_SAMPLE, PERF_MODE_USER, body.data, body.length);
}

void put_side_record(Buffer *out, uint32_t type, uint16_t misc, uint64_t time, Words body)
{
    AUTO_BUFFER Buffer whole = {0};
    put_words(&whole, body);
    put_words(&whole, WORDS(pid_and_tid, time, 1));
    put_record(out, type, misc, whole.data, whole.length);
}

void put_compressed(Buffer *out, const Buffer *records, uint32_t type, size_t piece)
{
    size_t room = ZSTD_compressBound(records->length);
    AUTO_FREE char *packed = memory_alloc(room, 1);
    size_t size = ZSTD_compress(packed, room, records->data, records->length, 1);
    assert_false(ZSTD_isError(size));
    for (size_t at = 0; at < size; at += piece) {
        AUTO_BUFFER Buffer body = {0};
        size_t length = MIN(piece, size - at);
        if (type == RECORD_COMPRESSED2)
            put_words(&body, WORDS(length));
        buffer_append(&body, packed + at, length);
        while (type == RECORD_COMPRESSED2 && body.length % 8)
            buffer_add_char(&body, 0);
        put_record(out, type, 0, body.data, body.length);
    }
}

Reading read_recording(const void *bytes, size_t size)
{
    Reading reading = {0};
    assert_ok(perf_reader_open_memory(bytes, size, &reading.source));
    for (;;) {
        PerfBatch *batch;
        assert_ok(reading.source->next(reading.source, &batch));
        if (!batch)
            return reading;
        for (size_t index = 0; index < batch->count; index++)
            vec_push(&reading.records, batch->records[index]);
    }
}

bool reading_warns(const Reading *reading, const char *summary)
{
    VEC_EACH (warning, &reading->source->status->warnings)
        if (strcmp(warning->summary, summary) == 0)
            return true;
    return false;
}

void reading_free(Reading *reading)
{
    reading->source->close(reading->source);
    vec_free(&reading->records);
}
