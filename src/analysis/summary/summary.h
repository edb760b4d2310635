/* The few findings that matter. Each comes from one of a table of finders, in summary.c. */
#pragma once

#include "analysis/costs/costs.h"
#include "analysis/listing/code_store.h"
#include "analysis/tree/tree.h"
#include "analysis/waits/wait_ranking.h"

/* One finding. Its texts live as long as the summary. */
typedef struct {
    const char *kind;     /* stable, for scripts: "allocation", "siphash" */
    const char *title;    /* a few words: "Growing a vector" */
    double percent;       /* of the selection, unless `basis` names something else */
    const char *basis;    /* NULL, or as in "of all CPU time" */
    double rank;          /* what it is ordered by, as a share of the selection; 0 for `percent` */
    CostSite place;       /* all zero if it has none; `amount`, if set, is its part of the whole */
    uint64_t address;     /* of an instruction there, or 0 */
    const char *evidence; /* whole sentences */
    const char *advice;   /* one sentence */

    /* Where the evidence is shown, with the cursor on `place`. */
    const char
        *view; /* as the browser's `--view` spells it, or NULL for the facts about the file */
    const char *event; /* to switch to first, or NULL */
    CostKind cost;     /* for the view "costs" */
} Diagnosis;

typedef struct {
    const Analysis *analysis;
    Costs costs;
    VEC(Diagnosis) diagnoses; /* heaviest first */
    Amount *plain_work;       /* by location: the samples of no kind of cost that end there */
    CodeStore *store;         /* see summary_code */
    WaitRanking *waits;       /* NULL without wall time */
    Analysis *wall;           /* of those, unless `analysis` serves */
    bool has_seen_cpu;        /* under wall time, the samples of the CPU were searched too */
    Arena storage;
} Summary;

/* Not for a diff. The analysis must outlive the result, which is freed by summary_free. */
Summary *summary_new(const Analysis *analysis);

/* Accepts NULL. */
void summary_free(Summary *summary);

#define AUTO_SUMMARY SCOPED(summary_free_variable)
void summary_free_variable(Summary **summary);

/* Appends a finding's line: "Allocation (20%) in parse, main.c:12". */
void summary_describe(const Summary *summary, const Diagnosis *diagnosis, bool with_share,
                      Buffer *out);

/* What to say when there is no finding. */
const char *summary_silence(const Summary *summary);

/* The rest is for finders. A finder runs before the first screen, so it rules out cheaply what it
 * can. It says nothing rather than something doubtful. */

void summary_add(Summary *summary, Diagnosis diagnosis);

const char *summary_text(Summary *summary, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether an amount is at least this share of what passes the filters, and too many samples to be
 * chance. */
bool summary_is_heavy(const Summary *summary, Amount amount, double least_percent);

/* An amount as a percentage of the selection. */
double summary_percent(const Summary *summary, Amount amount);

/* The profile's machine code, loaded on first use; NULL if it cannot be read. */
CodeStore *summary_code(Summary *summary);

/* The CPU time of the same threads and range as an analysis of wall time, or NULL. */
Analysis *summary_analyse_cpu_time(const Analysis *wall);
