#include "input/text/script.h"

#include "input/text/script_stack.h"

enum {
    SAMPLES_PER_DELIVERY = 4096
};

typedef struct {
    TextBuilder *text_builder;
    ScriptLayout layout;
    SampleSink sink;
    VEC(Sample) samples;
    RowIndex events, processes, threads;
    Map latest_process; /* by pid */
    bool has_modules;
    bool has_started;
    uint64_t start;

    /* The sample whose frames are being read. */
    bool is_open;
    bool has_own_frame; /* on its header's line, which a call chain then replaces */
    StackTotal total;
    Sample sample;
    ScriptStack stack;
} Script;

static EventKind kind_of_event(const ScriptHeader *header)
{
    if (!header->has_period)
        return EVENT_COUNT_OF_THINGS;
    if (span_starts(header->event, "offcpu-time"))
        return EVENT_OFF_CPU;
    bool is_clock =
        span_starts(header->event, "cpu-clock") || span_starts(header->event, "task-clock");
    return is_clock ? EVENT_CPU_TIME : EVENT_COUNT_OF_THINGS;
}

static Id event_of(Script *script, const ScriptHeader *header)
{
    TextBuilder *text_builder = script->text_builder;
    Id *id = text_builder_slot(text_builder, &script->events, 0, 0, header->event);
    if (!*id) {
        const char *name = text_builder_text(text_builder, header->event);
        Event event = {.name = *name ? name : "samples", .kind = kind_of_event(header), .scale = 1};
        *id = table_add(&text_builder_profile(text_builder)->events, event);
    }
    return *id;
}

/* The text shows no exec, so a new name on the main thread stands for one. */
static Id process_of(Script *script, const ScriptHeader *header)
{
    Id latest = map_get(&script->latest_process, header->pid);
    if (latest && header->pid != header->tid)
        return latest;
    TextBuilder *text_builder = script->text_builder;
    Id *id = text_builder_slot(text_builder, &script->processes, header->pid, 0, header->command);
    if (!*id) {
        Process process = {.recording = text_builder->recording,
                           .pid = header->pid,
                           .name = text_builder_text(text_builder, header->command)};
        *id = table_add(&text_builder_profile(text_builder)->processes, process);
    }
    map_put(&script->latest_process, header->pid, *id);
    return *id;
}

static Id thread_of(Script *script, const ScriptHeader *header)
{
    TextBuilder *text_builder = script->text_builder;
    Id *id = text_builder_slot(text_builder, &script->threads, header->pid, header->tid,
                               header->command);
    if (!*id) {
        Thread thread = {.process = process_of(script, header),
                         .tid = header->tid,
                         .name = text_builder_text(text_builder, header->command),
                         .idle = header->tid == 0 && span_starts(header->command, "swapper")};
        *id = table_add(&text_builder_profile(text_builder)->threads, thread);
    }
    return *id;
}

static uint64_t time_from_start(Script *script, uint64_t time)
{
    Recording *recording = text_builder_recording(script->text_builder);
    if (time > INT64_MAX)
        return recording->duration; /* perf's closing off-CPU sums have no real time */
    if (!script->has_started)
        script->start = time;
    script->has_started = true;
    time -= MIN(time, script->start);
    recording->duration = MAX(recording->duration, time);
    return time;
}

static Error *deliver_samples(Script *script)
{
    size_t count = script->samples.count;
    script->samples.count = 0;
    return count ? script->sink.take(script->sink.context, script->samples.items, count) : NULL;
}

static Error *close_sample(Script *script)
{
    if (!script->is_open)
        return NULL;
    script->is_open = false;
    TRY(script_stack_finish(&script->stack, &script->total.stack));
    TRY(text_builder_count(script->text_builder, script->total, &script->sample.total));
    vec_push(&script->samples, script->sample);
    return script->samples.count < SAMPLES_PER_DELIVERY ? NULL : deliver_samples(script);
}

static void read_side_record(Script *script, Span record)
{
    Recording *recording = text_builder_recording(script->text_builder);
    uint64_t lost;
    if (span_take(&record, "PERF_RECORD_LOST lost ") && span_to_decimal(span_trim(record), &lost))
        recording->lost += MIN(lost, INT64_MAX - recording->lost);
}

static Error *open_sample(Script *script, const ScriptHeader *header)
{
    TRY(close_sample(script));
    if (!span_is_empty(header->side_record)) {
        read_side_record(script, header->side_record);
        return NULL;
    }
    TRY(text_builder_check_name(script->text_builder, header->command));
    TRY(text_builder_check_name(script->text_builder, header->event));
    uint64_t weight = header->has_period ? header->period : 1;
    script->total = (StackTotal){.event = event_of(script, header),
                                 .thread = thread_of(script, header),
                                 .samples = 1,
                                 .weight = weight};
    script->sample = (Sample){.time = time_from_start(script, header->time),
                              .weight = weight,
                              .total = 0,
                              .cpu = header->cpu};
    script->is_open = true;
    return script_stack_add(&script->stack, header->frame, &script->has_own_frame);
}

static Error *add_chain_frame(Script *script, Span line, bool *is_frame)
{
    if (!script->is_open && script->layout.landmark == LANDMARK_NONE) {
        ScriptHeader nameless;
        script_parse_header((Span){line.end, line.end}, script->layout, &nameless);
        TRY(open_sample(script, &nameless));
    }
    *is_frame = false;
    if (script->is_open)
        TRY(script_stack_add(&script->stack, line, is_frame));
    if (*is_frame && script->has_own_frame) {
        script->stack.frames.items[0] = vec_last(&script->stack.frames);
        script->stack.frames.count = 1;
        script->has_own_frame = false;
    }
    return NULL;
}

/* The lines of `perf script --header`. */
static void read_comment(TextBuilder *text_builder, Span line)
{
    Recording *recording = text_builder_recording(text_builder);
    Span key = span_split(&line, " : "), value = span_trim(line);
    const char **fact = span_is(key, "# hostname")       ? &recording->host
                        : span_is(key, "# os release")   ? &recording->kernel
                        : span_is(key, "# perf version") ? &recording->perf_version
                        : span_is(key, "# arch")         ? &recording->architecture
                        : span_is(key, "# cmdline")      ? &recording->command
                                                         : NULL;
    uint64_t cpus;
    if (fact && !**fact)
        *fact = text_builder_text(text_builder, value);
    if (span_is(key, "# nrcpus online") && span_to_decimal(value, &cpus))
        recording->cpus = (uint32_t)MIN(cpus, UINT32_MAX);
}

static bool is_header(const Script *script, Span line, ScriptHeader *header)
{
    if (*line.start == '\t' || span_starts(line, "# "))
        return false;
    /* Some texts have lost the tabs before their frames, and a symbol may end in a colon. */
    bool expects_frame = script->is_open && !script->has_own_frame;
    ScriptFrame frame;
    if (script->layout.landmark == LANDMARK_EVENT && expects_frame &&
        script_parse_frame(line, &frame) && !span_is_empty(frame.module))
        return false;
    return script_parse_header(line, script->layout, header) &&
           (*line.start != '#' || script->layout.landmark == LANDMARK_TIME);
}

/* A thread's name may start as a comment or any other line does, but then no chain follows. */
static bool heads_chain(const Script *script, Span line, ScriptHeader *header)
{
    ScriptFrame frame;
    return !script->is_open && lines_precede_tab(script->text_builder->lines) &&
           !(span_starts(line, "\t") && script_parse_frame(line, &frame)) &&
           !span_is_empty(span_trim(line)) && !memchr(line.start, '\0', span_length(line)) &&
           script_parse_header(line, script->layout, header) &&
           span_length(header->command) <= SCRIPT_LONGEST_COMMAND;
}

static Error *read_line(Script *script, Span line)
{
    ScriptHeader header;
    ScriptSource source;
    bool is_understood = false;
    if (heads_chain(script, line, &header))
        return open_sample(script, &header);
    if (span_is_empty(span_trim(line)) || script_is_decoration(line))
        return close_sample(script);
    if (memchr(line.start, '\0', span_length(line))) {
        text_builder_skip_line(script->text_builder);
        return NULL;
    }
    bool is_source = script->stack.frames.count > 0 && script_parse_source(line, &source);
    if ((!is_source || script->layout.landmark != LANDMARK_NONE) &&
        is_header(script, line, &header))
        return open_sample(script, &header);
    if (is_source) {
        TRY(text_builder_check_name(script->text_builder, source.file));
        script_stack_add_source(&script->stack, &source);
    } else if (*line.start == '#') {
        read_comment(script->text_builder, line);
    } else if (!span_starts(line, "PERF_RECORD_")) {
        TRY(add_chain_frame(script, line, &is_understood));
        if (!is_understood)
            text_builder_skip_line(script->text_builder);
    }
    return NULL;
}

/* Where frames name their module, a whole text ends with one, or with a place in the source. */
static bool is_incomplete(const Script *script, Span line)
{
    ScriptSource source;
    Span text = span_trim(line);
    return script->text_builder->lines->lacks_line_end && script->has_modules &&
           !span_is_empty(text) && !span_ends(text, ")") && *text.start != '#' &&
           !script_parse_source(line, &source);
}

static Error *read_lines(Script *script)
{
    Lines *lines = script->text_builder->lines;
    for (Span line; lines_next(lines, &line);) {
        if (is_incomplete(script, line))
            lines->is_cut = true;
        else
            TRY(read_line(script, line));
        script->has_modules = script->has_modules || span_find(line, " (/");
    }
    /* The last sample of a text that broke off may lack its callers. */
    if (!lines->is_cut || script->has_own_frame)
        TRY(close_sample(script));
    return deliver_samples(script);
}

Error *script_read(TextBuilder *text_builder, ScriptLayout layout, SampleSink sink)
{
    Script script = {.text_builder = text_builder,
                     .layout = layout,
                     .sink = sink,
                     .stack = {.text_builder = text_builder}};
    Error *error = read_lines(&script);
    script_stack_free(&script.stack);
    vec_free(&script.samples);
    row_index_free(&script.events);
    row_index_free(&script.processes);
    row_index_free(&script.threads);
    map_free(&script.latest_process);
    return error;
}
