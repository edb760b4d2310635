#include "input/text/script_line.h"

/* What perf pads these fields to, with the spaces before them. */
enum {
    PERIOD_WIDTH = 11,
    ADDRESS_WIDTH = 16
};

/* A landmark lies among a header's first words, whatever follows it. */
enum {
    MOST_HEADER_WORDS = 24
};

static bool to_task(Span word, uint32_t *task)
{
    uint64_t value = UINT32_MAX;
    bool is_number = span_is(word, "-1") || span_to_decimal(word, &value);
    *task = (uint32_t)value;
    return is_number && value <= UINT32_MAX;
}

static bool to_tasks(Span word, ScriptHeader *header)
{
    bool has_both = span_find(word, "/");
    uint32_t pid, tid;
    if (!to_task(span_split(&word, "/"), &pid) || (has_both && !to_task(word, &tid)))
        return false;
    header->pid = pid;
    header->tid = has_both ? tid : pid;
    return true;
}

static bool to_cpu(Span word, ScriptHeader *header)
{
    uint64_t cpu = 0;
    if (!span_take(&word, "[") || !span_take_suffix(&word, "]"))
        return false;
    bool is_unknown = span_take(&word, "-");
    if (!span_to_decimal(word, &cpu) || cpu > INT32_MAX)
        return false;
    header->cpu = is_unknown ? -1 : (int32_t)cpu;
    return true;
}

/* Some locales write a comma for the point. */
static bool to_time(Span word, uint64_t *nanoseconds)
{
    char text[48];
    Decimal seconds;
    size_t length = span_length(word) - 1;
    if (!span_ends(word, ":") || length >= sizeof text)
        return false;
    memcpy(text, word.start, length);
    text[length] = '\0';
    char *point = strpbrk(text, ".,");
    if (point)
        *point = '.';
    if (!point || !span_to_fraction((Span){text, text + length}, &seconds))
        return false;
    *nanoseconds = decimal_scaled(seconds, 9);
    return true;
}

static bool is_made_of(Span word, const char *characters)
{
    for (const char *at = word.start; at < word.end; at++)
        if (!*at || !strchr(characters, *at))
            return false;
    return !span_is_empty(word);
}

static bool ends_in_task_or_cpu(Span text)
{
    ScriptHeader unused;
    Span word = span_take_last_word(&text);
    return to_cpu(word, &unused) || to_tasks(word, &unused);
}

/* Passes back over -F +tod and -F +misc. */
static Span without_extras(Span text)
{
    Span rest = text;
    Span clock = span_take_last_word(&rest), date = span_take_last_word(&rest);
    if (is_made_of(clock, "0123456789:.,") && span_find(clock, ":") &&
        is_made_of(date, "0123456789-") && span_length(date) == strlen("2000-01-01"))
        text = rest;
    rest = text;
    bool has_misc = is_made_of(span_take_last_word(&rest), "KUHGgMESp");
    return has_misc && ends_in_task_or_cpu(rest) ? rest : text;
}

static bool may_be_command(Span text)
{
    return span_length(span_trim(text)) <= SCRIPT_LONGEST_COMMAND;
}

/* Reads "COMMAND PID/TID [CPU]" from the right, since the command may hold anything. */
static void read_identity(Span text, ScriptLayout layout, ScriptHeader *header)
{
    if (!layout.lacks_tasks || !layout.lacks_cpus || !may_be_command(text)) {
        Span rest = text = without_extras(text);
        header->has_cpu = to_cpu(span_take_last_word(&rest), header);
        text = header->has_cpu ? rest : text;
    }
    if (!layout.lacks_tasks || !may_be_command(text)) {
        Span rest = text;
        header->has_task = to_tasks(span_take_last_word(&rest), header);
        text = header->has_task ? rest : text;
    }
    header->command = span_trim(text);
}

/* Without a time to separate them, only its width tells a period from a thread. */
static Span take_untimed_period(Span text, ScriptHeader *header)
{
    Span rest = text, word = span_take_last_word(&rest);
    Span before = span_trim(rest);
    const char *field = span_is_empty(before) ? text.start - 1 : before.end;
    bool is_wide = word.end - field >= PERIOD_WIDTH;
    header->has_period = is_wide && span_to_decimal(word, &header->period);
    return header->has_period ? rest : text;
}

/* Where the sampled address starts, on a header without a call chain; the end if there is none. */
static const char *find_frame(Span text)
{
    const char *found = NULL;
    for (Span rest = text; !span_is_empty(rest);) {
        const char *field = rest.start;
        Span word = span_take_word(&rest);
        uint64_t address;
        /* Of two addresses in a row, the first is that of the data (-F +addr). */
        if (word.end - field >= ADDRESS_WIDTH && span_to_hex(word, &address))
            found = field;
        else if (found)
            break;
    }
    return found ? found : text.end;
}

static void read_frame_after_event(Span text, ScriptHeader *header)
{
    ScriptFrame frame;
    header->frame = (Span){find_frame(text), text.end};
    if (span_is_empty(header->frame) && script_parse_frame(text, &frame) &&
        !span_is_empty(frame.module))
        header->frame = text;
}

static bool is_event(Span word)
{
    return span_length(word) > 1 && span_ends(word, ":") && !span_ends(word, "::");
}

static void read_after_time(Span text, ScriptHeader *header)
{
    Span rest = text, word = span_take_word(&rest);
    bool is_address = word.end - text.start >= ADDRESS_WIDTH;
    Span after = rest, next = span_take_word(&after);
    if ((is_event(next) || !is_address) && span_to_decimal(word, &header->period)) {
        header->has_period = true;
        text = rest;
        rest = after;
        word = next;
    }
    if (span_starts(word, "PERF_RECORD_")) {
        header->side_record = (Span){word.start, text.end};
        return;
    }
    if (is_event(word)) {
        header->event = (Span){word.start, word.end - 1};
        text = rest;
    }
    read_frame_after_event(text, header);
}

/* A command may hold a word that fits, so the last one that follows a possible command wins. After
 * a longer command, the first that follows a number does, or else the first. Empty if none fits. */
static Span find_landmark(Span line, Landmark landmark)
{
    Span found = {line.end, line.end}, rest = line;
    bool is_likely = false;
    for (int index = 0; index < MOST_HEADER_WORDS && !span_is_empty(rest); index++) {
        Span word = span_take_word(&rest), before = {line.start, word.start};
        ScriptHeader trial = {0};
        if (landmark == LANDMARK_TIME ? !to_time(word, &trial.time) : !is_event(word))
            continue;
        if (span_is_empty(found) && !may_be_command((Span){line.start, word.end}) &&
            ends_in_task_or_cpu(before))
            return word; /* the usual case, taken quickly */
        if (landmark == LANDMARK_EVENT)
            before = take_untimed_period(before, &trial);
        read_identity(before, (ScriptLayout){0}, &trial);
        bool has_number = trial.has_task || trial.has_cpu || trial.has_period;
        if (span_is_empty(found) || may_be_command(trial.command) || (has_number && !is_likely)) {
            found = word;
            is_likely = has_number || may_be_command(trial.command);
        }
        if (is_likely && !may_be_command((Span){line.start, word.end}))
            break;
    }
    return found;
}

/* A command may start so too, but is shorter than nearly all of these. */
static const char *find_side_record(Span line)
{
    Span rest = {span_find(line, "PERF_RECORD_"), line.end};
    if (!rest.start)
        return NULL;
    Span word = span_take_word(&rest);
    return !may_be_command(word) || span_is(word, "PERF_RECORD_AUX") ? word.start : NULL;
}

static void read_without_landmark(Span line, ScriptLayout layout, ScriptHeader *header)
{
    const char *frame = find_frame(line);
    /* A padded command such as "dd" looks like an address. The real one is padded further. */
    Span after = {frame, line.end}, first = span_take_word(&after);
    if (frame == line.start && first.end - frame == ADDRESS_WIDTH)
        frame = find_frame(after);
    header->frame = (Span){frame, line.end};
    read_identity(take_untimed_period((Span){line.start, frame}, header), layout, header);
}

bool script_parse_header(Span line, ScriptLayout layout, ScriptHeader *header)
{
    Landmark landmark = layout.landmark;
    Span none = {line.end, line.end};
    *header = (ScriptHeader){none, none, none, none, .cpu = -1};
    const char *side_record = landmark == LANDMARK_TIME ? NULL : find_side_record(line);
    if (side_record) {
        header->side_record.start = side_record;
        return true;
    }
    if (landmark == LANDMARK_NONE) {
        read_without_landmark(line, layout, header);
        return true;
    }
    Span word = find_landmark(line, landmark);
    if (span_is_empty(word))
        return false;
    Span before = {line.start, word.start}, after = {word.end, line.end};
    header->is_sure = !may_be_command((Span){line.start, word.end});
    header->has_rest = !span_is_empty(span_trim(after));
    if (landmark == LANDMARK_TIME) {
        to_time(word, &header->time);
        read_identity(before, layout, header);
        read_after_time(after, header);
    } else {
        header->event = (Span){word.start, word.end - 1};
        read_identity(take_untimed_period(before, header), layout, header);
        read_frame_after_event(after, header);
    }
    return true;
}

static Span without_offset(Span name)
{
    const char *plus = memrchr(name.start, '+', span_length(name));
    Span offset = {plus ? plus : name.end, name.end};
    uint64_t unused;
    if (span_take(&offset, "+0x") && span_to_hex(offset, &unused))
        name.end = plus;
    return name;
}

/* The parenthesis that opens the module, or NULL. Names and paths may both hold parentheses. */
static const char *find_module(Span text)
{
    for (Span rest = text; span_find(rest, "+0x");) {
        span_split(&rest, "+0x");
        Span after = rest;
        while (!span_is_empty(after) &&
               is_made_of((Span){after.start, after.start + 1}, "0123456789abcdef"))
            after.start++;
        if (span_starts(after, " (") && span_find(after, ")"))
            return after.start + 1;
        if (span_starts(after, " ("))
            return NULL;
    }
    if (!span_ends(text, ")"))
        return NULL;
    size_t depth = 0;
    for (const char *at = text.end; at-- > text.start;) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0 && (at == text.start || at[-1] == ' '))
            return at;
        if (depth == 0)
            break;
    }
    const char *path = span_find(text, " (/");
    return path ? path + 1 : NULL;
}

bool script_parse_frame(Span line, ScriptFrame *frame)
{
    if (!span_to_hex(span_take_word(&line), &frame->address))
        return false;
    line = span_trim(line);
    frame->is_inlined = span_take_suffix(&line, "(inlined)");
    line = span_trim(line);
    frame->module = (Span){line.end, line.end};
    const char *open = find_module(line);
    if (open) {
        const char *close = memrchr(open, ')', (size_t)(line.end - open));
        frame->module = without_offset((Span){open + 1, close});
        line.end = open;
    }
    frame->symbol = without_offset(span_trim(line));
    return true;
}

bool script_parse_source(Span line, ScriptSource *source)
{
    if (!span_take(&line, "  ") || span_is_empty(line) || *line.start == ' ')
        return false;
    line = span_trim(line);
    *source = (ScriptSource){{line.start, line.start}, 0, span_take_suffix(&line, " (inlined)")};
    const char *colon = memrchr(line.start, ':', span_length(line));
    uint64_t number;
    if (!colon || !span_to_decimal((Span){colon + 1, line.end}, &number) || number > UINT32_MAX)
        return span_ends(line, "]") || span_ends(line, ":?");
    if (!span_starts(line, "??")) {
        source->file.end = colon;
        source->line = (uint32_t)number;
    }
    return true;
}

bool script_is_decoration(Span line)
{
    return span_starts(line, "|") || span_starts(line, " ABI:") || span_starts(line, " ilen:") ||
           span_starts(line, " insn:");
}
