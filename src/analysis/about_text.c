#include "analysis/about_text.h"

#include "analysis/about.h"
#include "analysis/select/event.h"
#include "base/memory.h"

#include <string.h>
#include <time.h>

NumberText date_text(uint64_t seconds)
{
    NumberText text = {""};
    time_t time = (time_t)seconds;
    struct tm parts;
    if (seconds && gmtime_r(&time, &parts) &&
        !strftime(text.text, sizeof text.text, "%Y-%m-%dT%H:%M:%SZ", &parts))
        text.text[0] = '\0';
    return text;
}

static void add_fact(Buffer *out, const char *name, const char *value)
{
    if (*value)
        buffer_format(out, "%-12s %s\n", name, value);
}

static void add_count(Buffer *out, const char *name, uint64_t count)
{
    if (count)
        add_fact(out, name, text_count(count).text);
}

static void add_recording(Buffer *out, const Recording *recording)
{
    add_fact(out, "Input", recording->name);
    add_fact(out, "Command", recording->command);
    add_fact(out, "Host", recording->host);
    add_fact(out, "Architecture", recording->architecture);
    add_count(out, "CPUs", recording->cpus);
    add_fact(out, "Kernel", recording->kernel);
    add_fact(out, "perf", recording->perf_version);
    add_fact(out, "Date", date_text(recording->started / 1000000000).text);
    if (recording->duration)
        add_fact(out, "Duration", text_duration(recording->duration).text);
    buffer_format(out, "%-12s %s", "Call graph", call_graph_word(recording->call_graph));
    if (recording->stack_dump_size)
        buffer_format(out, ", %s bytes of stack", text_count(recording->stack_dump_size).text);
    buffer_add_char(out, '\n');
}

static void add_overview(Buffer *out, const Profile *profile, const About *about)
{
    AUTO_BUFFER Buffer path = {0};
    text_append_safe(&path, profile->path, strlen(profile->path), TEXT_ONE_LINE);
    add_fact(out, "File", buffer_text(&path));
    if (profile->recordings.count == 2)
        add_recording(out, &profile->recordings.items[1]);
    else
        add_count(out, "Recordings", profile->recordings.count - 1);
    size_t sampled = 0;
    EACH_ID (id, &profile->events)
        sampled += !profile->events.items[id].derived && about->events[id].samples;
    buffer_format(out, "%-12s %s%s\n", "Samples", text_count((uint64_t)(about->samples + 0.5)).text,
                  sampled > 1 ? " of all events together" : "");
    add_count(out, "Idle", about->idle_samples);
    add_fact(out, "Lost", text_count(about->lost).text);
    add_count(out, "Throttled", about->throttled);
    if (about->skipped_records)
        buffer_format(out, "%-12s %s records of unknown type\n", "Skipped",
                      text_count(about->skipped_records).text);
    add_count(out, "Processes", about->processes);
    add_count(out, "Threads", about->threads);
    add_fact(out, "Waiting",
             about->has_wall      ? "recorded: see --event wall and --view waits"
             : about->has_waiting ? "recorded: see --event off-cpu"
                                  : "not recorded, so the profile is on-CPU only");
    buffer_format(out, "%-12s stacks%s%s%s%s\n", "Contains", about->has_times ? ", times" : "",
                  about->has_source ? ", source text" : "", about->has_code ? ", machine code" : "",
                  about->has_types ? ", data types" : "");
}

static void add_tag_keys(Buffer *out, const Profile *profile, Id event)
{
    size_t count = 0;
    VEC_EACH (key, &profile->tag_keys)
        if (key->event == event) {
            buffer_format(out, "%*s%s", count ? 2 : 41, count ? ", " : "tags: ", key->name);
            count++;
        }
    buffer_add(out, count ? "\n" : "");
}

static void add_events(Buffer *out, const Profile *profile, const About *about)
{
    buffer_format(out, "\nEvents\n%12s %18s\n", "Samples", "Weight");
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        Selection units = {.scale = event->scale,
                           .is_time = event->kind != EVENT_COUNT_OF_THINGS ||
                                      (event->unit && strcmp(event->unit, "nanoseconds") == 0),
                           .unit = event->unit};
        bool is_default = id == about->main_event && profile->events.count > 2;
        buffer_format(out, "%12s %18s  %s%s%s\n",
                      selection_samples_text(&units, about->events[id].samples).text,
                      selection_weight_text(&units, about->events[id].weight).text, event->name,
                      is_default ? " (shown by default)" : "", event->derived ? " (derived)" : "");
        add_tag_keys(out, profile, id);
    }
    AUTO_FREE char *caveat = event_hybrid_caveat(profile, about->main_event);
    if (caveat)
        buffer_format(out, "  %s\n", caveat);
}

static void add_module_fact(Buffer *out, const char *name, const char *value)
{
    if (*value)
        buffer_format(out, "%28s%s%s\n", "", name, value);
}

static void add_modules(Buffer *out, const Profile *profile, const About *about)
{
    if (about->modules.count)
        buffer_add(out, "\nModules\n   Self   Total  Symbols\n");
    Amount whole = about->events[about->main_event];
    VEC_EACH (share, &about->modules) {
        const Module *module = &profile->modules.items[share->module];
        buffer_format(out, "%6.1f%% %6.1f%%  %-8s %s\n", amount_percent(share->self, whole),
                      amount_percent(share->total, whole), symbol_level_word(module->symbols),
                      module->path);
        add_module_fact(out, "build ID ", module->build_id);
        add_module_fact(out, "symbols from ", module->symbol_source);
        add_module_fact(out, "", module->advice);
    }
}

static void add_indented(Buffer *out, const char *indent, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        buffer_format(out, "%s  %.*s\n", indent, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void note_describe(const Note *note, const char *indent, Buffer *out)
{
    const char *last_break = strrchr(note->path, '\n');
    const char *subject = last_break ? last_break + 1 : note->path;
    buffer_format(out, "%sOn %s", indent, *subject ? subject : "the whole file");
    if (*note->author)
        buffer_format(out, ", by %s", note->author);
    if (note->created)
        buffer_format(out, ", %.10s", date_text(note->created).text);
    buffer_add(out, ":\n");
    add_indented(out, indent, note->text);
}

static void add_remarks(Buffer *out, const Profile *profile)
{
    EACH_ID (id, &profile->warnings) {
        const Warning *warning = &profile->warnings.items[id];
        buffer_format(out, "%s  %s", id == 1 ? "\nWarnings\n" : "", warning->summary);
        if (profile->recordings.count > 2 && warning->recording)
            buffer_format(out, " (recording %u)", warning->recording);
        buffer_add_char(out, '\n');
        add_indented(out, "  ", warning->text);
    }
    EACH_ID (id, &profile->notes) {
        buffer_add(out, id == 1 ? "\nNotes\n" : "");
        note_describe(&profile->notes.items[id], "  ", out);
    }
    EACH_ID (id, &profile->bookmarks) {
        const Bookmark *bookmark = &profile->bookmarks.items[id];
        buffer_format(out, "%s  %s: %s view%s%s\n", id == 1 ? "\nBookmarks\n" : "", bookmark->name,
                      bookmark->view, *bookmark->author ? ", by " : "", bookmark->author);
        add_indented(out, "  ", bookmark->options);
    }
}

Error *about_text(Profile *profile, Buffer *out)
{
    SCOPED(about_free) About about = {0};
    TRY(about_gather(profile, &about));
    add_overview(out, profile, &about);
    for (Id id = 1; profile->recordings.count > 2 && id < profile->recordings.count; id++) {
        buffer_format(out, "\nRecording %u\n", id);
        add_recording(out, &profile->recordings.items[id]);
    }
    add_events(out, profile, &about);
    add_modules(out, profile, &about);
    add_remarks(out, profile);
    return NULL;
}
