#include "text/lines.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    PREVIEW_SIZE = 256 << 10,
    READ_SIZE = 128 << 10
};

typedef struct Gunzip {
    z_stream stream;
    bool is_between_members;
    uint8_t input[READ_SIZE];
} Gunzip;

/* Returns 0 at the end or on an error. */
static size_t read_input(Lines *lines, void *into, size_t room)
{
    TextInput *input = &lines->input;
    size_t count = MIN(room, input->prefix_size);
    if (count > 0) {
        memcpy(into, input->prefix, count);
        input->prefix = (const char *)input->prefix + count;
        input->prefix_size -= count;
    } else if (input->descriptor >= 0) {
        ssize_t got = read(input->descriptor, into, room);
        if (got < 0)
            lines->error = errno == EINTR ? error_cancelled() : error_system(errno, "cannot read");
        count = got < 0 ? 0 : (size_t)got;
    }
    lines->done += count;
    return count;
}

static size_t read_gzip(Lines *lines, void *into, size_t room)
{
    Gunzip *gunzip = lines->gunzip;
    z_stream *stream = &gunzip->stream;
    stream->next_out = into;
    stream->avail_out = (uInt)room;
    while (stream->avail_out == room && !lines->is_cut) {
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR) {
            stream->next_in = gunzip->input;
            stream->avail_in = (uInt)read_input(lines, gunzip->input, sizeof gunzip->input);
            if (stream->avail_in > 0)
                continue;
            lines->is_cut = !gunzip->is_between_members;
            break;
        }
        gunzip->is_between_members = result == Z_STREAM_END;
        if (result == Z_STREAM_END) {
            inflateReset(stream); /* files joined with cat are one gzip file */
        } else if (result != Z_OK) {
            /* Only the checksum at the end may notice damage, so all that came before is suspect.
             */
            lines->error = error_new("the gzip data is damaged; copy the file again");
            return 0;
        }
    }
    return room - stream->avail_out;
}

static void check_expansion(Lines *lines, size_t count)
{
    lines->expanded += count;
    if (lines->expanded > TEXT_LIMIT_EXPANDED_BYTES + lines->done * TEXT_LIMIT_BYTES_PER_BYTE)
        lines->error = error_new("the gzip data expands past the limit of %d times its size; if "
                                 "the text is real, gunzip it first",
                                 TEXT_LIMIT_BYTES_PER_BYTE);
}

static void read_more(Lines *lines)
{
    size_t kept = lines->buffer.count - lines->start;
    if (lines->start > 0)
        memmove(lines->buffer.items, lines->buffer.items + lines->start, kept);
    lines->start = 0;
    vec_reserve(&lines->buffer, kept + READ_SIZE);
    size_t count =
        (lines->gunzip ? read_gzip : read_input)(lines, lines->buffer.items + kept, READ_SIZE);
    lines->buffer.count = kept + count;
    if (!lines->error)
        check_expansion(lines, count);
    if (!lines->error)
        lines->error = progress_update(lines->progress, "reading", lines->done, lines->size);
    lines->has_ended = count == 0 || lines->error;
}

static Span unread(const Lines *lines)
{
    return (Span){lines->buffer.items + lines->start, lines->buffer.items + lines->buffer.count};
}

/* What has been read so far turns out to be compressed. */
static void start_gunzip(Lines *lines, Span compressed)
{
    enum {
        GZIP_WRAPPER = 16
    };
    Gunzip *gunzip = lines->gunzip = NEW(Gunzip);
    if (inflateInit2(&gunzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        memory_exhausted();
    memcpy(gunzip->input, compressed.start, span_length(compressed));
    gunzip->stream.next_in = gunzip->input;
    gunzip->stream.avail_in = (uInt)span_length(compressed);
    lines->buffer.count = 0;
    lines->has_ended = false;
}

static void recognise_gzip(Lines *lines)
{
    char magic[2];
    size_t size = 0, count = 1;
    while (size < sizeof magic && count > 0)
        size += count = read_input(lines, magic + size, sizeof magic - size);
    vec_reserve(&lines->buffer, READ_SIZE);
    memcpy(lines->buffer.items, magic, size);
    lines->buffer.count = size;
    lines->has_ended = count == 0;
    if (span_is(unread(lines), "\x1f\x8b"))
        start_gunzip(lines, unread(lines));
}

void lines_open(Lines *lines, const TextInput *input, const Progress *progress)
{
    *lines = (Lines){.input = *input, .progress = progress};
    struct stat status;
    if (input->descriptor >= 0 && fstat(input->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        lines->size = (uint64_t)status.st_size;
    recognise_gzip(lines);
    while (!lines->has_ended && lines->buffer.count < PREVIEW_SIZE)
        read_more(lines);
    /* A folded line's count comes last, so the preview must hold a whole line if there is one. */
    size_t searched = 0;
    while (!lines->has_ended && searched < TEXT_LIMIT_LINE_LENGTH &&
           !memchr(lines->buffer.items + searched, '\n', lines->buffer.count - searched)) {
        searched = lines->buffer.count;
        read_more(lines);
    }

    Span text = unread(lines);
    span_take(&text, "\xef\xbb\xbf");
    lines->start = (size_t)(text.start - lines->buffer.items);
    lines->line_end = !span_find(text, "\n") && span_find(text, "\r") ? '\r' : '\n';
}

Span lines_preview(const Lines *lines)
{
    Span text = unread(lines);
    const char *last = memrchr(text.start, lines->line_end, span_length(text));
    if (last && (!lines->has_ended || lines->is_cut))
        text.end = last;
    return text;
}

static Span without_returns(Span line)
{
    while (span_take_suffix(&line, "\r"))
        continue;
    return line;
}

Span lines_take(const Lines *lines, Span *text)
{
    const char line_end[] = {lines->line_end, '\0'};
    return without_returns(span_split(text, line_end));
}

bool lines_next(Lines *lines, Span *line)
{
    for (size_t searched = 0; !lines->error; read_more(lines)) {
        Span text = unread(lines);
        size_t length = span_length(text);
        const char *end = memchr(text.start + searched, lines->line_end, length - searched);
        if ((end ? (size_t)(end - text.start) : length) > TEXT_LIMIT_LINE_LENGTH) {
            lines->error = error_new("line %" PRIu64 " passes the limit of %d MB",
                                     lines->number + 1, TEXT_LIMIT_LINE_LENGTH >> 20);
            return false;
        }
        if (!end && lines->has_ended && (length == 0 || lines->is_cut))
            return false;
        if (end || lines->has_ended) {
            *line = without_returns((Span){text.start, end ? end : text.end});
            lines->start += end ? (size_t)(end - text.start) + 1 : length;
            lines->number++;
            lines->lacks_line_end = !end;
            return true;
        }
        searched = length;
    }
    return false;
}

Error *lines_close(Lines *lines)
{
    if (lines->gunzip)
        inflateEnd(&lines->gunzip->stream);
    free(lines->gunzip);
    vec_free(&lines->buffer);
    return lines->error;
}
