#include "analysis/flat.h"
#include "analysis/node.h"
#include "analysis/node_path.h"
#include "analysis/search.h"
#include "base/bounds.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <string.h>

static void assert_shaped(const char *stacks, const char *options, const char *expected)
{
    AUTO_PROFILE Profile *profile = profile_from_text(stacks);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, options);
    assert_folded(analysis->tree, expected);
}

static Node node_named(const Analysis *analysis, const char *path)
{
    NodeId node = node_at(analysis->tree, path);
    return analysis->tree->nodes.items[node];
}

static const char recursive[] = "main;f;f;f 6\nmain;f;g;f 3\nmain 1\n";

TEST(recursion_counts_no_sample_twice)
{
    AUTO_PROFILE Profile *profile = profile_from_text(recursive);
    const char *shapes[] = {"--weight=samples", "--weight=samples --recursion=collapse"};
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        AUTO_ANALYSIS Analysis *analysis = analyse(profile, shapes[at]);
        AUTO_VEC FlatRows rows = {0};
        flat_list(analysis, FLAT_BY_FUNCTION, &rows);
        AUTO_BUFFER Buffer text = {0};
        VEC_EACH (row, &rows)
            buffer_format(&text, "%s %g %g\n", row->name,
                          amount_percent(row->values.self, analysis->selection.sum),
                          amount_percent(row->values.total, analysis->selection.sum));
        assert_string_equal(buffer_text(&text), "f 90 90\nmain 10 100\ng 0 30\n");
    }
}

TEST(a_function_that_holds_its_own_inlined_part_does_not_recurse)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;f:24;+f:26 1\nmain;g:30;+g:31 1");
    VEC_EACH (function, &profile->functions)
        function->line = 24;
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    assert_false(node_named(analysis, "app;main;f;f").marks & MARK_RECURSIVE);
    assert_true(node_named(analysis, "app;main;g;g").marks & MARK_RECURSIVE);
}

TEST(collapsed_recursion_shows_its_depth)
{
    AUTO_PROFILE Profile *profile = profile_from_text(recursive);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--recursion=collapse");
    assert_folded(analysis->tree, "app;main 1\napp;main;f 9\n");
    assert_int_equal(node_named(analysis, "app;main;f").recursion_depth, 3);
    assert_int_equal(node_named(analysis, "app;main").recursion_depth, 0);
}

TEST(an_adapter_inside_another_instantiation_is_not_collapsed)
{
    assert_shaped("fold<A>;outer;fold<B>;inner 1", "--recursion=collapse",
                  "app;fold;outer;fold;inner 1\n");
}

TEST(merging_follows_the_names)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;sort<int> 3\nmain;sort<char> 1");
    AUTO_ANALYSIS Analysis *merged = analyse(profile, "");
    AUTO_ANALYSIS Analysis *apart = analyse(profile, "--names=full");
    assert_folded(merged->tree, "app;main;sort 4\n");
    assert_folded(apart->tree, "app;main;sort<int> 3\napp;main;sort<char> 1\n");
    NodeId sort = node_at(merged->tree, "app;main;sort");
    AUTO_VEC Shares shares = {0};
    tree_instantiations(merged->tree, sort, &shares);
    assert_int_equal(shares.count, 2);
    assert_string_equal(profile->functions.items[shares.items[0].id].name, "sort<int>");
    assert_int_equal(shares.items[0].amount.samples, 3);
    assert_int_equal(tree_counterpart(merged->tree, sort, apart->tree),
                     node_at(apart->tree, "app;main;sort<int>"));
}

TEST(rows_say_how_their_frames_came_to_be)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;+a 1\nmain;+b 1\nmain;b 1\nmain;?c;d 2\nmain;e;!main 4");
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    assert_string_equal(marks_text(node_named(analysis, "app;main;a").marks), "(inlined)");
    assert_string_equal(marks_text(node_named(analysis, "app;main;b").marks), "(partly inlined)");
    assert_string_equal(marks_text(node_named(analysis, "app;main;c").marks), "(inferred)");
    assert_int_equal(node_named(analysis, "app;main;c;d").verdicts, 1 << VERDICT_TAIL_CALL);

    AUTO_VEC U32Vec suspicious = {0};
    tree_marked_nodes(analysis->tree, MARK_SUSPICIOUS, &suspicious);
    assert_int_equal(suspicious.count, 1);
    assert_int_equal(suspicious.items[0], node_at(analysis->tree, "app;main;e;main"));
    assert_int_equal(analysis->tree->nodes.items[suspicious.items[0]].verdicts,
                     1 << VERDICT_IMPOSSIBLE);
}

TEST(a_repaired_skid_stays_findable)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;all;one;^^all 2\nmain;all;one 5");
    AUTO_ANALYSIS Analysis *recorded = analyse(profile, "--stacks=recorded");
    AUTO_ANALYSIS Analysis *repaired = analyse(profile, "");
    NodeId skid = node_at(recorded->tree, "app;main;all;one;all");
    assert_true(recorded->tree->nodes.items[skid].marks & MARK_SUSPICIOUS);
    assert_folded(repaired->tree, "app;main;all 2\napp;main;all;one 5\n");
    unsigned marks = node_named(repaired, "app;main;all").marks;
    assert_int_equal(marks & (MARK_REPAIRED | MARK_RECURSIVE | MARK_SUSPICIOUS), MARK_REPAIRED);
    assert_int_equal(tree_counterpart(recorded->tree, skid, repaired->tree),
                     node_at(repaired->tree, "app;main;all"));
}

TEST(cut_stacks_are_gathered_only_when_repaired)
{
    assert_shaped("[truncated];f 1", "", "app;[truncated];f 1\n");
    assert_shaped("[truncated];f 1", "--stacks=recorded", "app;f 1\n");
    assert_shaped("[truncated];~a;~b 1", "--library=fold", "app;[truncated];[app];b 1\n");
}

TEST(an_unknown_address_keeps_its_module_and_offset)
{
    const char *stacks = "main;0x10@/lib/libz.so 2\nmain;0x2f@/lib/libz.so 1";
    assert_shaped(stacks, "",
                  "app;main;[unknown libz.so+0x10] 2\napp;main;[unknown libz.so+0x2f] 1\n");
    assert_shaped(stacks, "--hide=[unknown]", "app;main 3\n");
    assert_shaped(stacks, "--hide-module=libz.so", "app;main 3\n");
    assert_shaped(stacks, "--drop-function=[unknown libz.so+0x10]",
                  "app;main;[unknown libz.so+0x2f] 1\n");
}

static const char layered[] = "~start;main;~sort;~merge;+less 5\n~start;main;~sort;~merge;~copy 3";

TEST(folded_rows_count_what_they_hide_and_open_in_place)
{
    AUTO_PROFILE Profile *profile = profile_from_text(layered);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--library=fold");
    assert_folded(analysis->tree, "app;main;sort 3\napp;main;sort;less 5\n");
    assert_int_equal(node_named(analysis, "app;main").hidden, 1);
    assert_int_equal(node_named(analysis, "app;main;sort;less").hidden, 1);
    assert_int_equal(node_named(analysis, "app;main;sort").hidden, 2);
    assert_shaped(layered, "--library=fold --unfold=less",
                  "app;main;sort 3\napp;main;sort;merge;less 5\n");
    assert_shaped(layered, "--library=fold --unfold=sort",
                  "app;main;sort;merge;less 5\napp;main;sort;merge;copy 3\n");
}

TEST(a_stack_without_the_users_code_goes_under_its_library)
{
    assert_shaped("~start@libc.so.6;~tokio::run;~hyper::poll;~std::write;~write@libc.so.6 5\n"
                  "~start@libc.so.6;~tokio::run;~hyper::poll;~hyper::parse 4\n"
                  "~start@libc.so.6;~tokio::run;~tokio::park 3\n"
                  "~start@libc.so.6;~tokio::run;~hyper::poll;handle 2\n"
                  "~start@libc.so.6;~free@libc.so.6 1",
                  "--library=fold --names=full",
                  "app;[hyper];hyper::poll 5\napp;[hyper];hyper::parse 4\n"
                  "app;[tokio];tokio::park 3\napp;handle 2\napp;[libc.so.6];free 1\n");
}

TEST(a_shared_library_is_one_row_whatever_its_classes)
{
    assert_shaped("~Parser::run@libx.so.1 2\n~Lexer::next@libx.so.1 1",
                  "--library=fold --names=full",
                  "app;[libx.so.1];Parser::run 2\napp;[libx.so.1];Lexer::next 1\n");
}

static void assert_rows(const FlatRows *rows, const char *expected)
{
    AUTO_BUFFER Buffer text = {0};
    VEC_EACH (row, rows)
        buffer_format(&text, "%s:%u %d\n", row->name, row->line, (int)row->values.total.samples);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_folded_function_is_found_whole_and_traced_to_the_users_lines)
{
    AUTO_PROFILE Profile *profile = profile_from_text(
        "main:3;~push;~new;~malloc;~carve;~split 5\nmain:3;~malloc 1\nmain:4;~push;~new;~malloc 3\n"
        "main:5;~sort;less:9;~new;~malloc 2\n~start;~pool::run;~malloc 1\nmain:3;~push 7");
    for (int folded = 0; folded < 2; folded++) {
        AUTO_ANALYSIS Analysis *analysis = analyse(profile, folded ? "--library=fold" : "");
        assert_ok(analysis_reveal(&analysis, "malloc"));
        LabelId label = 0;
        assert_ok(analysis_find_label(analysis, "malloc", &label));
        SCOPED(function_page_free) FunctionPage page = function_page(analysis, label);
        assert_int_equal(page.function.values.total.samples, 12);
        assert_int_equal(page.function.values.self.samples, 7);
        assert_rows(&page.sites, "main:3 6\nmain:4 3\nless:9 2\n");
        assert_string_equal(page.callers.items->name, folded ? "main" : "new");
        assert_string_equal(vec_last(&page.callers).name, folded ? "[pool]" : "pool::run");
        assert_string_equal(page.callees.items->name, "carve");
    }
}

TEST(overrides_decide_what_is_library)
{
    assert_shaped(layered, "--library=fold --mine=merge",
                  "app;main;sort;merge;less 5\napp;main;sort;merge;copy 3\n");
    assert_shaped(layered, "--library=fold --not-mine=app.c --mine=main", "app;main;sort 8\n");
}

TEST(focus_steps_nest_in_order_and_keep_callers_for_the_callers_tree)
{
    const char *stacks = "main;a;b;c 3\nmain;b;a;c 2";
    assert_shaped(stacks, "--focus=^a --focus=b", "app;b;c 3\n");
    assert_shaped(stacks, "--focus=b --focus=^a", "app;a;c 2\n");
    AUTO_PROFILE Profile *profile = profile_from_text(stacks);
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--focus=c --group=none");
    Tree *callers = tree_invert(analysis, 0);
    assert_folded(callers, "c;b;a;main 3\nc;a;b;main 2\n");
    tree_free(callers);
}

TEST(groups_split_the_top)
{
    const char *stacks =
        "f 3 thread=pool tid=1 pid=1\nf 2 thread=pool tid=2 pid=1\nf 1 thread=io tid=2 pid=1";
    assert_shaped(stacks, "", "pool;f 5\nio;f 1\n");
    assert_shaped(stacks, "--group=thread", "io (2);f 3\npool (1);f 3\n");
    assert_shaped(stacks, "--group=process", "pool (1);f 6\n");
    assert_shaped(stacks, "--group=none", "f 6\n");
}

TEST(the_hot_path_and_the_remainder)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;a;~b 60\nmain;a;~b;~c 30\nmain;d 5\nmain;e 4\nmain;f 1");
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    Tree *tree = analysis->tree;
    assert_int_equal(tree_hot_path(tree, 0), node_at(tree, "app;main;a;b"));
    assert_int_equal(tree_hot_own_code(tree), node_at(tree, "app;main;a"));
    Cut cut =
        tree_cut(tree, node_at(tree, "app;main"), weight_at_percent(analysis->selection.sum, 5));
    assert_int_equal(cut.shown.count, 2);
    assert_int_equal(cut.rest_count, 2);
    assert_int_equal(cut.rest.samples, 5);
}

TEST(the_cursor_and_open_rows_survive_a_toggle)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;+a;b;c 5\nmain;+x;y;z 1");
    AUTO_ANALYSIS Analysis *on = analyse(profile, "");
    AUTO_ANALYSIS Analysis *off = analyse(profile, "--inline=off");
    assert_int_equal(tree_counterpart(on->tree, node_at(on->tree, "app;main;a"), off->tree),
                     node_at(off->tree, "app;main"));

    NodeId was_open[] = {node_at(off->tree, "app"), node_at(off->tree, "app;main"),
                         node_at(off->tree, "app;main;b")};
    AUTO_VEC U32Vec open = {0};
    tree_carry_open(off->tree, &(U32Vec){was_open, 3, 3}, on->tree, &open);
    AUTO_BUFFER Buffer names = {0};
    VEC_EACH (node, &open)
        buffer_format(&names, "%s ", tree_label(on->tree, *node)->name);
    assert_string_equal(buffer_text(&names), "app main a b ");
}

TEST(the_cursor_survives_a_change_of_event)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;a;b 5\nmain;a;c 1 event=faults");
    AUTO_ANALYSIS Analysis *time = analyse(profile, "");
    AUTO_ANALYSIS Analysis *faults = analyse(profile, "--event=faults");
    assert_int_equal(
        tree_counterpart(time->tree, node_at(time->tree, "app;main;a;b"), faults->tree),
        node_at(faults->tree, "app;main;a"));
}

TEST(a_path_names_hidden_frames_too)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("~start;main;~sort;+less<int> 5\n~start;main;less<int> 1");
    AUTO_ANALYSIS Analysis *folded = analyse(profile, "--library=fold --names=full");
    AUTO_ANALYSIS Analysis *physical = analyse(profile, "--inline=off");
    AUTO_BUFFER Buffer path = {0};
    analysis_node_path(folded, node_at(folded->tree, "app;main;sort;less<int>"), &path);
    assert_string_equal(buffer_text(&path), "start\nmain\nsort\nless");
    assert_int_equal(analysis_find_path(physical, buffer_text(&path)),
                     node_at(physical->tree, "app;start;main;sort"));
    assert_int_equal(analysis_find_path(physical, "start\nmain\nother\nless"), 0);
}

TEST(search_steps_through_closed_rows_in_both_directions)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;a;Hit;b;hit 5\nmain;c 3\nmain;d;hit;e 1");
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--group=none");
    AUTO_PATTERN Pattern *capital = pattern_new_lenient("Hit"), *small = pattern_new_lenient("hit");
    SCOPED(search_free) Search exact = search_new(analysis, capital);
    SCOPED(search_free) Search search = search_new(analysis, small);
    assert_int_equal(exact.total.samples, 5);
    assert_int_equal(search.total.samples, 6);
    assert_int_equal(search.count, 2);

    Tree *callers = tree_invert(analysis, 0);
    struct {
        Tree *tree;
        const char *paths[3];
    } cases[] = {{analysis->tree, {"main;a;Hit", "main;a;Hit;b;hit", "main;d;hit"}},
                 {callers, {"hit", "hit;b;Hit", "e;hit"}}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Tree *tree = cases[at].tree;
        NodeId forward = 0, backward = 0;
        for (size_t step = 0; step < 6; step++) {
            forward = search_step(&search, tree, 0, forward, true);
            assert_int_equal(forward, node_at(tree, cases[at].paths[step % 3]));
            backward = search_step(&search, tree, 0, backward, false);
            assert_int_equal(backward, node_at(tree, cases[at].paths[2 - step % 3]));
        }
    }
    tree_free(callers);
    NodeId top = node_at(analysis->tree, "main;c");
    assert_int_equal(search_step(&search, analysis->tree, top, top, true), 0);
}

TEST(lists_by_module_and_a_function_by_name)
{
    AUTO_PROFILE Profile *profile =
        profile_from_text("main;qsort@libc;less;strcmp@libc 3\nmain;lesser 1");
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "");
    AUTO_VEC FlatRows rows = {0};
    flat_list(analysis, FLAT_BY_MODULE, &rows);
    assert_string_equal(rows.items[0].name, "libc");
    assert_int_equal(rows.items[0].values.total.samples, 3);
    assert_int_equal(rows.items[1].values.self.samples, 1);
    assert_int_equal(rows.items[1].values.total.samples, 4);
    flat_members(analysis, FLAT_BY_MODULE, rows.items[0].module, &rows);
    assert_int_equal(rows.count, 2);

    LabelId label = 0;
    assert_ok(analysis_find_label(analysis, "less", &label));
    assert_string_equal(analysis->labels.items[label].name, "less");
    assert_fails(analysis_find_label(analysis, "les", &label), "2 functions match");
    assert_fails(analysis_find_label(analysis, "more", &label), "no function");
}

TEST(the_deepest_stack_is_no_trouble)
{
    AUTO_BUFFER Buffer text = {0};
    for (int depth = 0; depth < LIMIT_STACK_DEPTH; depth++)
        buffer_add(&text, depth % 2 ? "odd;" : "even;");
    buffer_add(&text, " 1");
    AUTO_PROFILE Profile *profile = profile_from_text(buffer_text(&text));
    AUTO_ANALYSIS Analysis *kept = analyse(profile, "--group=none");
    AUTO_ANALYSIS Analysis *collapsed = analyse(profile, "--group=none --recursion=collapse");
    NodeId end = tree_hot_path(kept->tree, 0);
    assert_int_equal(kept->tree->nodes.items[end].depth, LIMIT_STACK_DEPTH);
    assert_int_equal(node_named(collapsed, "even").recursion_depth, LIMIT_STACK_DEPTH / 2);
    assert_int_equal(tree_counterpart(kept->tree, end, collapsed->tree),
                     node_at(collapsed->tree, "even;odd"));
    Tree *callers = tree_invert(kept, 0);
    end = tree_hot_path(callers, 0);
    assert_int_equal(callers->nodes.items[end].depth, LIMIT_STACK_DEPTH);
    tree_free(callers);
}

TEST(only_the_rows_that_are_opened_are_built)
{
    enum {
        DEPTH = 10,
        STACKS = 1 << DEPTH,
        ROWS = 2 * STACKS
    };
    AUTO_BUFFER Buffer text = {0};
    for (unsigned stack = 0; stack < STACKS; stack++) {
        buffer_add(&text, "main");
        for (unsigned depth = 0; depth < DEPTH; depth++)
            buffer_format(&text, ";%c%u", "lr"[stack >> depth & 1], depth);
        buffer_add(&text, " 1\n");
    }
    AUTO_PROFILE Profile *profile = profile_from_text(buffer_text(&text));
    AUTO_ANALYSIS Analysis *before = analyse(profile, "--group=none");
    AUTO_ANALYSIS Analysis *after = analyse(profile, "--library=fold");
    NodeId row = node_at(before->tree, "main;l0;r1;l2");
    NodeId same = tree_counterpart(before->tree, row, after->tree);
    assert_int_equal(same, node_at(after->tree, "app;main;l0;r1;l2"));
    assert_int_equal(after->tree->nodes.items[same].total.samples, STACKS / 8);
    assert_true(before->links.count < 40 && after->links.count < 40);
    tree_complete(before->tree);
    assert_int_equal(before->tree->nodes.count, ROWS);
}

TEST(an_empty_profile_has_an_empty_tree)
{
    AUTO_PROFILE Profile *profile = profile_new();
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--library=fold --recursion=collapse");
    assert_folded(analysis->tree, "");
    assert_int_equal(tree_hot_own_code(analysis->tree), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_no_sample_twice),
        cmocka_unit_test(a_function_that_holds_its_own_inlined_part_does_not_recurse),
        cmocka_unit_test(collapsed_recursion_shows_its_depth),
        cmocka_unit_test(an_adapter_inside_another_instantiation_is_not_collapsed),
        cmocka_unit_test(merging_follows_the_names),
        cmocka_unit_test(rows_say_how_their_frames_came_to_be),
        cmocka_unit_test(a_repaired_skid_stays_findable),
        cmocka_unit_test(cut_stacks_are_gathered_only_when_repaired),
        cmocka_unit_test(an_unknown_address_keeps_its_module_and_offset),
        cmocka_unit_test(folded_rows_count_what_they_hide_and_open_in_place),
        cmocka_unit_test(a_stack_without_the_users_code_goes_under_its_library),
        cmocka_unit_test(a_folded_function_is_found_whole_and_traced_to_the_users_lines),
        cmocka_unit_test(a_shared_library_is_one_row_whatever_its_classes),
        cmocka_unit_test(overrides_decide_what_is_library),
        cmocka_unit_test(focus_steps_nest_in_order_and_keep_callers_for_the_callers_tree),
        cmocka_unit_test(groups_split_the_top),
        cmocka_unit_test(the_hot_path_and_the_remainder),
        cmocka_unit_test(the_cursor_and_open_rows_survive_a_toggle),
        cmocka_unit_test(the_cursor_survives_a_change_of_event),
        cmocka_unit_test(a_path_names_hidden_frames_too),
        cmocka_unit_test(search_steps_through_closed_rows_in_both_directions),
        cmocka_unit_test(lists_by_module_and_a_function_by_name),
        cmocka_unit_test(the_deepest_stack_is_no_trouble),
        cmocka_unit_test(only_the_rows_that_are_opened_are_built),
        cmocka_unit_test(an_empty_profile_has_an_empty_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
