#include "profile/build/builder.h"
#include "profile/cell.h"
#include "profile/copy/copier.h"
#include "profile/validate.h"
#include "tests/support/db_random.h"
#include "tests/support/unit.h"

static bool may_change(const Table *table, const Column *column)
{
    return (table == &event_table && strcmp(column->name, "kind") != 0) ||
           (table == &edge_table && strcmp(column->name, "callee") == 0);
}

/* A hash of a row and of all that it refers to, which does not depend on ids. */
static uint64_t meaning(const Profile *profile, const Table *table, uint64_t id)
{
    const void *row = row_at(table, table_rows(table, profile), id);
    uint64_t hash = 0;
    EACH_COLUMN (column, table) {
        if (!id || may_change(table, column))
            continue;
        uint64_t value = 0;
        if (column_holds_bytes(column)) {
            value = hash_bytes(cell_bytes(column, row).bytes, cell_bytes(column, row).size);
        } else if (!column->target) {
            value = cell_number(column, row);
        } else {
            uint64_t count = column->type == COLUMN_RUN ? cell_number(column + 1, row) : 1;
            for (uint64_t at = 0; at < count; at++)
                value =
                    31 * value + meaning(profile, column->target, cell_number(column, row) + at);
        }
        hash = hash_mix(hash + value + 1);
    }
    return hash;
}

TEST(samples_keep_their_meaning_through_a_merge)
{
    AUTO_PROFILE Profile *merged = profile_new();
    AUTO_COPIER Copier *copier = copier_new(merged);
    for (uint64_t seed = 1; seed <= 12; seed++) {
        AUTO_PROFILE Profile *input = random_profile(1 + seed % 5, 25);
        AUTO_VEC SampleVec before = random_samples(seed, input, 100), after = {0};
        copier_add(copier, input);
        SampleSink sink = copier_samples(copier, collect_samples(&after));
        assert_ok(sink.take(sink.context, before.items, before.count));
        assert_ok(profile_validate(merged));
        assert_int_equal(merged->totals.count - 1, 25 * seed);
        assert_int_equal(after.count, before.count);
        for (size_t at = 0; at < after.count; at++)
            assert_int_equal(meaning(input, &total_table, before.items[at].total),
                             meaning(merged, &total_table, after.items[at].total));
    }
}

TEST(what_only_a_sample_refers_to_is_copied_with_it)
{
    typedef struct {
        Id thread, stack;
    } Waker;
    const Table waker_table = {
        "waker", sizeof(Waker),
        COLUMNS(REFERENCE(Waker, thread, thread_table), REFERENCE(Waker, stack, stack_table))};
    AUTO_PROFILE Profile *input = random_profile(3, 40), *merged = profile_new();
    for (size_t id = 2; id < input->totals.count; id++)
        input->totals.items[id].samples = input->totals.items[id].weight = 0;
    AUTO_COPIER Copier *copier = copier_new(merged);
    copier_add(copier, input);
    Waker wakers[41];
    for (Id id = 0; id < COUNT_OF(wakers); id++)
        wakers[id] = (Waker){id, 40 - id};
    copier_translate(copier, &waker_table, wakers, COUNT_OF(wakers));
    assert_ok(profile_validate(merged));
    assert_int_equal(merged->threads.count, 41);
    for (Id id = 0; id < COUNT_OF(wakers); id++) {
        assert_int_equal(meaning(merged, &thread_table, wakers[id].thread),
                         meaning(input, &thread_table, id));
        assert_int_equal(meaning(merged, &stack_table, wakers[id].stack),
                         meaning(input, &stack_table, 40 - id));
    }
}

/* A column added later is covered without anyone thinking of it. */
TEST(every_column_of_a_total_but_its_sums_keeps_totals_apart)
{
    AUTO_PROFILE Profile *profile = profile_new();
    SCOPED(builder_free) ProfileBuilder builder = {.profile = profile};
    Id plain = builder_count(&builder, (StackTotal){0});
    EACH_COLUMN (column, &total_table) {
        for (uint64_t value = 1; value <= 2; value++) {
            StackTotal amount = {0};
            cell_set_number(column, &amount, value);
            Id wanted = column->is_sum ? plain : (Id)profile->totals.count;
            assert_int_equal(builder_count(&builder, amount), wanted);
            assert_int_equal(builder_count(&builder, amount), wanted);
        }
    }
    assert_int_equal(profile->totals.items[plain].samples, 6);
}

TEST(equal_rows_are_stored_once_and_unused_ones_not_at_all)
{
    AUTO_PROFILE Profile *input = random_profile(3, 40), *merged = profile_new();
    VEC_EACH (module, &input->modules)
        module->build_id = "ab";
    VEC_EACH (process, &input->processes)
        process->parent = 0;
    EACH_COLUMN (column, &total_table)
        if (column->is_added)
            cell_set_number(column, &input->totals.items[1], 0);
    for (size_t id = 2; id < input->totals.count; id++)
        input->totals.items[id].samples = input->totals.items[id].weight = 0;
    AUTO_COPIER Copier *copier = copier_new(merged);
    copier_add(copier, input);
    Profile once = *merged;
    assert_int_equal(once.threads.count, 2);
    assert_int_equal(once.recordings.count, 2);
    assert_true(once.stacks.count < 10);
    copier_add(copier, input);
    assert_int_equal(merged->recordings.count, 3);
    assert_int_equal(merged->stacks.count, once.stacks.count);
    assert_int_equal(merged->functions.count, once.functions.count);
    assert_int_equal(merged->notes.count, once.notes.count);
    assert_int_equal(merged->annotations.sources.count, once.annotations.sources.count);
    assert_int_equal(merged->meta.count, 1);
}

TEST(unlike_events_and_bookmarks_stay_apart)
{
    AUTO_PROFILE Profile *merged = profile_new();
    AUTO_COPIER Copier *copier = copier_new(merged);
    const Event events[] = {{.name = "cycles", .scale = 1},
                            {.name = "cycles", .scale = 1, .precise = 1},
                            {.name = "cycles", .scale = 10},
                            {.name = "faults", .scale = 1}};
    for (size_t at = 0; at < COUNT_OF(events); at++) {
        AUTO_PROFILE Profile *input = profile_new();
        vec_push(&input->events, events[at]);
        vec_push(&input->bookmarks, (Bookmark){.name = "hot", .options = "", .created = at / 2});
        copier_add(copier, input);
    }
    assert_int_equal(merged->events.count, 4);
    assert_true(merged->events.items[1].precise);
    assert_string_equal(merged->events.items[2].name, "cycles#2");
    assert_string_equal(merged->events.items[3].name, "faults");
    assert_int_equal(merged->bookmarks.count, 3);
    assert_string_equal(merged->bookmarks.items[2].name, "hot#2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_keep_their_meaning_through_a_merge),
        cmocka_unit_test(what_only_a_sample_refers_to_is_copied_with_it),
        cmocka_unit_test(every_column_of_a_total_but_its_sums_keeps_totals_apart),
        cmocka_unit_test(equal_rows_are_stored_once_and_unused_ones_not_at_all),
        cmocka_unit_test(unlike_events_and_bookmarks_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
