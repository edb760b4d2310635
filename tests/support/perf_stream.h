/* Writes perf.data in pipe mode for unit tests, in the host's byte order. */
#pragma once

#include "base/buffer.h"
#include "input/perf/reader.h"
#include "input/records/format.h"

/* The fields that every test event has. Its one counter has the ID that it is given. */
enum {
    TEST_FIELDS = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME,
    TEST_PID = 7
};

typedef struct {
    uint64_t id;
    uint32_t type;
    uint64_t config, period;
    uint64_t fields; /* beyond TEST_FIELDS */
    uint64_t read_format, flags, branch_type, user_registers;
} TestEvent;

typedef struct {
    const uint64_t *words;
    size_t count;
} Words;

#define WORDS(...) ((Words){(const uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__}))})
#define NO_WORDS ((Words){0})

/* Starts the stream if it is empty. */
void put_event(Buffer *out, TestEvent event);

void put_record(Buffer *out, uint32_t type, uint16_t misc, const void *body, size_t size);

/* `rest` holds the fields beyond TEST_FIELDS. */
void put_sample(Buffer *out, uint64_t id, uint64_t time, uint64_t ip, Words rest);

/* A record other than a sample, with the trailer of the event with ID 1. */
void put_side_record(Buffer *out, uint32_t type, uint16_t misc, uint64_t time, Words body);

/* Compresses `records` as one zstd stream, cut into records of at most `piece` bytes. */
void put_compressed(Buffer *out, const Buffer *records, uint32_t type, size_t piece);

/* A whole recording, read with none of its batches released. */
typedef struct {
    RecordSource *source;
    VEC(PerfRecord) records;
} Reading;

#define AUTO_READING SCOPED(reading_free)

Reading read_recording(const void *bytes, size_t size);
bool reading_warns(const Reading *reading, const char *summary);
void reading_free(Reading *reading);
