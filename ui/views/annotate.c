/* One function's source and instructions. */
#include "ui/views/annotate.h"

#include "ui/browser/cells.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"

#include <string.h>

const ListingRow *annotate_cursor_row(const AnnotateView *view)
{
    return vec_at(&view->rows.rows, view->list.cursor);
}

const ListedInstruction *annotate_cursor_instruction(const AnnotateView *view)
{
    const ListingRow *row = annotate_cursor_row(view);
    return row ? listing_row_instruction(&view->listing, row) : NULL;
}

static uint64_t row_weight(const AnnotateView *view, size_t row)
{
    return cost_total(listing_row_cost(&view->listing, &view->rows.rows.items[row])).weight;
}

static int compare_spots(const void *left, const void *right, void *view)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t weight_a = row_weight(view, a), weight_b = row_weight(view, b);
    return weight_a != weight_b ? COMPARE(weight_b, weight_a) : COMPARE(a, b);
}

static void lay_out(AnnotateView *view)
{
    listing_rows_free(&view->rows);
    view->rows = listing_rows(&view->listing, view->show);
    view->number_width = listing_number_width(&view->listing, &view->rows);
    view->spots.count = view->jumps.count = 0;
    for (uint32_t at = 0; at < view->rows.rows.count; at++)
        if (row_weight(view, at))
            vec_push(&view->spots, at);
    if (view->spots.count)
        qsort_r(view->spots.items, view->spots.count, sizeof(uint32_t), compare_spots, view);
    view->list.cursor = view->list.top = 0;
}

static void go_to_instruction(AnnotateView *view, size_t index)
{
    if (index < view->rows.of_instructions.count) {
        list_jump(&view->list, view->rows.of_instructions.items[index]);
        return;
    }
    for (size_t at = 0; at < view->rows.rows.count; at++) {
        const ListingRow *row = &view->rows.rows.items[at];
        if (row->kind == LISTED_LINE && row->index == view->listing.instructions.items[index].line)
            list_jump(&view->list, at);
    }
}

/* The subject's instruction, else the hottest of its line, else the hottest of the hottest line. */
static uint32_t opening_instruction(const Listing *listing, const Subject *subject)
{
    for (uint32_t at = 0; subject->address && at < listing->instructions.count; at++) {
        const ListedInstruction *instruction = &listing->instructions.items[at];
        if (instruction->address == subject->address && instruction->module == subject->module)
            return at;
    }
    const Profile *profile = listing->analysis->profile;
    const char *file = profile->files.items[subject->file].path;
    const Function *function = &profile->functions.items[subject_frame(subject)->function];
    bool names_line = !subject->tree && subject->line != function->line;
    const ListedLine *hottest = NULL;
    VEC_EACH (line, &listing->lines) {
        uint64_t weight = cost_total(line->cost).weight;
        if (weight && names_line && line->place.line == subject->line &&
            strcmp(line->place.file, file) == 0)
            return line->hottest;
        if (weight > (hottest ? cost_total(hottest->cost).weight : 0))
            hottest = line;
    }
    return hottest ? hottest->hottest : NO_INDEX;
}

static void enter(Browser *browser, void *state)
{
    AnnotateView *view = state;
    const Subject *subject = &browser->subject;
    listing_release(&view->listing);
    if (!view->store)
        browser_failed(browser, code_store_open(browser->profile, &view->store));
    view->this_path &= subject->node != 0;
    ListingRequest request = {subject->label, view->this_path ? subject->node : 0, view->syntax};
    if (view->store && subject_frame(subject))
        browser_failed(browser,
                       listing_build(browser->analysis, view->store, request, &view->listing));
    size_t top = view->list.top;
    lay_out(view);
    view->list.top = browser->superseded ? top : 0;
    uint32_t opening =
        view->listing.analysis ? opening_instruction(&view->listing, subject) : NO_INDEX;
    if (opening != NO_INDEX)
        go_to_instruction(view, opening);
    else if (view->spots.count)
        list_jump(&view->list, view->spots.items[0]);
}

/* The browser enters this view again on its subject after a change of shape or a visit. */
static void remember_place(Browser *browser, const AnnotateView *view)
{
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    if (instruction) {
        Subject place = {.analysis = view->listing.analysis, .module = instruction->module};
        browser->subject.module = subject_carry(&place, browser->analysis).module;
        browser->subject.address = instruction->address;
    }
}

static void step_spots(Browser *browser, AnnotateView *view, Request request)
{
    size_t count = view->spots.count, rank = 0;
    if (!count)
        return;
    while (rank < count && view->spots.items[rank] != view->list.cursor)
        rank++;
    if (rank == count || request == REQUEST_HOT_PATH)
        rank = 0;
    else
        rank = (rank + (request == REQUEST_NEXT_SPOT ? 1 : count - 1)) % count;
    list_jump(&view->list, view->spots.items[rank]);
    browser_say(browser, "Hot spot %zu of %zu", rank + 1, count);
}

static void open_function(Browser *browser, const AnnotateView *view, LabelId label)
{
    Subject subject = subject_of_label(browser->analysis, label);
    Tree *tree = browser->analysis->tree;
    Children children =
        browser->subject.node ? tree_children(tree, browser->subject.node) : (Children){0};
    for (size_t at = children.count; at--;)
        if (tree->nodes.items[children.items[at]].label == label)
            subject = subject_of_node(tree, children.items[at]);
    if (!subject_node(&subject))
        browser_say(browser, "%s has no samples here, so its code is not shown",
                    browser->analysis->labels.items[label].name);
    else if (label != view->listing.label)
        browser_visit(browser, VIEW_ANNOTATE, subject);
    else
        browser_say(browser, "That is a call of this function");
}

static void follow(Browser *browser, AnnotateView *view)
{
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    if (!instruction)
        return;
    bool is_instruction = annotate_cursor_row(view)->kind == LISTED_INSTRUCTION;
    bool can_inline = instruction->inlined && browser->analysis->shape.inlining == INLINE_ON;
    if (is_instruction && instruction->jump != NO_INDEX) {
        vec_push(&view->jumps, (uint32_t)view->list.cursor);
        go_to_instruction(view, instruction->jump);
    } else if (instruction->callee && (is_instruction || !can_inline)) {
        open_function(browser, view, instruction->callee);
    } else if (is_instruction && instruction->target_name && instruction->flow != FLOW_NEXT) {
        browser_say(browser, "%s has no samples, so its code was not kept",
                    instruction->target_name);
    } else if (can_inline) {
        open_function(browser, view, instruction->inlined);
    } else {
        browser_say(browser, "No jump, call or inlined function here");
    }
}

static void vary(AnnotateView *view)
{
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    view->show = (view->show + 1) % SHOW_COUNT;
    lay_out(view);
    if (instruction)
        go_to_instruction(view, (size_t)(instruction - view->listing.instructions.items));
}

static bool act(Browser *browser, AnnotateView *view, Request request)
{
    switch (request) {
    case REQUEST_NEXT_SPOT:
    case REQUEST_PREVIOUS_SPOT:
    case REQUEST_HOT_PATH:
        step_spots(browser, view, request);
        return true;
    case REQUEST_OPEN:
    case REQUEST_RIGHT:
    case REQUEST_ANNOTATE:
        follow(browser, view);
        return true;
    case REQUEST_BACK:
    case REQUEST_LEFT:
        if (!view->jumps.count)
            return request == REQUEST_LEFT && browser_return(browser);
        list_jump(&view->list, view->jumps.items[--view->jumps.count]);
        return true;
    case REQUEST_DETAILS:
        if (!annotate_cursor_instruction(view))
            return false;
        annotate_show_details(browser, view);
        return true;
    case REQUEST_VARY:
        vary(view);
        return true;
    case REQUEST_SYNTAX:
        view->syntax = view->syntax == SYNTAX_ATT ? SYNTAX_INTEL : SYNTAX_ATT;
        enter(browser, view);
        return true;
    case REQUEST_THIS_PATH:
        view->this_path = !view->this_path;
        if (!browser->subject.node)
            browser_say(browser, "No call path is selected: open the function from the tree");
        enter(browser, view);
        return true;
    default:
        return scroll_sideways(&view->scroll, request);
    }
}

static bool handle(Browser *browser, void *state, Request request)
{
    remember_place(browser, state);
    return act(browser, state, request);
}

static void reshape(Browser *browser, void *state)
{
    if (browser->view == VIEW_ANNOTATE)
        remember_place(browser, state);
    if (browser->superseded) {
        AnnotateView *view = state;
        listing_release(&view->listing);
        code_store_free(view->store);
        view->store = NULL;
    }
}

static Subject subject(Browser *browser, void *state)
{
    const AnnotateView *view = state;
    Subject subject = browser->subject;
    const ListingRow *row = annotate_cursor_row(view);
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    uint32_t line = instruction ? instruction->line : NO_INDEX;
    if (row && row->kind == LISTED_LINE)
        line = row->index;
    if (line != NO_INDEX) {
        SourcePlace place = view->listing.lines.items[line].place;
        subject.file = code_store_file(view->store, place.file);
        subject.line = place.line;
    }
    subject.address = 0;
    return subject;
}

static void release(void *state)
{
    AnnotateView *view = state;
    listing_rows_free(&view->rows);
    listing_release(&view->listing);
    code_store_free(view->store);
    vec_free(&view->spots);
    vec_free(&view->jumps);
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const AnnotateView *view = state;
    SCOPED(listing_text_free) ListingText text = {0};
    listing_row_text(&view->listing, &view->rows.rows.items[at], &text);
    return browser_matches(browser, buffer_text(&text.text)) ||
           browser_matches(browser, buffer_text(&text.aside)) ||
           browser_matches(browser, buffer_text(&text.number));
}

static RowList rows(void *state)
{
    AnnotateView *view = state;
    return (RowList){&view->list, view->rows.rows.count, view->first_y};
}

static void write_rows(Browser *browser, void *state, Buffer *out)
{
    (void)browser;
    const AnnotateView *view = state;
    SCOPED(listing_text_free) ListingText text = {0};
    VEC_EACH (row, &view->rows.rows) {
        Amount amount = cost_total(listing_row_cost(&view->listing, row));
        listing_row_text(&view->listing, row, &text);
        if (amount.samples)
            buffer_format(out, "%5.1f%%", amount_percent(amount, cost_total(view->listing.cost)));
        buffer_format(out, "%*s %*s  %s%s%s\n", amount.samples ? 0 : 6, "", view->number_width,
                      buffer_text(&text.number), buffer_text(&text.text),
                      text.aside.length ? "  # " : "", buffer_text(&text.aside));
    }
}

const View annotate_view = {
    .name = "annotate",
    .title = "Annotate",
    .state_size = sizeof(AnnotateView),
    .hints = (const Hint[]){{REQUEST_NEXT_SPOT, "next hot"},
                            {REQUEST_OPEN, "follow"},
                            {REQUEST_VARY, "source/asm"},
                            {REQUEST_DETAILS, "chain"},
                            {REQUEST_THIS_PATH, "this path"},
                            {REQUEST_BACK, "back"},
                            {REQUEST_SYNTAX, "syntax"},
                            {REQUEST_EDIT, "edit"},
                            {0}},
    .enter = enter,
    .draw = annotate_draw,
    .handle = handle,
    .subject = subject,
    .release = release,
    .rows = rows,
    .matches = matches,
    .seek = row_list_seek,
    .describe = annotate_describe,
    .reshape = reshape,
    .write = write_rows,
};
