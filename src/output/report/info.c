/* `info --json`. The text form is analysis/about.h's, which the browser shows too. */
#include "analysis/about.h"
#include "analysis/about_text.h"
#include "output/report/page.h"

static void json_known(Json *json, const char *key, const char *text)
{
    json_string(json, key, *text ? text : NULL);
}

static void json_recordings(Json *json, const Profile *profile)
{
    json_open_array(json, "recordings");
    EACH_ID (id, &profile->recordings) {
        const Recording *recording = &profile->recordings.items[id];
        json_open_object(json, NULL);
        json_unsigned(json, "number", id);
        json_known(json, "name", recording->name);
        json_known(json, "command", recording->command);
        json_known(json, "host", recording->host);
        json_known(json, "architecture", recording->architecture);
        json_known(json, "kernel", recording->kernel);
        json_known(json, "perf_version", recording->perf_version);
        json_known(json, "clock", recording->clock);
        json_known(json, "date", date_text(recording->started / 1000000000).text);
        json_unsigned(json, "duration", recording->duration);
        json_unsigned(json, "cpus", recording->cpus);
        json_string(json, "call_graph", call_graph_word(recording->call_graph));
        json_unsigned(json, "stack_dump_size", recording->stack_dump_size);
        json_unsigned(json, "lost", recording->lost);
        json_close_object(json);
    }
    json_close_array(json);
}

static void json_events(Json *json, const Profile *profile, const About *about)
{
    json_open_array(json, "events");
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        json_open_object(json, NULL);
        json_string(json, "name", event->name);
        json_scaled(json, "samples", about->events[id].samples, event->scale);
        json_scaled(json, "weight", about->events[id].weight, event->scale);
        json_string(json, "unit",
                    event->kind != EVENT_COUNT_OF_THINGS ? "nanoseconds"
                    : *event->unit                       ? event->unit
                                                         : "count");
        json_bool(json, "default", id == about->main_event);
        json_bool(json, "derived", event->derived);
        json_bool(json, "precise", event->precise);
        json_open_array(json, "tags");
        VEC_EACH (key, &profile->tag_keys)
            if (key->event == id)
                json_string(json, NULL, key->name);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
}

static void json_modules(Json *json, const Profile *profile, const About *about)
{
    Selection units = {.scale = MAX(profile->events.items[about->main_event].scale, 1)};
    json_open_array(json, "modules");
    VEC_EACH (share, &about->modules) {
        const Module *module = &profile->modules.items[share->module];
        json_open_object(json, NULL);
        json_string(json, "path", module->path);
        json_known(json, "build_id", module->build_id);
        json_string(json, "symbols", symbol_level_word(module->symbols));
        json_known(json, "symbol_source", module->symbol_source);
        json_known(json, "advice", module->advice);
        json_amount(json, "self", &units, share->self, about->events[about->main_event]);
        json_amount(json, "total", &units, share->total, about->events[about->main_event]);
        json_close_object(json);
    }
    json_close_array(json);
}

static void json_remarks(Json *json, const Profile *profile)
{
    json_open_array(json, "warnings");
    EACH_ID (id, &profile->warnings) {
        const Warning *warning = &profile->warnings.items[id];
        json_open_object(json, NULL);
        json_string(json, "summary", warning->summary);
        json_string(json, "text", warning->text);
        json_bool(json, "distorts", warning->level == WARNING_DISTORTS);
        json_unsigned(json, "recording", warning->recording);
        json_close_object(json);
    }
    json_close_array(json);
    json_notes(json, profile);
    json_open_array(json, "bookmarks");
    EACH_ID (id, &profile->bookmarks) {
        const Bookmark *bookmark = &profile->bookmarks.items[id];
        json_open_object(json, NULL);
        json_string(json, "name", bookmark->name);
        json_string(json, "view", bookmark->view);
        json_lines(json, "options", bookmark->options);
        json_lines(json, "path", bookmark->path);
        json_string(json, "author", bookmark->author);
        json_known(json, "created", date_text(bookmark->created).text);
        json_close_object(json);
    }
    json_close_array(json);
}

Error *report_write_info_json(Profile *profile, FILE *out)
{
    SCOPED(about_free) About about = {0};
    TRY(about_gather(profile, &about));
    Json *json = &(Json){.out = out};
    json_open_object(json, NULL);
    json_real(json, "samples", about.samples);
    json_unsigned(json, "idle_samples", about.idle_samples);
    json_unsigned(json, "lost", about.lost);
    json_unsigned(json, "throttled", about.throttled);
    json_unsigned(json, "skipped_records", about.skipped_records);
    json_unsigned(json, "duration", about.duration);
    json_unsigned(json, "processes", about.processes);
    json_unsigned(json, "threads", about.threads);
    json_open_object(json, "contains");
    json_bool(json, "times", about.has_times);
    json_bool(json, "waiting", about.has_waiting);
    json_bool(json, "source", about.has_source);
    json_bool(json, "code", about.has_code);
    json_bool(json, "types", about.has_types);
    json_close_object(json);
    json_events(json, profile, &about);
    json_recordings(json, profile);
    json_modules(json, profile, &about);
    json_remarks(json, profile);
    json_close_object(json);
    return NULL;
}
