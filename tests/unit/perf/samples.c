#include "input/records/chain.h"
#include "tests/support/perf_stream.h"
#include "tests/support/unit.h"

static const uint64_t in_kernel = 0xffffffff81000000;

static void expect_frames(const PerfRecord *record, const PerfFrame *expected, size_t count)
{
    PerfChain chain = perf_chain(record);
    PerfFrame frame;
    for (size_t index = 0; index < count; index++) {
        assert_true(perf_chain_next(&chain, &frame));
        assert_int_equal(frame.address, expected[index].address);
        assert_int_equal(frame.mode, expected[index].mode);
        assert_int_equal(frame.kind, expected[index].kind);
    }
    assert_false(perf_chain_next(&chain, &frame));
}

TEST(fields_come_in_the_kernels_order)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1,
                                 .fields = SAMPLE_ADDR | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_READ |
                                           SAMPLE_CALLCHAIN | SAMPLE_RAW | SAMPLE_BRANCH_STACK |
                                           SAMPLE_REGS_USER | SAMPLE_STACK_USER,
                                 .read_format = READ_TIME_ENABLED,
                                 .branch_type = BRANCH_HW_INDEX | BRANCH_COUNTERS,
                                 .user_registers = 1 << 7 | 1 << 8});
    put_sample(&file, 1, 5, 0x10,
               WORDS(0xadd, 3, 900, /* read */ 1, 2, /* chain */ 1, 0x10, /* raw */ 4,
                     /* branches */ 1, 0, 1, 2, 3, 4, /* registers */ 2, 0x7000, 0x11,
                     /* stack */ 16, 0xaa, 0xbb, 8));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    assert_int_equal(reading.records.count, 1);
    PerfSample sample = reading.records.items[0].sample;
    assert_int_equal(reading.records.items[0].cpu, 3);
    assert_int_equal(sample.weight, 900);
    assert_int_equal(sample.raw.left, 4);
    assert_int_equal(sample.branches.left, BRANCH_ENTRY_SIZE);
    assert_int_equal(sample.registers.left, 16);
    assert_int_equal(word_at(sample.registers, 8), 0x11);
    assert_int_equal(sample.stack.left, 8);
    assert_int_equal(cursor_u64(&sample.stack), 0xaa);
}

TEST(a_kernel_thread_has_no_registers_and_takes_the_fixed_period)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1,
                                 .period = 250,
                                 .fields = SAMPLE_REGS_USER | SAMPLE_STACK_USER,
                                 .user_registers = 0xff});
    put_sample(&file, 1, 5, in_kernel, WORDS(0, 0));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    assert_int_equal(reading.records.count, 1);
    assert_int_equal(reading.records.items[0].sample.weight, 250);
    assert_int_equal(reading.records.items[0].sample.registers.left, 0);
}

TEST(the_lbr_replaces_the_users_frame_pointers)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1,
                                 .fields = SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK,
                                 .branch_type = BRANCH_CALL_STACK});
    put_sample(&file, 1, 5, in_kernel,
               WORDS(5, MARKER_KERNEL, in_kernel, MARKER_USER, 0x15, 0xbad, /* branches */ 2, 0x25,
                     0x10, 0, 0x35, 0x20, 0));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    PerfFrame frames[] = {{in_kernel, PERF_MODE_KERNEL, PERF_FRAME_INSTRUCTION},
                          {0x15, PERF_MODE_USER, PERF_FRAME_INSTRUCTION},
                          {0x25, PERF_MODE_USER, PERF_FRAME_CALL},
                          {0x35, PERF_MODE_USER, PERF_FRAME_CALL}};
    expect_frames(&reading.records.items[0], frames, COUNT_OF(frames));
}

TEST(one_deferred_chain_serves_samples_from_rounds_before)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1, .fields = SAMPLE_CALLCHAIN});
    for (uint64_t time = 1; time <= 5; time++) {
        uint64_t cookie = time < 5 ? 77 : 78;
        put_sample(&file, 1, time, in_kernel,
                   WORDS(4, MARKER_KERNEL, in_kernel, MARKER_USER_DEFERRED, cookie));
        put_record(&file, RECORD_FINISHED_ROUND, 0, NULL, 0);
    }
    put_side_record(&file, RECORD_CALLCHAIN_DEFERRED, 0, 9, WORDS(77, 2, 0x10, 0x20));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    PerfFrame frames[] = {{in_kernel, PERF_MODE_KERNEL, PERF_FRAME_INSTRUCTION},
                          {0x10, PERF_MODE_USER, PERF_FRAME_INSTRUCTION},
                          {0x20, PERF_MODE_USER, PERF_FRAME_RETURN}};
    assert_int_equal(reading.records.count, 5);
    for (size_t index = 0; index < 5; index++)
        expect_frames(&reading.records.items[index], frames, index < 4 ? 3 : 1);
    assert_true(reading_warns(&reading, "user stacks missing"));
}

TEST(many_deferred_chains_each_find_their_sample)
{
    enum {
        COUNT = 5000
    };
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1, .fields = SAMPLE_CALLCHAIN});
    for (uint64_t cookie = 1; cookie <= COUNT; cookie++) {
        put_sample(&file, 1, 2 * cookie, 0, WORDS(2, MARKER_USER_DEFERRED, cookie));
        put_side_record(&file, RECORD_CALLCHAIN_DEFERRED, 0, 2 * cookie + 1,
                        WORDS(cookie, 1, cookie));
        put_record(&file, RECORD_FINISHED_ROUND, 0, NULL, 0);
    }
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    assert_int_equal(reading.records.count, COUNT);
    for (size_t index = 0; index < COUNT; index++)
        expect_frames(&reading.records.items[index],
                      &(PerfFrame){index + 1, PERF_MODE_USER, PERF_FRAME_INSTRUCTION}, 1);
}

TEST(group_members_weigh_what_they_counted_since_the_last_sample)
{
    AUTO_BUFFER Buffer file = {0};
    TestEvent event = {
        .id = 1, .fields = SAMPLE_READ, .read_format = READ_GROUP | READ_ID | READ_LOST};
    put_event(&file, event);
    event.id = 2;
    put_event(&file, event);
    put_sample(&file, 1, 1, 0, WORDS(2, 100, 1, 0, 30, 2, 0));
    put_sample(&file, 1, 2, 0, WORDS(2, 250, 1, 0, 30, 2, 0));
    put_sample(&file, 1, 3, 0, WORDS(2, 260, 1, 0, 35, 2, 0));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    const uint64_t expected[][2] = {{0, 100}, {1, 30}, {0, 150}, {0, 10}, {1, 5}};
    assert_int_equal(reading.records.count, COUNT_OF(expected));
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        const PerfSample *sample = &reading.records.items[index].sample;
        assert_int_equal(sample->event->index, expected[index][0]);
        assert_int_equal(sample->weight, expected[index][1]);
        assert_int_equal(sample->repeats, expected[index][0]);
    }
}

TEST(a_loss_that_perf_reports_twice_counts_once)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1, .read_format = READ_LOST});
    put_side_record(&file, RECORD_LOST, 0, 5, WORDS(1, 40));
    put_side_record(&file, RECORD_LOST_SAMPLES, 0, 6, WORDS(2));
    put_side_record(&file, RECORD_LOST_SAMPLES, MISC_LOST_TO_FILTER, 0, WORDS(1000));
    put_side_record(&file, RECORD_LOST_SAMPLES, 0, 0, WORDS(41));
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    assert_int_equal(reading.source->status->lost, 43);
}

TEST(events_are_named_from_their_configuration)
{
    enum {
        EXCLUDE_KERNEL = 1 << 5,
        TWO_PS = 2 << 15
    };
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){1, EVENT_TYPE_HARDWARE, 0, .flags = EXCLUDE_KERNEL | TWO_PS});
    put_event(&file, (TestEvent){2, EVENT_TYPE_SOFTWARE, 2, .flags = 0});
    put_event(&file, (TestEvent){3, EVENT_TYPE_CACHE, 0x10002, .flags = 0});
    put_event(&file, (TestEvent){4, EVENT_TYPE_RAW, 0xc4, .flags = 0});
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    const char *names[] = {"cycles:upp", "page-faults", "LLC-load-misses", "rc4"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        assert_string_equal(reading.source->header->events.items[index]->name, names[index]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_come_in_the_kernels_order),
        cmocka_unit_test(a_kernel_thread_has_no_registers_and_takes_the_fixed_period),
        cmocka_unit_test(the_lbr_replaces_the_users_frame_pointers),
        cmocka_unit_test(one_deferred_chain_serves_samples_from_rounds_before),
        cmocka_unit_test(many_deferred_chains_each_find_their_sample),
        cmocka_unit_test(group_members_weigh_what_they_counted_since_the_last_sample),
        cmocka_unit_test(a_loss_that_perf_reports_twice_counts_once),
        cmocka_unit_test(events_are_named_from_their_configuration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
