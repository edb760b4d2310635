#include "analysis/costs/costs.h"
#include "analysis/findings/explain.h"
#include "base/memory.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <string.h>

static const char **names_of(const Profile *profile)
{
    const char **names = NEW_ARRAY(const char *, profile->functions.count);
    for (Id id = 0; id < profile->functions.count; id++)
        names[id] = profile->functions.items[id].name;
    return names;
}

static Findings collect(const Profile *profile)
{
    AUTO_FREE const char **names = names_of(profile);
    AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->stacks.count);
    EACH_ID (id, &profile->totals)
        samples[profile->totals.items[id].stack] += profile->totals.items[id].samples;
    return findings_collect(profile, names, samples);
}

static const char *name_of(const Profile *profile, Id function)
{
    return profile->functions.items[function].name;
}

TEST(a_sample_counts_once_for_a_finding_that_repeats_on_its_stack)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;a;?hop;b;a;?hop;b 7\n"
                                                      "main;a;?hop;b 2\n"
                                                      "main;c 1\n");
    SCOPED(findings_free) Findings found = collect(profile);
    assert_int_equal(found.samples, 10);
    assert_int_equal(found.findings.items[0].verdict, VERDICT_TAIL_CALL);
    assert_int_equal(found.findings.items[0].samples, 9);
    assert_int_equal(found.findings.items[0].suspicion, SUSPICION_NONE);
    assert_int_equal(found.holding[VERDICT_TAIL_CALL], 9);
    assert_int_equal(found.edges[VERDICT_TAIL_CALL], 16);
    assert_int_equal(found.doubtful, 0);
}

TEST(only_recursion_through_a_false_edge_is_suspicious)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;a;!b;c;a 3\n"
                                                      "main;!d;e;e;e 5\n"
                                                      "main;f;g;^^f 2\n"
                                                      "main;f 10\n");
    SCOPED(findings_free) Findings found = collect(profile);
    assert_int_equal(found.findings.count, 3);
    const Finding *each = found.findings.items;
    assert_string_equal(name_of(profile, each[0].callee), "d");
    assert_int_equal(each[0].suspicion, SUSPICION_NONE);
    assert_string_equal(name_of(profile, each[1].callee), "b");
    assert_string_equal(name_of(profile, each[1].repeated), "a");
    assert_int_equal(each[1].suspicion, SUSPICION_PROVEN);
    assert_int_equal(each[2].verdict, VERDICT_SKID);
    assert_int_equal(each[2].suspicion, SUSPICION_PROVEN);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    assert_true(doubtful_share(analysis) == 0.5);
}

TEST(the_doubtful_share_is_of_what_the_filters_leave)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;x;!a 1 thread=x pid=1\n"
                                                      "main;a 3 thread=x pid=1\n"
                                                      "main;b 4 thread=y pid=2\n"
                                                      "main;!c 2 thread=z pid=2\n"
                                                      "main;!d 50 event=faults\n");
    const struct {
        const char *options;
        double share;
    } cases[] = {{"--event=cpu-clock", 0.3}, {"--process=1", 0.25},        {"--thread=y", 0},
                 {"--focus=^a$", 0.25},      {"--drop=^c$", 0.125},        {"--focus=none", 0},
                 {"--event=faults", 1},      {"--time=0.000004-", 2.0 / 6}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AUTO_ANALYSIS Analysis *analysis = analyse(profile, cases[at].options);
        assert_float_equal(doubtful_share(analysis), cases[at].share, 1e-6);
    }
}

TEST(a_node_is_explained_by_the_false_edge_above_it)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;a;!b;c;a 3\n");
    AUTO_FREE const char **names = names_of(profile);
    StackShare share = {profile->totals.items[1].stack, 3};
    Id function = profile_physical_function(profile, profile->stacks.items[share.stack].location);
    NodeFacts node = {.function = function, .recursive = true, .stacks = &share, .stack_count = 1};
    AUTO_BUFFER Buffer text = {0};
    explain_node(&text, &(Explainer){profile, names, 300}, &node);
    assert_non_null(
        strstr(buffer_text(&text), "a calls b, in 3 samples (1.0%), so that a seems to recurse"));
    assert_null(strstr(buffer_text(&text), "ordinary"));
}

TEST(the_places_of_code_without_names_are_told_apart_by_their_callees)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;0x10@app;~write@libc 3\nmain;0x20@app;~read@libc 2");
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    SCOPED(costs_free) Costs costs = costs_collect(analysis);
    AUTO_VEC CostSites sites = {0};
    costs_sites(&costs, COST_SYSTEM_CALLS, &sites);
    AUTO_BUFFER Buffer text = {0};
    VEC_EACH (site, &sites)
        buffer_format(&text, "%s %d;", cost_site_via(&costs, site), (int)site->amount.samples);
    assert_string_equal(buffer_text(&text), "write 3;read 2;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_places_of_code_without_names_are_told_apart_by_their_callees),
        cmocka_unit_test(a_sample_counts_once_for_a_finding_that_repeats_on_its_stack),
        cmocka_unit_test(only_recursion_through_a_false_edge_is_suspicious),
        cmocka_unit_test(the_doubtful_share_is_of_what_the_filters_leave),
        cmocka_unit_test(a_node_is_explained_by_the_false_edge_above_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
