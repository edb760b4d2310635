#include "output/report/check.h"

#include "analysis/findings/explain.h"
#include "base/json.h"
#include "base/memory.h"

#include <string.h>

enum {
    TEXT_WIDTH = 80,
    INDENT = 4,
};

/* The order in which verdicts are shown. */
static const Verdict verdicts[VERDICT_COUNT] = {
    VERDICT_CONFIRMED, VERDICT_UNVERIFIABLE, VERDICT_TAIL_CALL, VERDICT_SKIPPED_CALLER,
    VERDICT_SKID,      VERDICT_FOLDED,       VERDICT_TRUNCATED, VERDICT_IMPOSSIBLE,
};

typedef struct {
    Findings findings;
    Explainer explainer;
    const char **names;
    uint64_t edges;
} Check;

static Check check_new(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE uint64_t *samples = analysis_stack_samples(analysis);
    Check check = {.names = NEW_ARRAY(const char *, profile->functions.count)};
    check.names[0] = "";
    EACH_ID (id, &profile->functions)
        check.names[id] = analysis_function_name(analysis, id, analysis->shape.names);
    check.findings = findings_collect(profile, check.names, samples);
    check.explainer = (Explainer){profile, check.names, check.findings.samples};
    for (size_t verdict = 0; verdict < VERDICT_COUNT; verdict++)
        check.edges += check.findings.edges[verdict];
    return check;
}

static void check_free(Check *check)
{
    findings_free(&check->findings);
    free(check->names);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Breaks each line at spaces, and indents it. */
static void print_wrapped(FILE *out, const char *text)
{
    size_t column = 0;
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, " \n");
        AUTO_FREE char *copy = string_copy_n(word, length);
        size_t width = text_width(copy);
        if (column && column + 1 + width > TEXT_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        int gap = column ? 1 : INDENT;
        fprintf(out, "%*s%s", gap, "", copy);
        column += gap + width;
        if (word[length] == '\n') {
            fputc('\n', out);
            column = 0;
        }
        word += length + (word[length] != 0);
    }
}

static void print_verdicts(FILE *out, const Analysis *analysis, const Check *check)
{
    const Findings *findings = &check->findings;
    const Selection *selection = &analysis->selection;
    fprintf(out, "%s samples, %.2f%% with a doubtful stack\n\n",
            selection_samples_text(selection, findings->samples).text,
            percent(findings->doubtful, findings->samples));
    fprintf(out, "%-15s %12s %9s %9s\n", "Verdict", "Samples", "Share", "Of edges");
    for (size_t at = 0; at < VERDICT_COUNT; at++) {
        uint64_t samples = findings->holding[verdicts[at]];
        fprintf(out, "%-15s %12s %8.2f%% %8.2f%%\n", verdict_name(verdicts[at]),
                selection_samples_text(selection, samples).text,
                percent(samples, findings->samples),
                percent(findings->edges[verdicts[at]], check->edges));
    }
    fputs("A sample counts under each verdict that its stack holds.\n", out);
    if (findings->edges_by_reason[REASON_NONE] == check->edges)
        fputs(check->edges ? "These stacks were not checked against machine code: import a "
                             "perf.data with -g or DWARF call graphs for that.\n"
                           : "There are no calls to check: record with -g or --call-graph dwarf.\n",
              out);
}

static void print_finding(FILE *out, const Check *check, const Finding *finding)
{
    fprintf(out, "\n%s%s: %s%s%s\n", verdict_name(finding->verdict),
            finding->suspicion == SUSPICION_GUESSED ? " (a guess)" : "",
            check->names[finding->caller], finding->caller ? " > " : "",
            check->names[finding->callee]);
    AUTO_BUFFER Buffer explanation = {0};
    explain_finding(&explanation, &check->explainer, finding);
    print_wrapped(out, buffer_text(&explanation));
}

void report_check_text(FILE *out, const Analysis *analysis, size_t limit)
{
    SCOPED(check_free) Check check = check_new(analysis);
    print_verdicts(out, analysis, &check);

    size_t suspicious = 0, others = 0;
    VEC_EACH (finding, &check.findings.findings) {
        if (!finding->suspicion)
            continue;
        fputs(suspicious++ ? "" : "\nSuspicious recursion\n", out);
        print_finding(out, &check, finding);
    }
    fputs(suspicious ? "" : "\nNo suspicious recursion.\n", out);
    VEC_EACH (finding, &check.findings.findings) {
        if (finding->suspicion || others++ >= limit)
            continue;
        fputs(others > 1 ? "" : "\nHeaviest findings\n", out);
        print_finding(out, &check, finding);
    }
    if (others > limit)
        fprintf(out, "\n%s more; see --limit.\n", text_count(others - limit).text);
}

static void write_finding(Json *json, const Analysis *analysis, const Check *check,
                          const Finding *finding)
{
    const Edge *edge = &analysis->profile->edges.items[finding->edge];
    json_open_object(json, NULL);
    json_string(json, "kind", verdict_name(finding->verdict));
    json_string(json, "reason", reason_name(edge->reason));
    json_string(json, "caller", finding->caller ? check->names[finding->caller] : "[truncated]");
    json_string(json, "callee", check->names[finding->callee]);
    json_scaled(json, "samples", finding->samples, analysis->selection.scale);
    json_string(json, "target",
                *edge->target && edge->verdict == finding->verdict ? edge->target : NULL);
    json_open_array(json, "aliases");
    for (const char *line = edge->aliases; *line;) {
        size_t length = strcspn(line, "\n");
        AUTO_FREE char *name = string_copy_n(line, length);
        json_string(json, NULL, name);
        line += length + (line[length] != 0);
    }
    json_close_array(json);
    json_bool(json, "suspicious_recursion", finding->suspicion != SUSPICION_NONE);
    json_bool(json, "guess", finding->suspicion == SUSPICION_GUESSED);
    AUTO_BUFFER Buffer explanation = {0};
    explain_finding(&explanation, &check->explainer, finding);
    buffer_truncate(&explanation, explanation.length - 1);
    json_string(json, "explanation", buffer_text(&explanation));
    json_close_object(json);
}

void report_check_json(FILE *out, const Analysis *analysis, size_t limit)
{
    SCOPED(check_free) Check check = check_new(analysis);
    const Findings *findings = &check.findings;
    Json json = {.out = out};
    json_open_object(&json, NULL);
    json_scaled(&json, "samples", findings->samples, analysis->selection.scale);
    json_scaled(&json, "doubtful", findings->doubtful, analysis->selection.scale);
    json_open_object(&json, "verdicts");
    for (size_t at = 0; at < VERDICT_COUNT; at++) {
        json_open_object(&json, verdict_name(verdicts[at]));
        json_scaled(&json, "samples", findings->holding[verdicts[at]], analysis->selection.scale);
        json_scaled(&json, "edges", findings->edges[verdicts[at]], analysis->selection.scale);
        json_close_object(&json);
    }
    json_close_object(&json);
    json_open_object(&json, "edges_by_reason");
    for (Reason reason = 0; reason < REASON_COUNT; reason++)
        json_scaled(&json, reason_name(reason), findings->edges_by_reason[reason],
                    analysis->selection.scale);
    json_close_object(&json);
    json_open_array(&json, "findings");
    size_t others = 0;
    VEC_EACH (finding, &findings->findings)
        if (finding->suspicion || others++ < limit)
            write_finding(&json, analysis, &check, finding);
    json_close_array(&json);
    json_close_object(&json);
}
