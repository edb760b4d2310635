#include "output/report/summary.h"

#include "analysis/summary/summary.h"

static double percent_of(const Page *page, const Diagnosis *diagnosis)
{
    double scale = amount_percent(page->whole, page->analysis->selection.sum) / 100;
    return diagnosis->basis || scale <= 0 ? diagnosis->percent : diagnosis->percent / scale;
}

static void json_diagnosis(const Page *page, const Summary *summary, const Diagnosis *diagnosis)
{
    Json *json = page->json;
    const CostSite *place = &diagnosis->place;
    json_open_object(json, NULL);
    json_string(json, "kind", diagnosis->kind);
    json_string(json, "title", diagnosis->title);
    json_real(json, "percent", percent_of(page, diagnosis));
    json_string(json, "basis", diagnosis->basis);
    json_string(json, "name", place->label ? cost_site_name(&summary->costs, place) : NULL);
    json_place(json, page->analysis->profile, place->module, place->file, place->line);
    json_string(json, "evidence", diagnosis->evidence);
    json_string(json, "advice", diagnosis->advice);
    json_close_object(json);
}

static void write_diagnosis(const Page *page, const Summary *summary, const Diagnosis *diagnosis)
{
    AUTO_BUFFER Buffer line = {0};
    summary_describe(summary, diagnosis, false, &line);
    fprintf(page->out, "\n%5.1f%%  %s\n        %s\n        %s\n", percent_of(page, diagnosis),
            buffer_text(&line), diagnosis->evidence, diagnosis->advice);
}

Error *write_summary_view(const Page *page)
{
    AUTO_SUMMARY Summary *summary = summary_new(page->analysis);
    if (page->json)
        json_open_array(page->json, "findings");
    VEC_EACH (diagnosis, &summary->diagnoses)
        (page->json ? json_diagnosis : write_diagnosis)(page, summary, diagnosis);
    if (page->json)
        json_close_array(page->json);
    else if (!summary->diagnoses.count)
        fprintf(page->out, "%s\n", summary_silence(summary));
    return NULL;
}
