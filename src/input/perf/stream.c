#include "input/perf/stream.h"

/* How many believable records in a row show that damage has ended. */
enum {
    RECORDS_TO_RESUME = 3
};

static Cursor at_hand(const Stream *stream, const ByteSource *source)
{
    return cursor_over(source->at, source->left, stream->swap);
}

static inline RawRecord header_at(const Stream *stream, const ByteSource *source, size_t offset)
{
    Cursor cursor = at_hand(stream, source);
    cursor_take(&cursor, offset);
    return raw_record_header(&cursor);
}

static bool is_possible(RawRecord header)
{
    return header.type > 0 && header.type < RECORD_TYPE_BOUND && header.size >= RECORD_HEADER_SIZE;
}

static bool is_believable(RawRecord header)
{
    if (!is_possible(header))
        return false;
    if (header.type <= RECORD_LAST_OF_KERNEL)
        return header.size % sizeof(uint64_t) == 0 && header.size > RECORD_HEADER_SIZE;
    return header.type >= RECORD_FIRST_OF_TOOL && header.type <= RECORD_LAST_OF_TOOL;
}

static bool records_resume_here(const Stream *stream, ByteSource *source)
{
    size_t offset = 0;
    for (int seen = 0; seen < RECORDS_TO_RESUME; seen++) {
        if (!byte_source_has(source, offset + RECORD_HEADER_SIZE))
            return seen > 0 && source->left == offset;
        RawRecord header = header_at(stream, source, offset);
        if (!is_believable(header))
            return false;
        offset += header.size;
    }
    return true;
}

static bool is_text(uint8_t byte)
{
    return byte >= ' ' || (byte >= '\t' && byte <= '\r') || byte == '\033';
}

static void pass_over_damage(Stream *stream, ByteSource *source)
{
    uint64_t start = source->offset, place_in_file = stream->source.offset;
    bool all_text = true;
    do {
        all_text &= is_text(*source->at);
        byte_source_advance(source, 1);
    } while (byte_source_has(source, 1) && !records_resume_here(stream, source));

    Trouble *trouble = stream->trouble;
    if (!all_text && !trouble->damaged_bytes)
        trouble->first_damage = place_in_file;
    *(all_text ? &trouble->text_bytes : &trouble->damaged_bytes) += source->offset - start;
}

/* Returns false, and takes nothing, if the source has no whole record. */
static inline bool take_record(Stream *stream, ByteSource *source, RawRecord *record, Chunk **chunk)
{
    while (byte_source_has(source, RECORD_HEADER_SIZE)) {
        RawRecord header = header_at(stream, source, 0);
        if (!is_possible(header)) {
            pass_over_damage(stream, source);
            continue;
        }
        if (!byte_source_has(source, header.size))
            return false;
        *chunk = byte_source_chunk(source);
        *record = (RawRecord){header.type,
                              header.misc,
                              header.size,
                              {source->at + RECORD_HEADER_SIZE, header.size - RECORD_HEADER_SIZE,
                               stream->swap, false}};
        byte_source_advance(source, header.size);
        prefetch_headers(source->at, source->left, header.size);
        return true;
    }
    return false;
}

static bool is_compressed(uint32_t type)
{
    return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

static void feed_inflater(Stream *stream, RawRecord record)
{
    if (record.type == RECORD_COMPRESSED2) {
        uint64_t size = cursor_u64(&record.body);
        record.body.left = (size_t)MIN(size, record.body.left);
    }
    if (!stream->inflater)
        stream->inflater = inflater_new(stream->pool);
    inflater_feed(stream->inflater, record.body);
}

static bool take_inflated(Stream *stream, RawRecord *record, Chunk **chunk)
{
    while (take_record(stream, &stream->inflater->output, record, chunk)) {
        stream->inflater->records++;
        /* perf compresses only what the kernel wrote. */
        if (record->type < RECORD_FIRST_OF_TOOL || record->type == RECORD_FINISHED_ROUND)
            return true;
        stream->trouble->bad_records++;
    }
    return false;
}

/* Deals with the part of a record that ends a cut file. Returns true if it is worth inflating. */
static bool salvage_last_record(Stream *stream)
{
    ByteSource *source = &stream->source;
    if (source->left == 0)
        return false;
    stream->trouble->is_cut = true;
    Cursor rest = at_hand(stream, source);
    RawRecord record = raw_record_header(&rest);
    record.body = rest;
    byte_source_advance(source, source->left);
    if (!is_compressed(record.type))
        return false;
    feed_inflater(stream, record);
    return true;
}

static void note_payload(Stream *stream, RawRecord *record)
{
    if (record->type == RECORD_AUXTRACE) {
        stream->payload = cursor_u64(&record->body);
        stream->trouble->has_hardware_trace = true;
    } else if (record->type == RECORD_TRACING_DATA) {
        stream->payload = cursor_u32(&record->body);
        byte_source_has(&stream->source, (size_t)MIN(stream->payload, SOURCE_LOOKAHEAD));
        record->body = at_hand(stream, &stream->source);
        record->body.left = (size_t)MIN(stream->payload, record->body.left);
    }
}

bool stream_next(Stream *stream, RawRecord *record, Chunk **chunk)
{
    for (;;) {
        if (stream->inflater && take_inflated(stream, record, chunk))
            return true;
        if (stream->inflater && stream->inflater->output.error)
            return false;
        if (stream->payload && !byte_source_skip(&stream->source, stream->payload))
            stream->trouble->is_cut = true;
        stream->payload = 0;

        if (!take_record(stream, &stream->source, record, chunk)) {
            if (salvage_last_record(stream))
                continue;
            return false;
        }
        if (!is_compressed(record->type)) {
            note_payload(stream, record);
            return true;
        }
        feed_inflater(stream, *record);
    }
}

Error *stream_close(Stream *stream)
{
    Inflater *inflater = stream->inflater;
    if (inflater) {
        stream->trouble->has_bad_compression |= inflater->is_damaged;
        stream->trouble->is_cut |= inflater_is_cut(inflater);
    }
    ByteSource *failed = inflater && inflater->output.error ? &inflater->output : &stream->source;
    Error *error = failed->error;
    failed->error = NULL;
    inflater_free(inflater);
    stream->inflater = NULL;
    byte_source_close(&stream->source);
    return error;
}
