#include "output/report/branches.h"

#include "analysis/listing/branch_ranking.h"

static bool reaches(uint64_t count, uint64_t sum, double percent)
{
    return count && count >= weight_at_percent((Amount){.weight = sum}, percent);
}

static bool is_shown(const Page *page, const BranchRanking *ranking, BranchCounts counts)
{
    double percent = page->request->min_percent;
    return reaches(counts.mispredicted, ranking->sum.mispredicted, percent) ||
           reaches(counts.taken, ranking->sum.taken, percent);
}

static void json_counts(Json *json, BranchCounts counts)
{
    json_unsigned(json, "taken", counts.taken);
    json_unsigned(json, "mispredicted", counts.mispredicted);
}

static void json_end(const Page *page, const char *key, Id location)
{
    BranchEnd end = branch_end(page->analysis, location);
    json_open_object(page->json, key);
    json_string(page->json, "name", end.name);
    json_address(page->json, "address", end.address);
    json_place(page->json, page->analysis->profile, end.module, end.file, end.line);
    json_close_object(page->json);
}

static void json_row(const Page *page, const RankedBranch *row)
{
    json_open_object(page->json, NULL);
    json_end(page, "from", row->source);
    json_end(page, "to", row->target);
    json_counts(page->json, row->counts);
    json_close_object(page->json);
}

static void write_counts(FILE *out, const BranchRanking *ranking, BranchCounts counts)
{
    if (ranking->has_predictions)
        fprintf(out, "%12s %5.1f%% ", text_count(counts.mispredicted).text,
                branch_counts_percent(counts));
    fprintf(out, "%11s  ", text_count(counts.taken).text);
}

static void write_row(const Page *page, const BranchRanking *ranking, const RankedBranch *row)
{
    const Analysis *analysis = page->analysis;
    BranchEnd source = branch_end(analysis, row->source),
              target = branch_end(analysis, row->target);
    AUTO_BUFFER Buffer text = {0};
    branch_end_describe(analysis->profile, &source, NULL, &text);
    buffer_add(&text, " → ");
    branch_end_describe(analysis->profile, &target, &source, &text);
    write_counts(page->out, ranking, row->counts);
    fprintf(page->out, "%s\n", buffer_text(&text));
}

static void write_heading(const Page *page, const BranchRanking *ranking)
{
    AUTO_BUFFER Buffer caveat = {0};
    branch_ranking_caveat(page->analysis, ranking, &caveat);
    if (caveat.length)
        fprintf(page->out, "# %s\n", caveat.data);
    if (!ranking->rows.count)
        return;
    fprintf(page->out, "# %s taken branches were recorded", text_count(ranking->sum.taken).text);
    if (ranking->has_predictions)
        fprintf(page->out, ", %s of them mispredicted\n%12s %6s ",
                text_count(ranking->sum.mispredicted).text, "Mispredicted", "Rate");
    else
        fputc('\n', page->out);
    fprintf(page->out, "%11s  From → to\n", "Taken");
}

Error *write_branches_view(const Page *page)
{
    SCOPED(branch_ranking_free) BranchRanking ranking = {0};
    TRY(branch_ranking_build(page->analysis, &ranking));
    Json *json = page->json;
    if (json) {
        json_counts(json, ranking.sum);
        json_bool(json, "has_predictions", ranking.has_predictions);
        json_open_array(json, "rows");
    } else {
        write_heading(page, &ranking);
    }
    size_t omitted = 0;
    BranchCounts rest = {0};
    VEC_EACH (row, &ranking.rows) {
        if (!is_shown(page, &ranking, row->counts)) {
            omitted++;
            branch_counts_add(&rest, row->counts);
        } else if (json) {
            json_row(page, row);
        } else {
            write_row(page, &ranking, row);
        }
    }
    if (json) {
        json_close_array(json);
        json_unsigned(json, "omitted_rows", omitted);
        json_open_object(json, "omitted");
        json_counts(json, rest);
        json_close_object(json);
    } else if (omitted) {
        write_counts(page->out, &ranking, rest);
        fprintf(page->out, "(%s more below %.3g%%)\n", text_count(omitted).text,
                page->request->min_percent);
    }
    return NULL;
}
