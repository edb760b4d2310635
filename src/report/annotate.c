#include "report/annotate.h"

#include "base/memory.h"
#include "report/page.h"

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
} Sheet;

static void write_heading(const Sheet *sheet)
{
    const Listing *listing = sheet->listing;
    const Analysis *analysis = listing->analysis;
    const Selection *selection = &analysis->selection;
    const Label *label = &analysis->labels.items[listing->label];
    const Function *function = &analysis->profile->functions.items[label->function];
    fputs(label->name, sheet->out);
    write_place(sheet->out, analysis->profile, label->module, function->file, function->line);
    fprintf(sheet->out, "\n%s samples of %s, %s of all: %s in its own and inlined code, ",
            selection_samples_text(selection, sheet->whole.samples).text,
            analysis->profile->events.items[selection->event].name,
            percent_text(sheet->whole, selection->sum).text,
            selection_samples_text(selection, listing->cost.self.samples).text);
    fprintf(sheet->out, "%s in calls\n",
            selection_samples_text(selection, listing->cost.calls.samples).text);
    VEC_EACH (notice, &listing->notices)
        fprintf(sheet->out, "note: %s\n", *notice);
    fprintf(sheet->out, "\n%8s %6s%s\n", "Samples", "Self", sheet->has_calls ? "  Calls" : "");
}

static void add_share(Sheet *sheet, Amount amount)
{
    buffer_format(&sheet->line, " %6s",
                  amount.samples ? percent_text(amount, sheet->whole).text : "");
}

/* Beside an inlined instruction that has samples, unless the last such had the same chain. */
static void add_chain(Sheet *sheet, const ListedInstruction *instruction, Buffer *aside)
{
    const ListedInstruction *last = sheet->last_chained;
    if (!cost_total(instruction->cost).samples)
        return;
    sheet->last_chained = instruction;
    if (!instruction->chain->outer ||
        (last && last->chain == instruction->chain && last->place.line == instruction->place.line))
        return;
    buffer_add(aside, aside->length ? "  # inlined: " : "inlined: ");
    listing_describe_chain(instruction, aside);
}

static void write_row(Sheet *sheet, const ListingRow *row)
{
    const Listing *listing = sheet->listing;
    Buffer *line = &sheet->line;
    Cost cost = listing_row_cost(listing, row);
    listing_row_text(listing, row, &sheet->text);
    const char *text = buffer_text(&sheet->text.text);
    if (row->kind == LISTED_COPY || row->kind == LISTED_FILE) {
        fprintf(sheet->out, "%s%s\n", row->index ? "\n" : "", text);
        return;
    }
    buffer_truncate(line, 0);
    buffer_format(
        line, "%8s",
        cost.self.samples
            ? selection_samples_text(&listing->analysis->selection, cost.self.samples).text
            : "");
    add_share(sheet, cost.self);
    if (sheet->has_calls)
        add_share(sheet, cost.calls);
    buffer_format(line, "  %*s%c ", sheet->number_width, buffer_text(&sheet->text.number),
                  row->kind == LISTED_INSTRUCTION ? ':' : ' ');
    if (sheet->has_arrows)
        listing_row_arrows(listing, row, line);
    if (row->kind == LISTED_INSTRUCTION)
        add_chain(sheet, listing_row_instruction(listing, row), &sheet->text.aside);
    buffer_format(line, "%s%s",
                  row->kind == LISTED_INSTRUCTION ? "   "
                  : sheet->has_arrows             ? " "
                                                  : "",
                  text);
    if (sheet->text.aside.length)
        buffer_format(line, "%*s  # %s", MAX(0, ASIDE_COLUMN - (int)text_width(text)), "",
                      sheet->text.aside.data);
    while (line->length && line->data[line->length - 1] == ' ')
        buffer_truncate(line, line->length - 1);
    fprintf(sheet->out, "%s\n", buffer_text(line));
}

/* By row: whether it is near a sample. */
static bool *choose_rows(const Listing *listing, const ListingRows *rows, uint32_t context)
{
    size_t count = rows->rows.count, marked = 0;
    bool *shown = NEW_ARRAY(bool, count);
    for (size_t at = 0; at < count; at++) {
        const ListingRow *row = &rows->rows.items[at];
        shown[at] |= context == CONTEXT_ALL || row->kind == LISTED_COPY || row->kind == LISTED_FILE;
        if (!cost_total(listing_row_cost(listing, row)).samples)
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
    Sheet sheet = {out,
                   listing,
                   cost_total(listing->cost),
                   listing->cost.calls.samples > 0,
                   rows.of_instructions.count > 0,
                   .number_width = listing_number_width(listing, &rows)};
    write_heading(&sheet);
    AUTO_FREE bool *shown = choose_rows(listing, &rows, context);
    for (size_t at = 0; at < rows.rows.count; at++) {
        if (shown[at])
            write_row(&sheet, &rows.rows.items[at]);
        else if (!at || shown[at - 1])
            write_row(&sheet, &(ListingRow){.kind = LISTED_GAP});
    }
    listing_text_free(&sheet.text);
    buffer_free(&sheet.line);
}
