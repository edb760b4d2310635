#include "analysis/listing/branch_ranking.h"

#include "analysis/select/tag_query.h"
#include "base/memory.h"
#include "names/package.h"

#include <inttypes.h>

typedef struct {
    const Analysis *analysis;
    const TagQuery *query;
    BranchRanking *ranking;
    /* By branch: how many more samples hold it than hold the one before. */
    uint64_t *steps;
    bool event_has_branches;
} Scan;

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Scan *scan = context;
    const Analysis *analysis = scan->analysis;
    const Profile *profile = analysis->profile;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        if (!sample->branches)
            continue;
        Id event = profile->totals.items[sample->total].event;
        if (event != analysis->selection.event) {
            scan->ranking->other_event = event;
            continue;
        }
        scan->event_has_branches = true;
        if (!analysis_amount(analysis, sample->total).samples ||
            !tag_query_passes(scan->query, sample_tags(profile, sample)))
            continue;
        const BranchStack *stack = &profile->branch_stacks.items[sample->branches];
        if (!stack->branch_count)
            continue;
        scan->ranking->has_predictions |= stack->has_predictions;
        scan->steps[stack->first_branch]++;
        scan->steps[stack->first_branch + stack->branch_count]--;
    }
    return NULL;
}

static void add_rows(const Profile *profile, const uint64_t *steps, BranchRanking *ranking)
{
    SCOPED(map_free) Map numbers = {0};
    uint64_t samples = steps[0];
    EACH_ID (id, &profile->branches) {
        samples += steps[id];
        if (!samples)
            continue;
        const Branch *branch = &profile->branches.items[id];
        uint32_t fresh = (uint32_t)ranking->rows.count + 1;
        uint32_t number = map_get_or_put(&numbers, map_pair(branch->source, branch->target), fresh);
        if (number == fresh)
            vec_push(&ranking->rows, (RankedBranch){branch->source, branch->target, {0}});
        BranchCounts counts = {samples * branch->taken, samples * branch->mispredicted};
        branch_counts_add(&ranking->rows.items[number - 1].counts, counts);
        branch_counts_add(&ranking->sum, counts);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const RankedBranch *a = left, *b = right;
    if (a->counts.mispredicted != b->counts.mispredicted)
        return COMPARE(b->counts.mispredicted, a->counts.mispredicted);
    if (a->counts.taken != b->counts.taken)
        return COMPARE(b->counts.taken, a->counts.taken);
    return COMPARE(map_pair(a->source, a->target), map_pair(b->source, b->target));
}

Error *branch_ranking_build(const Analysis *analysis, BranchRanking *ranking)
{
    *ranking = (BranchRanking){0};
    Profile *profile = analysis->profile;
    if (!profile_has_branches(profile))
        return NULL;
    const Shape *shape = &analysis->shape;
    SCOPED(tag_query_free) TagQuery query = {0};
    TRY(tag_query_build(profile, shape, analysis->selection.event, &query));
    AUTO_FREE uint64_t *steps = NEW_ARRAY(uint64_t, profile->branches.count + 1);
    Scan scan = {analysis, &query, ranking, steps, false};
    TRY(profile->store->scan_samples(profile, shape->from, shape->to ? shape->to : UINT64_MAX,
                                     (SampleSink){take_samples, &scan}, NULL));
    if (scan.event_has_branches)
        ranking->other_event = 0;
    add_rows(profile, steps, ranking);
    vec_sort(&ranking->rows, compare_rows);
    return NULL;
}

void branch_ranking_free(BranchRanking *ranking)
{
    vec_free(&ranking->rows);
    *ranking = (BranchRanking){0};
}

void branch_ranking_caveat(const Analysis *analysis, const BranchRanking *ranking, Buffer *out)
{
    const Profile *profile = analysis->profile;
    if (!profile_has_branches(profile))
        buffer_add(out, "this file has no branch records; `perf record -b` makes them");
    else if (ranking->other_event)
        buffer_format(out, "this event has no branch records; choose the event %s",
                      profile->events.items[ranking->other_event].name);
    else if (!ranking->rows.count)
        buffer_add(out, "no selected sample has branch records");
    else if (!ranking->has_predictions)
        buffer_add(out, "the recording does not say which branches were mispredicted");
}

BranchEnd branch_end(const Analysis *analysis, Id location)
{
    const Profile *profile = analysis->profile;
    const Location *row = &profile->locations.items[location];
    Id shown = analysis->shape.inlining == INLINE_ON ? row->frame
                                                     : profile_physical_frame(profile, row->frame);
    const Frame *frame = &profile->frames.items[shown];
    bool is_named = profile->functions.items[frame->function].kind == FUNCTION_NAMED;
    return (BranchEnd){analysis_function_name(analysis, frame->function, analysis->shape.names),
                       is_named ? analysis->function_labels[frame->function] : 0,
                       row->module,
                       frame->file,
                       frame->line,
                       row->address};
}

void branch_end_describe_place(const Profile *profile, const BranchEnd *end, Buffer *out)
{
    const Module *module = &profile->modules.items[end->module];
    if (end->file && end->line) {
        package_append_file(out, profile->files.items[end->file].path);
        buffer_format(out, ":%" PRIu32, end->line);
        return;
    }
    if (module->kind != MODULE_UNMAPPED) {
        package_append_file(out, module->path);
        buffer_add(out, module->addressing == ADDRESSING_ABSOLUTE ? " " : "+");
    }
    buffer_format(out, "0x%" PRIx64, end->address);
}

void branch_end_describe(const Profile *profile, const BranchEnd *end, const BranchEnd *source,
                         Buffer *out)
{
    if (end->label && !(source && source->label == end->label))
        buffer_format(out, "%s ", end->name);
    branch_end_describe_place(profile, end, out);
}
