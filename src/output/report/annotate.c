#include "output/report/annotate.h"

#include "base/memory.h"
#include "output/report/column_cells.h"

#include <inttypes.h>

enum {
    ASIDE_COLUMN = 40
};

typedef struct {
    FILE *out;
    const Listing *listing;
    Amount whole;
    bool has_calls, has_arrows;
    int number_width;
    ListingText text;
    Buffer line;
    const ListedInstruction *last_chained;
} Printer;

static void write_heading(const Printer *printer)
{
    const Listing *listing = printer->listing;
    const Analysis *analysis = listing->analysis;
    const Selection *selection = &analysis->selection;
    const Label *label = &analysis->labels.items[listing->label];
    const Function *function = &analysis->profile->functions.items[label->function];
    fputs(label->name, printer->out);
    write_place(printer->out, analysis->profile, label->module, function->file, function->line);
    fprintf(printer->out, "\n%s samples of %s, %s of all: %s in its own and inlined code, ",
            selection_samples_text(selection, printer->whole.samples).text, selection->name,
            percent_text(printer->whole, selection->sum).text,
            selection_samples_text(selection, listing->cost.self.samples).text);
    fprintf(printer->out, "%s in calls\n",
            selection_samples_text(selection, listing->cost.calls.samples).text);
    VEC_EACH (notice, &listing->notices)
        fprintf(printer->out, "note: %s\n", *notice);
    if (column_set_is(analysis)) {
        AUTO_BUFFER Buffer lines = {0};
        column_cells_describe(analysis, PART_TOTAL, &lines);
        buffer_add(&lines, "each is a share of this function's\n\n");
        column_cells_head(analysis, &lines);
        fprintf(printer->out, "%s\n", buffer_text(&lines));
        return;
    }
    fprintf(printer->out, "\n%8s %6s%s\n", "Samples", "Self", printer->has_calls ? "  Calls" : "");
}

static void add_share(Printer *printer, Amount amount)
{
    buffer_format(&printer->line, " %6s",
                  amount.samples ? percent_text(amount, printer->whole).text : "");
}

static void add_numbers(Printer *printer, const ListingRow *row)
{
    const Listing *listing = printer->listing;
    Buffer *line = &printer->line;
    if (column_set_is(listing->analysis)) {
        Values values = listed_values(listing_row_values(listing, row));
        Values wholes = listed_values(listing->values);
        column_cells_add(listing->analysis, &values, PART_TOTAL, (Wholes){wholes.total, &wholes},
                         false, line);
        return;
    }
    Cost cost = listing_row_cost(listing, row);
    buffer_format(
        line, "%8s",
        cost.self.samples
            ? selection_samples_text(&listing->analysis->selection, cost.self.samples).text
            : "");
    add_share(printer, cost.self);
    if (printer->has_calls)
        add_share(printer, cost.calls);
}

/* Beside an inlined instruction that has samples, unless the last such had the same chain. */
static void add_chain(Printer *printer, const ListedInstruction *instruction, Buffer *aside)
{
    const ListedInstruction *last = printer->last_chained;
    if (!cost_total(instruction->cost).samples)
        return;
    printer->last_chained = instruction;
    if (!instruction->chain->outer ||
        (last && last->chain == instruction->chain && last->place.line == instruction->place.line))
        return;
    buffer_add(aside, aside->length ? "  # inlined: " : "inlined: ");
    listing_describe_chain(instruction, aside);
}

static void write_row(Printer *printer, const ListingRow *row)
{
    const Listing *listing = printer->listing;
    Buffer *line = &printer->line;
    listing_row_text(listing, row, &printer->text);
    const char *text = buffer_text(&printer->text.text);
    if (row->kind == LISTED_COPY || row->kind == LISTED_FILE) {
        fprintf(printer->out, "%s%s\n", row->index ? "\n" : "", text);
        return;
    }
    buffer_truncate(line, 0);
    add_numbers(printer, row);
    buffer_format(line, "  %*s%c ", printer->number_width, buffer_text(&printer->text.number),
                  row->kind == LISTED_INSTRUCTION ? ':' : ' ');
    if (printer->has_arrows)
        listing_row_arrows(listing, row, line);
    if (row->kind == LISTED_INSTRUCTION)
        add_chain(printer, listing_row_instruction(listing, row), &printer->text.aside);
    buffer_format(line, "%s%s",
                  row->kind == LISTED_INSTRUCTION ? "   "
                  : printer->has_arrows           ? " "
                                                  : "",
                  text);
    if (printer->text.aside.length)
        buffer_format(line, "%*s  # %s", MAX(0, ASIDE_COLUMN - (int)text_width(text)), "",
                      printer->text.aside.data);
    while (line->length && line->data[line->length - 1] == ' ')
        buffer_truncate(line, line->length - 1);
    fprintf(printer->out, "%s\n", buffer_text(line));
}

/* By row: whether it is near a sample or a recorded branch. */
static bool *choose_rows(const Listing *listing, const ListingRows *rows, uint32_t context)
{
    size_t count = rows->rows.count, marked = 0;
    bool *shown = NEW_ARRAY(bool, count);
    for (size_t at = 0; at < count; at++) {
        const ListingRow *row = &rows->rows.items[at];
        shown[at] |= context == CONTEXT_ALL || row->kind == LISTED_COPY || row->kind == LISTED_FILE;
        if (!cost_total(listing_row_cost(listing, row)).samples &&
            !listing_row_values(listing, row) && !listing_row_branches(listing, row).taken)
            continue;
        for (marked = MAX(marked, at - MIN(at, context)); marked < count && marked <= at + context;
             marked++)
            shown[marked] = true;
    }
    return shown;
}

void report_annotate_text(FILE *out, const Listing *listing, ListingShow show, uint32_t context)
{
    SCOPED(listing_rows_free) ListingRows rows = listing_rows(listing, show);
    Printer printer = {out,
                       listing,
                       cost_total(listing->cost),
                       listing->cost.calls.samples > 0,
                       rows.of_instructions.count > 0,
                       .number_width = listing_number_width(listing, &rows)};
    write_heading(&printer);
    AUTO_FREE bool *shown = choose_rows(listing, &rows, context);
    for (size_t at = 0; at < rows.rows.count; at++) {
        if (shown[at])
            write_row(&printer, &rows.rows.items[at]);
        else if (!at || shown[at - 1])
            write_row(&printer, &(ListingRow){.kind = LISTED_GAP});
    }
    listing_text_free(&printer.text);
    buffer_free(&printer.line);
}
