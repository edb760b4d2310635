#include "output/report/memory.h"

#include "analysis/memory/memory_sheet.h"

static void write_text(const Page *page, const MemoryUse *use)
{
    SCOPED(memory_sheet_free) MemorySheet sheet = memory_sheet_new(use);
    if (page->request->function)
        fprintf(page->out, "# the samples in %s itself\n",
                page->analysis->labels.items[page->request->function].name);
    if (*sheet.caption)
        fprintf(page->out, "%s\n", sheet.caption);
    VEC_EACH (row, &sheet.rows) {
        NumberText share = {""}, samples = {""}, latency = {""};
        if (row->kind == SHEET_HEADING) {
            fputc('\n', page->out);
            share = (NumberText){"Share"};
            samples = (NumberText){"Samples"};
            latency = (NumberText){"Latency"};
        } else if (row->kind != SHEET_REMARK) {
            share = percent_text(row->cell.amount, page->whole);
            samples = selection_samples_text(&page->analysis->selection, row->cell.amount.samples);
            latency = memory_latency_text(row->cell);
        }
        fprintf(page->out, "%6s %9s", share.text, samples.text);
        if (sheet.has_latency)
            fprintf(page->out, " %8s", latency.text);
        fprintf(page->out, "  %s%s\n", row->kind >= SHEET_PART ? "  " : "", row->text);
    }
}

static void json_cell(const Page *page, MemoryCell cell)
{
    json_scaled(page->json, "samples", cell.amount.samples, page->analysis->selection.scale);
    json_scaled(page->json, "weight", cell.amount.weight, page->analysis->selection.scale);
    json_real(page->json, "percent", amount_percent(cell.amount, page->whole));
    json_unsigned(page->json, "latency", cell.latency);
}

static void json_levels(const Page *page, const MemorySums *sums)
{
    json_open_array(page->json, "levels");
    for (MemoryLevel level = MEMORY_L1; level < MEMORY_LEVEL_COUNT; level++) {
        if (!sums->levels[level].amount.samples)
            continue;
        json_open_object(page->json, NULL);
        json_string(page->json, "name", memory_level_name(level));
        json_cell(page, sums->levels[level]);
        json_close_object(page->json);
    }
    json_close_array(page->json);
}

static void json_site(const Page *page, const CostSite *site)
{
    json_string(page->json, "function",
                site->label ? page->analysis->labels.items[site->label].name : NULL);
    json_place(page->json, page->analysis->profile, site->module, site->file, site->line);
}

static void json_row(const Page *page, MemoryTable table, const MemoryRow *row)
{
    Json *json = page->json;
    json_open_object(json, NULL);
    json_string(json, "name", row->name);
    json_cell(page, row->sums.all);
    json_levels(page, &row->sums);
    if (table >= MEMORY_BY_FUNCTION) {
        json_place(json, page->analysis->profile, row->place.module, row->place.file,
                   row->place.line);
    } else {
        json_string(json, "path", *row->path ? row->path : NULL);
        json_open_array(json, "sites");
        VEC_EACH (site, &row->sites) {
            if (site != row->sites.items && site->amount.weight < page->least)
                break;
            json_open_object(json, NULL);
            json_site(page, site);
            json_amount(json, "total", &page->analysis->selection, site->amount, page->whole);
            json_close_object(json);
        }
        json_close_array(json);
    }
    json_close_object(json);
}

static void json_field(const Page *page, const LineField *field)
{
    Json *json = page->json;
    json_open_object(json, NULL);
    json_string(json, "name", *field->name ? field->name : NULL);
    json_unsigned(json, "offset", field->offset);
    json_unsigned(json, "size", field->size);
    json_bool(json, "written", field->is_written);
    json_open_array(json, "threads");
    VEC_EACH (thread, &field->threads)
        json_unsigned(json, NULL, page->analysis->profile->threads.items[*thread].tid);
    json_close_array(json);
    json_cell(page, (MemoryCell){field->amount, field->latency});
    json_site(page, &field->site);
    json_close_object(json);
}

static void json_shared_line(const Page *page, const SharedLine *line)
{
    Json *json = page->json;
    json_open_object(json, NULL);
    if (line->address)
        json_address(json, "address", line->address);
    else
        json_string(json, "address", NULL);
    json_string(json, "sharing", sharing_name(line->sharing));
    json_cell(page, (MemoryCell){line->amount, line->latency});
    json_open_array(json, "fields");
    VEC_EACH (field, &line->fields)
        json_field(page, field);
    json_close_array(json);
    json_close_object(json);
}

static void write_json(const Page *page, const MemoryUse *use)
{
    static const char *const keys[MEMORY_TABLE_COUNT] = {"variables", "fields", "mappings",
                                                         "functions", "lines"};
    Json *json = page->json;
    json_bool(json, "estimated", use->is_estimated);
    json_levels(page, &use->sums);
    json_open_array(json, "cache_lines");
    VEC_EACH (line, &use->shared.lines)
        if (line->amount.weight >= page->least)
            json_shared_line(page, line);
    json_close_array(json);
    for (MemoryTable table = 0; table < MEMORY_TABLE_COUNT; table++) {
        json_open_array(json, keys[table]);
        VEC_EACH (row, &use->tables[table])
            if (row->sums.all.amount.weight >= page->least)
                json_row(page, table, row);
        json_close_array(json);
    }
}

Error *write_memory_view(const Page *page)
{
    SCOPED(memory_use_free) MemoryUse use = {0};
    TRY(memory_use_collect(page->analysis, page->request->function, page->least, &use));
    (page->json ? write_json : write_text)(page, &use);
    return NULL;
}
