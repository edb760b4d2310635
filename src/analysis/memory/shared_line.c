#include "analysis/memory/shared_line.h"

enum {
    TRUE_FROM_PERCENT = 10 /* of a line's samples, on bytes that several threads use */
};

typedef struct {
    uint64_t line; /* with its recording */
    const DataTouch *touch;
} Entry;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->touch->offset != b->touch->offset)
        return COMPARE(a->touch->offset, b->touch->offset);
    /* A field's busiest total comes first. */
    return a->touch->samples != b->touch->samples ? COMPARE(b->touch->samples, a->touch->samples)
                                                  : COMPARE(a->touch->total, b->touch->total);
}

static int compare_lines(const void *left, const void *right)
{
    const SharedLine *a = left, *b = right;
    return a->amount.weight != b->amount.weight
               ? COMPARE(b->amount.weight, a->amount.weight)
               : COMPARE(a->fields.items->total, b->fields.items->total);
}

static void free_line(SharedLine *line)
{
    VEC_EACH (field, &line->fields)
        vec_free(&field->threads);
    vec_free(&line->fields);
}

static SharedLine add_up(const Analysis *analysis, LabelId function, const Entry *entry,
                         const Entry *end)
{
    const Profile *profile = analysis->profile;
    SharedLine line = {.address = entry->touch->address - entry->touch->address % CACHE_LINE_SIZE,
                       .region = entry->touch->region};
    SCOPED(map_free) Map threads = {0}, field_threads = {0};
    double seen = 0, overlapping = 0;
    bool is_written = false;
    for (; entry < end; entry++) {
        const DataTouch *touch = entry->touch;
        if (!line.fields.count || vec_last(&line.fields).offset != touch->offset)
            vec_push(
                &line.fields,
                (LineField){.name = touch->name, .offset = touch->offset, .total = touch->total});
        LineField *field = &vec_last(&line.fields);
        Id thread = profile->totals.items[touch->total].thread;
        uint32_t tid = profile->threads.items[thread].tid;
        map_put(&threads, tid, 1);
        if (!map_get(&field_threads, map_pair(touch->offset, tid)))
            vec_push(&field->threads, thread);
        map_put(&field_threads, map_pair(touch->offset, tid), 1);
        field->size = MAX(field->size, touch->size);
        field->is_written |= touch->writes;
        field->seen += touch->samples;
        is_written |= touch->writes;
        seen += (double)touch->samples;
        overlapping += touch->overlaps ? (double)touch->samples : 0;

        if (!access_is_in(analysis, touch->total, function))
            continue;
        Amount amount = touch_amount(analysis, touch);
        uint64_t latency = amount.samples >= touch->samples
                               ? touch->latency
                               : touch->latency / touch->samples * amount.samples;
        amount_add(&field->amount, amount);
        amount_add(&line.amount, amount);
        field->latency += latency;
        line.latency += latency;
    }
    line.threads = threads.count;
    line.sharing = !is_written                                     ? SHARING_UNKNOWN
                   : 100 * overlapping >= TRUE_FROM_PERCENT * seen ? SHARING_TRUE
                                                                   : SHARING_FALSE;
    return line;
}

/* Compilers merge functions whose code is the same, so a line may stand for another field too. */
static bool has_own_line(const SharedLine *line, const LineField *field)
{
    VEC_EACH (other, &line->fields)
        if (other != field && other->site.file == field->site.file &&
            other->site.line == field->site.line)
            return false;
    return true;
}

static void describe_fields(const Analysis *analysis, CodeStore *store, SharedLine *line,
                            Arena *names)
{
    const Profile *profile = analysis->profile;
    VEC_EACH (field, &line->fields)
        field->site = access_site(analysis, store, field->total);
    VEC_EACH (field, &line->fields) {
        Id access = access_of_total(analysis, store, field->total);
        const MemoryAccess *row = &profile->annotations.accesses.items[access];
        field->address = row->module == field->site.module ? row->address : 0;
        AUTO_BUFFER Buffer name = {0};
        if (field->address && !*row->field && has_own_line(line, field))
            access_append_receiver(profile, store, &field->site, &name);
        if (!name.length)
            access_append_name(profile, access, &name);
        if (!*field->name)
            field->name = arena_string(names, buffer_text(&name));
    }
}

SharedLines shared_lines_find(const Analysis *analysis, CodeStore *store, LabelId function,
                              uint64_t least)
{
    const Profile *profile = analysis->profile;
    AUTO_VEC VEC(Entry) entries = {0};
    EACH_ID (id, &profile->data_touches) {
        const DataTouch *touch = &profile->data_touches.items[id];
        const Thread *thread = &profile->threads.items[profile->totals.items[touch->total].thread];
        Id recording = profile->processes.items[thread->process].recording;
        if (touch->line)
            vec_push(&entries, (Entry){map_pair(recording, touch->line), touch});
    }
    vec_sort(&entries, compare_entries);
    SharedLines found = {0};
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        while (end < entries.count && entries.items[end].line == entries.items[first].line)
            end++;
        SharedLine line = add_up(analysis, function, entries.items + first, entries.items + end);
        if (!line.amount.samples) {
            free_line(&line);
            continue;
        }
        if (line.amount.weight >= least)
            describe_fields(analysis, store, &line, &found.names);
        vec_push(&found.lines, line);
    }
    vec_sort(&found.lines, compare_lines);
    return found;
}

void shared_lines_free(SharedLines *lines)
{
    VEC_EACH (line, &lines->lines)
        free_line(line);
    vec_free(&lines->lines);
    arena_free(&lines->names);
}

const char *sharing_name(SharingKind sharing)
{
    static const char *const names[] = {"false", "true", "unknown"};
    return names[sharing];
}
