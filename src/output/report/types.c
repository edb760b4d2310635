#include "output/report/types.h"

#include "analysis/listing/type_ranking.h"

#include <inttypes.h>

enum {
    NAME_COLUMN = 28,
    USES_SHOWN = 3,
    SHORT_LAYOUT = 40, /* rows; a longer one shows only what is near samples */
};

void json_source_place(Json *json, SourcePlace place)
{
    json_string(json, "file", *place.file ? place.file : NULL);
    json_unsigned(json, "line", place.line);
}

static bool has_members(const LayoutRows *rows, const LayoutRow *row)
{
    const LayoutRow *next = row + 1, *end = rows->items + rows->count;
    next += next < end && next->kind == LAYOUT_CACHE_LINE;
    return next < end && next->field.depth > row->field.depth;
}

static void write_uses(const Page *page, const TypeRanking *ranking, const LayoutRow *row)
{
    SCOPED(arena_free) Arena names = {0};
    AUTO_VEC FieldUses uses = layout_uses(ranking, row->touches, row->touch_count, &names);
    for (size_t at = 0;
         at < MIN(uses.count, USES_SHOWN) && uses.items[at].touch->amount.weight >= page->least;
         at++) {
        const FieldUse *use = &uses.items[at];
        fprintf(page->out, "%*s%s in %s", 26 + 2 * (int)row->field.depth, "",
                percent_text(use->touch->amount, page->whole).text, use->function);
        if (use->place.line) {
            AUTO_BUFFER Buffer place = {0};
            source_place_describe(&place, use->place);
            fprintf(page->out, "  %s", buffer_text(&place));
        }
        fprintf(page->out, "  at %" PRIx64 "\n", use->address);
    }
}

static void write_layout_row(const Page *page, const LayoutRow *row)
{
    AUTO_BUFFER Buffer name = {0};
    layout_row_name(row, &name);
    if (row->kind == LAYOUT_CACHE_LINE) {
        fprintf(page->out, "%6s %#7" PRIx64 " %6s  ── %s ──\n", "", row->field.offset, "",
                name.data);
        return;
    }
    fprintf(page->out, "%6s %#7" PRIx64 " %6" PRIu64 "  %s",
            row->amount.samples ? percent_text(row->amount, page->whole).text : "",
            row->field.offset, row->field.size, name.data);
    if (*row->field.type)
        fprintf(page->out, "%*s  %s", MAX(0, NAME_COLUMN - (int)text_width(name.data)), "",
                row->field.type);
    fputc('\n', page->out);
}

static void write_layout(const Page *page, const TypeRanking *ranking, const RankedType *type)
{
    AUTO_VEC LayoutRows rows = layout_rows(ranking, type);
    const DataType *stored = ranked_type_row(ranking, type);
    fprintf(page->out, "\n%s%s%s, %s bytes\n%6s %7s %6s  %-*s  %s\n", stored->scope,
            *stored->scope ? "::" : "", stored->name, text_count(stored->size).text, "Share",
            "Offset", "Size", NAME_COLUMN, "Field", "Type");
    bool skipping = false;
    VEC_EACH (row, &rows) {
        bool is_last = row == &vec_last(&rows);
        bool is_shown = rows.count <= SHORT_LAYOUT || !page->least || row->amount.samples ||
                        (!is_last && row[1].amount.samples);
        if (!is_shown && !skipping)
            fprintf(page->out, "%23s...\n", "");
        skipping = !is_shown;
        if (is_shown)
            write_layout_row(page, row);
        if (row->amount.samples && !has_members(&rows, row))
            write_uses(page, ranking, row);
    }
}

static void write_text(const Page *page, const TypeRanking *ranking)
{
    AUTO_BUFFER Buffer summary = {0};
    type_ranking_summary(ranking, &summary);
    fprintf(page->out, "%s\n\n%6s %9s %8s  %s\n", summary.data, "Share", "Samples", "Size", "Type");
    Amount rest = {0};
    size_t rest_count = 0;
    VEC_EACH (type, &ranking->types) {
        if (type->type && type->amount.weight < page->least) {
            amount_add(&rest, type->amount);
            rest_count++;
            continue;
        }
        const DataType *stored = ranked_type_row(ranking, type);
        fprintf(page->out, "%6s %9s %8s  %s%s%s\n", percent_text(type->amount, page->whole).text,
                selection_samples_text(&page->analysis->selection, type->amount.samples).text,
                type->type ? text_count(stored->size).text : "", ranked_type_name(ranking, type),
                *stored->scope ? "  in " : "", stored->scope);
    }
    if (rest_count)
        fprintf(page->out, "%6s %9s %8s  (%zu more)\n", percent_text(rest, page->whole).text,
                selection_samples_text(&page->analysis->selection, rest.samples).text, "",
                rest_count);
    VEC_EACH (type, &ranking->types)
        if (type->type && type->amount.weight >= page->least)
            write_layout(page, ranking, type);
}

static void json_fields(const Page *page, const TypeRanking *ranking, const RankedType *type)
{
    Json *json = page->json;
    AUTO_VEC LayoutRows rows = layout_rows(ranking, type);
    json_open_array(json, "fields");
    VEC_EACH (row, &rows) {
        if (row->kind == LAYOUT_CACHE_LINE)
            continue;
        json_open_object(json, NULL);
        json_string(json, "name", row->kind == LAYOUT_HOLE ? NULL : row->field.name);
        json_string(json, "type", row->kind == LAYOUT_HOLE ? NULL : row->field.type);
        json_bool(json, "hole", row->kind == LAYOUT_HOLE);
        json_unsigned(json, "depth", row->field.depth);
        json_unsigned(json, "offset", row->field.offset);
        json_unsigned(json, "size", row->field.size);
        json_unsigned(json, "bits", row->field.bits);
        json_amount(json, "charged", &page->analysis->selection, row->amount, page->whole);
        json_close_object(json);
    }
    json_close_array(json);
}

static void json_uses(const Page *page, const TypeRanking *ranking, const RankedType *type)
{
    Json *json = page->json;
    SCOPED(arena_free) Arena names = {0};
    AUTO_VEC FieldUses uses = layout_uses(ranking, type->touches, type->touch_count, &names);
    json_open_array(json, "accesses");
    VEC_EACH (use, &uses) {
        json_open_object(json, NULL);
        json_string(json, "function", use->function);
        json_string(json, "module", page->analysis->profile->modules.items[use->module].path);
        json_address(json, "address", use->address);
        json_source_place(json, use->place);
        if (type->type) {
            json_unsigned(json, "offset", use->touch->offset);
            json_string(json, "field", use->field);
        }
        json_amount(json, "charged", &page->analysis->selection, use->touch->amount, page->whole);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_json(const Page *page, const TypeRanking *ranking)
{
    Json *json = page->json;
    const Selection *selection = &page->analysis->selection;
    json_bool(json, "precise", ranking->precise);
    json_amount(json, "memory", selection, ranking->memory, page->whole);
    json_amount(json, "typed", selection, ranking->known, page->whole);
    json_open_array(json, "types");
    VEC_EACH (type, &ranking->types) {
        if (type->amount.weight < page->least)
            continue;
        json_open_object(json, NULL);
        json_string(json, "name", type->type ? ranked_type_name(ranking, type) : NULL);
        json_amount(json, "charged", selection, type->amount, page->whole);
        if (type->type) {
            json_string(json, "scope", ranked_type_row(ranking, type)->scope);
            json_unsigned(json, "size", ranked_type_row(ranking, type)->size);
            json_fields(page, ranking, type);
        }
        json_uses(page, ranking, type);
        json_close_object(json);
    }
    json_close_array(json);
}

Error *write_types_view(const Page *page)
{
    AUTO_CODE_STORE CodeStore *store = NULL;
    TRY(code_store_open(page->analysis->profile, &store));
    SCOPED(type_ranking_free) TypeRanking ranking = type_ranking_new(page->analysis, store);
    if (page->json)
        write_json(page, &ranking);
    else
        write_text(page, &ranking);
    return code_store_check(store);
}
