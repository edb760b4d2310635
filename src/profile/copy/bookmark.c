#include "profile/copy/bookmark.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool recording_is_called(const Profile *profile, Id recording, const char *text)
{
    const Recording *row = &profile->recordings.items[recording];
    char *end;
    return (*text >= '0' && *text <= '9' && strtoull(text, &end, 10) == recording && !*end) ||
           strcmp(text, row->name) == 0 || strcmp(text, path_base_name(row->name)) == 0 ||
           strcmp(text, row->host) == 0;
}

static const char *value_of(const char *line, const char *option)
{
    return text_starts_with(line, option) ? line + strlen(option) : NULL;
}

static const char *moved_event(const BookmarkMove *move, const char *name)
{
    EACH_ID (id, &move->from->events)
        if (move->events && strcmp(move->from->events.items[id].name, name) == 0)
            return move->to->events.items[move->events[id]].name;
    return name;
}

/* A recording that is gone cannot be sorted by, so the first column takes its place. */
static void move_sorting(const BookmarkMove *move, const char *name, Buffer *out)
{
    EACH_ID (id, &move->from->recordings) {
        if (!recording_is_called(move->from, id, name))
            continue;
        Id moved = move->recordings ? move->recordings[id] : id;
        if (moved)
            buffer_format(out, "--sort-by=%u\n", moved);
        return;
    }
    buffer_format(out, "--sort-by=%s\n", moved_event(move, name));
}

bool bookmark_move_options(const BookmarkMove *move, const char *options, Buffer *out)
{
    AUTO_FREE bool *is_listed = NEW_ARRAY(bool, move->from->recordings.count);
    bool selects = false, any_left = false;
    AUTO_FREE char *lines = string_copy(options);
    char *rest = NULL;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *recording = value_of(line, "--recording="), *event = value_of(line, "--event=");
        if (event)
            buffer_format(out, "--event=%s\n", moved_event(move, event));
        else if (value_of(line, "--sort-by="))
            move_sorting(move, value_of(line, "--sort-by="), out);
        else if (value_of(line, "--columns="))
            buffer_format(out, "--columns=%s\n", moved_event(move, value_of(line, "--columns=")));
        else if (!recording)
            buffer_format(out, "%s\n", line);
        if (!recording)
            continue;
        selects = true;
        EACH_ID (id, &move->from->recordings) {
            Id moved = move->recordings ? move->recordings[id] : id;
            if (moved && !is_listed[id] && recording_is_called(move->from, id, recording)) {
                buffer_format(out, "--recording=%u\n", moved);
                is_listed[id] = any_left = true;
            }
        }
    }
    return any_left || !selects;
}

void bookmarks_number_recordings(Profile *profile)
{
    EACH_ID (id, &profile->bookmarks) {
        Bookmark *bookmark = &profile->bookmarks.items[id];
        AUTO_BUFFER Buffer options = {0};
        if (bookmark_move_options(&(BookmarkMove){.from = profile}, bookmark->options, &options))
            bookmark->options =
                profile_text_n(profile, buffer_text(&options), options.length, TEXT_LINES);
    }
}
