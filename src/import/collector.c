#include "import/collector.h"

#include "base/memory.h"
#include "base/os/parallel.h"
#include "import/collect/sweep.h"

#include <string.h>

enum {
    ENTRIES_PER_TASK = 64,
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

struct Collector {
    RecordSource *source;
    Tally *tally;
    Machine machine;
    Sites sites;
    SiteCache **caches; /* for each worker */
    unsigned jobs;
    Architecture architecture;
    Stage reading, walking, tallying;
    bool is_drained;
    Error *read_error, *tally_error;
};

static void follow_record(Machine *machine, const PerfRecord *record, Stage *stage)
{
    Entry entry = {.record = record};
    if (record->kind == PERF_SAMPLE || record->kind == PERF_SWITCH) {
        entry.task = machine_task(machine, record->pid, record->tid);
        entry.spaces = (Spaces){machine_user(machine, entry.task->program, record->time),
                                machine_kernel(machine)};
    } else {
        machine_apply(machine, record);
    }
    if (record->kind == PERF_FORK && !record->task.is_synthesised)
        entry.task = machine_task(machine, record->pid, record->tid);
    if (entry.task || record->kind == PERF_FORK || record->kind == PERF_EXIT)
        vec_push(&stage->entries, entry);
}

static Error *read_batch(Collector *collector, Stage *stage)
{
    collector->source->release(collector->source, stage->batch);
    stage->batch = NULL;
    stage->entries.count = 0;
    for (unsigned worker = 0; worker < collector->jobs; worker++)
        stage->sites[worker].count = 0;
    if (!collector->is_drained)
        TRY(collector->source->next(collector->source, &stage->batch));
    collector->is_drained = !stage->batch;
    for (size_t at = 0; stage->batch && at < stage->batch->count; at++)
        follow_record(&collector->machine, &stage->batch->records[at], stage);
    return NULL;
}

static void walk_entries(Collector *collector, size_t first, unsigned worker)
{
    Stage *stage = &collector->walking;
    if (!collector->caches[worker])
        collector->caches[worker] = memory_for_table(1, sizeof(SiteCache));
    /* A local copy, because the workers' lists share cache lines. */
    SiteVec found = stage->sites[worker];
    Walker walker = {&collector->sites, collector->caches[worker], collector->architecture, &found};
    for (size_t at = first; at < MIN(first + ENTRIES_PER_TASK, stage->entries.count); at++) {
        Entry *entry = &stage->entries.items[at];
        if (at + PREFETCH_AHEAD < stage->entries.count)
            walk_prefetch(entry[PREFETCH_AHEAD].record);
        if (entry->record->kind == PERF_SAMPLE && !entry->record->sample.repeats) {
            entry->walk = walk_sample(&walker, entry->record, entry->spaces);
            entry->walker = worker;
            if (entry->record->sample.layout->has_branches)
                branch_tally_find_sites(&walker, &entry->record->sample, entry->spaces);
        }
    }
    stage->sites[worker] = found;
}

static void run_task(void *context, size_t task, unsigned worker)
{
    Collector *collector = context;
    const Stage *walked = &collector->tallying;
    if (task == TASK_READ)
        collector->read_error = read_batch(collector, &collector->reading);
    else if (task == TASK_TALLY)
        collector->tally_error = tally_entries(collector->tally, walked->entries.items,
                                               walked->entries.count, walked->sites);
    else
        walk_entries(collector, (task - TASK_FIRST_WALK) * ENTRIES_PER_TASK, worker);
}

static Error *run_round(Collector *collector)
{
    size_t walks = (collector->walking.entries.count + ENTRIES_PER_TASK - 1) / ENTRIES_PER_TASK;
    parallel_for(TASK_FIRST_WALK + walks, collector->jobs, run_task, collector);
    if (collector->read_error) {
        error_free(collector->tally_error);
        return collector->read_error;
    }
    Stage done = collector->tallying;
    collector->tallying = collector->walking;
    collector->walking = collector->reading;
    collector->reading = done;

    const PerfHeader *header = collector->source->header;
    collector->architecture = recording_architecture(header);
    tally_events(collector->tally, header);
    return collector->tally_error;
}

Error *collector_run(Collector *collector, const Progress *progress)
{
    const PerfStatus *status = collector->source->status;
    /* The caches know a space by its address. */
    bool has_moved = sweep_if_due(&collector->machine);
    for (unsigned worker = 0; has_moved && worker < collector->jobs; worker++)
        if (collector->caches[worker])
            memset(collector->caches[worker], 0, sizeof(SiteCache));
    collector->is_drained = false;
    do {
        TRY(run_round(collector));
        TRY(progress_update(progress, "reading", status->bytes_done, status->bytes_total));
    } while (collector->walking.batch || collector->tallying.batch);
    return NULL;
}

Collector *collector_new(RecordSource *source, Tally *tally, unsigned jobs)
{
    Collector *collector = NEW(Collector);
    *collector = (Collector){.source = source,
                             .tally = tally,
                             .machine = {.modules = tally->modules},
                             .caches = NEW_ARRAY(SiteCache *, jobs),
                             .jobs = jobs,
                             .reading.sites = NEW_ARRAY(SiteVec, jobs),
                             .walking.sites = NEW_ARRAY(SiteVec, jobs),
                             .tallying.sites = NEW_ARRAY(SiteVec, jobs)};
    sites_init(&collector->sites, tally->modules);
    return collector;
}

void collector_free(Collector *collector)
{
    if (!collector)
        return;
    Stage *stages[] = {&collector->reading, &collector->walking, &collector->tallying};
    for (size_t at = 0; at < COUNT_OF(stages); at++) {
        collector->source->release(collector->source, stages[at]->batch);
        vec_free(&stages[at]->entries);
        for (unsigned worker = 0; worker < collector->jobs; worker++)
            vec_free(&stages[at]->sites[worker]);
        free(stages[at]->sites);
    }
    for (unsigned worker = 0; worker < collector->jobs; worker++)
        free(collector->caches[worker]);
    free(collector->caches);
    sites_free(&collector->sites);
    machine_free(&collector->machine);
    free(collector);
}
