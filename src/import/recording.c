#include "import/recording.h"

#include "base/memory.h"
#include "import/collect.h"
#include "import/passes.h"

static CallGraph call_graph_of(const PerfEvent *event)
{
    if (event->stack_dump_size)
        return CALL_GRAPH_DWARF;
    if (event->has_lbr_stack)
        return CALL_GRAPH_LBR;
    return event->has_chain ? CALL_GRAPH_FRAME_POINTER : CALL_GRAPH_NONE;
}

/* Without a wall clock in the file, the recording ended when the file was last written. */
static uint64_t start_time(const RecordingInput *input, const Tally *tally)
{
    const PerfHeader *header = perf_reader_header(input->reader);
    if (header->reference_wall_time && tally->first_time)
        return header->reference_wall_time + (tally->first_time - header->reference_time);
    uint64_t duration = tally->last_time - tally->first_time;
    return input->modified > duration ? input->modified - duration : 0;
}

static void describe_recording(Profile *profile, const RecordingInput *input, const Tally *tally)
{
    const PerfHeader *header = perf_reader_header(input->reader);
    const PerfStatus *status = perf_reader_status(input->reader);
    Recording *recording = &profile->recordings.items[tally->recording];
    *recording = (Recording){
        .name = profile_text(profile, input->name),
        .host = profile_text(profile, header->host),
        .architecture = profile_text(profile, header->architecture),
        .kernel = profile_text(profile, header->kernel_release),
        .perf_version = profile_text(profile, header->perf_version),
        .command = profile_text(profile, header->command),
        .clock = profile_text(profile, header->clock),
        .started = MIN(start_time(input, tally), INT64_MAX),
        .duration = MIN(tally->last_time - tally->first_time, INT64_MAX),
        .lost = MIN(status->lost, INT64_MAX),
        .throttled = status->throttled,
        .skipped_records = status->skipped,
        .cpus = header->cpus,
    };
    VEC_EACH (event, &header->events) {
        if (!(*event)->is_dummy && !recording->call_graph) {
            recording->call_graph = call_graph_of(*event);
            recording->stack_dump_size = (*event)->stack_dump_size;
        }
    }
}

static void warn_of_losses(Profile *profile, const PerfStatus *status, const Tally *tally)
{
    Id recording = tally->recording;
    VEC_EACH (warning, &status->warnings)
        profile_warn(profile, recording, warning->distorts ? WARNING_DISTORTS : WARNING_NOTICE,
                     warning->summary, "%s", warning->text);
    if (status->lost) {
        AUTO_FREE char *summary = string_format("%s lost", text_count(status->lost).text);
        profile_warn(profile, recording, WARNING_DISTORTS, summary,
                     "the kernel lost %s records, so busy moments are under-counted and code "
                     "mapped then may be misnamed; record with a larger buffer (-m 64M) or a "
                     "lower rate (-F)",
                     text_count(status->lost).text);
    }
    if (status->throttled)
        profile_warn(profile, recording, WARNING_DISTORTS, "throttled",
                     "the kernel paused sampling %s times because samples came too fast; record "
                     "at a lower rate (-F)",
                     text_count(status->throttled).text);
    if (tally->waits.unended && !tally->has_own_off_cpu)
        profile_warn(profile, recording, tally->off_cpu ? WARNING_DISTORTS : WARNING_NOTICE,
                     "waits without an end",
                     "%s waits are left out of the off-CPU time, because the recording does not "
                     "say when they ended; record with --switch-events",
                     text_count(tally->waits.unended).text);
}

static Error *run_stages(const RecordingInput *input, const ImportOptions *options, Tally *tally,
                         const Progress *progress)
{
    Profile *profile = tally->builder->profile;
    TRY(collect_stacks(input->reader, tally, import_jobs(options), progress));
    modules_finish(tally->modules, profile);
    describe_recording(profile, input, tally);
    if (options->recording_name)
        profile->recordings.items[tally->recording].name = options->recording_name;
    warn_of_losses(profile, perf_reader_status(input->reader), tally);
    return import_run_passes(tally->builder, tally->modules->binaries.items, options, progress);
}

Error *import_recording(const RecordingInput *input, const ImportOptions *options,
                        ProfileBuilder *builder, SampleSink sink, const Progress *progress)
{
    Modules modules = {
        .reader = input->reader, .finder = input->finder, .recorded_at = input->modified};
    Tally tally = {.builder = builder,
                   .modules = &modules,
                   .sink = sink,
                   .recording = table_add(&builder->profile->recordings, (Recording){0})};
    Error *error = run_stages(input, options, &tally, progress);
    tally_free(&tally);
    modules_free(&modules);
    return error;
}
