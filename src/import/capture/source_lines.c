#include "import/capture/source_lines.h"

#include "base/memory.h"
#include "base/os/parallel.h"

#include <string.h>

enum {
    LONGEST_FUNCTION = 10000, /* lines; a longer reach is a sign of a macro or of #line */
    LONGEST_LINE = 400,       /* bytes */
    MOST_LINES = 100000,      /* of one file */
    TAB_WIDTH = 8,
    NAMES_IN_WARNING = 3,
};

static void want(LinesWantedVec *wanted, const char *path, uint32_t first, uint32_t last)
{
    if (*path && first)
        vec_push(wanted, (LinesWanted){{.path = path}, first, last});
}

typedef struct {
    uint32_t last_line;
    bool has_hits;
} Extent;

static void reach(const FunctionCode *code, Extent *extents, uint32_t scope, SourcePlace place)
{
    SourcePlace definition = code->scopes.items[scope].definition;
    if (place.line > extents[scope].last_line && place.line - definition.line < LONGEST_FUNCTION &&
        (place.file == definition.file || strcmp(place.file, definition.file) == 0))
        extents[scope].last_line = place.line;
}

static int compare_wanted(const void *left, const void *right)
{
    const LinesWanted *a = left, *b = right;
    int order = a->file.path == b->file.path ? 0 : strcmp(a->file.path, b->file.path);
    return order ? order : COMPARE(a->first, b->first);
}

static void join_neighbours(LinesWantedVec *wanted)
{
    vec_sort(wanted, compare_wanted);
    size_t kept = 0;
    VEC_EACH (lines, wanted) {
        LinesWanted *last = kept ? &wanted->items[kept - 1] : NULL;
        if (!last || lines->first - 1 > last->last ||
            strcmp(last->file.path, lines->file.path) != 0) {
            wanted->items[kept++] = *lines;
            continue;
        }
        last->last = MAX(last->last, lines->last);
        if (lines->file.checksum)
            last->file.checksum = lines->file.checksum;
    }
    wanted->count = kept;
}

LinesWantedVec lines_wanted_for(const FunctionCode *code, const HitVec *hits,
                                const CodePlace *places, size_t count)
{
    LinesWantedVec each = {0};
    for (const CodePlace *place = places; place < places + count; place++)
        if (place->file && place->line &&
            (place == places || place->line != place[-1].line || place->file != place[-1].file))
            vec_push(&each, (LinesWanted){
                                {.path = place->file, place->file_md5}, place->line, place->line});
    AUTO_FREE Extent *extents = NEW_ARRAY(Extent, code->scopes.count);
    VEC_EACH (span, &code->spans)
        reach(code, extents, span->scope, span->place);
    VEC_EACH (hit, hits) {
        const CodeSpan *span = function_code_span(code, hit->address);
        extents[span ? span->scope : 0].has_hits = true;
    }
    for (size_t at = code->scopes.count; at--;) {
        const CodeScope *scope = &code->scopes.items[at];
        want(&each, scope->call.file, scope->call.line, scope->call.line);
        if (at)
            reach(code, extents, scope->parent, scope->call);
        extents[scope->parent].has_hits |= extents[at].has_hits;
        /* The line after the last with code is likely the closing brace. */
        if (extents[at].has_hits && extents[at].last_line)
            want(&each, scope->definition.file, scope->definition.line, extents[at].last_line + 1);
    }
    join_neighbours(&each);
    return each;
}

LinesWantedVec lines_wanted_at(const Profile *profile, const Hit *hits, size_t count)
{
    LinesWantedVec wanted = {0};
    const Frame *frames = profile->frames.items;
    for (const Hit *hit = hits; hit < hits + count; hit++)
        for (Id id = hit->frame; id; id = frames[id].caller)
            want(&wanted, profile->files.items[frames[id].file].path, frames[id].line,
                 frames[id].line);
    return wanted;
}

void source_jobs_add(SourceJobs *jobs, Id module, Binary *binary, const char *producer,
                     const LinesWantedVec *wanted)
{
    AUTO_BUFFER Buffer key = {0};
    uint32_t number = 0;
    VEC_EACH (lines, wanted) {
        if (!number || lines[-1].file.path != lines->file.path) {
            buffer_truncate(&key, 0);
            buffer_append(&key, &module, sizeof module);
            buffer_add(&key, lines->file.path);
            number = interner_add(&jobs->keys, key.data, key.length, NULL);
        }
        if (number > jobs->jobs.count)
            vec_push(&jobs->jobs,
                     (SourceJob){module, .request = {lines->file.path, NULL, producer, binary}});
        SourceJob *job = &jobs->jobs.items[number - 1];
        if (!job->request.checksum)
            job->request.checksum = lines->file.checksum;
        vec_push(&job->lines, (AddressRange){lines->first, (uint64_t)lines->last + 1});
    }
}

static const char *tidy_line(const char *text, size_t length, Buffer *scratch, Arena *arena)
{
    while (length && strchr(" \t\r\f", text[length - 1]))
        length--;
    buffer_truncate(scratch, 0);
    for (size_t at = 0, column = 0; at < length; at++) {
        bool continues = (text[at] & 0xc0) == 0x80;
        if (scratch->length >= LONGEST_LINE + (continues ? 3U : 0U)) {
            buffer_add(scratch, "...");
            break;
        }
        size_t cells = text[at] == '\t' ? TAB_WIDTH - column % TAB_WIDTH : !continues;
        if (text[at] == '\t')
            buffer_append(scratch, "        ", cells);
        else
            buffer_add_char(scratch, text[at]);
        column += cells;
    }
    return arena_string(arena, buffer_text(scratch));
}

static Blob pack_lines(const Buffer *text, const RangeVec *wanted)
{
    AUTO_VEC SourceLineVec lines = {0};
    AUTO_BUFFER Buffer scratch = {0};
    Arena arena = {0};
    const char *line = text->data, *end = line + text->length;
    size_t next = 0;
    for (uint32_t number = 1; line < end && next < wanted->count && lines.count < MOST_LINES;
         number++) {
        const char *stop = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((stop ? stop : end) - line);
        if (number >= wanted->items[next].low)
            vec_push(&lines, (SourceLine){number, tidy_line(line, length, &scratch, &arena)});
        next += number + 1 == wanted->items[next].high;
        line += length + 1;
    }
    Blob packed = source_lines_pack(&lines);
    arena_free(&arena);
    return packed;
}

typedef struct {
    SourceJobs *jobs;
    const CaptureOptions *options;
} Reading;

static void read_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Reading *reading = context;
    SourceJob *job = &reading->jobs->jobs.items[index];
    AUTO_BUFFER Buffer text = {0};
    ranges_normalise(&job->lines);
    if (job->lines.count && source_file_read(reading->options, &job->request, &text, &job->state))
        job->packed = pack_lines(&text, &job->lines);
}

static void warn_of_changes(const SourceJobs *jobs, Profile *profile, SourceState state,
                            const char *evidence)
{
    AUTO_BUFFER Buffer names = {0};
    size_t count = 0;
    VEC_EACH (job, &jobs->jobs)
        if (job->packed.size && job->state == state && count++ < NAMES_IN_WARNING)
            buffer_format(&names, "%s%s", count > 1 ? ", " : "", job->request.path);
    if (count > NAMES_IN_WARNING)
        buffer_format(&names, " and %zu more", count - NAMES_IN_WARNING);
    EACH_ID (id, &profile->warnings) /* an earlier pass may have said so */
        if (count && strstr(profile->warnings.items[id].text, names.data))
            return;
    if (count)
        profile_warn(profile, 0, WARNING_NOTICE, "source has changed",
                     "Source has changed since the build (%s): %s. Annotation may show the wrong "
                     "lines; pass --source-dir or --source-map for the version that was built",
                     evidence, names.data);
}

void source_jobs_run(SourceJobs *jobs, ProfileBuilder *builder, const CaptureOptions *options,
                     unsigned threads)
{
    Profile *profile = builder->profile;
    parallel_for(jobs->jobs.count, threads, read_one, &(Reading){jobs, options});
    VEC_EACH (job, &jobs->jobs) {
        if (!job->packed.size)
            continue;
        Blob lines = {arena_copy(&profile->storage, job->packed.bytes, job->packed.size),
                      job->packed.size};
        Id file = builder_file(builder, job->request.path);
        vec_push(&profile->annotations.sources, (SourceText){job->module, file, job->state, lines});
    }
    warn_of_changes(jobs, profile, SOURCE_DIFFERS, "the checksum differs");
    warn_of_changes(jobs, profile, SOURCE_NEWER, "it is newer than the binary");
}

void source_jobs_free(SourceJobs *jobs)
{
    VEC_EACH (job, &jobs->jobs) {
        vec_free(&job->lines);
        free((void *)job->packed.bytes);
    }
    vec_free(&jobs->jobs);
    interner_free(&jobs->keys);
}
