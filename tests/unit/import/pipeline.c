/* Imports made-up samples of this very program, at once and in steps. */
#include "import/pipeline.h"
#include "base/memory.h"
#include "profile/validate.h"
#include "tests/support/perf_stream.h"
#include "tests/support/unit.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    SAMPLES = 3000,
    SAMPLES_A_ROUND = 40,
    DEPTH = 32,
    PIPE_HEADER = 16,
};

typedef struct {
    Buffer *out;
    uint64_t seed, time;
} Sampler;

static void put_own_mappings(Buffer *out)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *at = line, *path = strchr(line, '/');
        uint64_t body[4 + sizeof line / 8] = {map_pair(TEST_PID, TEST_PID), strtoull(at, &at, 16)};
        body[2] = strtoull(at + 1, &at, 16) - body[1];
        body[3] = strtoull(at + strlen(" r-xp"), NULL, 16);
        if (!path || !text_starts_with(at, " r-x"))
            continue;
        size_t length = strcspn(path, "\n");
        memcpy(body + 4, path, length);
        put_side_record(out, RECORD_MMAP, PERF_MODE_USER, 1, (Words){body, 4 + length / 8 + 1});
    }
    fclose(maps);
}

/* The true stack, but often without a frame, or sampled in some other function. */
static void take_sample(Sampler *sampler)
{
    void *frames[DEPTH];
    size_t depth = (size_t)backtrace(frames, DEPTH), lost = unit_random(&sampler->seed, 2 * depth);
    uint64_t chain[DEPTH + 2] = {0, MARKER_USER};
    size_t count = 2;
    for (size_t at = unit_random(&sampler->seed, 3); at < depth; at++)
        if (at != lost)
            chain[count++] = (uintptr_t)frames[at];
    if (unit_random(&sampler->seed, 4) == 0)
        chain[2] = (uintptr_t)pipeline_new + unit_random(&sampler->seed, 20000);
    chain[0] = count - 1;
    put_sample(sampler->out, 1, ++sampler->time, chain[2], (Words){chain, count});
    if (sampler->time % SAMPLES_A_ROUND == 0)
        put_record(sampler->out, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

static int compare_and_sample(const void *left, const void *right, void *sampler)
{
    if (((Sampler *)sampler)->time <= SAMPLES)
        take_sample(sampler);
    return compare_u64(left, right);
}

static Buffer make_recording(void)
{
    Buffer out = {0};
    put_event(&out, (TestEvent){.id = 1, .fields = SAMPLE_CALLCHAIN});
    put_own_mappings(&out);
    Sampler sampler = {&out, 1, 1};
    /* The C library comes late, as a module can. */
    for (uint64_t ip = (uintptr_t)take_sample; sampler.time < 5 * SAMPLES_A_ROUND; ip++) {
        put_sample(&out, 1, ++sampler.time, ip, WORDS(2, MARKER_USER, ip));
        if (sampler.time % SAMPLES_A_ROUND == 0)
            put_record(&out, RECORD_FINISHED_ROUND, 0, NULL, 0);
    }
    for (size_t count = 2; sampler.time <= SAMPLES; count++) {
        AUTO_FREE uint64_t *numbers = NEW_ARRAY(uint64_t, count);
        qsort_r(numbers, count, sizeof *numbers, compare_and_sample, &sampler);
    }
    return out;
}

static void describe_location(Buffer *out, const Profile *profile, Id id)
{
    const Location *location = &profile->locations.items[id];
    buffer_format(out, " %s+%" PRIx64 "/%u", profile->modules.items[location->module].path,
                  location->address, location->kind);
    for (Id at = location->frame; at; at = profile->frames.items[at].caller) {
        const Frame *frame = &profile->frames.items[at];
        const Function *function = &profile->functions.items[frame->function];
        buffer_format(out, " %s %s %s:%u %s:%u", function->raw, function->name,
                      profile->files.items[function->file].path, function->line,
                      profile->files.items[frame->file].path, frame->line);
    }
}

/* All that a view could show, without the ids that depend on the order of the work. */
static char *describe(const Profile *profile)
{
    Buffer out = {0};
    VEC_EACH (stack, &profile->stacks) {
        const Edge *edge = &profile->edges.items[stack->edge];
        buffer_format(&out, "\n%u: %u %u %u %s %s", stack->parent, edge->verdict, edge->reason,
                      edge->dropped, edge->target, edge->aliases);
        describe_location(&out, profile, stack->location);
        for (uint32_t at = 0; at < edge->inferred_count; at++)
            describe_location(&out, profile,
                              profile->inferred.items[edge->first_inferred + at].location);
    }
    VEC_EACH (total, &profile->totals) {
        buffer_format(&out, "\n%s %s %u %" PRIu64 " %" PRIu64,
                      profile->events.items[total->event].name,
                      profile->threads.items[total->thread].name, total->stack, total->samples,
                      total->weight);
        describe_location(&out, profile, total->sampled);
    }
    VEC_EACH (module, &profile->modules)
        buffer_format(&out, "\n%s %u %s", module->path, module->symbols, module->advice);
    VEC_EACH (warning, &profile->warnings)
        buffer_format(&out, "\n%s", warning->text);
    buffer_format(&out, "\n%" PRIu64, profile->recordings.items[1].duration);
    return buffer_take(&out);
}

typedef struct {
    Cursor rest, allowed;
    Feed feed;
    RecordingInput input;
    ImportOptions options;
    ProfileBuilder builder;
    Pipeline *pipeline;
    uint64_t samples, hash_of_samples;
} Import;

static Error *supply(void *context, uint8_t *into, size_t room, size_t *count)
{
    Import *import = context;
    *count = MIN(room, import->allowed.left);
    cursor_read(&import->allowed, into, *count);
    return NULL;
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Import *import = context;
    import->samples += count;
    for (const Sample *sample = samples; sample < samples + count; sample++)
        import->hash_of_samples = hash_mix(import->hash_of_samples + sample->time) + sample->total;
    return NULL;
}

static void start(Import *import, const Buffer *recording, Profile *profile)
{
    *import = (Import){
        .rest = cursor_over(recording->data + PIPE_HEADER, recording->length - PIPE_HEADER, false),
        .feed = {supply, import, false},
        .options = {.capture = {.no_code = true, .no_source = true}, .jobs = 2},
        .builder = {.profile = profile}};
    import->input = (RecordingInput){perf_reader_open_feed(&import->feed), .name = "test"};
    vec_push(&import->options.search.symfs, "/");
    vec_push(&import->options.search.debug_dirs, unit_scratch_path("."));
    assert_ok(finder_new(&import->options.search, 2, &import->input.finder));
    import->pipeline = pipeline_new(&import->input, &import->options, &import->builder,
                                    (SampleSink){take_samples, import});
}

static void allow_records(Import *import, uint64_t count)
{
    Cursor after = import->rest;
    for (; count && after.left; count--)
        raw_record_take(&after);
    import->allowed = cursor_slice(&import->rest, import->rest.left - after.left);
    import->feed.has_ended = after.left == 0;
}

static void finish(Import *import)
{
    allow_records(import, UINT64_MAX);
    assert_ok(pipeline_finish(import->pipeline, NULL));
    pipeline_free(import->pipeline);
    import->input.source->close(import->input.source);
    finder_free(import->input.finder);
    builder_free(&import->builder);
    import_options_free(&import->options);
}

static Profile *step(Import *import, uint64_t records)
{
    Profile *snapshot;
    allow_records(import, records);
    assert_ok(pipeline_read(import->pipeline));
    assert_ok(pipeline_snapshot(import->pipeline, &snapshot));
    assert_ok(profile_validate(snapshot));
    uint64_t samples = 0;
    VEC_EACH (total, &snapshot->totals)
        samples += total->samples;
    assert_int_equal(samples, import->samples);
    return snapshot;
}

static void expect_description(const Profile *profile, const char *expected)
{
    AUTO_FREE char *found = describe(profile);
    size_t same = 0;
    for (size_t at = 0; found[at] && found[at] == expected[at]; at++)
        same = found[at] == '\n' ? at : same;
    if (strcmp(found, expected) != 0)
        fail_msg("expected:%.600s\nfound:%.600s", expected + same, found + same);
}

TEST(many_steps_give_the_same_profile_as_one)
{
    AUTO_BUFFER Buffer recording = make_recording();
    AUTO_PROFILE Profile *whole = profile_new(), *stepped = profile_new(), *last = NULL;
    Import at_once, in_steps;
    start(&at_once, &recording, whole);
    finish(&at_once);
    assert_int_equal(at_once.samples, SAMPLES);
    AUTO_FREE char *expected = describe(whole);
    assert_non_null(strstr(expected, " compare_and_sample "));

    start(&in_steps, &recording, stepped);
    for (uint64_t seed = 1; !in_steps.feed.has_ended;) {
        profile_free(last);
        last = step(&in_steps, unit_random(&seed, 100));
    }
    finish(&in_steps);
    /* A snapshot keeps a verdict that later samples would change. Only ThreadSanitizer's qsort,
     * which calls through a pointer of its own, makes such a verdict here. */
#ifndef __SANITIZE_THREAD__
    expect_description(last, expected);
#endif
    expect_description(stepped, expected);
    assert_int_equal(in_steps.hash_of_samples, at_once.hash_of_samples);
}

TEST(a_snapshot_stays_as_it_was_and_old_verdicts_are_not_made_again)
{
    AUTO_BUFFER Buffer recording = make_recording();
    Profile *profile = profile_new();
    Import import;
    start(&import, &recording, profile);
    AUTO_PROFILE Profile *early = step(&import, SAMPLES / 2);
    assert_in_range(import.samples, SAMPLES / 2 - 5 * SAMPLES_A_ROUND, SAMPLES / 2);
    AUTO_FREE char *before = describe(early);
    assert_true(early->edges.count > 1);
    profile->edges.items[1].target = "judged before";
    AUTO_PROFILE Profile *late = step(&import, SAMPLES / 4);
    assert_true(late->stacks.count > early->stacks.count);
    assert_string_equal(late->edges.items[1].target, "judged before");
    finish(&import);
    profile_free(profile);
    expect_description(early, before);
}

static void expect_last_name(Import *import, const char *lines, const char *name)
{
    FILE *map = fopen(unit_scratch_path("perf-7.map"), lines[0] == '!' ? "we" : "ae");
    fputs(lines + (lines[0] == '!'), map);
    fclose(map);
    AUTO_PROFILE Profile *snapshot = step(import, UINT64_MAX);
    Id frame = snapshot->locations.items[vec_last(&snapshot->stacks).location].frame;
    Id function = snapshot->frames.items[frame].function;
    assert_string_equal(snapshot->functions.items[function].raw, name);
}

TEST(snapshots_get_the_names_that_a_perf_map_has_gained)
{
    AUTO_BUFFER Buffer recording = {0};
    put_event(&recording, (TestEvent){.id = 1});
    put_side_record(&recording, RECORD_MMAP, PERF_MODE_USER, 1,
                    WORDS(map_pair(TEST_PID, TEST_PID), 0x1000, 0x1000, 0, 0));
    put_sample(&recording, 1, 2, 0x1010, NO_WORDS);
    AUTO_PROFILE Profile *profile = profile_new();
    Import import;
    start(&import, &recording, profile);
    expect_last_name(&import, "1000 8 other\n", "[unknown]");
    expect_last_name(&import, "1010 8 ha", "ha");
    expect_last_name(&import, "lf\n", "half");
    expect_last_name(&import, "!1010 8 written anew, and at greater length\n",
                     "written anew, and at greater length");
    finish(&import);
    assert_string_equal(profile->modules.items[1].advice, "");
}

int main(void)
{
    setenv("XDG_CACHE_HOME", unit_scratch_path("cache"), true);
    unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_steps_give_the_same_profile_as_one),
        cmocka_unit_test(a_snapshot_stays_as_it_was_and_old_verdicts_are_not_made_again),
        cmocka_unit_test(snapshots_get_the_names_that_a_perf_map_has_gained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
