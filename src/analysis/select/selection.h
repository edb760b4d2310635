/* The samples that a shape's event, threads, processes, recordings, tags and time range pick. */
#pragma once

#include "analysis/select/critical_path.h"
#include "analysis/select/shape.h"
#include "profile/profile.h"

/* `weight` is what percentages are made of: periods, or samples again with `--weight samples`.
 * Both are in units of 1/Event.scale. */
typedef struct {
    uint64_t samples, weight;
} Amount;

static inline void amount_add(Amount *sum, Amount amount)
{
    sum->samples += amount.samples;
    sum->weight += amount.weight;
}

static inline Amount amount_without(Amount whole, Amount part)
{
    return (Amount){whole.samples - part.samples, whole.weight - part.weight};
}

/* 0 if the whole is empty. */
static inline double amount_percent(Amount part, Amount whole)
{
    return whole.weight ? 100.0 * (double)part.weight / (double)whole.weight : 0;
}

typedef struct {
    Id event;            /* 0 only in a profile without events */
    const char *name;    /* of the event, or of the part of `wall` that is picked */
    bool is_time;        /* weights are nanoseconds */
    bool is_weighed;     /* by a tag, instead of by periods */
    const char *unit;    /* of other weights, such as "bytes"; NULL for a plain count */
    uint32_t scale;      /* the event's, at least 1 */
    double grain;        /* of wall time: the weight between two samples of the CPU; else 0 */
    bool *threads;       /* by thread id: whether it is picked */
    Amount *amounts;     /* by id in the profile's totals; zero for those not picked */
    Amount sum;          /* of `amounts`: the 100% of a view */
    Amount all;          /* the event's samples in the whole profile */
    Amount idle;         /* what would have been picked, had it not been idle time */
    uint32_t parked;     /* the number of threads in that which only wait for work */
    char *caveat;        /* NULL, or that the event covers one core type of a hybrid CPU */
    uint64_t recordings; /* a bit, by id modulo 64, for each that has samples in `sum` */
    CriticalPath path;   /* empty unless the shape asks for it */
    size_t *users;       /* of its arrays */
} Selection;

/* Fails if the shape names what the profile lacks. Only a time range, the critical path, or a tag
 * with very many values, reads samples and reports progress. The selection needs selection_free on
 * failure too. */
MUST_USE Error *selection_build(Profile *profile, const Shape *shape, const Progress *progress,
                                Selection *selection);
Selection selection_share(const Selection *selection);
void selection_free(Selection *selection);

/* Whether two shapes pick the same samples with the same weights. */
bool selection_is_same(const Shape *left, const Shape *right);

/* "48,211"; and "12.0 s" for time, "1.5 MB" for bytes, else a count. */
NumberText selection_samples_text(const Selection *selection, uint64_t samples);
NumberText selection_weight_text(const Selection *selection, uint64_t weight);

/* "nanoseconds", "samples", "count", or the event's own unit. */
const char *selection_unit_name(const Selection *selection, const Shape *shape);
