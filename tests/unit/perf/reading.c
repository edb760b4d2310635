#include "input/records/bounds.h"
#include "tests/support/perf_stream.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <unistd.h>

enum {
    SAMPLE_SIZE = 40
};

/* Samples whose times and addresses run from `first` to `last`. */
static void put_samples(Buffer *out, uint64_t first, uint64_t last)
{
    for (uint64_t number = first; number <= last; number++)
        put_sample(out, 1, number, number, NO_WORDS);
}

static void expect_samples(const Reading *reading, uint64_t count)
{
    assert_int_equal(reading->records.count, count);
    for (size_t index = 0; index < count; index++)
        assert_int_equal(reading->records.items[index].sample.ip, index + 1);
}

/* As perf does: in each round, what each CPU has made up to the moment of its turn. */
static uint64_t put_rounds(Buffer *out, uint64_t *seed, bool marks_rounds)
{
    enum {
        CPUS = 5,
        ROUNDS = 40
    };
    Buffer rings[CPUS] = {0};
    uint64_t time = 0;
    for (size_t turn = 0; turn < CPUS * (ROUNDS + 1); turn++) {
        for (uint64_t more = turn < CPUS * ROUNDS ? unit_random(seed, 60) : 0; more > 0; more--) {
            time++;
            put_samples(&rings[unit_random(seed, CPUS)], time, time);
        }
        Buffer *ring = &rings[turn % CPUS];
        buffer_append(out, buffer_text(ring), ring->length);
        buffer_free(ring);
        if (marks_rounds && turn % CPUS == CPUS - 1)
            put_record(out, RECORD_FINISHED_ROUND, 0, NULL, 0);
    }
    return time;
}

TEST(records_come_in_time_order_with_or_without_rounds)
{
    for (uint64_t run = 0, seed = 1; run < 6; run++) {
        AUTO_BUFFER Buffer file = {0};
        put_event(&file, (TestEvent){.id = 1});
        uint64_t count = put_rounds(&file, &seed, run % 2);
        AUTO_READING Reading reading = read_recording(file.data, file.length);
        expect_samples(&reading, count);
    }
}

TEST(a_record_too_late_for_its_place_is_kept)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1});
    for (uint64_t number = 1; number <= 3; number++) {
        put_sample(&file, 1, 10 * number, number, NO_WORDS);
        put_record(&file, RECORD_FINISHED_ROUND, 0, NULL, 0);
    }
    put_sample(&file, 1, 5, 4, NO_WORDS);
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    assert_int_equal(reading.records.count, 4);
    assert_int_equal(reading.records.items[2].time, 5);
}

TEST(a_record_may_span_compressed_pieces)
{
    const uint32_t types[] = {RECORD_COMPRESSED, RECORD_COMPRESSED2};
    AUTO_BUFFER Buffer records = {0};
    put_samples(&records, 1, 60000);
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        AUTO_BUFFER Buffer file = {0};
        put_event(&file, (TestEvent){.id = 1});
        put_compressed(&file, &records, types[index], 1001);
        AUTO_READING Reading reading = read_recording(file.data, file.length);
        expect_samples(&reading, 60000);
        assert_int_equal(reading.source->status->warnings.count, 0);

        AUTO_READING Reading cut = read_recording(file.data, file.length / 2);
        assert_in_range(cut.records.count, 20000, 40000);
        expect_samples(&cut, cut.records.count);
        assert_true(reading_warns(&cut, "cut off"));
    }
}

/* perf exits with the end of its stream unwritten if that did not fit in the last piece. */
TEST(a_stream_that_stops_after_a_full_piece_is_not_cut_off)
{
    const struct {
        uint32_t type;
        size_t piece, record;
        bool is_cut;
    } cases[] = {{RECORD_COMPRESSED, 65527, 65535, false},
                 {RECORD_COMPRESSED2, 65512, 65528, false},
                 {RECORD_COMPRESSED, 60000, 60008, true}};
    AUTO_BUFFER Buffer records = {0};
    put_samples(&records, 1, 60000);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        AUTO_BUFFER Buffer file = {0};
        put_event(&file, (TestEvent){.id = 1});
        size_t size = file.length + cases[index].record;
        put_compressed(&file, &records, cases[index].type, cases[index].piece);
        assert_true(size < file.length);
        AUTO_READING Reading reading = read_recording(file.data, size);
        assert_in_range(reading.records.count, 1, 59999);
        assert_int_equal(reading_warns(&reading, "cut off"), cases[index].is_cut);
    }
}

TEST(a_cut_anywhere_gives_every_whole_sample)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1});
    size_t start = file.length;
    put_samples(&file, 1, 5);
    for (size_t size = start; size <= file.length; size++) {
        AUTO_READING Reading reading = read_recording(file.data, size);
        expect_samples(&reading, (size - start) / SAMPLE_SIZE);
        assert_int_equal(reading_warns(&reading, "cut off"), (size - start) % SAMPLE_SIZE != 0);
    }
}

TEST(one_bad_record_does_not_cost_the_file)
{
    static const char zeros[21];
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1});
    put_samples(&file, 1, 3);
    buffer_append(&file, zeros, sizeof zeros);
    put_samples(&file, 4, 6);
    put_record(&file, RECORD_SAMPLE, 0, zeros, 8);
    put_record(&file, 200, 0, zeros, 5);
    buffer_add(&file, "[ perf record: Woken up 1 times to write data ]\n");
    put_samples(&file, 7, 9);
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    expect_samples(&reading, 9);
    assert_int_equal(reading.source->status->skipped, 2);
    assert_true(reading_warns(&reading, "damaged recording"));
    assert_true(reading_warns(&reading, "damaged records"));
    assert_true(reading_warns(&reading, "unknown records"));
    assert_true(reading_warns(&reading, "text in recording"));
}

TEST(a_payload_that_looks_like_records_is_passed_over)
{
    AUTO_BUFFER Buffer file = {0};
    uint64_t aux[5] = {SAMPLE_SIZE};
    put_event(&file, (TestEvent){.id = 1});
    put_record(&file, RECORD_AUXTRACE, 0, aux, sizeof aux);
    put_samples(&file, 99, 99);
    put_samples(&file, 1, 2);
    AUTO_READING Reading reading = read_recording(file.data, file.length);
    expect_samples(&reading, 2);
}

static Error *count_records(RecordSource *source, size_t *count)
{
    *count = 0;
    PerfBatch *batch;
    Error *error;
    while (!(error = source->next(source, &batch)) && batch) {
        for (size_t index = 0; index < batch->count; index++)
            *count += batch->records[index].time == *count + 1;
        source->release(source, batch);
    }
    source->close(source);
    return error;
}

TEST(a_compression_bomb_is_refused)
{
    AUTO_BUFFER Buffer file = {0}, records = {0};
    for (size_t count = 0; count < 2 * PERF_LIMIT_EXPANDED_RECORDS; count++)
        put_record(&records, RECORD_FINISHED_ROUND, 0, NULL, 0);
    put_event(&file, (TestEvent){.id = 1});
    put_compressed(&file, &records, RECORD_COMPRESSED, 60000);
    RecordSource *source;
    size_t count;
    assert_ok(perf_reader_open_memory(file.data, file.length, &source));
    assert_fails(count_records(source, &count), "expands past the limit");
}

TEST(a_round_larger_than_memory_allows_is_sorted_on_disk_or_warned_of)
{
    enum {
        PADDING = 60000 / 8,
        COUNT = PERF_LIMIT_HELD_IN_MEMORY / 60000 + 200
    };
    static uint64_t padding[PADDING];
    AUTO_BUFFER Buffer file = {0}, record = {0};
    put_event(&file, (TestEvent){.id = 1});
    for (uint64_t time = COUNT; time > 0; time--) {
        buffer_truncate(&record, 0);
        put_sample(&record, 1, time, time, (Words){padding, PADDING});
        put_compressed(&file, &record, RECORD_COMPRESSED, 60000);
    }
    RecordSource *source;
    size_t count;
    assert_ok(perf_reader_open_memory(file.data, file.length, &source));
    assert_ok(count_records(source, &count));
    assert_int_equal(count, COUNT);

    setenv("TMPDIR", unit_scratch_path("missing"), true);
    assert_ok(perf_reader_open_memory(file.data, file.length, &source));
    AUTO_READING Reading hurried = {.source = source};
    PerfBatch *batch;
    for (count = 0; !source->next(source, &batch) && batch; source->release(source, batch))
        count += batch->count;
    assert_int_equal(count, COUNT);
    assert_true(reading_warns(&hurried, "out of order"));
}

TEST(a_pipe_continues_from_the_bytes_already_read)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1});
    put_samples(&file, 1, 20);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], file.data + 11, file.length - 11), file.length - 11);
    close(ends[1]);
    RecordSource *source;
    size_t count;
    assert_ok(perf_reader_open_descriptor(ends[0], file.data, 11, &source));
    assert_ok(count_records(source, &count));
    assert_int_equal(count, 20);
    close(ends[0]);
}

TEST(a_file_that_shrinks_is_an_error_and_no_signal)
{
    AUTO_BUFFER Buffer file = {0};
    put_event(&file, (TestEvent){.id = 1});
    put_samples(&file, 1, 10000);
    const char *path = unit_scratch_path("shrinking.data");
    FILE *out = fopen(path, "w");
    assert_int_equal(fwrite(file.data, 1, file.length, out), file.length);
    fclose(out);
    RecordSource *source;
    size_t count;
    assert_ok(perf_reader_open(path, &source));
    assert_int_equal(truncate(path, 1000), 0);
    assert_fails(count_records(source, &count), "shrank");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_in_time_order_with_or_without_rounds),
        cmocka_unit_test(a_record_too_late_for_its_place_is_kept),
        cmocka_unit_test(a_record_may_span_compressed_pieces),
        cmocka_unit_test(a_stream_that_stops_after_a_full_piece_is_not_cut_off),
        cmocka_unit_test(a_cut_anywhere_gives_every_whole_sample),
        cmocka_unit_test(one_bad_record_does_not_cost_the_file),
        cmocka_unit_test(a_payload_that_looks_like_records_is_passed_over),
        cmocka_unit_test(a_compression_bomb_is_refused),
        cmocka_unit_test(a_round_larger_than_memory_allows_is_sorted_on_disk_or_warned_of),
        cmocka_unit_test(a_pipe_continues_from_the_bytes_already_read),
        cmocka_unit_test(a_file_that_shrinks_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
