#include "analysis/memory/memory_sheet.h"

#include "profile/wall.h"

#include <inttypes.h>

enum {
    SITES_SHOWN = 3
};

typedef struct {
    const MemoryUse *use;
    MemorySheet sheet;
    Buffer text; /* of the next row */
} Writer;

static void add_row(Writer *writer, SheetRow row)
{
    row.text = row.text ? row.text : arena_string(&writer->sheet.texts, buffer_text(&writer->text));
    buffer_truncate(&writer->text, 0);
    vec_push(&writer->sheet.rows, row);
}

static void add_heading(Writer *writer, const char *title)
{
    buffer_format(&writer->text, "%s%s", title, writer->use->is_estimated ? " (estimated)" : "");
    add_row(writer, (SheetRow){.kind = SHEET_HEADING});
}

static void add_rest(Writer *writer, size_t count, MemoryCell rest)
{
    if (!count)
        return;
    buffer_format(&writer->text, "(%s more)", text_count(count).text);
    add_row(writer, (SheetRow){.kind = SHEET_ITEM, .cell = rest});
}

static void add_levels(Writer *writer)
{
    const MemorySums *sums = &writer->use->sums;
    if (sums->levels[MEMORY_NONE].amount.samples == sums->all.amount.samples)
        return;
    add_heading(writer, "Served by");
    for (MemoryLevel level = MEMORY_L1; level < MEMORY_LEVEL_COUNT; level++)
        if (sums->levels[level].amount.samples)
            add_row(writer, (SheetRow){.kind = SHEET_ITEM,
                                       .cell = sums->levels[level],
                                       .text = memory_level_name(level)});
}

static void add_field(Writer *writer, const LineField *field)
{
    const Analysis *analysis = writer->use->analysis;
    const Thread *thread = &analysis->profile->threads.items[field->threads.items[0]];
    SheetRow row = {SHEET_PART, {field->amount, field->latency}, NULL, field->site, field->address};
    buffer_format(&writer->text, "+%-2u %s%s%s by ", field->offset, field->name,
                  *field->name ? ", " : "", field->is_written ? "written" : "read");
    if (field->threads.count > 1)
        buffer_format(&writer->text, "%zu threads", field->threads.count);
    else
        buffer_format(&writer->text, "%s (%u)", thread->name, thread->tid);
    add_row(writer, row);
    buffer_add(&writer->text, "    in ");
    access_site_describe(analysis, &field->site, "  ", &writer->text);
    row.kind = SHEET_REMARK;
    add_row(writer, row);
}

static void add_shared_lines(Writer *writer)
{
    const MemoryUse *use = writer->use;
    if (use->shared.lines.count)
        add_heading(writer, "Cache lines that threads share");
    MemoryCell rest = {0};
    size_t rest_count = 0;
    VEC_EACH (line, &use->shared.lines) {
        if (line->amount.weight < use->least) {
            rest_count++;
            amount_add(&rest.amount, line->amount);
            rest.latency += line->latency;
            continue;
        }
        if (line->sharing == SHARING_UNKNOWN)
            buffer_format(&writer->text, "%zu threads, no write sampled", line->threads);
        else
            buffer_format(&writer->text, "%s sharing among %zu threads",
                          sharing_name(line->sharing), line->threads);
        if (line->address)
            buffer_format(&writer->text, ", at %#" PRIx64, line->address);
        add_row(writer, (SheetRow){.kind = SHEET_ITEM, .cell = {line->amount, line->latency}});
        VEC_EACH (field, &line->fields)
            add_field(writer, field);
    }
    add_rest(writer, rest_count, rest);
}

static void add_mix(Writer *writer, const MemoryRow *row)
{
    for (MemoryLevel level = MEMORY_L1; level < MEMORY_LEVEL_COUNT; level++) {
        MemoryCell cell = row->sums.levels[level];
        if (!cell.amount.samples)
            continue;
        buffer_format(&writer->text, "%s%s %.0f%%", writer->text.length ? ", " : "",
                      memory_level_name(level), amount_percent(cell.amount, row->sums.all.amount));
        if (cell.latency)
            buffer_format(&writer->text, " (%s)", memory_latency_text(cell).text);
    }
    if (writer->text.length)
        add_row(writer, (SheetRow){.kind = SHEET_REMARK, .place = row->place});
}

static void add_item(Writer *writer, MemoryTable table, const MemoryRow *row)
{
    const Analysis *analysis = writer->use->analysis;
    if (table >= MEMORY_BY_FUNCTION)
        access_site_describe(analysis, &row->place, "  ", &writer->text);
    else
        buffer_format(&writer->text, "%s%s%s", row->name, *row->path ? "  " : "",
                      table == MEMORY_BY_MAPPING ? row->path : path_base_name(row->path));
    add_row(writer, (SheetRow){.kind = SHEET_ITEM, .cell = row->sums.all, .place = row->place});
    add_mix(writer, row);
    for (size_t at = 0; at < MIN(row->sites.count, SITES_SHOWN); at++) {
        const CostSite *site = &row->sites.items[at];
        if (at && site->amount.weight < writer->use->least)
            break;
        buffer_add(&writer->text, "in ");
        access_site_describe(analysis, site, "  ", &writer->text);
        add_row(writer, (SheetRow){.kind = SHEET_PART, .cell = {site->amount, 0}, .place = *site});
    }
}

static void add_table(Writer *writer, MemoryTable table)
{
    static const char *const titles[MEMORY_TABLE_COUNT] = {"Global variables", "Types and fields",
                                                           "Mappings", "Functions", "Source lines"};
    const MemoryRows *rows = &writer->use->tables[table];
    if (rows->count)
        add_heading(writer, titles[table]);
    MemoryCell rest = {0};
    size_t rest_count = 0;
    VEC_EACH (row, rows) {
        if (row->sums.all.amount.weight >= writer->use->least) {
            add_item(writer, table, row);
            continue;
        }
        rest_count++;
        amount_add(&rest.amount, row->sums.all.amount);
        rest.latency += row->sums.all.latency;
    }
    add_rest(writer, rest_count, rest);
}

static const char *caption(const MemoryUse *use, const MemorySheet *sheet)
{
    const Analysis *analysis = use->analysis;
    if (event_is_wall(&analysis->profile->events.items[analysis->selection.event]))
        return "Wall time has no data addresses. Pick the event cpu-clock, whose samples do.";
    if (!sheet->rows.count && use->is_estimated)
        return "This event has no data addresses, and its samples' registers show no busy "
               "variable or shared cache line. `perf mem record` and `stackview record -e "
               "page-faults` record addresses.";
    if (!sheet->rows.count)
        return "None of these samples has a data address.";
    if (use->is_estimated)
        return "Addresses are estimated from the samples' registers, so some accesses are missing.";
    return sheet->has_latency ? "Latencies are means, in cycles." : "";
}

MemorySheet memory_sheet_new(const MemoryUse *use)
{
    Writer writer = {.use = use, .sheet.has_latency = use->sums.all.latency};
    add_levels(&writer);
    add_shared_lines(&writer);
    for (MemoryTable table = 0; table < MEMORY_TABLE_COUNT; table++)
        add_table(&writer, table);
    buffer_free(&writer.text);
    writer.sheet.caption = caption(use, &writer.sheet);
    return writer.sheet;
}

void memory_sheet_free(MemorySheet *sheet)
{
    vec_free(&sheet->rows);
    arena_free(&sheet->texts);
    *sheet = (MemorySheet){0};
}

NumberText memory_latency_text(MemoryCell cell)
{
    uint64_t samples = cell.amount.samples;
    return cell.latency && samples ? text_count((cell.latency + samples / 2) / samples)
                                   : (NumberText){""};
}
