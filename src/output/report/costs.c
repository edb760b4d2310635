#include "output/report/costs.h"

#include "analysis/costs/costs.h"
#include "output/report/columns.h"

static const ReportColumn columns[] = {{"Total", 6, NUMBER_PERCENT, PART_TOTAL, 0},
                                       {"Total #", 9, NUMBER_SAMPLES, PART_TOTAL, 0},
                                       {0}};

static void json_kind(const Page *page, const Costs *costs, CostKind kind, const CostSites *sites)
{
    Json *json = page->json;
    const Selection *selection = &page->analysis->selection;
    json_open_object(json, NULL);
    json_string(json, "name", cost_kind_name(kind));
    json_amount(json, "total", selection, costs->kinds[kind], page->whole);
    json_open_array(json, "sites");
    VEC_EACH (site, sites) {
        if (site != sites->items && site->amount.weight < page->least)
            break;
        json_open_object(json, NULL);
        json_string(json, "name", cost_site_name(costs, site));
        json_place(json, page->analysis->profile, site->module, site->file, site->line);
        json_string(json, "via", cost_site_via(costs, site));
        json_amount(json, "total", selection, site->amount, page->whole);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_row(const Page *page, Amount amount, const char *indent, const char *name)
{
    columns_write(page, columns, &(Values){.total = amount}, page->whole);
    fprintf(page->out, "%s%s", indent, name);
}

static void write_kind(const Page *page, const Costs *costs, CostKind kind, const CostSites *sites)
{
    write_row(page, costs->kinds[kind], "", cost_kind_name(kind));
    fputc('\n', page->out);
    Cut cut = {0};
    VEC_EACH (site, sites) {
        if (site != sites->items && site->amount.weight < page->least) {
            cut.rest_count++;
            amount_add(&cut.rest, site->amount);
            continue;
        }
        write_row(page, site->amount, "  ", cost_site_name(costs, site));
        write_place(page->out, page->analysis->profile, site->module, site->file, site->line);
        if (cost_site_via(costs, site))
            fprintf(page->out, "  via %s", cost_site_via(costs, site));
        fputc('\n', page->out);
    }
    if (cut.rest_count) {
        write_row(page, cut.rest, "  ", "");
        write_remainder(page, cut.rest_count, page->least);
    }
}

Error *write_costs_view(const Page *page)
{
    SCOPED(costs_free) Costs costs = costs_collect(page->analysis);
    CostKind ranking[COST_KIND_COUNT];
    size_t count = costs_ranking(&costs, ranking);
    if (page->json)
        json_open_array(page->json, "rows");
    else
        columns_write_heading(page, columns, "Kind of cost, and the lines that pay it");
    Amount other = costs.kinds[COST_NONE];
    AUTO_VEC CostSites sites = {0};
    for (size_t at = 0; at < count; at++) {
        if (costs.kinds[ranking[at]].weight < page->least) {
            amount_add(&other, costs.kinds[ranking[at]]);
            continue;
        }
        costs_sites(&costs, ranking[at], &sites);
        (page->json ? json_kind : write_kind)(page, &costs, ranking[at], &sites);
    }
    if (page->json) {
        json_close_array(page->json);
        json_amount(page->json, "other", &page->analysis->selection, other, page->whole);
    } else {
        write_row(page, other, "",
                  page->analysis->selection.grain > 0 ? "(waiting, and all other work)\n"
                                                      : "(all other work)\n");
    }
    return NULL;
}
