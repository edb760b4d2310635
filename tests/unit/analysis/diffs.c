#include "analysis/diff/diff.h"
#include "analysis/diff/join.h"
#include "analysis/flat.h"
#include "base/memory.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

typedef struct {
    Profile *profiles[2];
    Analysis *analyses[2];
    Analysis *diff;
} Pair;

static Error *compare(Pair *pair, const char *old, const char *new, DiffBasis basis)
{
    for (size_t side = 0; side < 2; side++) {
        pair->profiles[side] = profile_from_text(side ? new : old);
        pair->analyses[side] = analyse(pair->profiles[side], "");
    }
    return diff_new(&pair->analyses[0], &pair->analyses[1], basis, &pair->diff);
}

static void pair_free(Pair *pair)
{
    analysis_free(pair->diff);
    for (size_t side = 0; side < 2; side++) {
        analysis_free(pair->analyses[side]);
        profile_free(pair->profiles[side]);
    }
}

static FlatRow row_among(const FlatRows *rows, const char *name)
{
    size_t at = 0;
    while (strcmp(rows->items[at].name, name) != 0)
        assert_true(++at < rows->count);
    return rows->items[at];
}

static Change self_change(const Analysis *diff, const char *name)
{
    AUTO_VEC FlatRows rows = {0};
    flat_list(diff, FLAT_BY_FUNCTION, &rows);
    FlatRow row = row_among(&rows, name);
    return values_change(&row.values, PART_SELF);
}

static bool exceeds(const Analysis *diff, double percent)
{
    return diff_exceeds(diff, percent, &(FlatRow){0});
}

static void assert_totals(Values values, uint64_t old, uint64_t new)
{
    assert_int_equal(values_amount(&values, COLUMN_OLD, PART_TOTAL).samples, old);
    assert_int_equal(values_amount(&values, COLUMN_NEW, PART_TOTAL).samples, new);
}

/* A Poisson count: the arrivals within `mean` units of time. */
static unsigned draw(uint64_t *seed, double mean)
{
    unsigned count = 0;
    for (double time = 0;
         (time -= log((double)(unit_random(seed, 1 << 30) + 1) / (1 << 30))) < mean;)
        count++;
    return count;
}

/* About 30,000 samples: `hot` has 20%, `helper` 15%, `big` 35%, and 100 others share the rest. */
static char *sampled_run(uint64_t *seed, double slowdown, bool inlines_helper)
{
    enum {
        SAMPLES = 30000
    };
    Buffer text = {0};
    buffer_format(&text, "main;hot %u\n", draw(seed, SAMPLES * 0.2 * slowdown));
    buffer_format(&text, "main;big;%shelper %u\n", inlines_helper ? "+" : "",
                  draw(seed, SAMPLES * 0.15));
    buffer_format(&text, "main;big %u\n", draw(seed, SAMPLES * 0.35));
    for (int at = 1; at <= 100; at++)
        buffer_format(&text, "main;small%d %u\n", at, draw(seed, SAMPLES * 0.058 / at));
    return buffer_take(&text);
}

TEST(a_fifth_made_a_tenth_slower_comes_first)
{
    for (uint64_t seed = 1, round = 0; round < 10; round++) {
        AUTO_FREE char *old = sampled_run(&seed, 1, true);
        AUTO_FREE char *new = sampled_run(&seed, 1.1, false);
        SCOPED(pair_free) Pair pair = {0};
        assert_ok(compare(&pair, old, new, DIFF_BY_WEIGHT));
        AUTO_VEC FlatRows rows = {0};
        flat_list(pair.diff, FLAT_BY_FUNCTION, &rows);
        assert_string_equal(rows.items[0].name, "hot");
        assert_true(fabs(self_change(pair.diff, "hot").percent - 2) < 1.2);
        assert_false(self_change(pair.diff, "helper").significant);
        assert_false(self_change(pair.diff, "big").significant);
        assert_false(exceeds(pair.diff, 5));
    }
}

TEST(runs_of_one_build_rarely_raise_an_alarm)
{
    int alarms[2] = {0};
    for (uint64_t seed = 2, round = 0; round < 40; round++) {
        AUTO_FREE char *old = sampled_run(&seed, 1, true);
        AUTO_FREE char *new = sampled_run(&seed, 1, true);
        SCOPED(pair_free) Pair pair = {0};
        assert_ok(compare(&pair, old, new, round % 2));
        alarms[round % 2] += exceeds(pair.diff, 0);
    }
    assert_in_range(alarms[DIFF_BY_WEIGHT], 0, 1);
    assert_in_range(alarms[DIFF_BY_SHARE], 0, 1);
}

TEST(weight_sees_a_longer_run_and_share_does_not)
{
    const char *old = "a 3000\nb 1000", *new = "a 6000\nb 2000";
    SCOPED(pair_free) Pair weights = {0};
    SCOPED(pair_free) Pair shares = {0};
    assert_ok(compare(&weights, old, new, DIFF_BY_WEIGHT));
    assert_ok(compare(&shares, old, new, DIFF_BY_SHARE));
    assert_true(self_change(weights.diff, "a").percent == 75);
    assert_true(exceeds(weights.diff, 99));
    assert_false(exceeds(weights.diff, 100));
    assert_true(self_change(shares.diff, "a").percent == 0);
    assert_false(exceeds(shares.diff, 0));
}

TEST(a_different_rate_is_no_change)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "a 4000 weight=250\nb 20 weight=250",
                      "a 100 weight=10000\nb 1 weight=10000", DIFF_BY_WEIGHT));
    assert_false(exceeds(pair.diff, 0));
}

TEST(rows_match_across_a_rebuild_under_another_name)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "main@v1:3;f<A>@v1 500 thread=v1\nmain@v1:3;0x10@libz 500 thread=v1",
                      "main@v2:9;f<B>@v2 900 thread=v2\nmain@v2:9;0x80@libz 100 thread=v2",
                      DIFF_BY_WEIGHT));
    assert_int_equal(pair.diff->tree->nodes.count, 5);
    Children children = tree_children(pair.diff->tree, 2);
    assert_int_equal(children.count, 2);
    Values values = tree_values(pair.diff->tree, children.items[0]);
    Change grown = values_change(&values, PART_TOTAL);
    assert_string_equal(tree_name(pair.diff->tree, children.items[0]), "f");
    assert_true(grown.percent == 40 && grown.significant);
    assert_true(self_change(pair.diff, "[unknown libz]").percent == -40);
}

TEST(callers_and_the_function_page_hold_both_sides)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "main;gone;leaf 700\nmain;kept;leaf 30\nmain;kept 5",
                      "main;kept;leaf 900\nmain;fresh;leaf;leaf 2", DIFF_BY_WEIGHT));
    LabelId leaf = 0;
    assert_ok(analysis_find_label(pair.diff, "leaf", &leaf));
    Tree *callers = tree_invert(pair.diff, leaf);
    assert_totals(tree_values(callers, node_at(callers, "leaf")), 730, 902);
    assert_totals(tree_values(callers, node_at(callers, "leaf;gone;main")), 700, 0);
    assert_true(tree_has_children(callers, node_at(callers, "leaf;gone")));
    assert_int_equal(tree_position(callers, node_at(callers, "leaf;kept")), 0);
    tree_free(callers);

    SCOPED(function_page_free) FunctionPage page = function_page(pair.diff, leaf);
    assert_totals(page.function.values, 730, 902);
    assert_totals(row_among(&page.callers, "kept").values, 30, 900);
    assert_totals(row_among(&page.callers, "fresh").values, 0, 2);
}

TEST(a_renamed_module_is_known_by_its_functions)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "main@v1;dropped@v1 5\nmain@v1;copy@libc 7\nmain@v1;copy@libold 3",
                      "main@v2 11\nmain@v2;copy@libc 13", DIFF_BY_WEIGHT));
    AUTO_VEC FlatRows rows = {0};
    flat_list(pair.diff, FLAT_BY_MODULE, &rows);
    assert_int_equal(rows.count, 3);
    assert_totals(row_among(&rows, "v2").values, 15, 24);
    assert_totals(row_among(&rows, "libc").values, 7, 13);
    assert_totals(row_among(&rows, "libold").values, 3, 0);
}

TEST(events_of_one_profile_join_as_columns)
{
    static const char *const options[] = {"--event=x", "--event=y", "--event=z"};
    AUTO_PROFILE Profile *profile =
        profile_from_text("a;b 1 event=x\na;b 20 event=y\na;c 30 event=y\na;c 400 event=z");
    AUTO_ANALYSIS Analysis *joined = NULL;
    for (size_t column = 0; column < COUNT_OF(options); column++) {
        Analysis *source = analyse(profile, options[column]);
        joined = joined ? joined : join_start(source);
        AUTO_FREE LabelId *labels = NEW_ARRAY(LabelId, source->labels.count);
        EACH_ID (id, &source->labels)
            labels[id] = column ? id : table_add(&joined->labels, source->labels.items[id]);
        join_add(joined, source, labels, 0, 0);
    }
    join_finish(joined);
    AUTO_VEC FlatRows rows = {0};
    flat_list(joined, FLAT_BY_FUNCTION, &rows);
    Values top = row_among(&rows, "a").values,
           leaf = tree_values(joined->tree, node_at(joined->tree, "app;a;c"));
    for (size_t column = 0; column < COUNT_OF(options); column++) {
        assert_int_equal(values_amount(&top, column, PART_TOTAL).samples,
                         ((int[]){1, 50, 400})[column]);
        assert_int_equal(values_amount(&leaf, column, PART_SELF).samples,
                         ((int[]){0, 30, 400})[column]);
    }
}

TEST(unlike_events_are_refused)
{
    static const char *const cases[][3] = {
        {"a 1 event=cycles", "a 1 event=instructions", "unlike events"},
        {"a 1 event=cycles:u", "a 1 event=cycles", "unlike events"},
        {"a 1 event=cpu_core/cycles/", "a 1 event=cpu_atom/cycles/", "unlike events"},
        {"a 1 event=sched:sched_switch", "a 1 event=sched:sched_wakeup", "unlike events"},
        {"a 1", "a 0", "the new profile has no samples"},
        {"a 1 event=cycles:uP", "a 1 event=cycles:u", NULL},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(pair_free) Pair pair = {0};
        assert_fails(compare(&pair, cases[at][0], cases[at][1], DIFF_BY_WEIGHT), cases[at][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fifth_made_a_tenth_slower_comes_first),
        cmocka_unit_test(runs_of_one_build_rarely_raise_an_alarm),
        cmocka_unit_test(weight_sees_a_longer_run_and_share_does_not),
        cmocka_unit_test(a_different_rate_is_no_change),
        cmocka_unit_test(rows_match_across_a_rebuild_under_another_name),
        cmocka_unit_test(callers_and_the_function_page_hold_both_sides),
        cmocka_unit_test(a_renamed_module_is_known_by_its_functions),
        cmocka_unit_test(events_of_one_profile_join_as_columns),
        cmocka_unit_test(unlike_events_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
