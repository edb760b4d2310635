#include "import/collect.h"

#include "base/memory.h"
#include "base/parallel.h"

enum {
    ENTRIES_PER_TASK = 256,
    PREFETCH_AHEAD = 2,

    /* A round's tasks: the two that only one thread can do go first. */
    TASK_READ = 0,
    TASK_TALLY,
    TASK_FIRST_WALK,
};

/* One batch in one of its three stages. */
typedef struct {
    PerfBatch *batch; /* NULL if the stage is idle */
    VEC(Entry) entries;
    SiteVec *sites; /* for each worker */
} Stage;

typedef struct {
    PerfReader *reader;
    Tally *tally;
    Machine machine;
    Sites sites;
    SiteCache **caches; /* for each worker */
    unsigned jobs;
    Architecture architecture;
    Stage reading, walking, tallying;
    bool reached_end;
    Error *read_error, *tally_error;
} Pipeline;

static void follow_record(Machine *machine, const PerfRecord *record, Stage *stage)
{
    Entry entry = {.record = record};
    if (record->kind == PERF_SAMPLE || record->kind == PERF_SWITCH) {
        entry.task = machine_task(machine, record->pid, record->tid);
        entry.spaces = (Spaces){entry.task->program->space, machine_kernel(machine)};
    } else {
        machine_apply(machine, record);
    }
    if (entry.task || record->kind == PERF_FORK || record->kind == PERF_EXIT)
        vec_push(&stage->entries, entry);
}

static Error *read_batch(Pipeline *pipeline, Stage *stage)
{
    perf_reader_release(pipeline->reader, stage->batch);
    stage->batch = NULL;
    stage->entries.count = 0;
    for (unsigned worker = 0; worker < pipeline->jobs; worker++)
        stage->sites[worker].count = 0;
    if (!pipeline->reached_end)
        TRY(perf_reader_next(pipeline->reader, &stage->batch));
    pipeline->reached_end = !stage->batch;
    for (size_t at = 0; stage->batch && at < stage->batch->count; at++)
        follow_record(&pipeline->machine, &stage->batch->records[at], stage);
    return NULL;
}

static void walk_entries(Pipeline *pipeline, size_t first, unsigned worker)
{
    Stage *stage = &pipeline->walking;
    if (!pipeline->caches[worker])
        pipeline->caches[worker] = NEW(SiteCache);
    /* A local copy, because the workers' lists share cache lines. */
    SiteVec found = stage->sites[worker];
    Walker walker = {&pipeline->sites, pipeline->caches[worker], pipeline->architecture, &found};
    for (size_t at = first; at < MIN(first + ENTRIES_PER_TASK, stage->entries.count); at++) {
        Entry *entry = &stage->entries.items[at];
        if (at + PREFETCH_AHEAD < stage->entries.count)
            walk_prefetch(entry[PREFETCH_AHEAD].record);
        if (entry->record->kind == PERF_SAMPLE && !entry->record->sample.repeats) {
            entry->walk = walk_sample(&walker, entry->record, entry->spaces);
            entry->walker = worker;
        }
    }
    stage->sites[worker] = found;
}

static void run_task(void *context, size_t task, unsigned worker)
{
    Pipeline *pipeline = context;
    const Stage *walked = &pipeline->tallying;
    if (task == TASK_READ)
        pipeline->read_error = read_batch(pipeline, &pipeline->reading);
    else if (task == TASK_TALLY)
        pipeline->tally_error = tally_entries(pipeline->tally, walked->entries.items,
                                              walked->entries.count, walked->sites);
    else
        walk_entries(pipeline, (task - TASK_FIRST_WALK) * ENTRIES_PER_TASK, worker);
}

static Error *run_round(Pipeline *pipeline)
{
    size_t walks = (pipeline->walking.entries.count + ENTRIES_PER_TASK - 1) / ENTRIES_PER_TASK;
    parallel_for(TASK_FIRST_WALK + walks, pipeline->jobs, run_task, pipeline);
    if (pipeline->read_error) {
        error_free(pipeline->tally_error);
        return pipeline->read_error;
    }
    Stage done = pipeline->tallying;
    pipeline->tallying = pipeline->walking;
    pipeline->walking = pipeline->reading;
    pipeline->reading = done;

    const PerfHeader *header = perf_reader_header(pipeline->reader);
    pipeline->architecture = recording_architecture(header);
    tally_events(pipeline->tally, header);
    return pipeline->tally_error;
}

static Error *run_rounds(Pipeline *pipeline, const Progress *progress)
{
    const PerfStatus *status = perf_reader_status(pipeline->reader);
    do {
        TRY(run_round(pipeline));
        TRY(progress_update(progress, "reading", status->bytes_done, status->bytes_total));
    } while (pipeline->walking.batch || pipeline->tallying.batch);
    return tally_finish(pipeline->tally);
}

Error *collect_stacks(PerfReader *reader, Tally *tally, unsigned jobs, const Progress *progress)
{
    Pipeline pipeline = {.reader = reader,
                         .tally = tally,
                         .machine = {.modules = tally->modules},
                         .caches = NEW_ARRAY(SiteCache *, jobs),
                         .jobs = jobs};
    sites_init(&pipeline.sites, tally->modules);
    Stage *stages[] = {&pipeline.reading, &pipeline.walking, &pipeline.tallying};
    for (size_t at = 0; at < COUNT_OF(stages); at++)
        stages[at]->sites = NEW_ARRAY(SiteVec, jobs);

    Error *error = run_rounds(&pipeline, progress);

    for (size_t at = 0; at < COUNT_OF(stages); at++) {
        perf_reader_release(reader, stages[at]->batch);
        vec_free(&stages[at]->entries);
        for (unsigned worker = 0; worker < jobs; worker++)
            vec_free(&stages[at]->sites[worker]);
        free(stages[at]->sites);
    }
    for (unsigned worker = 0; worker < jobs; worker++)
        free(pipeline.caches[worker]);
    free(pipeline.caches);
    sites_free(&pipeline.sites);
    machine_free(&pipeline.machine);
    return error;
}
