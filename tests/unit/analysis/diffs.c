#include "analysis/diff.h"
#include "base/memory.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

typedef struct {
    Profile *profiles[2];
    Analysis *analyses[2];
    Diff *diff;
} Pair;

static Error *compare(Pair *pair, const char *old, const char *new, DiffBasis basis)
{
    for (size_t side = 0; side < 2; side++) {
        pair->profiles[side] = profile_from_text(side ? new : old);
        pair->analyses[side] = analyse(pair->profiles[side], "");
    }
    return diff_new(pair->analyses[0], pair->analyses[1], basis, &pair->diff);
}

static void pair_free(Pair *pair)
{
    diff_free(pair->diff);
    for (size_t side = 0; side < 2; side++) {
        analysis_free(pair->analyses[side]);
        profile_free(pair->profiles[side]);
    }
}

static const DiffRow *row_named(const Diff *diff, const char *name)
{
    size_t at = 0;
    while (strcmp(diff->functions.items[at].name, name) != 0)
        assert_true(++at < diff->functions.count);
    return &diff->functions.items[at];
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
        assert_string_equal(pair.diff->functions.items[0].name, "hot");
        assert_true(fabs(pair.diff->functions.items[0].self.percent - 2) < 1.2);
        assert_false(row_named(pair.diff, "helper")->self.significant);
        assert_false(row_named(pair.diff, "big")->self.significant);
        assert_false(diff_exceeds(pair.diff, 5));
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
        alarms[round % 2] += diff_exceeds(pair.diff, 0);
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
    assert_true(row_named(weights.diff, "a")->self.percent == 75);
    assert_true(diff_exceeds(weights.diff, 99));
    assert_false(diff_exceeds(weights.diff, 100));
    assert_true(row_named(shares.diff, "a")->self.percent == 0);
    assert_false(diff_exceeds(shares.diff, 0));
}

TEST(a_different_rate_is_no_change)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "a 4000 weight=250\nb 20 weight=250",
                      "a 100 weight=10000\nb 1 weight=10000", DIFF_BY_WEIGHT));
    assert_false(diff_exceeds(pair.diff, 0));
}

TEST(rows_match_across_a_rebuild_under_another_name)
{
    SCOPED(pair_free) Pair pair = {0};
    assert_ok(compare(&pair, "main@v1:3;f<A>@v1 500 thread=v1\nmain@v1:3;0x10@libz 500 thread=v1",
                      "main@v2:9;f<B>@v2 900 thread=v2\nmain@v2:9;0x80@libz 100 thread=v2",
                      DIFF_BY_WEIGHT));
    assert_int_equal(pair.diff->nodes.count, 5);
    Children children = diff_children(pair.diff, 2);
    assert_int_equal(children.count, 2);
    const DiffRow *grown = &pair.diff->nodes.items[children.items[0]];
    assert_string_equal(grown->name, "f");
    assert_true(grown->total.percent == 40 && grown->total.significant);
    assert_true(row_named(pair.diff, "[unknown libz]")->self.percent == -40);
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
        cmocka_unit_test(unlike_events_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
