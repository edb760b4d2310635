#include "input/text/folded.h"

#include "base/memory.h"

#include <inttypes.h>

enum {
    MOST_DECIMALS = 6
};

typedef struct {
    Span name;
    bool is_inlined, is_inferred, is_kernel, is_jit;
} MarkedName;

/* One physical frame of a line, with what is inlined into it. */
typedef struct {
    Id module, frame;
    bool is_inferred;
} Step;

/* A line with one name that reads like a title or a sum. */
typedef struct {
    uint64_t number;
    Id stack;
} Title;

typedef struct {
    TextBuilder *text_builder;
    Id thread;
    Id event, earlier_event; /* the latter only where each line has two counts */
    size_t first_total;
    int decimals; /* the totals count in units of ten to the minus this */
    bool has_rounded;
    VEC(Step) steps;
    U32Vec inferred; /* the locations that wait for the next recorded frame */
    Interner inferred_runs;
    VEC(Title) titles;
    uint64_t line_count;
} Folded;

static bool take_count(Span *line, Decimal *count)
{
    Span rest = *line;
    if (!span_to_fraction(span_take_last_word(&rest), count) || span_is_empty(span_trim(rest)))
        return false;
    *line = span_trim(rest);
    return true;
}

bool folded_is_line(Span line)
{
    Decimal count;
    return take_count(&line, &count) && !memchr(line.start, '\0', span_length(line));
}

bool folded_is_filler(Span line)
{
    line = span_trim(line);
    if (!span_starts(line, "#"))
        return span_is_empty(line);
    /* A thread's name may start with the same sign. */
    return span_starts(line, "# ") || !span_find(line, ";") || !folded_is_line(line);
}

static Span last_name(Span stack)
{
    const char *separator = memrchr(stack.start, ';', span_length(stack));
    return (Span){separator ? separator + 1 : stack.start, stack.end};
}

typedef enum {
    COUNTS_ONE,
    COUNTS_TWO,
    COUNTS_UNCLEAR
} Counts;

/* A name may end in a number too, but hardly the names at the ends of all lines unless they are
 * much the same. */
static Counts counts_on_each_line(const Lines *lines)
{
    Counts counts = COUNTS_ONE;
    Span first = {0};
    for (Span text = lines_preview(lines); !span_is_empty(text);) {
        Span line = lines_take(lines, &text);
        Decimal count;
        if (folded_is_filler(line) || !take_count(&line, &count))
            continue;
        if (!take_count(&line, &count))
            return COUNTS_ONE;
        Span leaf = last_name(line);
        if (counts == COUNTS_ONE) {
            first = leaf;
            counts = COUNTS_UNCLEAR;
        } else if (!span_equal(leaf, first)) {
            counts = COUNTS_TWO;
        }
    }
    return counts;
}

static MarkedName take_marks(Span name)
{
    MarkedName marked = {.name = name};
    while (span_length(marked.name) > strlen("_[k]") && marked.name.end[-1] == ']') {
        if (span_take_suffix(&marked.name, "_[i]"))
            marked.is_inlined = true;
        else if (span_take_suffix(&marked.name, "_[k]"))
            marked.is_kernel = true;
        else if (span_take_suffix(&marked.name, "_[j]"))
            marked.is_jit = true;
        else if (span_take_suffix(&marked.name, "_[r]"))
            marked.is_inferred = true;
        else
            break;
    }
    return marked;
}

/* These have no module or address here, so they keep their text as it is. */
static bool is_marker(Span name)
{
    return span_is(name, "[unknown]") || span_starts(name, "[unknown ") ||
           span_is(name, "[truncated]") || span_is(name, "[missing caller]") ||
           span_is(name, "[no frames]");
}

static Id module_of(TextBuilder *text_builder, MarkedName marked)
{
    if (marked.is_kernel)
        return text_builder_module(text_builder, span_of("[kernel]"), MODULE_KERNEL);
    return marked.is_jit ? text_builder_module(text_builder, span_of("[jit]"), MODULE_JIT) : 0;
}

static void add_frame(Folded *folded, MarkedName marked)
{
    TextBuilder *text_builder = folded->text_builder;
    if (!marked.is_inlined || folded->steps.count == 0)
        vec_push(&folded->steps, (Step){module_of(text_builder, marked), 0, marked.is_inferred});
    Step *step = &vec_last(&folded->steps);
    FunctionKind kind = is_marker(marked.name) ? FUNCTION_MARKER : FUNCTION_NAMED;
    Id function = text_builder_function(text_builder, step->module, marked.name, kind);
    step->frame =
        builder_frame(text_builder->builder, (Frame){.caller = step->frame, .function = function});
}

static Error *read_steps(Folded *folded, Span stack)
{
    size_t inlined = 0;
    folded->steps.count = 0;
    while (!span_is_empty(stack)) {
        MarkedName marked = take_marks(span_trim(span_split(&stack, ";")));
        if (span_is_empty(marked.name))
            continue;
        TRY(text_builder_check_name(folded->text_builder, marked.name));
        add_frame(folded, marked);
        inlined = marked.is_inlined ? inlined + 1 : 0;
        TRY(text_builder_check_depths(folded->text_builder, folded->steps.count, inlined));
    }
    return NULL;
}

/* Inferred frames stay beside the recorded stack, as in the profile that they came from. */
static void attach_inferred(Folded *folded, Id stack_id)
{
    Profile *profile = text_builder_profile(folded->text_builder);
    Stack *stack = &profile->stacks.items[stack_id];
    Edge edge = {.caller = profile->stacks.items[stack->parent].location,
                 .callee = stack->location,
                 .first_inferred = (Id)profile->inferred.count,
                 .inferred_count = (uint32_t)folded->inferred.count,
                 .target = "",
                 .aliases = ""};
    VEC_EACH (location, &folded->inferred)
        vec_push(&profile->inferred, (Inferred){*location});
    stack->edge = table_add(&profile->edges, edge);
}

static Id build_stack(Folded *folded)
{
    ProfileBuilder *builder = folded->text_builder->builder;
    U32Vec *inferred = &folded->inferred;
    Id stack = 0;
    VEC_EACH (step, &folded->steps) {
        bool is_leaf = step == &vec_last(&folded->steps);
        Location location = {.module = step->module,
                             .frame = step->frame,
                             .kind = is_leaf ? LOCATION_INSTRUCTION : LOCATION_RETURN};
        if (step->is_inferred && !is_leaf) {
            vec_push(inferred, builder_location(builder, location));
            continue;
        }
        /* The address tells apart the ways from one caller to one callee. */
        if (inferred->count)
            location.address = interner_add(&folded->inferred_runs, inferred->items,
                                            inferred->count * sizeof(Id), NULL);
        stack = builder_stack(builder, stack, builder_location(builder, location));
        if (inferred->count && !builder->profile->stacks.items[stack].edge)
            attach_inferred(folded, stack);
        inferred->count = 0;
    }
    return stack;
}

static void refine_unit(Folded *folded, Decimal count)
{
    Profile *profile = text_builder_profile(folded->text_builder);
    folded->has_rounded |= -count.exponent > MOST_DECIMALS;
    for (; folded->decimals < MIN(-count.exponent, MOST_DECIMALS); folded->decimals++) {
        for (size_t id = folded->event; id < profile->events.count; id++)
            profile->events.items[id].scale *= 10;
        for (size_t id = folded->first_total; id < profile->totals.count; id++) {
            /* A sum that no longer fits stays too large, and fails validation. */
            StackTotal *total = &profile->totals.items[id];
            total->samples = total->weight =
                total->weight > INT64_MAX / 10 ? (uint64_t)INT64_MAX + 1 : total->weight * 10;
        }
    }
}

static Error *add_count(Folded *folded, Id event, Id stack, Decimal count)
{
    refine_unit(folded, count);
    uint64_t units = decimal_scaled(count, folded->decimals);
    StackTotal amount = {event, folded->thread, stack, .samples = units, .weight = units};
    Id total;
    return units ? text_builder_count(folded->text_builder, amount, &total) : NULL;
}

/* Names with spaces, such as "f (a.py:3)" or "[unknown a.so]", mostly end in a bracket. */
static bool is_prose(Span name)
{
    bool has_words = span_find(name, " ") || span_find(name, "\t") || span_ends(name, ":");
    return !span_find(name, ";") && !strchr(")]>}", name.end[-1]) &&
           (has_words || span_among(name, "Total total TOTAL"));
}

static Error *read_line(Folded *folded, Span line)
{
    Decimal count, earlier_count;
    if (!folded_is_line(line) || !take_count(&line, &count)) {
        text_builder_skip_line(folded->text_builder);
        return NULL;
    }
    if (folded->earlier_event && !take_count(&line, &earlier_count))
        return error_new("line %" PRIu64 " has one count, but the lines before it have two; give "
                         "all lines the same number",
                         folded->text_builder->lines->number);
    TRY(read_steps(folded, line));
    Id stack = build_stack(folded);
    folded->line_count++;
    if (is_prose(line))
        vec_push(&folded->titles, (Title){folded->text_builder->lines->number, stack});
    TRY(add_count(folded, folded->event, stack, count));
    return folded->earlier_event ? add_count(folded, folded->earlier_event, stack, earlier_count)
                                 : NULL;
}

static const Function *function_at(const Profile *profile, Id stack)
{
    const Location *location = &profile->locations.items[profile->stacks.items[stack].location];
    return &profile->functions.items[profile->frames.items[location->frame].function];
}

/* Such a line may be a true stack, so it counts. It surely is if its name calls another, and none
 * stands out where most lines are like it. */
static void warn_of_titles(const Folded *folded)
{
    Profile *profile = text_builder_profile(folded->text_builder);
    AUTO_FREE bool *is_caller = NEW_ARRAY(bool, profile->functions.count);
    EACH_ID (id, &profile->stacks) {
        Id parent = profile->stacks.items[id].parent;
        is_caller[function_at(profile, parent) - profile->functions.items] = true;
    }
    uint64_t suspects = 0;
    const Title *first = NULL;
    VEC_EACH (title, &folded->titles)
        if (!is_caller[function_at(profile, title->stack) - profile->functions.items] &&
            !suspects++)
            first = title;
    if (first && 2 * suspects <= folded->line_count)
        profile_warn(profile, folded->text_builder->recording, WARNING_NOTICE, "doubtful line",
                     "line %" PRIu64 "%s was counted as a stack named `%s`; if it is a title or a "
                     "sum, put `# ` before it",
                     first->number, suspects > 1 ? ", like some after it," : "",
                     function_at(profile, first->stack)->name);
}

static void add_events(Folded *folded)
{
    Profile *profile = text_builder_profile(folded->text_builder);
    Id recording = folded->text_builder->recording;
    Counts counts = counts_on_each_line(folded->text_builder->lines);
    Event event = {.name = counts == COUNTS_TWO ? "after" : "samples", .scale = 1};
    folded->event = table_add(&profile->events, event);
    if (counts == COUNTS_TWO) {
        Event earlier = {.name = "before", .scale = 1, .derived = true};
        folded->earlier_event = table_add(&profile->events, earlier);
        profile_warn(profile, recording, WARNING_NOTICE, "two counts",
                     "each line has two counts, read as the events `before` and `after`; choose "
                     "with --event");
    } else if (counts == COUNTS_UNCLEAR) {
        profile_warn(profile, recording, WARNING_NOTICE, "one count or two",
                     "each line ends in two numbers after the same name; the first was read as "
                     "part of that name, and the last as the count");
    }
}

/* Files joined with cat may meet at a lone CR, or at a byte-order mark with no line end before it.
 * Either may also be part of a name, but hardly after what reads as a count. */
static Error *read_joined_lines(Folded *folded, Span line)
{
    static const char mark[] = "\xef\xbb\xbf";
    bool may_be_joined = span_find(line, "\r") || span_find(line, mark);
    for (Span rest = line, piece = line; may_be_joined && !span_is_empty(rest);) {
        const char *end = piece.end = rest.start;
        Decimal count;
        if (!span_take(&rest, "\r") && !span_take(&rest, mark)) {
            rest.start++;
            continue;
        }
        if (take_count(&piece, &count)) {
            TRY(read_line(folded, (Span){line.start, end}));
            span_take(&rest, mark);
            line.start = rest.start;
        }
        piece.start = rest.start;
    }
    return folded_is_filler(line) ? NULL : read_line(folded, line);
}

Error *folded_read(TextBuilder *text_builder)
{
    Profile *profile = text_builder_profile(text_builder);
    Folded folded = {.text_builder = text_builder, .first_total = profile->totals.count};
    Id process =
        table_add(&profile->processes, (Process){.recording = text_builder->recording, .name = ""});
    folded.thread = table_add(&profile->threads, (Thread){.process = process, .name = ""});
    add_events(&folded);

    Error *error = NULL;
    for (Span line; !error && lines_next(text_builder->lines, &line);)
        if (!folded_is_filler(line))
            error = read_joined_lines(&folded, line);
    if (folded.has_rounded)
        profile_warn(profile, text_builder->recording, WARNING_NOTICE, "counts rounded",
                     "counts were rounded to %d decimal places", MOST_DECIMALS);
    if (!error && folded.titles.count)
        warn_of_titles(&folded);
    vec_free(&folded.titles);
    vec_free(&folded.steps);
    vec_free(&folded.inferred);
    interner_free(&folded.inferred_runs);
    return error;
}
