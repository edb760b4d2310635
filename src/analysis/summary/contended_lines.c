#include "analysis/summary/contended_lines.h"

#include "analysis/memory/shared_line.h"

enum {
    LEAST_PERCENT = 5,
    LEAST_PERCENT_IF_TRUE = 10,
    LEAST_SAMPLES_OF_FIELD = 10,
    LESSER_FIELD_ONE_IN = 100, /* of the greater one's samples */
};

static const LineField *busiest(const SharedLine *line, bool must_be_written)
{
    const LineField *best = NULL;
    VEC_EACH (field, &line->fields)
        if ((field->is_written || !must_be_written) && (!best || field->seen > best->seen))
            best = field;
    return best;
}

static bool are_comparable(const LineField *one, const LineField *other)
{
    uint64_t lesser = MIN(one->seen, other->seen);
    return lesser >= LEAST_SAMPLES_OF_FIELD &&
           lesser >= MAX(one->seen, other->seen) / LESSER_FIELD_ONE_IN;
}

/* The busiest other field that another thread than the writer uses, a written one first; or NULL.
 */
static const LineField *victim_of(const Profile *profile, const SharedLine *line,
                                  const LineField *written)
{
    const Thread *threads = profile->threads.items;
    const LineField *best = NULL;
    VEC_EACH (field, &line->fields) {
        bool has_other = field->threads.count > 1 || threads[field->threads.items[0]].tid !=
                                                         threads[written->threads.items[0]].tid;
        if (field == written || !has_other || !are_comparable(field, written))
            continue;
        if (!best ||
            (field->is_written == best->is_written ? field->seen > best->seen : field->is_written))
            best = field;
    }
    return best;
}

static const char *field_text(Summary *summary, const LineField *field, const LineField *other)
{
    if (!*field->name)
        return summary_text(summary, "byte %u", field->offset);
    return other && strcmp(field->name, other->name) == 0
               ? summary_text(summary, "%s at byte %u", field->name, field->offset)
               : summary_text(summary, "%s", field->name);
}

static const char *site_text(Summary *summary, const LineField *field)
{
    AUTO_BUFFER Buffer text = {0};
    access_site_describe(summary->analysis, &field->site, ", ", &text);
    return summary_text(summary, "%s", buffer_text(&text));
}

static const char *proviso(const Summary *summary, const LineField *field)
{
    return summary->analysis->profile->totals.items[field->total].region
               ? ""
               : " The addresses are estimated from registers. The share is all time at these "
                 "accesses, which wait for each other only while the threads run at once.";
}

/* An array with an element for each thread spreads over several lines. */
static Amount amount_like(const SharedLines *all, const SharedLine *line)
{
    Amount sum = {0};
    const LineField *model = busiest(line, true);
    VEC_EACH (other, &all->lines) {
        const LineField *field = other->sharing == line->sharing ? busiest(other, true) : NULL;
        if (other == line || (field && field->address && field->address == model->address &&
                              field->site.module == model->site.module))
            amount_add(&sum, other->amount);
    }
    return sum;
}

static bool add_false_sharing(Summary *summary, const SharedLine *line, Amount amount)
{
    const LineField *written = busiest(line, true);
    const LineField *victim = victim_of(summary->analysis->profile, line, written);
    if (!victim || !summary_is_heavy(summary, amount, LEAST_PERCENT))
        return false;
    bool is_first = written->offset < victim->offset || !victim->is_written;
    const LineField *first = is_first ? written : victim, *second = is_first ? victim : written;
    const char *one = field_text(summary, first, second), *two = field_text(summary, second, first);
    summary_add(
        summary,
        (Diagnosis){
            .kind = "false-sharing",
            .title = summary_text(summary, "False sharing of %s and %s", one, two),
            .percent = summary_percent(summary, amount),
            .place = written->site,
            .address = written->address,
            .evidence = summary_text(summary,
                                     "One thread writes %s in %s, and another %s %s in %s. The "
                                     "two lie in one cache line.%s",
                                     one, site_text(summary, first),
                                     second->is_written ? "writes" : "reads", two,
                                     site_text(summary, second), proviso(summary, written)),
            .advice = "Give each a cache line of its own, with alignas(64) in C and C++ or a "
                      "#[repr(align(64))] wrapper in Rust.",
            .view = "memory"});
    return true;
}

/* Locks and reference counts are findings of their own. */
static bool add_true_sharing(Summary *summary, const SharedLine *line)
{
    const LineField *field = busiest(line, true);
    const Costs *costs = &summary->costs;
    Id stack = summary->analysis->profile->totals.items[field->total].stack;
    if (field->threads.count < 2 || costs->charges.items[costs->charge_of[stack]].kind ||
        !summary_is_heavy(summary, field->amount, LEAST_PERCENT_IF_TRUE))
        return false;
    const char *name = *field->name ? field_text(summary, field, NULL) : "one value";
    summary_add(
        summary,
        (Diagnosis){.kind = "true-sharing",
                    .title = summary_text(summary, "True sharing of %s", name),
                    .percent = summary_percent(summary, line->amount),
                    .place = field->site,
                    .address = field->address,
                    .evidence = summary_text(summary, "%zu threads use %s, and it is written.%s",
                                             field->threads.count, name, proviso(summary, field)),
                    .advice = "Padding cannot help: write it less often, or keep a value "
                              "for each thread and combine them later.",
                    .view = "memory"});
    return true;
}

void find_contended_lines(Summary *summary)
{
    const Analysis *analysis = summary->analysis;
    Amount shared = {0};
    EACH_ID (id, &analysis->profile->data_touches)
        if (analysis->profile->data_touches.items[id].line)
            amount_add(&shared, touch_amount(analysis, &analysis->profile->data_touches.items[id]));
    if (!summary_is_heavy(summary, shared, LEAST_PERCENT) || !summary_code(summary))
        return;
    uint64_t least = MAX(shared.weight / 100, 1);
    SCOPED(shared_lines_free)
    SharedLines all = shared_lines_find(analysis, summary_code(summary), 0, least);
    bool has_false = false, has_true = false;
    VEC_EACH (line, &all.lines) {
        if (line->amount.weight < least)
            break;
        if (line->sharing == SHARING_FALSE && !has_false)
            has_false = add_false_sharing(summary, line, amount_like(&all, line));
        if (line->sharing == SHARING_TRUE && !has_true)
            has_true = add_true_sharing(summary, line);
    }
}
