#include "analysis/select/event.h"
#include "ui/browser/cells.h"
#include "ui/browser/column_cells.h"
#include "ui/views/annotate.h"
#include "ui/widgets/pane.h"

#include <inttypes.h>
#include <string.h>

enum {
    AMOUNT_WIDTH = 6,
    ASIDE_COLUMN = 40, /* from the start of the text */
    LEAST_ASIDE = 10,
};

static void draw_amount(Pen *pen, const Browser *browser, const Listing *listing, Amount amount)
{
    const Selection *selection = &browser->analysis->selection;
    double share = amount_percent(amount, cost_total(listing->cost)) / 100;
    if (!amount.samples)
        pen->x += AMOUNT_WIDTH;
    else if (browser->numbers == NUMBERS_SAMPLES && amount.samples < 100000)
        pen_right(pen, style_for_share(share),
                  selection_samples_text(selection, amount.samples).text, AMOUNT_WIDTH);
    else
        pen_percent(pen, share);
    pen->x++;
}

/* Without a row, it draws the headings. */
static void draw_numbers(Pen *pen, const Browser *browser, const Listing *listing,
                         const ListingRow *row)
{
    if (column_set_is(browser->analysis)) {
        Values values = listed_values(row ? listing_row_values(listing, row) : NULL);
        Values wholes = listed_values(listing->values);
        column_cells_draw(
            pen, browser,
            (CellRow){row ? &values : NULL, PART_TOTAL, false, wholes.total, &wholes});
    } else if (row) {
        Cost cost = listing_row_cost(listing, row);
        draw_amount(pen, browser, listing, cost.self);
        if (listing->cost.calls.samples)
            draw_amount(pen, browser, listing, cost.calls);
    } else {
        pen_text(pen, STYLE_HEADING, listing->cost.calls.samples ? "  Self  Calls  " : "  Self  ");
    }
}

static void draw_heading(const Browser *browser, const AnnotateView *view, Canvas canvas)
{
    const Listing *listing = &view->listing;
    const Selection *selection = &browser->analysis->selection;
    Amount total = cost_total(listing->cost);
    AUTO_BUFFER Buffer facts = {0};
    buffer_format(&facts, " · %s samples, %.1f%%%s",
                  selection_samples_text(selection, total.samples).text,
                  amount_percent(total, selection->sum), view->this_path ? " · this path" : "");
    Pen pen = pen_at(canvas, 1, 0);
    draw_numbers(&pen, browser, listing, NULL);
    pen_name(&pen, STYLE_TITLE, browser->analysis->labels.items[listing->label].name,
             MAX(LEAST_ASIDE, pen_room(&pen) - (int)text_width(facts.data)));
    pen_text(&pen, view->this_path ? STYLE_FILTER : STYLE_FAINT, facts.data);
}

static Style style_of(const AnnotateView *view, const ListingRow *row)
{
    Amount amount = cost_total(listing_row_cost(&view->listing, row));
    switch (row->kind) {
    case LISTED_COPY:
    case LISTED_FILE:
        return STYLE_HEADING;
    case LISTED_QUOTE:
    case LISTED_INLINE_QUOTE:
        return STYLE_MINE;
    case LISTED_GAP:
        return STYLE_FAINT;
    default:
        return amount_percent(amount, cost_total(view->listing.cost)) >= 5 ? STYLE_HOT
                                                                           : STYLE_PLAIN;
    }
}

static void draw_aside(Pen *pen, const ListingRow *row, const char *aside)
{
    static const char prefix[] = "data-type: ";
    int width = (int)text_width(aside);
    if (width > pen->canvas.width - pen->x - 2 && text_starts_with(aside, prefix)) {
        aside += strlen(prefix);
        width -= (int)strlen(prefix);
    }
    pen->x = MAX(pen->x + 2, MIN(ASIDE_COLUMN, pen->canvas.width - width));
    bool is_known = row->kind == LISTED_INSTRUCTION && !text_ends_with(aside, "unknown");
    if (pen_room(pen) >= MIN(width, LEAST_ASIDE))
        pen_fitted(pen, is_known ? STYLE_NOTE : STYLE_FAINT, aside, pen_room(pen), CUT_MIDDLE);
}

static void draw_row(const Browser *browser, const AnnotateView *view, Canvas canvas, size_t index,
                     ListingText *text)
{
    const Listing *listing = &view->listing;
    const ListingRow *row = &view->rows.rows.items[index];
    listing_row_text(listing, row, text);
    Pen pen = pen_at(canvas, 1, 0);
    if (row->kind != LISTED_COPY && row->kind != LISTED_FILE) {
        draw_numbers(&pen, browser, listing, row);
        pen_right(&pen, STYLE_FAINT, buffer_text(&text->number), view->number_width);
        pen.x++;
        AUTO_BUFFER Buffer arrows = {0};
        if (view->rows.of_instructions.count)
            listing_row_arrows(listing, row, &arrows);
        pen_text(&pen, STYLE_FAINT, buffer_text(&arrows));
        pen.x += row->kind == LISTED_INSTRUCTION ? 1 : 0;
    }
    int left = pen.x;
    pen = pen_at(canvas_part(canvas, left, 0, canvas.width - left, 1), -view->scroll, 0);
    pen_fitted(&pen, style_of(view, row), buffer_text(&text->text), pen.canvas.width - pen.x,
               row->kind == LISTED_FILE ? CUT_FRONT : CUT_END);
    int right = left + MAX(pen.x, 1);
    if (text->aside.length)
        draw_aside(&pen, row, text->aside.data);
    if (index == view->list.cursor)
        list_draw_cursor(canvas, 0, left, right);
}

/* The source line that the top rows come from, which stays in view when it has scrolled off. */
static size_t quote_above(const AnnotateView *view)
{
    size_t at = view->list.top;
    while (at > 0 && view->rows.rows.items[at].kind != LISTED_QUOTE &&
           view->rows.rows.items[at].kind != LISTED_COPY)
        at--;
    return at == view->list.top && at > 0 ? at - 1 : at;
}

void annotate_draw(Browser *browser, void *state, Canvas canvas)
{
    AnnotateView *view = state;
    if (!view->rows.rows.count) {
        draw_notice(canvas, view->listing.analysis ? "No samples with an address in this function"
                                                   : "Select a function to annotate");
        return;
    }
    draw_heading(browser, view, canvas_take_top(&canvas, 1));
    bool has_quotes = view->show == SHOW_BOTH && view->listing.lines.count;
    bool pins = has_quotes && canvas.height > 2 && view->rows.rows.count > (size_t)canvas.height;
    Canvas pinned = canvas_take_top(&canvas, pins);
    view->first_y = 1 + pins;
    list_fit(&view->list, view->rows.rows.count, canvas.height);
    SCOPED(listing_text_free) ListingText text = {0};
    size_t quote = quote_above(view);
    if (pins && quote < view->list.top)
        draw_row(browser, view, pinned, quote, &text);
    for (int y = 0; y < canvas.height && view->list.top + y < view->rows.rows.count; y++)
        draw_row(browser, view, canvas_part(canvas, 0, y, canvas.width, 1), view->list.top + y,
                 &text);
}

static void describe_row(const AnnotateView *view, const ListedInstruction *instruction,
                         Buffer *out)
{
    const Listing *listing = &view->listing;
    const Selection *selection = &listing->analysis->selection;
    const ListingRow *row = annotate_cursor_row(view);
    Amount amount = cost_total(listing_row_cost(listing, row));
    if (amount.samples)
        buffer_format(out, "%s samples", selection_samples_text(selection, amount.samples).text);
    bool blames_previous =
        instruction > listing->instructions.items && instruction[-1].charged.samples &&
        !event_is_exact(listing->analysis->profile, listing->analysis->selection.event);
    if (instruction->access && (row->kind == LISTED_INSTRUCTION || !blames_previous)) {
        buffer_format(out, "%sdata-type: ", out->length ? " · " : "");
        access_describe(listing->analysis->profile, instruction->access, out);
    }
    if (blames_previous && amount.samples) {
        buffer_add(out, " · after data-type: ");
        access_describe(listing->analysis->profile, instruction[-1].access, out);
    }
}

void annotate_describe(Browser *browser, void *state, Canvas canvas)
{
    (void)browser;
    const AnnotateView *view = state;
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    canvas = canvas_part(canvas, 1, 0, canvas.width - 1, canvas.height);
    if (view->listing.notices.count && canvas.height > 1) {
        Pen pen = pen_at(canvas_take_bottom(&canvas, 1), 0, 0);
        pen_fitted(&pen, STYLE_WARNING, view->listing.notices.items[0], pen_room(&pen), CUT_END);
    }
    if (!instruction)
        return;
    AUTO_BUFFER Buffer facts = {0}, chain = {0};
    describe_row(view, instruction, &facts);
    if (facts.length && canvas.height > 1) {
        Pen pen = pen_at(canvas_take_bottom(&canvas, 1), 0, 0);
        pen_fitted(&pen, STYLE_FAINT, facts.data, pen_room(&pen), CUT_MIDDLE);
    }
    /* Both ends of a long chain say more than its middle. */
    listing_describe_chain(instruction, &chain);
    const char *rest = buffer_text(&chain);
    for (int y = 0; y < canvas.height && *rest; y++) {
        Pen pen = pen_at(canvas, 0, y);
        size_t length = strlen(rest), fitting = text_prefix_for_width(rest, length, canvas.width);
        if (y + 1 == canvas.height) {
            pen_fitted(&pen, STYLE_PLAIN, rest, canvas.width, y ? CUT_FRONT : CUT_MIDDLE);
            break;
        }
        const char *space = fitting < length ? memrchr(rest, ' ', fitting) : NULL;
        fitting = space ? (size_t)(space - rest) + 1 : fitting;
        pen_text_n(&pen, STYLE_PLAIN, rest, fitting);
        rest += fitting;
    }
}

void annotate_show_details(Browser *browser, const AnnotateView *view)
{
    const ListedInstruction *instruction = annotate_cursor_instruction(view);
    AUTO_DOCUMENT Document document = {0};
    AUTO_BUFFER Buffer text = {0};
    describe_row(view, instruction, &text);
    if (text.length)
        document_text(&document, STYLE_PLAIN, text.data);
    document_heading(&document, "Inline chain, innermost first");
    SourcePlace place = instruction->place;
    for (const InlineCall *call = instruction->chain; call;
         place = call->call, call = call->outer) {
        buffer_truncate(&text, 0);
        buffer_add(&text, call->name);
        if (place.line) {
            buffer_add(&text, "  ");
            source_place_describe(&text, place);
        }
        document_text(&document, STYLE_PLAIN, text.data);
        const char *source = listing_source_text(&view->listing, instruction->module, place);
        if (!source)
            continue;
        buffer_truncate(&text, 0);
        buffer_format(&text, "    %s", source + strspn(source, " "));
        document_text(&document, STYLE_FAINT, text.data);
    }
    if (view->listing.notices.count)
        document_heading(&document, "Notes");
    VEC_EACH (notice, &view->listing.notices)
        document_text(&document, STYLE_WARNING, *notice);
    buffer_truncate(&text, 0);
    buffer_format(&text, "%" PRIx64 "  %s", instruction->address,
                  instruction->text ? instruction->text : "");
    pane_show(&browser->screen, text.data, &document);
}
