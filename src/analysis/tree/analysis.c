/* How an analysis is made.
 *
 *   selection -> pieces (inline, hide, focus, drop) -> expand (links: repair) -> fold (library)
 *             -> collapse (recursion) -> merge (nodes of the top-down tree)
 *
 * Expanding, folding and merging happen as the tree is opened, since a screen shows twenty of what
 * may be millions of rows. Lists and the inverted tree have all links made and work on those, so
 * they agree with the tree by construction. */
#include "analysis/tree/analysis.h"

#include "analysis/select/tag_query.h"
#include "analysis/tree/collapse.h"
#include "analysis/tree/diff_places.h"
#include "analysis/tree/expand.h"
#include "analysis/tree/links.h"
#include "analysis/tree/merge.h"
#include "base/memory.h"

static Error *build(Analysis *analysis, const Analysis *previous, const Progress *progress)
{
    Profile *profile = analysis->profile;
    previous = previous ? analysis_lead(previous) : NULL;
    AnalysisCache *cache = analysis->cache;
    ThreadPool pool = {0};
    if (previous)
        (cache->catalog = previous->cache->catalog)->users++;
    else
        catalog_start(analysis, &pool);
    Error *error = NULL;
    if (previous && selection_is_same(&previous->shape, &analysis->shape))
        analysis->selection = selection_share(&previous->selection);
    else
        error = selection_build(profile, &analysis->shape, progress, &analysis->selection);
    thread_pool_close(&pool);
    TRY(error);

    cache->serial = ++cache->catalog->analyses_made;
    cache->steps_used = NEW_ARRAY(bool, analysis->shape.steps.count + 1);

    labels_start(analysis);
    TRY(expand_start(analysis, progress));
    if (analysis->shape.recursion == RECURSION_COLLAPSE)
        links_collapse(analysis);
    merge_start(analysis);
    return NULL;
}

Error *analysis_new(Profile *profile, const Shape *shape, const Analysis *previous,
                    const Progress *progress, Analysis **result)
{
    Analysis *analysis = NEW(Analysis);
    analysis->profile = profile;
    analysis->shape = shape_copy(shape);
    analysis->cache = NEW(AnalysisCache);
    vec_push(&analysis->columns, (ValueColumn){.source = analysis});
    Error *error =
        build(analysis, previous && previous->profile == profile ? previous : NULL, progress);
    if (error)
        analysis_free(analysis);
    else
        *result = analysis;
    return error;
}

static void drop_canonical(Catalog *catalog)
{
    if (catalog->canonical)
        catalog->canonical->cache->catalog = NULL;
    analysis_free(catalog->canonical);
    catalog->canonical = NULL;
}

const Analysis *analysis_canonical(const Analysis *analysis)
{
    Catalog *catalog = analysis->cache->catalog;
    if (catalog->canonical && catalog->canonical->selection.event == analysis->selection.event)
        return catalog->canonical;
    drop_canonical(catalog);
    /* Under raw names, stripped code has the same keys whether or not its bounds are known. */
    /* A tag may have chosen the event. */
    const char *name = analysis->profile->events.items[analysis->selection.event].name;
    AUTO_FREE char *event = *name ? string_copy(name) : NULL;
    Shape shape = {
        .names = SHAPE_NAMES_RAW, .group = GROUP_NONE, .idle = IDLE_INCLUDE, .event = event};
    error_free(analysis_new(analysis->profile, &shape, analysis, NULL, &catalog->canonical));
    catalog->users -= catalog->canonical != NULL;
    return catalog->canonical;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    AnalysisCache *cache = analysis->cache;

    if (cache->catalog && !--cache->catalog->users) {
        drop_canonical(cache->catalog);
        catalog_free(cache->catalog);
    }
    interner_free(&cache->extra_names);
    vec_free(&cache->extra_labels);
    expander_free(cache->expander);
    ancestry_free(&cache->ancestry);
    free(cache->steps_used);
    vec_free(&cache->matches);
    map_free(&cache->identities);
    free(cache->collapsed_to);
    free(cache->nestings);
    interner_free(&cache->row_values);
    free(cache->selves);
    vec_free(&cache->totals);
    free(cache->collapsed_totals);
    free(cache->leaves);
    free(cache->frame_sites);
    packages_free(&cache->packages);
    free(cache);

    tree_free(analysis->tree);
    vec_free(&analysis->links);
    free(analysis->function_labels);
    vec_free(&analysis->labels);
    if (analysis->diff)
        diff_places_free(analysis->profile);
    free(analysis->diff);
    VEC_EACH (column, &analysis->columns) {
        free(column->name);
        if (column->source == analysis) {
            free(analysis->total_places);
            free(analysis->ends);
            selection_free(&analysis->selection);
        } else {
            analysis_free(column->source);
        }
    }
    vec_free(&analysis->columns);
    shape_free(&analysis->shape);
    free(analysis);
}

void analysis_free_variable(Analysis **analysis)
{
    analysis_free(*analysis);
}

size_t analysis_link_count(const Analysis *analysis)
{
    expand_all(analysis);
    return analysis->links.count;
}

const LinkId *analysis_leaves(const Analysis *analysis)
{
    analysis = analysis_lead(analysis);
    if (!analysis->cache->leaves)
        analysis->cache->leaves = expand_leaves(analysis);
    return analysis->cache->leaves;
}

uint64_t *analysis_stack_samples(const Analysis *analysis)
{
    uint64_t *samples = NEW_ARRAY(uint64_t, analysis->profile->stacks.count);
    EACH_END (end, analysis)
        samples[end->stack] += end_amount(end).samples;
    return samples;
}

void analysis_trace(const Analysis *analysis, Id total, U32Vec *links)
{
    links->count = 0;
    for (LinkId id = link_collapsed(analysis, analysis_leaves(analysis)[total]); id;
         id = link_collapsed(analysis, analysis->links.items[id].parent))
        if (!(analysis->links.items[id].marks & MARK_OUTSIDE))
            vec_push(links, id);
    for (size_t at = 0; at < links->count / 2; at++) {
        LinkId outer = links->items[links->count - 1 - at];
        links->items[links->count - 1 - at] = links->items[at];
        links->items[at] = outer;
    }
}

void analysis_caveats(const Analysis *analysis, Buffer *out)
{
    const Selection *selection = &analysis->selection;
    if (selection->caveat)
        buffer_format(out, "%s\n", selection->caveat);
    const Analysis *lead = analysis_lead(analysis);
    tag_query_caveats(lead->profile, &lead->shape, selection->event, out);
    if (lead->cache->has_other_tags)
        buffer_format(out,
                      "%s has too many values for a row each: those that a recording met last are "
                      "in (other), where --tag still finds them\n",
                      analysis->shape.group_by);
    /* A merged file may have the same warning once for each recording. */
    Interner said = {0};
    VEC_EACH (warning, &analysis->profile->warnings) {
        bool is_new = false;
        if (warning->level == WARNING_DISTORTS)
            interner_add_string(&said, warning->summary, &is_new);
        if (is_new)
            buffer_format(out, "%s\n", warning->summary);
    }
    interner_free(&said);
    if (selection->idle.samples) {
        Amount both = selection->sum;
        amount_add(&both, selection->idle);
        if (selection->parked)
            buffer_format(out, "%u %s for work, left out: %s, %.1f%% (--idle include)\n",
                          selection->parked,
                          selection->parked == 1 ? "thread only waits" : "threads only wait",
                          selection_weight_text(selection, selection->idle.weight).text,
                          amount_percent(selection->idle, both));
        else
            buffer_format(out, "idle time is left out: %s samples, %.1f%% (--idle include)\n",
                          selection_samples_text(selection, selection->idle.samples).text,
                          amount_percent(selection->idle, both));
    }
    for (size_t at = 0; at < analysis->shape.steps.count; at++)
        if (!analysis->cache->steps_used[at]) {
            step_describe(&analysis->shape.steps.items[at], out);
            buffer_add(out, " matches nothing\n");
        }
}

const char *marks_text(unsigned marks)
{
    static const char *const texts[3][3] = {
        {"", "(inferred)", "(partly inferred)"},
        {"(inlined)", "(inlined, inferred)", "(inlined, partly inferred)"},
        {"(partly inlined)", "(partly inlined, inferred)", "(partly inlined, partly inferred)"},
    };
    unsigned inlined = !(marks & MARK_INLINED) ? 0 : marks & MARK_PHYSICAL ? 2 : 1;
    unsigned inferred = !(marks & MARK_INFERRED) ? 0 : marks & MARK_RECORDED ? 2 : 1;
    return texts[inlined][inferred];
}
