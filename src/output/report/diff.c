#include "output/report/diff.h"

#include "analysis/diff/diff.h"
#include "analysis/diff/diff_caveats.h"
#include "output/report/columns.h"

static void write_side(FILE *out, const char *prefix, const Analysis *side)
{
    AUTO_BUFFER Buffer lines = {0};
    describe_selection(side, &lines);
    buffer_add_char(&lines, '\n');
    analysis_caveats(side, &lines);
    write_prefixed(out, prefix, buffer_text(&lines));
}

void write_diff_heading(const Page *page)
{
    const Diff *diff = page->analysis->diff;
    write_side(page->out, "# old: ", diff->old);
    write_side(page->out, "# new: ", diff->new);
    AUTO_BUFFER Buffer caveats = {0};
    diff_caveats(diff, &caveats);
    write_prefixed(page->out, "# warning: ", buffer_text(&caveats));
    fprintf(page->out, "# total: %+.2f%%, %s sampling noise of %.2f%%\n", diff->total.percent,
            diff->total.significant ? "beyond" : "within", diff->total.noise);
    fprintf(
        page->out, "# changes in %s, %s\n", page_compared(page) == PART_TOTAL ? "total" : "self",
        diff->basis == DIFF_BY_SHARE ? "in points of share" : "as a percentage of the old total");
}

static void json_side(Json *json, const char *key, const Analysis *side)
{
    json_open_object(json, key);
    json_selection(json, side);
    json_close_object(json);
}

void json_diff_heading(const Page *page)
{
    const Diff *diff = page->analysis->diff;
    double limit = page->request->fail_above;
    json_string(page->json, "by", diff->basis == DIFF_BY_SHARE ? "share" : "weight");
    json_side(page->json, "old", diff->old);
    json_side(page->json, "new", diff->new);
    AUTO_BUFFER Buffer caveats = {0};
    diff_caveats(diff, &caveats);
    json_lines(page->json, "caveats", buffer_text(&caveats));
    json_change(page, "total", diff->total);
    json_bool(page->json, "failed",
              limit >= 0 && diff_exceeds(page->analysis, limit, &(FlatRow){0}));
}
