#include "analysis/about.h"
#include "analysis/select/shape_text.h"
#include "analysis/timeline.h"
#include "analysis/tree/threads.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <string.h>

static Error *try_options(Profile *profile, const char *lines, const Progress *progress)
{
    AUTO_SHAPE Shape shape = {0};
    AUTO_ANALYSIS Analysis *analysis = NULL;
    TRY(shape_parse(&shape, lines));
    return analysis_new(profile, &shape, NULL, progress, &analysis);
}

static void assert_sum(Profile *profile, const char *options, uint64_t samples, uint64_t weight)
{
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, options);
    assert_int_equal(analysis->tree->nodes.items[0].total.samples, samples);
    assert_int_equal(analysis->tree->nodes.items[0].total.weight, weight);
}

static void assert_caveat(Profile *profile, const char *options, const char *words)
{
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, options);
    AUTO_BUFFER Buffer caveats = {0};
    analysis_caveats(analysis, &caveats);
    if (words)
        assert_non_null(strstr(buffer_text(&caveats), words));
    else
        assert_string_equal(buffer_text(&caveats), "");
}

TEST(events_are_never_added_together)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("work 4 event=cpu-clock:u\ntouch 9 weight=2 event=page-faults:u");
    assert_sum(profile, "", 4, 4000);
    assert_sum(profile, "--event=page-faults", 9, 18);
    assert_sum(profile, "--event=page-faults:u --weight=samples", 9, 9);
    assert_caveat(profile, "", NULL);
    assert_fails(try_options(profile, "--event=cycles", NULL), "cpu-clock:u, page-faults:u");
    assert_fails(try_options(profile, "--event=off-cpu", NULL), "on-CPU only");
}

TEST(one_core_type_does_not_pass_for_the_whole_run)
{
    AUTO_PROFILE Profile *profile = profile_from_text(
        "a 1 event=cpu_atom/cycles/u\nb 3 event=cpu_core/cycles/u\nc 8 event=cpu_core/branches/u");
    assert_sum(profile, "", 3, 3000);
    assert_sum(profile, "--event=cycles", 3, 3000);
    assert_caveat(profile, "", "cpu_core/cycles/u has 75.0% of the run's samples");
    assert_caveat(profile, "--event=cpu_atom/cycles/u", "has 25.0%");
    assert_caveat(profile, "--event=branches", NULL);
}

TEST(idle_time_is_kept_apart)
{
    AUTO_PROFILE Profile *profile = profile_from_text("work 1\nhalt 3 thread=swapper tid=0 pid=0");
    assert_sum(profile, "", 1, 1000);
    assert_caveat(profile, "", "3 samples, 75.0%");
    assert_sum(profile, "--idle=include", 4, 4000);
    assert_sum(profile, "--thread=swapper", 3, 3000);
    AUTO_PROFILE Profile *all_idle = profile_from_text("halt 3 thread=swapper tid=0 pid=0");
    assert_sum(all_idle, "", 3, 3000);
}

TEST(threads_and_processes_go_by_number_or_name)
{
    AUTO_PROFILE Profile *profile = profile_from_text(
        "f 1 thread=db tid=7 pid=7\nf 2 thread=io tid=8 pid=7\nf 4 thread=web tid=9 pid=9");
    assert_sum(profile, "--thread=8 --thread=web", 6, 6000);
    assert_sum(profile, "--process=db", 3, 3000);
    assert_sum(profile, "--process=7 --thread=io --recording=perf.data", 2, 2000);
    assert_fails(try_options(profile, "--thread=i", NULL), "no thread 'i'");
    assert_fails(try_options(profile, "--recording=2", NULL), "no recording '2'");
    assert_caveat(profile, "--hide=nothing", "hide /nothing/ matches nothing");

    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--thread=io");
    AUTO_VEC ThreadRows rows = {0};
    thread_list(analysis, GROUP_PROCESS, false, &rows);
    assert_int_equal(rows.count, 2);
    assert_int_equal(rows.items[1].number, 7);
    assert_int_equal(rows.items[1].threads, 2);
    assert_int_equal(rows.items[1].amount.samples, 3);
}

/* Runs for 4 us, waits from 4 to 10, and runs again. */
static const char waiting[] = "main;early 4 time=0\n"
                              "main;sleep 1 time=10000 weight=6000 event=off-cpu\n"
                              "main;late 2 time=10000\n";

TEST(a_time_range_picks_samples_and_clips_waits)
{
    AUTO_PROFILE Profile *profile = profile_from_text(waiting);
    assert_sum(profile, "--time=1us-3us", 2, 2000);
    assert_sum(profile, "--time=3us- --weight=samples", 3, 3);
    assert_sum(profile, "--event=off-cpu --time=5us-7us", 1, 2000);
    assert_sum(profile, "--event=off-cpu --time=9us-", 1, 1000);
    assert_sum(profile, "--event=off-cpu --time=-4us", 0, 0);
    assert_fails(try_options(profile, "--time=5-", NULL), "after the recording ends");
}

static bool refuse(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context, (void)stage, (void)done, (void)total;
    return false;
}

TEST(work_can_be_cancelled)
{
    AUTO_PROFILE Profile *profile = profile_from_text(waiting);
    const char *shapes[] = {"", "--time=1us-"};
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        Error *error = try_options(profile, shapes[at], &(Progress){refuse, NULL});
        assert_true(error && error->kind == ERROR_CANCELLED);
        error_free(error);
    }
}

TEST(the_timeline_spreads_waits_and_follows_the_filters)
{
    AUTO_PROFILE Profile *profile = profile_from_text(waiting);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--drop=late --time=1us-2us");
    SCOPED(timeline_free) Timeline timeline = {0};
    assert_ok(timeline_build(analysis, (TimeAxis){0, 12000, 4}, false, NULL, &timeline));
    assert_int_equal(timeline.lanes.count, 1);
    uint64_t running[] = {3000, 1000, 0, 0}, waits[] = {0, 2000, 3000, 1000};
    assert_memory_equal(timeline.lanes.items[0].running, running, sizeof running);
    assert_memory_equal(timeline.all.waiting, waits, sizeof waits);

    timeline_free(&timeline);
    assert_ok(timeline_build(analysis, (TimeAxis){5000, 5003, 10}, false, NULL, &timeline));
    assert_int_equal(timeline.all.waiting_sum, 3);
}

TEST(modules_are_counted_once_a_sample)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;qsort@libc;less;strcmp@libc 3\nmain 1\nmain 5 event=faults");
    SCOPED(about_free) About about = {0};
    assert_ok(about_gather(profile, &about));
    assert_true(about.samples == 9);
    assert_string_equal(profile->modules.items[about.modules.items[0].module].path, "libc");
    assert_int_equal(about.modules.items[0].total.samples, 3);
    assert_int_equal(about.modules.items[1].self.samples, 1);
    assert_int_equal(about.modules.items[1].total.samples, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_never_added_together),
        cmocka_unit_test(one_core_type_does_not_pass_for_the_whole_run),
        cmocka_unit_test(idle_time_is_kept_apart),
        cmocka_unit_test(threads_and_processes_go_by_number_or_name),
        cmocka_unit_test(a_time_range_picks_samples_and_clips_waits),
        cmocka_unit_test(work_can_be_cancelled),
        cmocka_unit_test(the_timeline_spreads_waits_and_follows_the_filters),
        cmocka_unit_test(modules_are_counted_once_a_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
