/* The header's facts as the reader keeps them: with the layout of each event's records, and with
 * indexes. */
#pragma once

#include "input/records/format.h"
#include "input/records/trouble.h"

typedef struct {
    PerfEvent event;
    uint64_t sample_type, read_format, branch_type;
    uint64_t default_weight; /* of a sample without a period */
    bool counts_by_thread;   /* values read with a sample are those of its thread alone */
    bool has_given_name;
    bool has_samples;
    bool may_drop; /* its samples may hold what is not kept */
    /* Other records than samples end with a trailer that says when and where they were made. */
    size_t trailer_size;
    size_t time_in_sample, time_in_trailer; /* offsets; NO_FIELD if absent */
} EventLayout;

#define NO_FIELD SIZE_MAX

typedef struct {
    PerfHeader header;
    Trouble trouble;
    Arena storage;

    Map counters;               /* the kernel's ID of a counter -> its number, from 1 */
    U32Vec event_of_counter;    /* by number - 1 */
    uint64_t listed_counters;   /* repeats included */
    size_t id_in_sample;        /* an offset; the same for all events */
    size_t id_before_end;       /* the same for trailers, counted back from the record's end */
    struct tep_handle *formats; /* see input/records/tracepoints.h */
} Catalogue;

void catalogue_init(Catalogue *catalogue);
void catalogue_free(Catalogue *catalogue);

/* Adds the event that a perf_event_attr of any size describes, with its counters' 64-bit IDs. */
MUST_USE Error *catalogue_add_event(Catalogue *catalogue, Cursor attribute, Cursor ids);

/* Gives an event the name that the recording has for it. An empty name changes nothing. */
void catalogue_name_event(Catalogue *catalogue, EventLayout *layout, const char *name);

/* Adds the entry of a BUILD_ID record or of the feature section. */
MUST_USE Error *catalogue_add_build_id(Catalogue *catalogue, RawRecord record);

/* Whether the samples of one hardware event are split between core types. */
bool catalogue_is_hybrid(const Catalogue *catalogue);

static inline EventLayout *catalogue_event(const Catalogue *catalogue, size_t index)
{
    return (EventLayout *)catalogue->header.events.items[index];
}

/* The event that a counter's ID belongs to, or NULL. */
static inline EventLayout *catalogue_find(const Catalogue *catalogue, uint64_t id)
{
    uint32_t number = map_get(&catalogue->counters, id);
    return number ? catalogue_event(catalogue, catalogue->event_of_counter.items[number - 1])
                  : NULL;
}

/* The event whose layout a record of the kernel follows, or NULL if that cannot be told. */
static inline EventLayout *catalogue_event_of(const Catalogue *catalogue, const RawRecord *record)
{
    if (catalogue->header.events.count == 0)
        return NULL;
    EventLayout *first = catalogue_event(catalogue, 0);
    if (catalogue->header.events.count == 1 || catalogue->id_in_sample == NO_FIELD)
        return first;
    bool is_sample = record->type == RECORD_SAMPLE;
    size_t offset =
        is_sample ? catalogue->id_in_sample : record->body.left - catalogue->id_before_end;
    uint64_t id = word_at(record->body, offset);
    EventLayout *found = catalogue_find(catalogue, id);
    /* Records that perf made up have the ID 0. */
    return found || (is_sample && id != 0) ? found : first;
}

/* The time that a record is sorted by; 0 if it has none. */
static inline uint64_t catalogue_sort_time(const Catalogue *catalogue, const RawRecord *record)
{
    const EventLayout *layout = catalogue_event_of(catalogue, record);
    /* Where only samples have times, the order of the file is the best there is. */
    if (!layout || layout->time_in_trailer == NO_FIELD)
        return 0;
    if (record->type == RECORD_SAMPLE)
        return word_at(record->body, layout->time_in_sample);
    if (record->body.left < layout->trailer_size)
        return 0;
    return word_at(record->body,
                   record->body.left - layout->trailer_size + layout->time_in_trailer);
}
