#include "text/script_line.h"

/* What perf pads these fields to, with the spaces before them. */
enum {
    PERIOD_WIDTH = 11,
    ADDRESS_WIDTH = 16
};

/* A landmark lies among a header's first words, whatever follows it. */
enum {
    MOST_HEADER_WORDS = 24
};

static bool to_task(Slice word, uint32_t *task)
{
    uint64_t value = UINT32_MAX;
    bool is_number = slice_equals(word, "-1") || slice_to_decimal(word, &value);
    *task = (uint32_t)value;
    return is_number && value <= UINT32_MAX;
}

static bool to_tasks(Slice word, ScriptHeader *header)
{
    bool has_both = slice_find(word, "/");
    uint32_t pid, tid;
    if (!to_task(slice_split(&word, "/"), &pid) || (has_both && !to_task(word, &tid)))
        return false;
    header->pid = pid;
    header->tid = has_both ? tid : pid;
    return true;
}

static bool to_cpu(Slice word, ScriptHeader *header)
{
    uint64_t cpu = 0;
    if (!slice_drop_prefix(&word, "[") || !slice_drop_suffix(&word, "]"))
        return false;
    bool is_unknown = slice_drop_prefix(&word, "-");
    if (!slice_to_decimal(word, &cpu) || cpu > INT32_MAX)
        return false;
    header->cpu = is_unknown ? -1 : (int32_t)cpu;
    return true;
}

static bool to_time(Slice word, uint64_t *nanoseconds)
{
    Decimal seconds;
    if (!slice_drop_suffix(&word, ":") || !slice_find(word, ".") ||
        !slice_to_fraction(word, &seconds))
        return false;
    *nanoseconds = decimal_scaled(seconds, 9);
    return true;
}

static bool is_made_of(Slice word, const char *characters)
{
    for (const char *at = word.start; at < word.end; at++)
        if (!*at || !strchr(characters, *at))
            return false;
    return !slice_is_empty(word);
}

static bool ends_in_task_or_cpu(Slice text)
{
    ScriptHeader unused;
    Slice word = slice_take_last_word(&text);
    return to_cpu(word, &unused) || to_tasks(word, &unused);
}

/* Passes back over -F +tod and -F +misc. */
static Slice without_extras(Slice text)
{
    Slice rest = text;
    Slice clock = slice_take_last_word(&rest), date = slice_take_last_word(&rest);
    if (is_made_of(clock, "0123456789:.") && slice_find(clock, ":") &&
        is_made_of(date, "0123456789-") && slice_length(date) == strlen("2000-01-01"))
        text = rest;
    rest = text;
    bool has_misc = is_made_of(slice_take_last_word(&rest), "KUHGgMESp");
    return has_misc && ends_in_task_or_cpu(rest) ? rest : text;
}

/* Reads "COMMAND PID/TID [CPU]" from the right, since the command may hold anything. */
static void read_identity(Slice text, ScriptHeader *header)
{
    text = without_extras(text);
    Slice rest = text;
    if (to_cpu(slice_take_last_word(&rest), header))
        text = rest;
    rest = text;
    if (to_tasks(slice_take_last_word(&rest), header))
        text = rest;
    header->command = slice_trim(text);
}

/* Without a time to separate them, only its width tells a period from a thread. */
static Slice take_untimed_period(Slice text, ScriptHeader *header)
{
    Slice rest = text, word = slice_take_last_word(&rest);
    Slice before = slice_trim(rest);
    const char *field = slice_is_empty(before) ? text.start - 1 : before.end;
    bool is_wide = word.end - field >= PERIOD_WIDTH;
    header->has_period = is_wide && slice_to_decimal(word, &header->period);
    return header->has_period ? rest : text;
}

/* Where the sampled address starts, on a header without a call chain; the end if there is none. */
static const char *find_frame(Slice text)
{
    const char *found = NULL;
    for (Slice rest = text; !slice_is_empty(rest);) {
        const char *field = rest.start;
        Slice word = slice_take_word(&rest);
        uint64_t address;
        /* Of two addresses in a row, the first is that of the data (-F +addr). */
        if (word.end - field >= ADDRESS_WIDTH && slice_to_hex(word, &address))
            found = field;
        else if (found)
            break;
    }
    return found ? found : text.end;
}

static void read_frame_after_event(Slice text, ScriptHeader *header)
{
    ScriptFrame frame;
    header->frame = (Slice){find_frame(text), text.end};
    if (slice_is_empty(header->frame) && script_parse_frame(text, &frame) &&
        !slice_is_empty(frame.module))
        header->frame = text;
}

static bool is_event(Slice word)
{
    return slice_length(word) > 1 && slice_ends_with(word, ":") && !slice_ends_with(word, "::");
}

static void read_after_time(Slice text, ScriptHeader *header)
{
    Slice rest = text, word = slice_take_word(&rest);
    bool is_address = word.end - text.start >= ADDRESS_WIDTH;
    Slice after = rest, next = slice_take_word(&after);
    if ((is_event(next) || !is_address) && slice_to_decimal(word, &header->period)) {
        header->has_period = true;
        text = rest;
        rest = after;
        word = next;
    }
    if (slice_starts_with(word, "PERF_RECORD_")) {
        header->side_record = (Slice){word.start, text.end};
        return;
    }
    if (is_event(word)) {
        header->event = (Slice){word.start, word.end - 1};
        text = rest;
    }
    read_frame_after_event(text, header);
}

/* The first word that fits and follows a number, or else the first that fits: a command may hold
 * such a word too. Empty if there is none. */
static Slice find_landmark(Slice line, Landmark landmark)
{
    Slice first = {line.end, line.end}, rest = line;
    for (int index = 0; index < MOST_HEADER_WORDS && !slice_is_empty(rest); index++) {
        Slice word = slice_take_word(&rest);
        uint64_t time;
        if (landmark == LANDMARK_TIME ? !to_time(word, &time) : !is_event(word))
            continue;
        if (ends_in_task_or_cpu(without_extras((Slice){line.start, word.start})))
            return word;
        if (slice_is_empty(first))
            first = word;
    }
    return first;
}

static void read_without_landmark(Slice line, ScriptHeader *header)
{
    const char *frame = find_frame(line);
    /* A padded command such as "dd" looks like an address. The real one is padded further. */
    Slice after = {frame, line.end}, first = slice_take_word(&after);
    if (frame == line.start && first.end - frame == ADDRESS_WIDTH)
        frame = find_frame(after);
    header->frame = (Slice){frame, line.end};
    read_identity(take_untimed_period((Slice){line.start, frame}, header), header);
}

bool script_parse_header(Slice line, Landmark landmark, ScriptHeader *header)
{
    Slice none = {line.end, line.end};
    *header = (ScriptHeader){none, none, none, none, .cpu = -1};
    const char *side_record = landmark == LANDMARK_TIME ? NULL : slice_find(line, "PERF_RECORD_");
    if (side_record) {
        header->side_record.start = side_record;
        return true;
    }
    if (landmark == LANDMARK_NONE) {
        read_without_landmark(line, header);
        return true;
    }
    Slice word = find_landmark(line, landmark);
    if (slice_is_empty(word))
        return false;
    Slice before = {line.start, word.start}, after = {word.end, line.end};
    if (landmark == LANDMARK_TIME) {
        to_time(word, &header->time);
        read_identity(before, header);
        read_after_time(after, header);
    } else {
        header->event = (Slice){word.start, word.end - 1};
        read_identity(take_untimed_period(before, header), header);
        read_frame_after_event(after, header);
    }
    return true;
}

static Slice without_offset(Slice name)
{
    const char *plus = memrchr(name.start, '+', slice_length(name));
    Slice offset = {plus ? plus : name.end, name.end};
    uint64_t unused;
    if (slice_drop_prefix(&offset, "+0x") && slice_to_hex(offset, &unused))
        name.end = plus;
    return name;
}

/* The parenthesis that opens the module, or NULL. Names and paths may both hold parentheses. */
static const char *find_module(Slice text)
{
    for (Slice rest = text; slice_find(rest, "+0x");) {
        slice_split(&rest, "+0x");
        Slice after = rest;
        while (!slice_is_empty(after) &&
               is_made_of((Slice){after.start, after.start + 1}, "0123456789abcdef"))
            after.start++;
        if (slice_starts_with(after, " (") && slice_find(after, ")"))
            return after.start + 1;
        if (slice_starts_with(after, " ("))
            return NULL;
    }
    if (!slice_ends_with(text, ")"))
        return NULL;
    size_t depth = 0;
    for (const char *at = text.end; at-- > text.start;) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0 && (at == text.start || at[-1] == ' '))
            return at;
        if (depth == 0)
            break;
    }
    const char *path = slice_find(text, " (/");
    return path ? path + 1 : NULL;
}

bool script_parse_frame(Slice line, ScriptFrame *frame)
{
    if (!slice_to_hex(slice_take_word(&line), &frame->address))
        return false;
    line = slice_trim(line);
    frame->is_inlined = slice_drop_suffix(&line, "(inlined)");
    line = slice_trim(line);
    frame->module = (Slice){line.end, line.end};
    const char *open = find_module(line);
    if (open) {
        const char *close = memrchr(open, ')', (size_t)(line.end - open));
        frame->module = without_offset((Slice){open + 1, close});
        line.end = open;
    }
    frame->symbol = without_offset(slice_trim(line));
    return true;
}

bool script_parse_source(Slice line, ScriptSource *source)
{
    if (!slice_drop_prefix(&line, "  ") || slice_is_empty(line) || *line.start == ' ')
        return false;
    line = slice_trim(line);
    *source = (ScriptSource){{line.start, line.start}, 0, slice_drop_suffix(&line, " (inlined)")};
    const char *colon = memrchr(line.start, ':', slice_length(line));
    uint64_t number;
    if (!colon || !slice_to_decimal((Slice){colon + 1, line.end}, &number) || number > UINT32_MAX)
        return slice_ends_with(line, "]") || slice_ends_with(line, ":?");
    if (!slice_starts_with(line, "??")) {
        source->file.end = colon;
        source->line = (uint32_t)number;
    }
    return true;
}

bool script_is_decoration(Slice line)
{
    return slice_starts_with(line, "|") || slice_starts_with(line, " ABI:") ||
           slice_starts_with(line, " ilen:") || slice_starts_with(line, " insn:");
}
