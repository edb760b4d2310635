#include "tests/support/analysis_profile.h"

#include "base/memory.h"
#include "profile/build/builder.h"

#include <string.h>

typedef VEC(Sample) SampleVec;

typedef struct {
    ProfileBuilder builder;
    SampleVec *samples;
    uint64_t clock;
} Maker;

static Error *scan_samples(Profile *profile, uint64_t from, uint64_t to, SampleSink sink,
                           const Progress *progress)
{
    const SampleVec *samples = profile->store_state;
    TRY(progress_update(progress, "reading samples", 0, samples->count));
    VEC_EACH (sample, samples)
        if (sample->time >= from && sample->time < to)
            TRY(sink.take(sink.context, sample, 1));
    return NULL;
}

static Error *load_annotations(Profile *profile)
{
    (void)profile;
    return NULL;
}

static Error *save_note(Profile *profile, const Note *note)
{
    Id place = 0;
    EACH_ID (id, &profile->notes)
        if (strcmp(profile->notes.items[id].path, note->path) == 0)
            place = id;
    Note row = {arena_string(&profile->storage, note->path),
                arena_string(&profile->storage, note->text), "tester", 0};
    if (place)
        profile->notes.items[place] = profile->notes.items[--profile->notes.count];
    if (*row.text)
        vec_push(&profile->notes, row);
    return NULL;
}

static Error *remove_bookmark(Profile *profile, const char *name)
{
    EACH_ID (id, &profile->bookmarks)
        if (strcmp(profile->bookmarks.items[id].name, name) == 0)
            profile->bookmarks.items[id] = profile->bookmarks.items[--profile->bookmarks.count];
    return NULL;
}

static Error *save_bookmark(Profile *profile, const Bookmark *bookmark)
{
    Arena *storage = &profile->storage;
    Bookmark row = {.name = arena_string(storage, bookmark->name),
                    .view = arena_string(storage, bookmark->view),
                    .options = arena_string(storage, bookmark->options),
                    .path = arena_string(storage, bookmark->path),
                    .author = "tester"};
    TRY(remove_bookmark(profile, row.name));
    vec_push(&profile->bookmarks, row);
    return NULL;
}

static void close_store(Profile *profile)
{
    SampleVec *samples = profile->store_state;
    vec_free(samples);
    free(samples);
}

static const ProfileStore store = {.scan_samples = scan_samples,
                                   .load_annotations = load_annotations,
                                   .save_note = save_note,
                                   .save_bookmark = save_bookmark,
                                   .remove_bookmark = remove_bookmark,
                                   .close = close_store};

static Id module_named(Profile *profile, const char *path)
{
    EACH_ID (id, &profile->modules)
        if (strcmp(profile->modules.items[id].path, path) == 0)
            return id;
    Module module = profile->modules.items[0];
    module.path = profile_text(profile, path);
    module.symbols = SYMBOLS_LINES;
    return table_add(&profile->modules, module);
}

static Id event_named(Profile *profile, const char *name)
{
    EACH_ID (id, &profile->events)
        if (strcmp(profile->events.items[id].name, name) == 0)
            return id;
    EventKind kind = text_starts_with(name, "cpu-clock") ? EVENT_CPU_TIME
                     : strcmp(name, "off-cpu") == 0      ? EVENT_OFF_CPU
                                                         : EVENT_COUNT_OF_THINGS;
    Event event = {.name = profile_text(profile, name), .kind = kind, .scale = 1};
    return table_add(&profile->events, event);
}

/* A negative `tid` stands for any thread of that name. */
static Id thread_named(Profile *profile, const char *name, long tid, uint32_t pid)
{
    Id process = 0;
    EACH_ID (id, &profile->processes)
        if (profile->processes.items[id].pid == pid)
            process = id;
    if (!process)
        process =
            table_add(&profile->processes,
                      (Process){.recording = 1, .pid = pid, .name = profile_text(profile, name)});
    EACH_ID (id, &profile->threads) {
        const Thread *thread = &profile->threads.items[id];
        if (thread->process == process && strcmp(thread->name, name) == 0 &&
            (tid < 0 || thread->tid == tid))
            return id;
    }
    uint32_t number = (uint32_t)(tid < 0 ? 99 + (long)profile->threads.count : tid);
    Thread thread = {
        .process = process, .tid = number, .name = profile_text(profile, name), .idle = tid == 0};
    return table_add(&profile->threads, thread);
}

typedef struct {
    Location location;
    bool inferred, impossible;
    uint32_t dropped;
} Physical;

/* Parses one frame onto `physical`, which it starts afresh unless the frame is inlined. */
static void parse_frame(Maker *maker, char *text, Physical *physical)
{
    ProfileBuilder *builder = &maker->builder;
    size_t sign_count = strspn(text, "+~?!^");
    char *name = text + sign_count;
    if (!memchr(text, '+', sign_count))
        *physical = (Physical){0};
    for (size_t at = 0; at < sign_count; at++) {
        physical->inferred |= text[at] == '?';
        physical->impossible |= text[at] == '!';
        physical->dropped += text[at] == '^';
    }
    Origin origin = memchr(text, '~', sign_count) ? ORIGIN_LIBRARY : ORIGIN_MINE;

    char *colon = strrchr(name, ':'), *at_sign = strchr(name, '@');
    uint32_t line = 0;
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
        line = (uint32_t)strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    if (at_sign)
        *at_sign = '\0';
    const char *module = at_sign ? at_sign + 1 : "app";
    Location *location = &physical->location;
    location->module = module_named(builder->profile, module);
    if (text_starts_with(name, "0x")) {
        location->address = strtoull(name, NULL, 16);
        location->frame = builder_unknown_frame(builder, location->module, origin);
        return;
    }
    AUTO_FREE char *path = string_format("%s.c", module);
    AUTO_FREE char *key = string_copy_n(name, strcspn(name, "<"));
    Function function = {.module = location->module,
                         .raw = name,
                         .key = key,
                         .file = builder_file(builder, path),
                         .origin = origin};
    function.line = 1 + (uint32_t)(hash_bytes(key, strlen(key)) % 900);
    Frame frame = {location->frame, builder_function(builder, &function), function.file, line};
    location->frame = builder_frame(builder, frame);
    location->address = 16 * (uint64_t)location->frame;
}

/* Edges belong to stacks, so a location reached by an odd edge gets an address of its own. */
static Id push_physical(Maker *maker, Id parent, Physical physical, U32Vec *inferred)
{
    Profile *profile = maker->builder.profile;
    if (physical.inferred) {
        vec_push(inferred, builder_location(&maker->builder, physical.location));
        return parent;
    }
    Edge edge = profile->edges.items[0];
    edge.verdict = physical.dropped      ? VERDICT_SKID
                   : physical.impossible ? VERDICT_IMPOSSIBLE
                   : inferred->count     ? VERDICT_TAIL_CALL
                                         : VERDICT_UNVERIFIABLE;
    if (edge.verdict) {
        uint64_t oddity = physical.dropped * 2 + physical.impossible;
        VEC_EACH (location, inferred)
            oddity = hash_mix(oddity + *location + 99);
        physical.location.address += (hash_mix(oddity) >> 40) << 32;
    }
    edge.callee = builder_location(&maker->builder, physical.location);
    Id stack = builder_stack(&maker->builder, parent, edge.callee);
    if (edge.verdict && !profile->stacks.items[stack].edge) {
        edge.caller = profile->stacks.items[parent].location;
        edge.dropped = physical.dropped;
        edge.first_inferred = inferred->count ? (Id)profile->inferred.count : 0;
        edge.inferred_count = (uint32_t)inferred->count;
        VEC_EACH (location, inferred)
            vec_push(&profile->inferred, (Inferred){*location});
        profile->stacks.items[stack].edge = table_add(&profile->edges, edge);
    }
    inferred->count = 0;
    return stack;
}

static Id parse_stack(Maker *maker, char *text)
{
    Id stack = 0;
    Physical physical = {0};
    AUTO_VEC U32Vec inferred = {0};
    char *rest = NULL;
    for (char *frame = strtok_r(text, ";", &rest); frame; frame = strtok_r(NULL, ";", &rest)) {
        if (strcmp(frame, "[truncated]") == 0) {
            Id marker = builder_marker(&maker->builder, LOCATION_CUT_DUMP, 16384);
            stack = builder_stack(&maker->builder, 0, marker);
            continue;
        }
        if (physical.location.frame && !memchr(frame, '+', strspn(frame, "+~?!^")))
            stack = push_physical(maker, stack, physical, &inferred);
        parse_frame(maker, frame, &physical);
    }
    return physical.location.frame ? push_physical(maker, stack, physical, &inferred) : stack;
}

static const char *setting_value(const StringVec *settings, const char *name, const char *otherwise)
{
    VEC_EACH (setting, settings)
        if (text_starts_with(*setting, name))
            return *setting + strlen(name);
    return otherwise;
}

static void parse_line(Maker *maker, char *line)
{
    Profile *profile = maker->builder.profile;
    AUTO_VEC StringVec settings = {0};
    char *space;
    while ((space = strrchr(line, ' ')) && strchr(space, '=')) {
        vec_push(&settings, space + 1);
        *space = '\0';
    }
    if (!space)
        abort();
    *space = '\0';
    uint64_t count = strtoull(space + 1, NULL, 10);
    uint64_t weight = strtoull(setting_value(&settings, "weight=", "1000"), NULL, 10);
    const char *time = setting_value(&settings, "time=", NULL);
    if (time)
        maker->clock = strtoull(time, NULL, 10);
    StackTotal amount = {
        .event = event_named(profile, setting_value(&settings, "event=", "cpu-clock")),
        .thread =
            thread_named(profile, setting_value(&settings, "thread=", "app"),
                         strtol(setting_value(&settings, "tid=", "-1"), NULL, 10),
                         (uint32_t)strtoul(setting_value(&settings, "pid=", "100"), NULL, 10)),
        .stack = parse_stack(maker, line),
        .samples = count,
        .weight = count * weight,
    };
    Id total = builder_count(&maker->builder, amount);
    Recording *recording = &profile->recordings.items[1];
    for (; count; count--, maker->clock += weight) {
        vec_push(maker->samples,
                 (Sample){.time = maker->clock, .weight = weight, .total = total, .cpu = -1});
        recording->duration = MAX(recording->duration, maker->clock);
    }
}

Profile *profile_from_text(const char *text)
{
    Profile *profile = profile_new();
    Maker maker = {.builder = {.profile = profile}, .samples = NEW(SampleVec)};
    profile->store = &store;
    profile->store_state = maker.samples;
    Recording recording = profile->recordings.items[0];
    recording.name = "perf.data";
    recording.command = "app";
    vec_push(&profile->recordings, recording);

    AUTO_FREE char *copy = string_copy(text);
    char *rest = NULL;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        parse_line(&maker, line);
    builder_free(&maker.builder);
    return profile;
}
