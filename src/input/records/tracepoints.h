/* The names and layouts of tracepoints, from perf's copy of the kernel's tracing directory. */
#pragma once

#include "input/records/catalogue.h"
#include "input/records/record.h"

/* Gives tracepoint events their formats, and names where they have none. `data` may be cut. */
void tracepoints_read(Catalogue *catalogue, Cursor data);
void tracepoints_free(Catalogue *catalogue);

typedef enum {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_STRING,
    FIELD_BYTES,
} FieldForm;

/* An argument, or one element of a short array of words. The texts live as long as the source. */
typedef struct {
    const char *name, *type;
    int element; /* -1 if it is the whole argument */
    FieldForm form;
    uint32_t offset, size;
    uint32_t bits;                /* of a number, that count */
    bool is_dynamic, is_relative; /* its place holds where the bytes are, perhaps from there */
} TracepointField;

typedef VEC(TracepointField) TracepointFields;

/* Appends the first PERF_LIMIT_ARGUMENTS of an event that has a format. Returns the tracepoint's
 * name, without its subsystem. */
const char *tracepoints_list_fields(const PerfEvent *event, TracepointFields *fields);

/* Both return false if `raw` is too short to hold the field. A signed number is extended. */
bool tracepoints_number(const TracepointField *field, Cursor raw, uint64_t *value);
bool tracepoints_bytes(const TracepointField *field, Cursor raw, Cursor *bytes);

/* A sample's integer argument, zero-extended. False if it has none of that name. Thread-safe. */
bool tracepoints_argument(const PerfSample *sample, const char *name, uint64_t *value);
