#include "output/report/waits.h"

#include "analysis/waits/meanwhile.h"
#include "profile/wall.h"

enum {
    MOST_EXPLAINED = 100 /* holders; each costs a search for every span of its threads */
};

/* The heaviest always shows. */
static size_t shown_count(const Page *page, const WaitRanking *ranking, const Parties *parties)
{
    size_t count = MIN(parties->count, 1);
    while (count < parties->count &&
           ranking->parties.items[parties->items[count]].site.amount.weight >= page->least)
        count++;
    return count;
}

static void json_party(const Page *page, const WaitRanking *ranking, const Party *party)
{
    const Profile *profile = page->analysis->profile;
    json_string(page->json, "name", party_name(ranking, party));
    json_place(page->json, profile, party->site.module, party->site.file, party->site.line);
    json_string(page->json, "via", cost_site_via(&ranking->costs, &party->site));
    json_string(page->json, "thread",
                party->thread ? profile->threads.items[party->thread].name : NULL);
    json_amount(page->json, "total", &page->analysis->selection, party->site.amount, page->whole);
}

static void json_lines_of(const Page *page, const WaitRanking *ranking, const char *key,
                          const Parties *parties)
{
    json_open_array(page->json, key);
    for (size_t at = 0, count = shown_count(page, ranking, parties); at < count; at++) {
        const Party *party = &ranking->parties.items[parties->items[at]];
        json_open_object(page->json, NULL);
        json_party(page, ranking, party);
        json_string(page->json, "cause", wait_cause_name(party->cause));
        json_close_object(page->json);
    }
    json_close_array(page->json);
}

static void json_row(const Page *page, const WaitRanking *ranking, const WaitRow *row)
{
    static const char *const endings[WAIT_ENDING_COUNT] = {"unknown", "thread", "outside",
                                                           "interrupt", "never"};
    Json *json = page->json;
    json_open_object(json, NULL);
    json_string(json, "cause", wait_cause_name(row->cause));
    json_string(json, "object", row->name);
    json_amount(json, "total", &page->analysis->selection, row->amount, page->whole);
    json_unsigned(json, "longest", row->longest);
    json_lines_of(page, ranking, "waiters", &row->waiters);
    json_open_array(json, "wakers");
    for (size_t at = 0, count = shown_count(page, ranking, &row->wakers); at < count; at++) {
        const Party *party = &ranking->parties.items[row->wakers.items[at]];
        json_open_object(json, NULL);
        json_party(page, ranking, party);
        json_string(json, "ending", endings[party->ending]);
        if (party->is_explained)
            json_lines_of(page, ranking, "meanwhile", &party->meanwhile);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_numbers(const Page *page, Amount amount, bool counts, const char *longest)
{
    const Selection *selection = &page->analysis->selection;
    fprintf(page->out, "%6s %8s %9s %8s  ", percent_text(amount, page->whole).text,
            selection_weight_text(selection, amount.weight).text,
            counts ? selection_samples_text(selection, amount.samples).text : "", longest);
}

/* Without a verb, it is what a waker did meanwhile. */
static void write_party(const Page *page, const WaitRanking *ranking, const Party *party,
                        const char *verb)
{
    const Profile *profile = page->analysis->profile;
    const char *via = cost_site_via(&ranking->costs, &party->site);
    write_numbers(page, party->site.amount, verb, "");
    if (!verb)
        fprintf(page->out, "    meanwhile %s in ", meanwhile_words(party->cause));
    else if (party->ending == ENDED_NEVER)
        fputs("  ", page->out);
    else
        fprintf(page->out, "  %s ", verb);
    fputs(party_name(ranking, party), page->out);
    if (party->site.label)
        write_place(page->out, profile, party->site.module, party->site.file, party->site.line);
    else if (party->thread)
        fprintf(page->out, "  thread %s", profile->threads.items[party->thread].name);
    if (via && !verb)
        fprintf(page->out, "  via %s", via);
    fputc('\n', page->out);
}

static void write_parties(const Page *page, const WaitRanking *ranking, const Parties *parties,
                          const char *verb)
{
    size_t count = shown_count(page, ranking, parties);
    Amount rest = {0};
    for (size_t at = 0; at < parties->count; at++) {
        const Party *party = &ranking->parties.items[parties->items[at]];
        if (at >= count) {
            amount_add(&rest, party->site.amount);
            continue;
        }
        write_party(page, ranking, party, verb);
        for (size_t inner = 0; inner < shown_count(page, ranking, &party->meanwhile); inner++)
            write_party(page, ranking, &ranking->parties.items[party->meanwhile.items[inner]],
                        NULL);
    }
    if (count == parties->count)
        return;
    write_numbers(page, rest, true, "");
    fputs("  ", page->out);
    write_remainder(page, parties->count - count, page->least);
}

static void write_row(const Page *page, const WaitRanking *ranking, const WaitRow *row)
{
    write_numbers(page, row->amount, true, row->longest ? text_duration(row->longest).text : "");
    fprintf(page->out, "%s%s%s\n", wait_cause_name(row->cause), row->name ? " " : "",
            row->name ? row->name : "");
    write_parties(page, ranking, &row->waiters, "waits in");
    write_parties(page, ranking, &row->wakers, wait_row_verb(row));
}

static Error *explain_holders(const Page *page, WaitRanking *ranking, size_t rows)
{
    size_t left = MOST_EXPLAINED;
    for (size_t at = 0; at < rows; at++) {
        const WaitRow *row = &ranking->rows.items[ranking->order.items[at]];
        size_t count = row->cause == WAIT_LOCK ? shown_count(page, ranking, &row->wakers) : 0;
        for (size_t waker = 0; waker < count && left; waker++, left--)
            ranking->parties.items[row->wakers.items[waker]].is_asked = true;
    }
    return meanwhile_find(ranking);
}

Error *write_waits_view(const Page *page)
{
    SCOPED(wait_ranking_free) WaitRanking ranking = {0};
    TRY(wait_ranking_build(page->analysis, &ranking));
    size_t shown = 0;
    Amount rest = {0};
    VEC_EACH (index, &ranking.order) {
        if (ranking.rows.items[*index].amount.weight >= page->least)
            shown++;
        else
            amount_add(&rest, ranking.rows.items[*index].amount);
    }
    TRY(explain_holders(page, &ranking, shown));
    if (page->json) {
        json_open_array(page->json, "rows");
        for (size_t at = 0; at < shown; at++)
            json_row(page, &ranking, &ranking.rows.items[ranking.order.items[at]]);
        json_close_array(page->json);
        json_amount(page->json, "other", &page->analysis->selection, rest, page->whole);
        return NULL;
    }
    AUTO_BUFFER Buffer caveats = {0};
    wait_ranking_caveats(&ranking, &caveats);
    write_prefixed(page->out, "# ", buffer_text(&caveats));
    fprintf(page->out, "%6s %8s %9s %8s  %s\n", "Share", "Total", "Waits", "Longest", "Waited for");
    for (size_t at = 0; at < shown; at++)
        write_row(page, &ranking, &ranking.rows.items[ranking.order.items[at]]);
    if (shown < ranking.order.count) {
        write_numbers(page, rest, true, "");
        write_remainder(page, ranking.order.count - shown, page->least);
    }
    return NULL;
}
