/* The views of an analysis as text, JSON or Markdown. */
#pragma once

#include "analysis/flat.h"
#include "analysis/tree/tree.h"

#include <stdio.h>

/* Each is in the order of its option's words. */
typedef enum {
    REPORT_TREE,
    REPORT_CALLERS,
    REPORT_FLAT,
    REPORT_LINES,
    REPORT_TYPES,
    REPORT_FUNCTION,
    REPORT_TIMELINE,
    REPORT_THREADS,
    REPORT_COSTS,
    REPORT_SUMMARY,
    REPORT_WAITS,
    REPORT_CRITICAL_PATH,
    REPORT_MEMORY,
    REPORT_BRANCHES,
    REPORT_VIEW_COUNT,
} ReportView;

enum {
    REPORT_VIEWS_WITH_COLUMNS = 1 << REPORT_TREE | 1 << REPORT_CALLERS | 1 << REPORT_FLAT |
                                1 << REPORT_LINES | 1 << REPORT_FUNCTION
};

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_MARKDOWN
} ReportFormat;
typedef enum {
    PERCENT_OF_PROFILE,
    PERCENT_OF_ROOT,
    PERCENT_OF_PARENT
} PercentBase;

typedef struct {
    ReportView view;
    ReportFormat format;
    double min_percent;
    PercentBase percent_of;
    FlatGrouping by;
    FlatOrder order;
    bool is_sorted;      /* `order` was asked for; otherwise each view has its own */
    LabelId function;    /* or 0 */
    NodeId cursor;       /* of a bookmark, or 0 */
    uint32_t buckets;    /* of the timeline */
    double fail_above;   /* of a diff; negative if there is no threshold */
    const char *command; /* that reproduces the report */
} ReportRequest;

/* As `--view` spells it. */
const char *report_view_name(ReportView view);

/* A diff has the trees and the lists. */
MUST_USE Error *report_write(const Analysis *analysis, const ReportRequest *request, FILE *out);

MUST_USE Error *report_write_info_json(Profile *profile, FILE *out);
