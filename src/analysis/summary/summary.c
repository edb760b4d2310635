#include "analysis/summary/summary.h"

#include "analysis/summary/blind_spots.h"
#include "analysis/summary/contended_lines.h"
#include "analysis/summary/heavy_costs.h"
#include "analysis/summary/lock_waits.h"
#include "analysis/summary/long_waits.h"
#include "analysis/summary/slow_code.h"
#include "analysis/waits/async_poll.h"
#include "base/memory.h"
#include "profile/wall.h"

#include <string.h>

enum {
    MOST_DIAGNOSES = 6,
    LEAST_SAMPLES = 20,
    LEAST_WALL_PERCENT = 2, /* a finding about the CPU that is less of wall time comes last */
};

static const struct {
    void (*find)(Summary *summary);
    bool needs_cpu_time; /* it runs only if the event stands for that */
} finders[] = {
    {find_unoptimised_build, true}, {find_heavy_costs, true},        {find_scalar_loops, true},
    {find_unseen_kernel, true},     {find_missing_debug_info, true}, {find_contended_locks, false},
    {find_blocking_polls, false},   {find_stuck_threads, false},     {find_too_few_cpus, false},
    {find_mostly_waiting, false},   {find_contended_lines, false},
};

/* Folded stacks name no event, and are nearly always of CPU time. */
static bool is_cpu_time(const Event *event)
{
    if (event->kind != EVENT_COUNT_OF_THINGS)
        return event->kind == EVENT_CPU_TIME;
    return strcmp(event->name, "samples") == 0 ||
           (strstr(event->name, "cycles") && !strstr(event->name, "stall"));
}

static bool measures_cpu_time(const Analysis *analysis)
{
    return is_cpu_time(&analysis->profile->events.items[analysis->selection.event]);
}

static double rank_of(const Diagnosis *diagnosis)
{
    return diagnosis->rank > 0 ? diagnosis->rank : diagnosis->percent;
}

void summary_add(Summary *summary, Diagnosis diagnosis)
{
    vec_push(&summary->diagnoses, diagnosis);
    Diagnosis *all = summary->diagnoses.items;
    size_t at = summary->diagnoses.count - 1;
    for (; at && rank_of(&all[at - 1]) < rank_of(&diagnosis); at--)
        all[at] = all[at - 1];
    all[at] = diagnosis;
    summary->diagnoses.count = MIN(summary->diagnoses.count, MOST_DIAGNOSES);
}

static Amount *plain_work(const Costs *costs)
{
    const Profile *profile = costs->analysis->profile;
    Amount *amounts = NEW_ARRAY(Amount, profile->locations.count);
    EACH_END (end, costs->analysis)
        if (end_is_work(costs->analysis, end) &&
            !costs->charges.items[costs->charge_of[end->stack]].kind)
            amount_add(&amounts[profile->stacks.items[end->stack].location], end_amount(end));
    return amounts;
}

static void forget_waits(Summary *summary)
{
    if (summary->waits)
        wait_ranking_free(summary->waits);
    free(summary->waits);
    summary->waits = NULL;
}

static Error *rank_waits(Summary *summary)
{
    const Analysis *lead = analysis_lead(summary->analysis);
    TRY(wait_ranking_analyse(lead, &summary->wall));
    summary->waits = NEW(WaitRanking);
    return wait_ranking_build(summary->wall ? summary->wall : lead, summary->waits);
}

static Summary *summary_blank(const Analysis *analysis)
{
    Summary *summary = NEW(Summary);
    summary->analysis = analysis;
    summary->costs = costs_collect(analysis);
    summary->plain_work = plain_work(&summary->costs);
    return summary;
}

Analysis *summary_analyse_cpu_time(const Analysis *wall)
{
    Analysis *result = NULL;
    EACH_ID (id, &wall->profile->events) {
        const Event *event = &wall->profile->events.items[id];
        if (result || event->derived || !is_cpu_time(event))
            continue;
        AUTO_SHAPE Shape shape = shape_copy(&wall->shape);
        free(shape.event);
        shape.event = string_copy(event->name);
        error_free(analysis_new(wall->profile, &shape, wall, NULL, &result));
    }
    return result;
}

/* Under wall time, they come from the samples of the CPU, and rank by their share of wall time. */
static void add_cpu_findings(Summary *summary)
{
    const Analysis *wall = analysis_lead(summary->analysis);
    Amount running = {0};
    EACH_ID (id, &wall->profile->totals)
        if (!wall->profile->totals.items[id].cause)
            amount_add(&running, wall->selection.amounts[id]);
    Analysis *analysis = running.weight ? summary_analyse_cpu_time(wall) : NULL;
    if (!analysis)
        return;
    Summary *cpu = summary_blank(analysis);
    for (size_t at = 0; at < COUNT_OF(finders); at++)
        if (finders[at].needs_cpu_time)
            finders[at].find(cpu);
    VEC_EACH (found, &cpu->diagnoses) {
        Diagnosis diagnosis = *found;
        double share = rank_of(found) * amount_percent(running, wall->selection.sum) / 100;
        diagnosis.rank = share >= LEAST_WALL_PERCENT ? share : share / 1000;
        diagnosis.basis = found->basis ? found->basis : "of CPU time";
        diagnosis.event = analysis->selection.name;
        diagnosis.title = summary_text(summary, "%s", found->title);
        diagnosis.evidence = summary_text(summary, "%s", found->evidence);
        diagnosis.advice = summary_text(summary, "%s", found->advice);
        /* summary_describe compares this share with the finding's. */
        diagnosis.place.amount.weight = (uint64_t)(summary_percent(cpu, found->place.amount) / 100 *
                                                   (double)summary->analysis->selection.sum.weight);
        summary_add(summary, diagnosis);
    }
    summary->has_seen_cpu = true;
    code_store_free(cpu->store);
    summary_free(cpu);
    analysis_free(analysis);
}

Summary *summary_new(const Analysis *analysis)
{
    Summary *summary = summary_blank(analysis);
    Error *error = rank_waits(summary);
    if (error)
        forget_waits(summary);
    error_free(error);
    for (size_t at = 0; at < COUNT_OF(finders); at++)
        if (!finders[at].needs_cpu_time || measures_cpu_time(analysis))
            finders[at].find(summary);
    if (event_is_wall(&analysis->profile->events.items[analysis->selection.event]))
        add_cpu_findings(summary);
    code_store_free(summary->store);
    summary->store = NULL;
    return summary;
}

void summary_free(Summary *summary)
{
    if (!summary)
        return;
    forget_waits(summary);
    analysis_free(summary->wall);
    costs_free(&summary->costs);
    free(summary->plain_work);
    vec_free(&summary->diagnoses);
    arena_free(&summary->storage);
    free(summary);
}

void summary_free_variable(Summary **summary)
{
    summary_free(*summary);
}

void summary_describe(const Summary *summary, const Diagnosis *diagnosis, bool with_share,
                      Buffer *out)
{
    const CostSite *place = &diagnosis->place;
    const char *basis = diagnosis->basis;
    buffer_add(out, diagnosis->title);
    if (with_share)
        buffer_format(out, " (%.0f%%%s%s)", diagnosis->percent, basis ? " " : "",
                      basis ? basis : "");
    bool is_part = place->amount.samples &&
                   summary_percent(summary, place->amount) < 0.75 * diagnosis->percent;
    if (place->label || place->module)
        buffer_add(out, is_part ? ", led by " : " in ");
    cost_site_describe(&summary->costs, place, out);
    if (basis && !with_share)
        buffer_format(out, " (share %s)", basis);
}

const char *summary_silence(const Summary *summary)
{
    if (summary->waits && summary->has_seen_cpu)
        return summary->waits->has_async
                   ? "No wait or common mistake stands out. " ASYNC_POLL_CAVEAT
                   : "No wait or common mistake stands out.";
    if (summary->waits && !summary->wall)
        return summary->waits->has_async
                   ? "No wait stands out. " ASYNC_POLL_CAVEAT
                     " Other findings need an event that measures CPU time."
                   : "No wait stands out. Other findings need an event that measures CPU time.";
    if (!measures_cpu_time(summary->analysis))
        return "Nothing stands out. Most findings need an event that measures CPU time.";
    if (!summary_is_heavy(summary, summary->analysis->tree->nodes.items[0].total, 0))
        return "There are too few samples to tell.";
    return "No common mistake stands out. The call tree shows where the time goes.";
}

const char *summary_text(Summary *summary, const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    return arena_string(&summary->storage, buffer_text(&text));
}

bool summary_is_heavy(const Summary *summary, Amount amount, double least_percent)
{
    const Analysis *analysis = summary->analysis;
    return amount.samples / analysis->selection.scale >= LEAST_SAMPLES &&
           amount_percent(amount, analysis->tree->nodes.items[0].total) >= least_percent;
}

double summary_percent(const Summary *summary, Amount amount)
{
    return amount_percent(amount, summary->analysis->selection.sum);
}

CodeStore *summary_code(Summary *summary)
{
    if (!summary->store)
        error_free(code_store_open(summary->analysis->profile, &summary->store));
    return summary->store;
}
