#include "output/report/diff.h"

#include "analysis/diff/cause.h"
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
    SCOPED(cause_free) Cause cause = cause_find(page->analysis);
    AUTO_BUFFER Buffer explanation = {0};
    cause_describe(page->analysis, &cause, &explanation);
    write_prefixed(page->out, "# ", buffer_text(&explanation));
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

static void json_culprit(const Page *page, const Cause *cause)
{
    if (!cause->label) {
        json_string(page->json, "cause", NULL);
        return;
    }
    const Analysis *joined = page->analysis;
    const Label *label = &joined->labels.items[cause->label];
    const Function *function = &joined->profile->functions.items[label->function];
    json_open_object(page->json, "cause");
    json_string(page->json, "name", label->name);
    json_place(page->json, joined->profile, function->module, function->file, function->line);
    json_string(page->json, "callee",
                cause->callee ? joined->labels.items[cause->callee].name : NULL);
    json_change(page, "total", cause->change);
    json_close_object(page->json);
}

static void json_cause(const Page *page)
{
    Json *json = page->json;
    SCOPED(cause_free) Cause cause = cause_find(page->analysis);
    json_culprit(page, &cause);
    if (cause.old_elapsed) {
        json_open_object(json, "elapsed");
        json_unsigned(json, "old", cause.old_elapsed);
        json_unsigned(json, "new", cause.new_elapsed);
        json_close_object(json);
    } else {
        json_string(json, "elapsed", NULL);
    }
    json_open_array(json, "costs");
    VEC_EACH (row, &cause.kinds) {
        json_open_object(json, NULL);
        json_string(json, "name", cost_kind_name(row->kind));
        json_change(page, "total", row->change);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "compiler");
    VEC_EACH (row, &cause.recompiled) {
        json_open_object(json, NULL);
        json_string(json, "name", page->analysis->labels.items[row->label].name);
        json_string(json, "change", recompilation_words(row->kind));
        json_close_object(json);
    }
    json_close_array(json);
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
    json_cause(page);
    json_bool(page->json, "failed",
              limit >= 0 && diff_exceeds(page->analysis, limit, &(FlatRow){0}));
}
