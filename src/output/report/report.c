/* What surrounds every view: the heading, the caveats and the notes. */
#include "analysis/about_text.h"
#include "analysis/chronology.h"
#include "analysis/findings/finding.h"
#include "analysis/node_path.h"
#include "analysis/select/event.h"
#include "analysis/summary/summary.h"
#include "analysis/waits/wait_ranking.h"
#include "base/memory.h"
#include "output/report/branches.h"
#include "output/report/column_cells.h"
#include "output/report/costs.h"
#include "output/report/critical_path.h"
#include "output/report/diff.h"
#include "output/report/markdown.h"
#include "output/report/memory.h"
#include "output/report/summary.h"
#include "output/report/types.h"
#include "output/report/waits.h"
#include "profile/wall.h"

#include <string.h>

static const struct {
    const char *name, *title;
    Error *(*write)(const Page *page);
} views[REPORT_VIEW_COUNT] = {
    [REPORT_TREE] = {"tree", "Call tree", write_tree_view},
    [REPORT_CALLERS] = {"callers", "Callers", write_tree_view},
    [REPORT_FLAT] = {"flat", "Functions", write_flat_view},
    [REPORT_LINES] = {"lines", "Source lines", write_lines_view},
    [REPORT_TYPES] = {"types", "Data types", write_types_view},
    [REPORT_FUNCTION] = {"function", "Callers and callees", write_function_view},
    [REPORT_TIMELINE] = {"timeline", "Timeline", write_timeline_view},
    [REPORT_THREADS] = {"threads", "Threads", write_threads_view},
    [REPORT_COSTS] = {"costs", "Costs by kind", write_costs_view},
    [REPORT_SUMMARY] = {"summary", "Summary", write_summary_view},
    [REPORT_WAITS] = {"waits", "Waits", write_waits_view},
    [REPORT_CRITICAL_PATH] = {"critical-path", "Critical path", write_critical_path_view},
    [REPORT_MEMORY] = {"memory", "Memory", write_memory_view},
    [REPORT_BRANCHES] = {"branches", "Branches", write_branches_view},
};

const char *report_view_name(ReportView view)
{
    return views[view].name;
}

static void describe_steps(const Page *page, Buffer *out)
{
    const Analysis *analysis = page->analysis;
    if (!analysis->shape.steps.count)
        return;
    VEC_EACH (step, &analysis->shape.steps) {
        buffer_add(out, step == analysis->shape.steps.items ? "" : " > ");
        step_describe(step, out);
    }
    buffer_format(out, ": %s remains\n",
                  percent_text(analysis->tree->nodes.items[0].total, analysis->selection.sum).text);
}

static bool has_option(const char *command, const char *end, const char *const *options)
{
    for (; *options; options++)
        if (memmem(command, (size_t)(end - command), *options, strlen(*options)))
            return true;
    return false;
}

/* The command that perf ran, without perf's own options, where "--" marks their end. When perf is
 * told whom to record, that command only times the recording. `info` has the whole. */
static void add_title(const Profile *profile, Buffer *out)
{
    static const char *const tasks[] = {" -p", " --pid", " -t", " --tid", NULL};
    static const char *const crowds[] = {" -a", " --all-cpus", " -C", " --cpu",
                                         " -u", " --uid",      NULL};
    static const char separator[] = " -- ";
    const char *command = profile->recordings.items[1].command, *found = strstr(command, separator);
    const char *program = found ? found + strlen(separator) : command;
    const char *end = found ? found : command + strlen(command);
    bool is_timed = text_starts_with(program, "sleep ");
    bool is_attached = found ? has_option(command, end, tasks)
                             : strstr(command, " --pid") || text_starts_with(command, "stackview ");
    /* perf 7.2 keeps only the first word of its command line. */
    is_attached |= strcmp(path_base_name(command), "perf") == 0 && !strchr(command, ' ');
    SCOPED(map_free) Map pids = {0};
    EACH_ID (id, &profile->processes)
        map_put(&pids, profile->processes.items[id].pid, id);
    const Process *last = &vec_last(&profile->processes);
    if (!is_attached && !(is_timed && has_option(command, end, crowds)))
        buffer_format(out, "%s\n", program);
    else if (pids.count == 1)
        buffer_format(out, "%s (pid %u)\n", last->name, last->pid);
    else
        buffer_format(out, "%s processes\n", text_count(pids.count).text);
}

static void write_heading(const Page *page)
{
    const Analysis *analysis = page->analysis;
    const Profile *profile = analysis->profile;
    AUTO_BUFFER Buffer lines = {0};
    if (profile->recordings.count == 2 && *profile->recordings.items[1].command)
        add_title(profile, &lines);
    else if (profile->recordings.count > 2)
        buffer_format(&lines, "%zu recordings\n", profile->recordings.count - 1);
    describe_selection(analysis, &lines);
    buffer_add(&lines, analysis->shape.critical_path ? ", on the critical path" : "");
    bool is_cpu = profile->events.items[analysis->selection.event].kind == EVENT_CPU_TIME;
    buffer_add(&lines, is_cpu && !selection_waiting_event(profile) ? ", on-CPU only\n" : "\n");
    column_cells_describe(analysis, column_cells_part(page), &lines);
    describe_steps(page, &lines);
    if (page->request->percent_of != PERCENT_OF_PROFILE)
        buffer_format(&lines, "percentages are of the %s\n",
                      page->request->percent_of == PERCENT_OF_ROOT ? "root" : "parent");
    double doubtful = 100 * doubtful_share(analysis);
    if (doubtful >= 0.05)
        buffer_format(&lines, "%.1f%% of stacks are doubtful (stackview check)\n", doubtful);
    write_prefixed(page->out, "# ", buffer_text(&lines));
    buffer_truncate(&lines, 0);
    analysis_caveats(analysis, &lines);
    write_prefixed(page->out, "# warning: ", buffer_text(&lines));
}

/* Those on the whole file, and those whose place the view has. */
static void describe_notes(const Analysis *analysis, Buffer *out)
{
    EACH_ID (id, &analysis->profile->notes) {
        const Note *note = &analysis->profile->notes.items[id];
        if (*note->path && !analysis_find_path(analysis, note->path))
            continue;
        buffer_format(out, "[note %u] ", id);
        note_describe(note, "", out);
    }
}

static Error *write_text(const Page *page)
{
    (page->analysis->diff ? write_diff_heading : write_heading)(page);
    return views[page->request->view].write(page);
}

static Error *write_json(Page page)
{
    Json json = {.out = page.out};
    page.json = &json;
    json_open_object(&json, NULL);
    json_string(&json, "view", views[page.request->view].name);
    json_string(&json, "command", page.request->command);
    if (page.analysis->diff) {
        json_diff_heading(&page);
    } else {
        json_selection(&json, page.analysis);
        column_cells_json_heading(&json, page.analysis);
        json_amount(&json, "total", &page.analysis->selection,
                    page.analysis->tree->nodes.items[0].total, page.whole);
    }
    TRY(views[page.request->view].write(&page));
    if (!page.analysis->diff)
        json_notes(&json, page.analysis->profile);
    json_close_object(&json);
    return NULL;
}

static Error *write_markdown(Page page, const char *notes)
{
    FILE *out = page.out;
    Capture capture;
    capture_start(&capture);
    page.out = capture.stream;
    Error *error = write_text(&page);
    AUTO_FREE char *body = capture_end(&capture);
    if (error)
        return error;
    fprintf(out, "### %s\n", page.analysis->diff ? "Comparison" : views[page.request->view].title);
    markdown_block(out, "text", body);
    if (*notes) {
        fputs("\nNotes:\n", out);
        markdown_block(out, "text", notes);
    }
    markdown_command(out, page.request->command);
    return NULL;
}

Error *report_write(const Analysis *analysis, const ReportRequest *request, FILE *out)
{
    if (column_set_is(analysis) && !(REPORT_VIEWS_WITH_COLUMNS >> request->view & 1))
        analysis = analysis_lead(analysis);
    /* Only wall time has waits, and only the CPU's samples have addresses. */
    AUTO_ANALYSIS Analysis *other = NULL;
    bool is_wall = event_is_wall(&analysis->profile->events.items[analysis->selection.event]);
    if (request->view == REPORT_WAITS && !is_wall)
        TRY(wait_ranking_analyse(analysis, &other));
    if (request->view == REPORT_MEMORY && is_wall && !request->function)
        other = summary_analyse_cpu_time(analysis);
    analysis = other ? other : analysis;
    Page page = {.analysis = analysis, .request = request, .out = out};
    page.whole = request->percent_of == PERCENT_OF_PROFILE ? analysis->selection.sum
                                                           : analysis->tree->nodes.items[0].total;
    Values root = tree_values(analysis->tree, 0);
    page.wholes = request->percent_of == PERCENT_OF_PROFILE ? NULL : &root;
    /* Of what the steps leave, so that a focus on something small still shows its parts. */
    page.least = weight_at_percent(analysis->tree->nodes.items[0].total, request->min_percent);
    if (request->view == REPORT_TIMELINE)
        TRY(chronology_check(analysis->profile));
    if (request->format == FORMAT_JSON)
        return write_json(page);

    AUTO_BUFFER Buffer notes = {0};
    if (!analysis->diff)
        describe_notes(analysis, &notes);
    if (request->format == FORMAT_MARKDOWN)
        return write_markdown(page, buffer_text(&notes));
    TRY(write_text(&page));
    write_prefixed(out, "# ", buffer_text(&notes));
    return NULL;
}
