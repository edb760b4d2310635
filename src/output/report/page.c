#include "output/report/page.h"

#include "analysis/about_text.h"
#include "base/memory.h"
#include "names/package.h"
#include "profile/wall.h"

#include <inttypes.h>
#include <string.h>

Part page_compared(const Page *page)
{
    ReportView view = page->request->view;
    return view == REPORT_FLAT || (view == REPORT_LINES && !page->request->function) ? PART_SELF
                                                                                     : PART_TOTAL;
}

static bool shows_for_other_column(const Page *page, const Values *values, uint64_t least)
{
    Values root = tree_values(page->analysis->tree, 0);
    double percent = least == weight_at_percent(root.total, page->request->min_percent)
                         ? page->request->min_percent
                         : amount_percent((Amount){.weight = least}, root.total);
    for (size_t column = 1; column < page->analysis->columns.count; column++) {
        Amount total = values_amount(values, column, PART_TOTAL);
        if (total.samples &&
            total.weight >= weight_at_percent(values_amount(&root, column, PART_TOTAL), percent))
            return true;
    }
    return false;
}

bool page_shows(const Page *page, const Values *values, uint64_t least)
{
    if (!values->yardstick)
        return values->total.weight >= least || shows_for_other_column(page, values, least);
    const ReportRequest *request = page->request;
    Change change = values_change(values, page_compared(page));
    return amount_percent(change.old, values->yardstick->old) >= request->min_percent ||
           amount_percent(change.new, values->yardstick->new) >= request->min_percent ||
           (request->fail_above >= 0 && change_exceeds(change, request->fail_above));
}

NumberText percent_text(Amount part, Amount whole)
{
    NumberText text = {"<0.1%"};
    double percent = amount_percent(part, whole);
    if (percent >= 0.05 || !part.weight)
        snprintf(text.text, sizeof text.text, "%.1f%%", percent);
    return text;
}

void write_place(FILE *out, const Profile *profile, Id module, Id file, uint32_t line)
{
    const char *path = file ? profile->files.items[file].path : profile->modules.items[module].path;
    AUTO_BUFFER Buffer name = {0};
    package_append_file(&name, path);
    if (*path)
        fprintf(out, "  %s", buffer_text(&name));
    if (file && line)
        fprintf(out, ":%u", line);
}

void describe_selection(const Analysis *analysis, Buffer *out)
{
    const Selection *selection = &analysis->selection;
    const char *event = selection->name;
    if (*event && strcmp(event, "samples") != 0)
        buffer_format(out, "%s, ", event);
    buffer_add(out, selection_samples_text(selection, selection->sum.samples).text);
    if (selection->sum.samples + selection->idle.samples != selection->all.samples)
        buffer_format(out, " of %s",
                      selection_samples_text(selection, selection->all.samples).text);
    buffer_format(out, " %s%s",
                  event_sample_noun(&analysis->profile->events.items[selection->event]),
                  selection->all.samples == selection->scale ? "" : "s");
    VEC_EACH (condition, &analysis->shape.tags)
        buffer_format(out, "%s%s", condition == analysis->shape.tags.items ? " with " : " ",
                      *condition);
    if (selection->is_weighed) {
        buffer_format(out, ", weighed by %s: %s in all", analysis->shape.weigh_by,
                      selection_weight_text(selection, selection->sum.weight).text);
        return;
    }
    if (selection->sum.weight == selection->sum.samples && !selection->unit)
        return;
    NumberText weight = selection_weight_text(selection, selection->sum.weight);
    bool has_unit = strchr(weight.text, ' ');
    buffer_format(out, ", %s %s", weight.text,
                  has_unit          ? "in all"
                  : selection->unit ? selection->unit
                                    : "events");
}

void write_remainder(const Page *page, size_t rows, uint64_t least)
{
    double percent = page->request->min_percent;
    bool is_diff = page->analysis->diff;
    if (!is_diff && least != weight_at_percent(page->whole, percent))
        percent = amount_percent((Amount){.weight = least}, page->whole);
    fprintf(page->out, "(%s more below %.*g%%)\n", text_count(rows).text, is_diff ? 6 : 3, percent);
}

void write_prefixed(FILE *out, const char *prefix, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(out, "%s%.*s\n", prefix, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void json_amount(Json *json, const char *key, const Selection *selection, Amount amount,
                 Amount whole)
{
    json_open_object(json, key);
    json_scaled(json, "samples", amount.samples, selection->scale);
    json_scaled(json, "weight", amount.weight, selection->scale);
    json_real(json, "percent", amount_percent(amount, whole));
    json_close_object(json);
}

void json_label(Json *json, const Analysis *analysis, LabelId label)
{
    json_string(json, "name", analysis_script_name(analysis, label));
    if (analysis->labels.items[label].address)
        json_address(json, "address", analysis->labels.items[label].address);
}

void json_place(Json *json, const Profile *profile, Id module, Id file, uint32_t line)
{
    json_string(json, "module", module ? profile->modules.items[module].path : NULL);
    json_string(json, "file", file ? profile->files.items[file].path : NULL);
    if (line)
        json_unsigned(json, "line", line);
    else
        json_string(json, "line", NULL);
}

void json_lines(Json *json, const char *key, const char *lines)
{
    AUTO_FREE char *copy = string_copy(lines);
    char *rest = NULL;
    json_open_array(json, key);
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        json_string(json, NULL, line);
    json_close_array(json);
}

void json_selection(Json *json, const Analysis *analysis)
{
    const Selection *selection = &analysis->selection;
    json_string(json, "event", selection->name);
    json_string(json, "unit", selection_unit_name(selection, &analysis->shape));
    json_scaled(json, "samples", selection->sum.samples, selection->scale);
    json_scaled(json, "weight", selection->sum.weight, selection->scale);
    AUTO_BUFFER Buffer caveats = {0};
    analysis_caveats(analysis, &caveats);
    json_lines(json, "caveats", buffer_text(&caveats));
}

void json_notes(Json *json, const Profile *profile)
{
    json_open_array(json, "notes");
    EACH_ID (id, &profile->notes) {
        const Note *note = &profile->notes.items[id];
        json_open_object(json, NULL);
        json_lines(json, "path", note->path);
        json_string(json, "text", note->text);
        json_string(json, "author", note->author);
        json_string(json, "created", note->created ? date_text(note->created).text : NULL);
        json_close_object(json);
    }
    json_close_array(json);
}

void branches_write(Branches *branches, FILE *out, uint32_t depth, size_t position, size_t siblings)
{
    enum {
        MOST_RAILS = 2 * 100
    };
    vec_resize(&branches->widths, depth);
    Buffer *rails = &branches->rails;
    buffer_truncate(rails, vec_last(&branches->widths));
    /* Written in full, the rails of a very deep tree would be quadratic. */
    if (rails->length > MOST_RAILS)
        fprintf(out, "[%zu levels] ", (rails->length - MOST_RAILS) / 2);
    fputs(buffer_text(rails) + rails->length - MIN(rails->length, MOST_RAILS), out);
    if (siblings > 1) {
        fputs(position + 1 < siblings ? "|-" : "`-", out);
        buffer_add(rails, position + 1 < siblings ? "| " : "  ");
    }
    vec_push(&branches->widths, (uint32_t)rails->length);
}

void branches_free(Branches *branches)
{
    buffer_free(&branches->rails);
    vec_free(&branches->widths);
}

void json_address(Json *json, const char *key, uint64_t address)
{
    NumberText text;
    snprintf(text.text, sizeof text.text, "0x%" PRIx64, address);
    json_string(json, key, text.text);
}
