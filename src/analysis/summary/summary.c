#include "analysis/summary/summary.h"

#include "analysis/summary/blind_spots.h"
#include "analysis/summary/heavy_costs.h"
#include "analysis/summary/slow_code.h"
#include "base/memory.h"

#include <string.h>

enum {
    MOST_DIAGNOSES = 6,
    LEAST_SAMPLES = 20,
};

static const struct {
    void (*find)(Summary *summary);
    bool needs_cpu_time; /* it runs only if the event stands for that */
} finders[] = {
    {find_unoptimised_build, true}, {find_heavy_costs, true},        {find_scalar_loops, true},
    {find_unseen_kernel, true},     {find_missing_debug_info, true},
};

/* Folded stacks name no event, and are nearly always of CPU time. */
static bool measures_cpu_time(const Analysis *analysis)
{
    const Event *event = &analysis->profile->events.items[analysis->selection.event];
    if (event->kind != EVENT_COUNT_OF_THINGS)
        return event->kind == EVENT_CPU_TIME;
    return strcmp(event->name, "samples") == 0 ||
           (strstr(event->name, "cycles") && !strstr(event->name, "stall"));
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
    EACH_ID (id, &profile->stacks)
        if (costs->amounts[id].samples && !costs->charges.items[costs->charge_of[id]].kind)
            amount_add(&amounts[profile->stacks.items[id].location], costs->amounts[id]);
    return amounts;
}

Summary *summary_new(const Analysis *analysis)
{
    Summary *summary = NEW(Summary);
    summary->analysis = analysis;
    summary->costs = costs_collect(analysis);
    summary->plain_work = plain_work(&summary->costs);
    for (size_t at = 0; at < COUNT_OF(finders); at++)
        if (!finders[at].needs_cpu_time || measures_cpu_time(analysis))
            finders[at].find(summary);
    code_store_free(summary->store);
    summary->store = NULL;
    return summary;
}

void summary_free(Summary *summary)
{
    if (!summary)
        return;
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

void summary_describe_place(const Summary *summary, const CostSite *place, Buffer *out)
{
    const Profile *profile = summary->analysis->profile;
    const Label *label = &summary->analysis->labels.items[place->label];
    if (label->kind != LABEL_FUNCTION) {
        buffer_add(out, path_base_name(profile->modules.items[place->module].path));
        return;
    }
    buffer_add(out, label->name);
    AUTO_FREE char *line =
        string_format("%s:%u", path_base_name(profile->files.items[place->file].path), place->line);
    const char *in_name = strstr(label->name, line); /* as in a closure's */
    if (place->file && place->line && !(in_name && in_name[strlen(line)] == '}'))
        buffer_format(out, ", %s", line);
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
    summary_describe_place(summary, place, out);
    if (basis && !with_share)
        buffer_format(out, " (share %s)", basis);
}

const char *summary_silence(const Summary *summary)
{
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
