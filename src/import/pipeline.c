#include "import/pipeline.h"

#include "base/memory.h"
#include "import/collector.h"
#include "import/module_warnings.h"
#include "import/passes.h"
#include "import/symboliser.h"
#include "import/tally/wall_tally.h"
#include "import/verify/verifier.h"
#include "names/qualify.h"
#include "profile/cell.h"

struct Pipeline {
    const RecordingInput *input;
    const ImportOptions *options;
    Modules modules;
    Tally tally;
    Collector *collector;

    /* From the first snapshot on. */
    Symboliser *symboliser;
    Verifier *verifier;
};

static void describe_call_graph(Recording *recording, const PerfHeader *header)
{
    for (size_t at = 0; at < header->events.count && !recording->call_graph; at++) {
        const PerfEvent *event = header->events.items[at];
        if (event->is_dummy)
            continue;
        recording->link_register = architecture_samples_link_register(
            recording_architecture(header), event->user_registers);
        recording->stack_dump_size = event->stack_dump_size;
        recording->call_graph = event->stack_dump_size ? CALL_GRAPH_DWARF
                                : event->has_lbr_stack ? CALL_GRAPH_LBR
                                : event->has_chain     ? CALL_GRAPH_FRAME_POINTER
                                                       : CALL_GRAPH_NONE;
    }
}

/* Without a wall clock in the file, the recording ended when the file was last written. */
static uint64_t start_time(const RecordingInput *input, const Tally *tally)
{
    const PerfHeader *header = input->source->header;
    if (header->reference_wall_time && tally->first_time)
        return header->reference_wall_time + (tally->first_time - header->reference_time);
    uint64_t duration = tally->last_time - tally->first_time;
    return input->modified > duration ? input->modified - duration : 0;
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
                     "mapped then may be misnamed; record at a lower rate (-F), with a smaller "
                     "--stack-size or, with perf, a larger buffer (-m 64M)",
                     text_count(status->lost).text);
    }
    if (tally->has_foreign_dumps)
        profile_warn(profile, recording, WARNING_DISTORTS, "not unwound",
                     "the stack dumps of 32-bit Arm programs, of big-endian ones and of other "
                     "architectures than x86 and aarch64 cannot be unwound; build with frame "
                     "pointers, and record with -g");
    if (status->throttled)
        profile_warn(profile, recording, WARNING_DISTORTS, "throttled",
                     "the kernel paused sampling %s times because samples came too fast; record "
                     "at a lower rate (-F)",
                     text_count(status->throttled).text);
    if (tally->waits.unended && !tally->omits_off_cpu)
        profile_warn(profile, recording, tally->off_cpu ? WARNING_DISTORTS : WARNING_NOTICE,
                     "waits without an end",
                     "%s waits are left out of the off-CPU time, because the recording does not "
                     "say when they ended; record with --switch-events",
                     text_count(tally->waits.unended).text);
}

static void describe_recording(Profile *profile, const Pipeline *pipeline)
{
    const RecordingInput *input = pipeline->input;
    const Tally *tally = &pipeline->tally;
    const char *name = pipeline->options->recording_name;
    const PerfHeader *header = input->source->header;
    const PerfStatus *status = input->source->status;
    Recording *recording = &profile->recordings.items[tally->recording];
    *recording = (Recording){
        .name = profile_text(profile, name ? name : input->name),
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
    describe_call_graph(recording, header);
    warn_of_losses(profile, status, tally);
    if (tally->wall)
        wall_tally_describe(tally, profile);
}

Pipeline *pipeline_new(const RecordingInput *input, const ImportOptions *options,
                       ProfileBuilder *builder, SampleSink sink)
{
    Recording blank = builder->profile->recordings.items[0];
    Pipeline *pipeline = NEW(Pipeline);
    *pipeline = (Pipeline){
        .input = input,
        .options = options,
        .modules = {.header = input->source->header,
                    .finder = input->finder,
                    .recorded_at = input->modified},
        .tally = {.builder = builder,
                  .modules = &pipeline->modules,
                  .sink = sink,
                  .recording = table_add(&builder->profile->recordings, blank)},
    };
    pipeline->collector = collector_new(input->source, &pipeline->tally, import_jobs(options));
    return pipeline;
}

Error *pipeline_read(Pipeline *pipeline)
{
    return collector_run(pipeline->collector, NULL);
}

static Profile *duplicate(const Profile *profile)
{
    Profile *copy = profile_new();
    EACH_TABLE (table, all_tables()) {
        TableRows rows = table_rows(table, profile);
        rows.items = memcpy(memory_alloc(rows.count, table->row_size), rows.items,
                            rows.count * table->row_size);
        rows.capacity = rows.count;
        free(table_rows(table, copy).items);
        table_set_rows(table, copy, rows);
        EACH_COLUMN (column, table) {
            for (size_t id = 1; column_holds_bytes(column) && id < rows.count; id++) {
                void *row = row_at(table, rows, id);
                cell_set_bytes(column, row, copy, cell_bytes(column, row));
            }
        }
    }
    return copy;
}

Error *pipeline_snapshot(Pipeline *pipeline, Profile **snapshot)
{
    ProfileBuilder *builder = pipeline->tally.builder;
    Profile *profile = builder->profile;
    if (!pipeline->symboliser)
        pipeline->symboliser = symboliser_new(builder, import_jobs(pipeline->options), NULL);
    if (!pipeline->verifier)
        pipeline->verifier = verifier_new(builder, import_jobs(pipeline->options), true);
    AUTO_FREE bool *is_renamed = modules_refresh(&pipeline->modules, profile);
    symboliser_forget(pipeline->symboliser, is_renamed);
    describe_call_graph(&profile->recordings.items[pipeline->tally.recording],
                        pipeline->input->source->header);
    TRY(symboliser_run(pipeline->symboliser, pipeline->modules.binaries.items));
    TRY(verifier_update(pipeline->verifier, pipeline->modules.binaries.items,
                        symboliser_namer(pipeline->symboliser)));

    *snapshot = duplicate(profile);
    describe_recording(*snapshot, pipeline);
    verify_conclude(*snapshot);
    names_qualify_closures(*snapshot);
    module_warnings_add(*snapshot);
    return NULL;
}

Error *pipeline_add_open_spans(const Pipeline *pipeline, Profile *snapshot, SampleSink sink)
{
    return pipeline->tally.wall ? wall_tally_peek(&pipeline->tally, snapshot, sink) : NULL;
}

Error *pipeline_annotate(Pipeline *pipeline, Profile *snapshot)
{
    SCOPED(builder_free) ProfileBuilder builder = {.profile = snapshot};
    Capture *capture = capture_begin(&builder, pipeline->modules.binaries.items,
                                     &pipeline->options->capture, import_jobs(pipeline->options));
    Error *error = capture_join(capture, NULL);
    if (!error)
        capture_store(capture);
    capture_free(capture);
    return error;
}

void pipeline_forget(Pipeline *pipeline, Sample *kept, size_t count)
{
    verifier_free(pipeline->verifier);
    pipeline->verifier = NULL;
    tally_forget(&pipeline->tally, kept, count);
}

uint64_t pipeline_time(const Pipeline *pipeline, uint64_t time)
{
    const Tally *tally = &pipeline->tally;
    return tally->first_time ? MAX(time, tally->last_time) - tally->first_time : 0;
}

static void stop_following(Pipeline *pipeline)
{
    collector_free(pipeline->collector);
    symboliser_free(pipeline->symboliser);
    verifier_free(pipeline->verifier);
    pipeline->collector = NULL;
    pipeline->symboliser = NULL;
    pipeline->verifier = NULL;
}

static void forget_name(Profile *profile, Binary *const *binaries, Id id)
{
    Location *location = &profile->locations.items[id];
    if (binaries[location->module])
        location->frame = 0;
}

Error *pipeline_finish(Pipeline *pipeline, const Progress *progress)
{
    Profile *profile = pipeline->tally.builder->profile;
    bool has_names = pipeline->symboliser;
    TRY(collector_run(pipeline->collector, progress));
    TRY(tally_finish(&pipeline->tally));
    stop_following(pipeline);
    free(modules_refresh(&pipeline->modules, profile));
    describe_recording(profile, pipeline);

    /* Where debug info is thin, a name depends on which other places were sampled. What is saved
     * must not depend on when the snapshots were taken. */
    Binary *const *binaries = pipeline->modules.binaries.items;
    for (Id id = 1; has_names && id < profile->stacks.count; id++)
        forget_name(profile, binaries, profile->stacks.items[id].location);
    for (Id id = 1; has_names && id < profile->totals.count; id++)
        forget_name(profile, binaries, profile->totals.items[id].sampled);
    return passes_run(pipeline->tally.builder, binaries, pipeline->options, progress);
}

void pipeline_free(Pipeline *pipeline)
{
    stop_following(pipeline);
    tally_free(&pipeline->tally);
    modules_free(&pipeline->modules);
    free(pipeline);
}
