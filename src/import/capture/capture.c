#include "import/capture/capture.h"

#include "base/memory.h"
#include "base/os/parallel.h"
#include "base/os/thread_pool.h"
#include "import/capture/spans.h"
#include "import/capture/symbol_capture.h"

#include <stdatomic.h>

enum {
    BUNDLE_SIZE = 96 << 10, /* bytes of code, after which the next bundle starts */
    SHARES_PER_THREAD = 16,
    PLACES_AT_ONCE = 1 << 14,
    LONG_RECORDING = 16384, /* samples; in a shorter one, each earns more effort */
};

static const char stage[] = "keeping code and source";

typedef struct {
    Id module;
    FunctionCodeVec functions; /* borrowed from the captured */
    CodeBundle packed;
} BundleJob;

struct Capture {
    ProfileBuilder *builder;
    Binary *const *binaries;
    const CaptureOptions *options;
    unsigned jobs;
    ThreadPool helpers;
    atomic_uint threads;
    atomic_size_t next_share;
    atomic_bool cancelled;

    Plan plan;
    DefinitionIndex **definitions; /* by module */
    Worker **workers;              /* by module, then by thread; made on first use */
    SymbolCapture *captures;       /* by site */
    VEC(BundleJob) bundles;
    Interner type_keys; /* numbered as the profile's types */
};

static Worker *worker_for(Capture *capture, Id module, unsigned thread)
{
    Worker **worker = &capture->workers[(size_t)module * capture->jobs + thread];
    if (!*worker) {
        Binary *binary = capture->binaries[module];
        *worker = NEW(Worker);
        (*worker)->binary = binary;
        (*worker)->heat_per_sample = MAX(1, LONG_RECORDING / MAX(capture->plan.samples, 1));
        (*worker)->decoding.decoder = decoder_new(binary_architecture(binary));
        if ((*worker)->decoding.decoder)
            (*worker)->inspector = inspector_open(binary, capture->definitions[module]);
    }
    return *worker;
}

/* Looks up the instructions of some sites of one module together. */
static void find_lines(Worker *worker, SymbolCapture *first, SymbolCapture *end)
{
    AUTO_VEC VEC(CodePlace) places = {0};
    vec_reserve(&places, 1); /* even an empty part of it needs an address */
    for (SymbolCapture *site = first; site < end; site++)
        VEC_EACH (found, &site->functions)
            VEC_EACH (address, &found->instructions)
                vec_push(&places, (CodePlace){.binary = worker->binary, .address = *address});
    if (worker->inspector)
        inspector_resolve(worker->inspector, places.items, places.count);
    else
        addr2line_resolve(places.items, places.count, 1);
    size_t taken = 0;
    for (SymbolCapture *site = first; site < end; site++) {
        VEC_EACH (found, &site->functions) {
            size_t count = found->instructions.count;
            const CodePlace *own = places.items + taken;
            spans_from_places(&found->code, own, count);
            found->lines = lines_wanted_for(&found->code, &found->hits, own, count);
            vec_free(&found->instructions);
            taken += count;
        }
    }
}

/* Captures the first site and some of those after it. Returns the one that is next. */
static size_t run_sites(Capture *capture, size_t first, size_t end, unsigned thread)
{
    const HitSymbol *sites = capture->plan.sites.items;
    Id module = sites[first].module;
    if (sites[first].keeping == KEEP_NOTHING)
        return first + 1;
    Worker *worker = worker_for(capture, module, thread);
    size_t at = first;
    for (size_t places = 0; at < end && sites[at].module == module && places < PLACES_AT_ONCE;
         at++) {
        if (sites[at].keeping != KEEP_NOTHING && worker->decoding.decoder)
            symbol_capture(worker, &capture->plan.hits.items[module], &sites[at],
                           &capture->captures[at]);
        VEC_EACH (found, &capture->captures[at].functions)
            places += found->instructions.count;
    }
    find_lines(worker, &capture->captures[first], &capture->captures[at]);
    return at;
}

/* Neighbours go to one thread, since each thread reads a unit's types for itself. */
static Error *run_shares(Capture *capture, const Progress *progress)
{
    unsigned thread = capture->threads++;
    size_t sites = capture->plan.sites.count, shares = (size_t)capture->jobs * SHARES_PER_THREAD;
    for (size_t share; (share = capture->next_share++) < shares;) {
        size_t end = sites * (share + 1) / shares;
        for (size_t at = sites * share / shares; at < end && !capture->cancelled;) {
            TRY(progress_update(progress, stage, at, sites));
            at = run_sites(capture, at, end, thread);
        }
    }
    return NULL;
}

static void help(void *capture)
{
    error_free(run_shares(capture, NULL));
}

static Blob keep_blob(Profile *profile, Blob blob)
{
    return (Blob){blob.size ? arena_copy(&profile->storage, blob.bytes, blob.size) : NULL,
                  blob.size};
}

static void pack_bundle(void *context, size_t index, unsigned thread)
{
    (void)thread;
    Capture *capture = context;
    BundleJob *job = &capture->bundles.items[index];
    job->packed =
        code_bundle_pack(job->functions.items, job->functions.count, !capture->options->no_code);
}

static void add_bundles(Capture *capture)
{
    size_t size = 0;
    for (size_t at = 0; at < capture->plan.sites.count; at++) {
        Id module = capture->plan.sites.items[at].module;
        VEC_EACH (found, &capture->captures[at].functions) {
            if (!capture->bundles.count || vec_last(&capture->bundles).module != module ||
                size > BUNDLE_SIZE) {
                vec_push(&capture->bundles, (BundleJob){.module = module});
                size = 0;
            }
            vec_push(&vec_last(&capture->bundles).functions, found->code);
            VEC_EACH (piece, &found->code.pieces)
                size += piece->size;
        }
    }
    parallel_for(capture->bundles.count, capture->jobs, pack_bundle, capture);
    Profile *profile = capture->builder->profile;
    VEC_EACH (job, &capture->bundles) {
        CodeBundle packed = job->packed;
        vec_push(&profile->annotations.bundles,
                 (CodeBundle){job->module, packed.low, packed.high, keep_blob(profile, packed.map),
                              keep_blob(profile, packed.code)});
        free((void *)packed.map.bytes);
        free((void *)packed.code.bytes);
        vec_free(&job->functions);
    }
}

static Id add_type(Capture *capture, const DataType *type)
{
    AUTO_BUFFER Buffer key = {0};
    buffer_format(&key, "%s%c%s%c", type->name, '\0', type->scope, '\0');
    buffer_append(&key, &type->size, sizeof type->size);
    buffer_append(&key, type->fields.bytes, type->fields.size);
    bool is_new;
    Id id = interner_add(&capture->type_keys, key.data, key.length, &is_new);
    Profile *profile = capture->builder->profile;
    if (is_new)
        vec_push(&profile->annotations.types,
                 (DataType){profile_text(profile, type->name), profile_text(profile, type->scope),
                            type->size, keep_blob(profile, type->fields)});
    return id;
}

static void add_accesses(Capture *capture)
{
    Profile *profile = capture->builder->profile;
    Map type_ids = {0};
    for (size_t at = 0; at < capture->plan.sites.count; at++) {
        VEC_EACH (access, &capture->captures[at].accesses) {
            MemoryAccess row = access->row;
            row.module = capture->plan.sites.items[at].module;
            row.field = profile_text(profile, row.field);
            row.type = map_get(&type_ids, (uintptr_t)access->type);
            if (access->type && !row.type)
                row.type = map_get_or_put(&type_ids, (uintptr_t)access->type,
                                          add_type(capture, access->type));
            vec_push(&profile->annotations.accesses, row);
        }
    }
    map_free(&type_ids);
}

static void add_sources(Capture *capture)
{
    SourceJobs jobs = {0};
    for (size_t at = 0; at < capture->plan.sites.count; at++) {
        Id module = capture->plan.sites.items[at].module;
        VEC_EACH (found, &capture->captures[at].functions)
            source_jobs_add(&jobs, module, capture->binaries[module], found->producer,
                            &found->lines);
    }
    VEC_EACH (site, &capture->plan.sites) {
        if (site->keeping == KEEP_WHOLE)
            continue;
        const Hit *hits = capture->plan.hits.items[site->module].items + site->first_hit;
        AUTO_VEC LinesWantedVec lines =
            lines_wanted_at(capture->builder->profile, hits, site->hit_count);
        source_jobs_add(&jobs, site->module, capture->binaries[site->module], "", &lines);
    }
    source_jobs_run(&jobs, capture->builder, capture->options, capture->jobs);
    source_jobs_free(&jobs);
}

/* Empties the code and the types of the modules that were captured again. */
static void drop_replaced_rows(Capture *capture)
{
    Profile *profile = capture->builder->profile;
    Annotations *rows = &profile->annotations;
    AUTO_FREE bool *replaced = NEW_ARRAY(bool, profile->modules.count);
    for (size_t at = 0; at < capture->plan.sites.count; at++)
        replaced[capture->plan.sites.items[at].module] |= capture->captures[at].functions.count > 0;
    size_t kept = 1;
    EACH_ID (id, &rows->bundles)
        if (!replaced[rows->bundles.items[id].module])
            rows->bundles.items[kept++] = rows->bundles.items[id];
    rows->bundles.count = kept;

    AUTO_VEC VEC(DataType) old_types = {0};
    VEC_EACH (type, &rows->types)
        vec_push(&old_types, *type);
    rows->types.count = kept = 1;
    EACH_ID (id, &rows->accesses) {
        MemoryAccess row = rows->accesses.items[id];
        if (replaced[row.module])
            continue;
        if (row.type)
            row.type = add_type(capture, &old_types.items[row.type]);
        rows->accesses.items[kept++] = row;
    }
    rows->accesses.count = kept;
}

/* Of the first `old_count` rows, drops those whose file was read again. */
static void drop_replaced_sources(Annotations *rows, size_t old_count)
{
    Map read_again = {0};
    for (size_t at = old_count; at < rows->sources.count; at++)
        map_put(&read_again, map_pair(rows->sources.items[at].module, rows->sources.items[at].file),
                1);
    size_t kept = 1;
    EACH_ID (id, &rows->sources) {
        SourceText row = rows->sources.items[id];
        if (id >= old_count || !map_get(&read_again, map_pair(row.module, row.file)))
            rows->sources.items[kept++] = row;
    }
    rows->sources.count = kept;
    map_free(&read_again);
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    capture->cancelled = true;
    thread_pool_close(&capture->helpers);
    size_t modules = capture->plan.hits.count;
    for (size_t at = 0; at < capture->plan.sites.count; at++)
        symbol_capture_free(&capture->captures[at]);
    for (size_t at = 0; at < modules * capture->jobs; at++) {
        if (capture->workers[at])
            worker_free(capture->workers[at]);
        free(capture->workers[at]);
    }
    for (size_t at = 0; at < modules; at++)
        definition_index_free(capture->definitions[at]);
    free(capture->captures);
    free(capture->workers);
    free(capture->definitions);
    vec_free(&capture->bundles);
    interner_free(&capture->type_keys);
    plan_free(&capture->plan);
    free(capture);
}

Capture *capture_begin(ProfileBuilder *builder, Binary *const *binaries,
                       const CaptureOptions *options, unsigned jobs)
{
    const Profile *profile = builder->profile;
    Capture *capture = NEW(Capture);
    *capture = (Capture){builder,
                         binaries,
                         options,
                         MAX(jobs, 1),
                         .helpers.limit = jobs,
                         .plan = plan_make(profile, binaries, options)};
    capture->definitions = NEW_ARRAY(DefinitionIndex *, profile->modules.count);
    capture->workers = NEW_ARRAY(Worker *, profile->modules.count * capture->jobs);
    capture->captures = NEW_ARRAY(SymbolCapture, capture->plan.sites.count);
    EACH_ID (module, &profile->modules) {
        uint64_t samples = 0;
        VEC_EACH (hit, &capture->plan.hits.items[module])
            samples += hit->self;
        capture->definitions[module] = definition_index_new(samples);
    }
    for (unsigned helper = 1; helper < jobs; helper++)
        thread_pool_add(&capture->helpers, (PoolJob){.run = help, .context = capture});
    return capture;
}

Error *capture_join(Capture *capture, const Progress *progress)
{
    TRY(run_shares(capture, progress));
    thread_pool_close(&capture->helpers);
    for (size_t at = 0; at < capture->plan.hits.count * capture->jobs; at++)
        if (capture->workers[at])
            worker_retire(capture->workers[at]);
    return NULL;
}

void capture_store(Capture *capture)
{
    Annotations *rows = &capture->builder->profile->annotations;
    drop_replaced_rows(capture);
    add_bundles(capture);
    add_accesses(capture);
    size_t old_sources = rows->sources.count;
    if (!capture->options->no_source)
        add_sources(capture);
    drop_replaced_sources(rows, old_sources);
}
