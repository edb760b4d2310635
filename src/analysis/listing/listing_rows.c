#include "analysis/listing/listing_rows.h"

#include "names/origin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_ARROW = 150,
    MNEMONIC_WIDTH = 6
};
enum {
    LANE_UP = 1,
    LANE_DOWN = 2,
    LANE_RIGHT = 4,
    LANE_LEFT = 8
};

typedef struct {
    uint32_t from, to; /* rows */
} Arrow;

typedef struct {
    const InlineCall *call; /* NULL if there is none */
    SourcePlace place;
} InlinePlace;

static void add_row(ListingRows *rows, ListingRowKind kind, uint32_t index)
{
    vec_push(&rows->rows, (ListingRow){.kind = kind, .index = index});
}

static void add_source_rows(const Listing *listing, ListingRows *rows)
{
    for (uint32_t at = 0; at < listing->lines.count; at++) {
        const ListedLine *line = &listing->lines.items[at];
        if (!at || strcmp(line[-1].place.file, line->place.file) != 0)
            add_row(rows, LISTED_FILE, at);
        else if (line[-1].place.line + 1 != line->place.line && line->text)
            add_row(rows, LISTED_GAP, 0);
        add_row(rows, LISTED_LINE, at);
    }
}

/* The deepest inlined line that is no more library code than the subject is. The layers below it
 * change with nearly every instruction, and would drown the listing. */
static InlinePlace quoted_inline_place(const Listing *listing, const ListedInstruction *instruction)
{
    const Label *labels = listing->analysis->labels.items;
    SourcePlace place = instruction->place;
    for (const InlineCall *call = instruction->chain; call->outer && !call->is_subject;
         call = call->outer) {
        Origin origin =
            call->label ? labels[call->label].origin : names_origin(NULL, place.file, call->name);
        if (place.line && (origin == ORIGIN_MINE || (labels[listing->label].origin != ORIGIN_MINE &&
                                                     call->outer->is_subject)))
            return (InlinePlace){call, place};
        place = call->call;
    }
    return (InlinePlace){0};
}

static void add_copy_rows(const Listing *listing, const ListedCopy *copy, bool quotes,
                          ListingRows *rows)
{
    uint32_t line = NO_INDEX;
    InlinePlace inner = {0};
    for (uint32_t at = copy->first; at < copy->first + copy->count; at++) {
        const ListedInstruction *instruction = &listing->instructions.items[at];
        if (at > copy->first && copy->has_code &&
            instruction[-1].address + instruction[-1].length != instruction->address)
            add_row(rows, LISTED_GAP, 0);
        if (quotes && instruction->line != NO_INDEX) {
            InlinePlace now = quoted_inline_place(listing, instruction);
            bool back_in_subject = inner.call && !now.call;
            if (instruction->line != line || back_in_subject)
                add_row(rows, LISTED_QUOTE, at);
            if (now.call && (instruction->line != line || now.call != inner.call ||
                             now.place.line != inner.place.line))
                add_row(rows, LISTED_INLINE_QUOTE, at);
            line = instruction->line;
            inner = now;
        }
        vec_push(&rows->of_instructions, (uint32_t)rows->rows.count);
        add_row(rows, LISTED_INSTRUCTION, at);
    }
}

static uint32_t arrow_length(const Arrow *arrow)
{
    return MAX(arrow->from, arrow->to) - MIN(arrow->from, arrow->to);
}

/* Loops first, since they say most; then short jumps. */
static int compare_arrows(const void *left, const void *right)
{
    const Arrow *a = left, *b = right;
    if ((a->to < a->from) != (b->to < b->from))
        return a->to < a->from ? -1 : 1;
    return arrow_length(a) != arrow_length(b) ? COMPARE(arrow_length(a), arrow_length(b))
                                              : COMPARE(a->from, b->from);
}

static void draw_arrow(ListingRow *rows, Arrow arrow)
{
    uint32_t top = MIN(arrow.from, arrow.to), bottom = MAX(arrow.from, arrow.to);
    for (int lane = ARROW_LANES - 1; lane >= 0; lane--) {
        uint32_t row = top;
        while (row <= bottom && !(rows[row].lanes[lane] & (LANE_UP | LANE_DOWN)))
            row++;
        if (row <= bottom)
            continue;
        for (row = top; row <= bottom; row++)
            rows[row].lanes[lane] |= (row > top ? LANE_UP : 0) | (row < bottom ? LANE_DOWN : 0);
        for (int right = lane; right < ARROW_LANES; right++) {
            rows[top].lanes[right] |= LANE_RIGHT | (right > lane ? LANE_LEFT : 0);
            rows[bottom].lanes[right] |= LANE_RIGHT | (right > lane ? LANE_LEFT : 0);
        }
        return;
    }
}

static void add_arrows(const Listing *listing, ListingRows *rows)
{
    AUTO_VEC VEC(Arrow) arrows = {0};
    for (size_t at = 0; at < rows->of_instructions.count; at++) {
        uint32_t jump = listing->instructions.items[at].jump;
        if (jump == NO_INDEX)
            continue;
        Arrow arrow = {rows->of_instructions.items[at], rows->of_instructions.items[jump]};
        rows->rows.items[arrow.to].is_target = true;
        if (arrow.from != arrow.to && arrow_length(&arrow) <= LONGEST_ARROW)
            vec_push(&arrows, arrow);
    }
    vec_sort(&arrows, compare_arrows);
    VEC_EACH (arrow, &arrows)
        draw_arrow(rows->rows.items, *arrow);
}

ListingRows listing_rows(const Listing *listing, ListingShow show)
{
    ListingRows rows = {0};
    if (show == SHOW_SOURCE && listing->lines.count) {
        add_source_rows(listing, &rows);
        return rows;
    }
    for (uint32_t at = 0; at < listing->copies.count; at++) {
        const ListedCopy *copy = &listing->copies.items[at];
        if (listing->copies.count > 1 || !copy->host->is_subject)
            add_row(&rows, LISTED_COPY, at);
        add_copy_rows(listing, copy, show == SHOW_BOTH, &rows);
    }
    add_arrows(listing, &rows);
    return rows;
}

void listing_rows_free(ListingRows *rows)
{
    vec_free(&rows->rows);
    vec_free(&rows->of_instructions);
}

Cost listing_row_cost(const Listing *listing, const ListingRow *row)
{
    if (row->kind == LISTED_LINE)
        return listing->lines.items[row->index].cost;
    return row->kind == LISTED_INSTRUCTION ? listing->instructions.items[row->index].cost
                                           : (Cost){0};
}

const Value *listing_row_values(const Listing *listing, const ListingRow *row)
{
    if (row->kind == LISTED_LINE)
        return listing->lines.items[row->index].values;
    return row->kind == LISTED_INSTRUCTION ? listing->instructions.items[row->index].values : NULL;
}

BranchCounts listing_row_branches(const Listing *listing, const ListingRow *row)
{
    if (row->kind == LISTED_LINE)
        return listing->lines.items[row->index].branches;
    return row->kind == LISTED_INSTRUCTION ? listing->instructions.items[row->index].branch
                                           : (BranchCounts){0};
}

const ListedInstruction *listing_row_instruction(const Listing *listing, const ListingRow *row)
{
    uint32_t index =
        row->kind == LISTED_LINE ? listing->lines.items[row->index].hottest : row->index;
    bool has_one = row->kind != LISTED_COPY && row->kind != LISTED_FILE && row->kind != LISTED_GAP;
    return has_one && index != NO_INDEX ? &listing->instructions.items[index] : NULL;
}

void listing_row_arrows(const Listing *listing, const ListingRow *row, Buffer *out)
{
    static const char *const lines[16] = {" ", "│", "│", "│", "─", "└", "┌", "├",
                                          "─", "┘", "┐", "┤", "─", "┴", "┬", "┼"};

    for (int lane = 0; lane < ARROW_LANES; lane++)
        buffer_add(out, lines[row->lanes[lane]]);
    uint32_t jump =
        row->kind == LISTED_INSTRUCTION ? listing->instructions.items[row->index].jump : NO_INDEX;
    if (row->is_target)
        buffer_add(out, "→");
    else if (jump != NO_INDEX && jump <= row->index)
        buffer_add(out, "↑");
    else
        buffer_add(out, jump == NO_INDEX ? " " : "↓");
}

static void describe_instruction(const Listing *listing, const ListedInstruction *instruction,
                                 ListingText *text)
{
    buffer_format(&text->number, "%" PRIx64, instruction->address);
    const char *words = instruction->text                ? instruction->text
                        : instruction->flow == FLOW_CALL ? "(return)"
                                                         : "";
    int mnemonic = (int)strcspn(words, " ");
    if (words[mnemonic])
        buffer_format(&text->text, "%-*.*s", MNEMONIC_WIDTH, mnemonic, words);
    buffer_add(&text->text, words[mnemonic] ? words + mnemonic : words);
    if (instruction->target_name)
        buffer_format(&text->text, instruction->target ? " <%s>" : " (sampled in %s)",
                      instruction->target_name);
    if (instruction->access) {
        buffer_add(&text->aside, "data-type: ");
        access_describe(listing->analysis->profile, instruction->access, &text->aside);
    }
}

static void describe_line(const char *source, SourcePlace place, bool trim, ListingText *text)
{
    buffer_format(&text->number, "%" PRIu32, place.line);
    if (source)
        buffer_add(&text->text, source + (trim ? strspn(source, " ") : 0));
    else
        source_place_describe(&text->text, place);
}

static void describe_copy(const Listing *listing, const ListedCopy *copy, ListingText *text)
{
    buffer_format(&text->text, "%s %s: %.1f%%", copy->host->is_subject ? "Code of" : "Inlined into",
                  copy->host->name,
                  amount_percent(cost_total(copy->cost), cost_total(listing->cost)));
}

static void describe_branches(const Listing *listing, BranchCounts counts, Buffer *aside)
{
    if (!counts.taken)
        return;
    buffer_format(aside, "%s%s taken", aside->length ? "; " : "", text_count(counts.taken).text);
    if (listing->has_predictions)
        buffer_format(aside, ", %s mispredicted", text_count(counts.mispredicted).text);
}

void listing_row_text(const Listing *listing, const ListingRow *row, ListingText *text)
{
    buffer_truncate(&text->number, 0);
    buffer_truncate(&text->text, 0);
    buffer_truncate(&text->aside, 0);
    const ListedInstruction *instruction = listing_row_instruction(listing, row);
    if (row->kind == LISTED_COPY) {
        describe_copy(listing, &listing->copies.items[row->index], text);
    } else if (row->kind == LISTED_FILE) {
        buffer_add(&text->text, listing->lines.items[row->index].place.file);
    } else if (row->kind == LISTED_GAP) {
        buffer_add(&text->text, "...");
    } else if (row->kind == LISTED_INSTRUCTION) {
        describe_instruction(listing, instruction, text);
    } else if (row->kind == LISTED_INLINE_QUOTE) {
        InlinePlace inner = quoted_inline_place(listing, instruction);
        buffer_add(&text->text, "  ");
        describe_line(listing_source_text(listing, instruction->module, inner.place), inner.place,
                      true, text);
        buffer_format(&text->aside, "in %s", inner.call->name);
    } else {
        const ListedLine *line =
            &listing->lines.items[row->kind == LISTED_LINE ? row->index : instruction->line];
        describe_line(line->text, line->place, row->kind == LISTED_QUOTE, text);
    }
    describe_branches(listing, listing_row_branches(listing, row), &text->aside);
}

void listing_text_free(ListingText *text)
{
    buffer_free(&text->number);
    buffer_free(&text->text);
    buffer_free(&text->aside);
}

int listing_number_width(const Listing *listing, const ListingRows *rows)
{
    uint64_t address = 0;
    uint32_t line = 0;
    for (size_t at = 0; at < rows->of_instructions.count; at++) {
        address = MAX(address, listing->instructions.items[at].address);
        line = MAX(line, listing->instructions.items[at].place.line);
    }
    VEC_EACH (each, &listing->lines)
        line = MAX(line, each->place.line);
    int address_width = snprintf(NULL, 0, "%" PRIx64, address),
        line_width = snprintf(NULL, 0, "%" PRIu32, line);
    return MAX(address_width, line_width);
}

void listing_describe_chain(const ListedInstruction *instruction, Buffer *out)
{
    SourcePlace place = instruction->place;
    for (const InlineCall *call = instruction->chain; call; call = call->outer) {
        buffer_format(out, "%s%s", call == instruction->chain ? "" : " < ", call->name);
        if (*place.file && place.line) {
            buffer_add_char(out, ' ');
            source_place_describe(out, place);
        }
        place = call->call;
    }
}
