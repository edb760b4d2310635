#include "input/text/text_input.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <string.h>

static Sample last_sample;

static Error *keep_last(void *context, const Sample *samples, size_t count)
{
    (void)context;
    last_sample = samples[count - 1];
    return NULL;
}

static Error *import_to(Profile *profile, const char *text)
{
    ProfileBuilder builder = {.profile = profile};
    TextInput input = {.name = "text", .start = span_of(text)};
    Error *error = text_import(&input, &builder, (SampleSink){keep_last, NULL});
    builder_free(&builder);
    return error;
}

static Profile *import(const char *text)
{
    Profile *profile = profile_new();
    assert_ok(import_to(profile, text));
    return profile;
}

static void expect_refusal(const char *text, const char *words)
{
    AUTO_PROFILE Profile *profile = profile_new();
    assert_fails(import_to(profile, text), words);
}

static void describe_stack(Buffer *out, const Profile *profile, Id stack)
{
    for (; stack; stack = profile->stacks.items[stack].parent) {
        const Location *location = &profile->locations.items[profile->stacks.items[stack].location];
        for (Id id = location->frame; id; id = profile->frames.items[id].caller) {
            const Frame *frame = &profile->frames.items[id];
            buffer_format(out, "|%s", profile->functions.items[frame->function].name);
            if (frame->file)
                buffer_format(out, " at %s:%u", profile->files.items[frame->file].path,
                              frame->line);
            buffer_add(out, frame->caller ? " in" : "");
        }
        if (location->module)
            buffer_format(out, "@%s", profile->modules.items[location->module].path);
    }
}

/* One line for each total: "THREAD/TID EVENT SAMPLES WEIGHT|LEAF@MODULE|...". */
static void expect_totals(const Profile *profile, const char *expected)
{
    AUTO_BUFFER Buffer found = {0};
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        const Thread *thread = &profile->threads.items[total->thread];
        buffer_format(&found, "%s%s/%u %s %" PRIu64 " %" PRIu64, id > 1 ? "\n" : "", thread->name,
                      thread->tid, profile->events.items[total->event].name, total->samples,
                      total->weight);
        describe_stack(&found, profile, total->stack);
    }
    assert_string_equal(buffer_text(&found), expected);
}

static void expect(const char *text, const char *expected)
{
    AUTO_PROFILE Profile *profile = import(text);
    expect_totals(profile, expected);
    assert_int_equal(profile->recordings.items[1].skipped_records, 0);
}

TEST(thread_names_survive_whole)
{
    const char *names[] = {"pool 2 io", "[net 0]", "w:1", "42",    "a 1",
                           "dd",        "x: y",    "#1",  "1.5: z"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        AUTO_FREE char *text = string_format(
            "p 7 [000] 5.0: 1 cycles:\n\n%s 71 [003] 5.25: 9 cycles:\n\t10 f (/p)\n", names[index]);
        AUTO_FREE char *totals =
            string_format("p/7 cycles 1 1\n%s/71 cycles 1 9|f@/p", names[index]);
        expect(text, totals);
        assert_int_equal(last_sample.time, 250000000);
        assert_int_equal(last_sample.cpu, 3);
    }
}

TEST(any_field_may_be_left_out)
{
    expect("p 6/7 [001] U 2020-01-02 03:04:05.678 1.5: 9 c:u:\n\t10 f\n", "p/7 c:u 1 9|f");
    expect("p 7 1.5: cycles:\n\t10 f\n", "p/7 cycles 1 1|f");
    expect("    7     1.5: \n\t10 f\n", "/7 samples 1 1|f");
    expect("p     7        900 cycles: \n\t10 f\n", "p/7 cycles 1 900|f");
    expect("p        900 cycles: \n\t10 f\n", "p/0 cycles 1 900|f");
    expect("p 7 cycles:\n10 Lazy: f (/p)\n20 g (/p)\n", "p/7 cycles 1 1|Lazy: f@/p|g@/p");
    expect("p 7 \n\t10 f\n\np 7 \n\t10 f\n", "p/7 samples 2 2|f");
    expect("\n\t10 f\n\t20 g\n\n\n\t10 f\n\t20 g\n", "/0 samples 2 2|f|g");
    expect("p 7 1.5:\n\t10 (/p)\n\t20\n", "p/7 samples 1 1|[unknown]@/p|[unknown]@[unknown]");
}

TEST(a_sample_without_a_chain_is_one_line)
{
    expect("    p 7 1.5:          9 c:      7f0010 f+0x4 (/p)\n", "p/7 c 1 9|f@/p");
    expect("    p 7 1.5:           401136 f\n", "p/7 samples 1 1|f");
    expect("              dd            401136 f\n", "dd/0 samples 1 1|f");
    expect("           401136 f\n           401136 f\n", "/0 samples 2 2|f");
    expect("    p 7 1.5: 1 faults:     7ffd00000000           401136 f (/p)\n",
           "p/7 faults 1 1|f@/p");
    expect("p 7 [001] 1.5: sched:sched_switch: prev_comm=a b ==> next_prio=120\n",
           "p/7 sched:sched_switch 1 1");
}

TEST(only_the_offset_and_the_module_come_off)
{
    expect("p 7 1.0: 1 c:\n"
           "\t10 Box<int (char)>::operator()+0x4 (/p)\n"
           "\t20 (anonymous namespace)::step (/opt/my app/p)\n"
           "\t30 f(int) (/p (deleted))\n"
           "\t40 g ([code cache])\n"
           "\t50 h+0x1 (/a)b/p)\n"
           "\t60 i(int (*)(char))\n",
           "p/7 c 1 1|Box<int (char)>::operator()@/p|(anonymous namespace)::step@/opt/my app/p"
           "|f(int)@/p (deleted)|g@[code cache]|h@/a)b/p|i(int (*)(char))");
}

TEST(inlined_frames_join_their_physical_frame)
{
    expect("p 7 1.0: 1 c:\n\t10 in (inlined)\n\t10 f (/p)\n\t20 alias (inlined)\n\t30 g (/p)\n",
           "p/7 c 1 1|in in|f@/p|alias|g@/p");
    expect(
        "p 7 1.0: 1 c:\n\t10 in\n  a.h:3 (inlined)\n\t10 f (/p)\n  p.c:9\n\t20 g (/p)\n  p[20]\n",
        "p/7 c 1 1|in at a.h:3 in|f at p.c:9@/p|g@/p");
    expect("p 7 1.0: 1 c:\n\t10 A::a->B::b (/tmp/perf-7.map)\n",
           "p/7 c 1 1|B::b in|A::a@/tmp/perf-7.map");
}

TEST(side_records_and_comments_are_no_samples)
{
    AUTO_PROFILE Profile *profile =
        import("# hostname : far\n#\np 7 1.0: PERF_RECORD_COMM exec: p:7/7\n"
               "p 7 1.1: 1 c:\n\t10 _Z1fv (/p)\n\np 7 1.2: PERF_RECORD_LOST lost 12\nWarning:\n");
    expect_totals(profile, "p/7 c 1 1|f()@/p");
    assert_string_equal(profile->recordings.items[1].host, "far");
    assert_int_equal(profile->recordings.items[1].lost, 12);
    assert_non_null(strstr(profile->warnings.items[1].text, "line 8"));
}

TEST(a_sample_that_breaks_off_is_left_out)
{
    const char *ends[] = {"p 7 2.0: 12", "p 7 2.0: 1 c:\n\t10 f (/p)\n\t20 ma"};
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        AUTO_FREE char *text = string_format("p 7 1.0: 1 c:\n\t10 f (/p)\n\n%s", ends[index]);
        AUTO_PROFILE Profile *profile = import(text);
        expect_totals(profile, "p/7 c 1 1|f@/p");
        assert_string_equal(profile->warnings.items[1].summary, "cut off");
    }
    expect("p 7 1.0: 1 c:\n\t10 f (/p)\n\t20 g (/p)", "p/7 c 1 1|f@/p|g@/p");
}

TEST(line_ends_and_filler_change_nothing)
{
    const char *texts[] = {
        "a;b 2\na;c 3\n", "a;b 2\r\na;c 3\r\n",       "a;b 2\na;c 3\n\n",          "a;b 2\na;c 3",
        "a;b 2\ra;c 3\r", "# n: 1\n\na;b\t2 \na;c 3", "\357\273\277a;b 2\na;c 3.0"};
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        expect(texts[index], "/0 samples 2 2|b|a\n/0 samples 3 3|c|a");
}

TEST(a_byte_order_mark_may_start_any_line)
{
    expect("\357\273\277a;b 2\n\357\273\277a;b 3\n", "/0 samples 5 5|b|a");
    expect("a;b 2\357\273\277a;b 3\ra;b 4\nc\rd 1\n", "/0 samples 9 9|b|a\n/0 samples 1 1|c\\x0dd");
    expect("p 7 1.0: 1 c:\n\t10 f\n\n\357\273\277p 7 2.0: 1 c:\n\t10 f\n", "p/7 c 2 2|f");
}

TEST(double_spacing_and_decimal_commas_change_nothing)
{
    expect("p 7 1.0: 9 c:\n\n\t10 f\n\n\t20 g\n\n\n\np 7 2.0: 9 c:\r\n\r\n\t10 f\r\n\r\n\t20 g\r\n",
           "p/7 c 2 18|f|g");
    expect("\n\n\t10 f\n\n\t20 g\n\n\n\n\n\n\t10 f\n\n\t20 g\n\n", "/0 samples 2 2|f|g");
    expect("p 7 1,000000: 9 c:\n\t10 f\n\np 7 1,250000: 9 c:\n\t10 f\n", "p/7 c 2 18|f");
    assert_int_equal(last_sample.time, 250000000);
}

TEST(a_line_like_a_title_is_named)
{
    const char *texts[][2] = {{"Profile run 2024\na;b 1\n", "line 1 was"},
                              {"a;b 1\na;c 2\n\nTotal 3\n", "line 4 was"},
                              {"my app 5\nmy app;b 1\n", NULL},
                              {"idle 5\nf (a.py:3) 2\na;b 1\na;c 1\n", NULL},
                              {"loop one 5\nloop two 4\n", NULL}};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        AUTO_PROFILE Profile *profile = import(texts[index][0]);
        assert_int_equal(profile->warnings.count, texts[index][1] ? 2 : 1);
        if (texts[index][1])
            assert_non_null(strstr(profile->warnings.items[1].text, texts[index][1]));
    }
}

TEST(marks_come_off_names)
{
    AUTO_PROFILE Profile *profile = import("a;b_[i];c_[r];d_[j];e_[k] 1\n");
    expect_totals(profile, "/0 samples 1 1|e@[kernel]|d@[jit]|b in|a");
    assert_int_equal(profile->inferred.count, 2);
}

TEST(fractions_are_exact)
{
    AUTO_PROFILE Profile *profile = import("a 2\nb 0.5\nc 1.25e-1\n");
    assert_int_equal(profile->events.items[1].scale, 1000);
    expect_totals(profile, "/0 samples 2000 2000|a\n/0 samples 500 500|b\n/0 samples 125 125|c");
}

TEST(two_counts_are_told_from_a_number_in_a_name)
{
    expect("a 1 2\nb 0 4\n", "/0 after 2 2|a\n/0 before 1 1|a\n/0 after 4 4|b");
    expect("loop 1 5\nb 4\n", "/0 samples 5 5|loop 1\n/0 samples 4 4|b");
    expect("loop 1 5\nloop 2 4\n", "/0 samples 5 5|loop 1\n/0 samples 4 4|loop 2");
}

TEST(control_characters_are_spelled_out)
{
    expect("a\033[2J\xff 1\n", "/0 samples 1 1|a\\x1b[2J\\xff");
}

static void expect_too_many(const char *piece, size_t count, const char *words)
{
    AUTO_BUFFER Buffer text = {0};
    while (count-- > 0)
        buffer_add(&text, piece);
    buffer_add(&text, " 1\n");
    expect_refusal(buffer_text(&text), words);
}

TEST(other_text_and_text_past_a_limit_are_refused)
{
    expect_refusal("", "empty");
    expect_refusal("# nothing\n\n", "no stacks");
    expect_refusal("int main(void)\n{\n    return 0;\n}\n", "not a perf.data");
    expect_refusal("a;b 0,25\na;c 1,234\n", "commas");
    expect_refusal("name: a\nsize: b\n", "not a perf.data");
    expect_refusal("a 9223372036854775807\na 1\n", "63 bits");
    expect_refusal("a 9223372036854775807\nb 0.5\n", "63 bits");
    expect_too_many("f;", LIMIT_STACK_DEPTH + 1, "frames in a stack");
    expect_too_many("f_[i];", LIMIT_INLINE_DEPTH + 1, "inline chain");
    expect_too_many("x", LIMIT_NAME_LENGTH + 1, "bytes in a name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thread_names_survive_whole),
        cmocka_unit_test(any_field_may_be_left_out),
        cmocka_unit_test(a_sample_without_a_chain_is_one_line),
        cmocka_unit_test(only_the_offset_and_the_module_come_off),
        cmocka_unit_test(inlined_frames_join_their_physical_frame),
        cmocka_unit_test(side_records_and_comments_are_no_samples),
        cmocka_unit_test(a_sample_that_breaks_off_is_left_out),
        cmocka_unit_test(line_ends_and_filler_change_nothing),
        cmocka_unit_test(a_byte_order_mark_may_start_any_line),
        cmocka_unit_test(double_spacing_and_decimal_commas_change_nothing),
        cmocka_unit_test(a_line_like_a_title_is_named),
        cmocka_unit_test(marks_come_off_names),
        cmocka_unit_test(fractions_are_exact),
        cmocka_unit_test(two_counts_are_told_from_a_number_in_a_name),
        cmocka_unit_test(control_characters_are_spelled_out),
        cmocka_unit_test(other_text_and_text_past_a_limit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
