#include "analysis/summary/heavy_costs.h"

#include "analysis/findings/finding.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/span.h"

/* A cause with a cheap cure is worth mention sooner than a kind. */
static const double least_kind_percent = 10, least_cause_percent = 4;

/* A line stands for a finding only if it pays this much of it. */
static const double least_percent_of_finding = 10;

/* A sample counts for one topic: its kind, unless its cause has better advice. */
enum {
    TOPIC_SIPHASH = COST_KIND_COUNT,
    TOPIC_GROWTH,
    TOPIC_COUNT
};

static const struct {
    const char *title, *advice;
    const char *kind; /* NULL for that of the cost */
    CostKind cost;
} topics[TOPIC_COUNT] = {
    [COST_ALLOCATION] = {"Allocation",
                         "Allocate outside the loop and reuse the memory, or keep small values on "
                         "the stack.",
                         NULL, COST_ALLOCATION},
    [COST_COPYING] = {"Copying",
                      "Use the data where it is, through a reference or an index, or move it "
                      "instead of copying it.",
                      NULL, COST_COPYING},
    [COST_HASHING] = {"Hashing",
                      "Look each key up once and keep the result, reserve the table's size, or use "
                      "keys that are cheaper to hash.",
                      NULL, COST_HASHING},
    [COST_LOCKING] = {"Locking",
                      "Take the lock once for a batch of work, or give each thread data of its own "
                      "and merge at the end.",
                      NULL, COST_LOCKING},
    [COST_REFCOUNTING] = {"Reference counting",
                          "Pass a plain reference instead of a copy of the shared pointer.", NULL,
                          COST_REFCOUNTING},
    [COST_FORMATTING] = {"Formatting",
                         "Build text only where it is read, and not for keys or for messages that "
                         "are thrown away.",
                         NULL, COST_FORMATTING},
    [COST_DROPPING] = {"Dropping",
                       "Reuse the structure, or keep its parts in one flat array that is freed at "
                       "once.",
                       NULL, COST_DROPPING},
    [COST_EXCEPTIONS] = {"Exceptions", "Return a value for failures that are common.", NULL,
                         COST_EXCEPTIONS},
    [COST_PAGE_FAULTS] = {"Page faults",
                          "Fresh memory costs a fault for each page, so reuse large buffers or "
                          "touch less memory.",
                          NULL, COST_PAGE_FAULTS},
    [COST_SYSTEM_CALLS] = {"System calls",
                           "Make fewer and larger calls, by buffering or batching the work.", NULL,
                           COST_SYSTEM_CALLS},
    [TOPIC_SIPHASH] = {"Hashing with SipHash",
                       "Rust's default hasher resists hostile keys; where keys are trusted, use a "
                       "faster one such as rustc-hash, foldhash or ahash.",
                       "siphash", COST_HASHING},
    [TOPIC_GROWTH] = {"Growing a vector",
                      "Reserve the final size before filling it, or clear and reuse one buffer.",
                      "growing-vector", COST_ALLOCATION},
};

/* Only a buffer that the user's own line fills can be given its size beforehand. */
static bool fills_own_buffer(const Profile *profile, const Charge *charge)
{
    static const char fillers[] =
        "push push_* emplace* extend* append insert resize operator+= realloc reallocarray "
        "__libc_realloc __GI___libc_realloc _M_realloc_*";
    const char *text = profile->functions.items[charge->via].key;
    Span key = {text, strchrnul(text, '(')};
    const char *colon = memrchr(text, ':', span_length(key));
    return charge->site && span_among((Span){colon ? colon + 1 : key.start, key.end}, fillers);
}

/* Marks the lines that use SipHash, unless it is too light to matter. Returns its own samples. */
static Amount find_siphash(const Summary *summary, Map *sites)
{
    Amount amount = {0};
    VEC_EACH (charge, &summary->costs.charges)
        if (charge->cause == CAUSE_SIPHASH && charge->kind == COST_HASHING) {
            amount_add(&amount, charge->amount);
            map_put(sites, charge->site, 1);
        }
    if (amount_percent(amount, summary->analysis->tree->nodes.items[0].total) <
        least_cause_percent / 2)
        map_free(sites);
    return amount;
}

static unsigned topic_of(const Profile *profile, const Map *siphash_sites, const Charge *charge)
{
    if (charge->kind == COST_HASHING && map_get(siphash_sites, charge->site))
        return TOPIC_SIPHASH;
    if (charge->kind != COST_ALLOCATION)
        return charge->kind;
    if (charge->cause == CAUSE_GROWTH && fills_own_buffer(profile, charge))
        return TOPIC_GROWTH;
    return charge->cause == CAUSE_COPY     ? COST_COPYING
           : charge->cause == CAUSE_FORMAT ? COST_FORMATTING
                                           : COST_ALLOCATION;
}

static void tell_site(const Summary *summary, const CostSite *site, Buffer *out)
{
    buffer_format(out, "%.1f%% ", summary_percent(summary, site->amount));
    buffer_add(out, site->label ? "in " : "with no code of yours on the stack");
    cost_site_describe(&summary->costs, site, out);
    const char *via = cost_site_via(&summary->costs, site);
    if (via)
        buffer_format(out, " (%s%s)", via,
                      site->via_weight < site->amount.weight / 4 * 3 ? " and others" : "");
}

/* Accounts for the difference between the finding's share and that of its kind of cost. */
static void tell_difference(const Summary *summary, unsigned topic, Amount own, Buffer *out)
{
    CostKind kind = topics[topic].cost;
    double share = summary_percent(summary, own);
    double of_kind = summary_percent(summary, summary->costs.kinds[kind]);
    if (share - of_kind >= 0.5)
        buffer_format(out, " This includes %.1f%% of allocation for it.", share - of_kind);
    else if (of_kind - share >= 0.5)
        buffer_format(out, " All %s comes to %.1f%%.", cost_kind_name(kind), of_kind);
}

/* The user cannot change how a compiler or a runtime allocates, but can often give it fewer calls
 * to make. Without whole stacks, nobody can tell whose a cost is. */
static bool is_within_reach(const Summary *summary, unsigned topic, Amount amount,
                            const CostSites *sites)
{
    const Profile *profile = summary->analysis->profile;
    if (topic == COST_SYSTEM_CALLS || vec_last(&profile->recordings).call_graph == CALL_GRAPH_NONE)
        return true;
    VEC_EACH (site, sites)
        if (!site->label)
            return amount_percent(site->amount, amount) < 75 ||
                   doubtful_share(summary->analysis) >= 0.5;
    return true;
}

static void diagnose(Summary *summary, unsigned topic, Amount amount, Amount siphash,
                     const CostSites *sites)
{
    Diagnosis diagnosis = {
        .kind = topics[topic].kind ? topics[topic].kind : cost_kind_name(topics[topic].cost),
        .title = topics[topic].title,
        .percent = summary_percent(summary, amount),
        .advice = topics[topic].advice,
        .view = "costs",
        .cost = topics[topic].cost,
    };
    VEC_EACH (site, sites)
        if (site->label && !diagnosis.place.label &&
            amount_percent(site->amount, amount) >= least_percent_of_finding)
            diagnosis.place = *site;

    AUTO_BUFFER Buffer evidence = {0};
    size_t told = 0;
    for (; told < MIN(sites->count, 2); told++) {
        if (told && amount_percent(sites->items[told].amount, amount) < least_percent_of_finding)
            break;
        buffer_add(&evidence, told ? "; " : "");
        tell_site(summary, &sites->items[told], &evidence);
    }
    if (told < sites->count)
        buffer_format(&evidence, "; the rest in %s more place%s",
                      text_count(sites->count - told).text, sites->count - told == 1 ? "" : "s");
    buffer_add(&evidence, ".");
    if (topic == TOPIC_SIPHASH)
        buffer_format(&evidence, " SipHash itself takes %.1f%%.",
                      summary_percent(summary, siphash));
    tell_difference(summary, topic, amount, &evidence);
    diagnosis.evidence = summary_text(summary, "%s", buffer_text(&evidence));
    summary_add(summary, diagnosis);
}

/* Causes come first, since the samples of one that is too light go back to their kind. */
void find_heavy_costs(Summary *summary)
{
    const Costs *costs = &summary->costs;
    size_t count = costs->charges.count;
    AUTO_FREE uint8_t *topic_by_charge = NEW_ARRAY(uint8_t, count);
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, count);
    Amount amounts[TOPIC_COUNT] = {0};
    SCOPED(map_free) Map siphash_sites = {0};
    Amount siphash = find_siphash(summary, &siphash_sites);
    for (size_t at = 0; at < count; at++) {
        topic_by_charge[at] = (uint8_t)topic_of(summary->analysis->profile, &siphash_sites,
                                                &costs->charges.items[at]);
        amount_add(&amounts[topic_by_charge[at]], costs->charges.items[at].amount);
    }
    AUTO_VEC CostSites sites = {0};
    for (unsigned topic = TOPIC_COUNT - 1; topic > COST_NONE; topic--) {
        CostKind kind = topics[topic].cost;
        bool is_heavy = summary_is_heavy(summary, amounts[topic],
                                         topic == kind ? least_kind_percent : least_cause_percent);
        for (size_t at = 0; at < count; at++) {
            wanted[at] = topic_by_charge[at] == topic;
            if (wanted[at] && !is_heavy)
                topic_by_charge[at] = (uint8_t)costs->charges.items[at].kind;
            if (wanted[at] && topic_by_charge[at] != topic)
                amount_add(&amounts[topic_by_charge[at]], costs->charges.items[at].amount);
        }
        if (!is_heavy)
            continue;
        costs_sites_of(costs, wanted, &sites);
        if (is_within_reach(summary, topic, amounts[topic], &sites))
            diagnose(summary, topic, amounts[topic], siphash, &sites);
    }
}
