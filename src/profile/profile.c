#include "profile/profile.h"

#include "base/memory.h"
#include "base/os/parallel.h"
#include "profile/cell.h"

#include <string.h>

Profile *profile_new(void)
{
    Profile *profile = NEW(Profile);
    profile->path = "";
    for (const Table *const *table = all_tables(); *table; table++)
        table_append_blank(*table, profile);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    if (profile->store)
        profile->store->close(profile);
    for (const Table *const *table = all_tables(); *table; table++)
        free(table_rows(*table, profile).items);
    arena_free(&profile->storage);
    free(profile);
}

void profile_free_variable(Profile **profile)
{
    profile_free(*profile);
}

const char *profile_text_n(Profile *profile, const char *text, size_t length, TextForm form)
{
    if (!length)
        return "";
    if (text_is_safe(text, length, form))
        return arena_copy(&profile->storage, text, length);
    AUTO_BUFFER Buffer safe = {0};
    text_append_safe(&safe, text, length, form);
    return arena_copy(&profile->storage, safe.data, safe.length);
}

const char *profile_text(Profile *profile, const char *text)
{
    return text ? profile_text_n(profile, text, strlen(text), TEXT_ONE_LINE) : "";
}

void profile_warn(Profile *profile, Id recording, WarningLevel level, const char *summary,
                  const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    BUFFER_FORMAT_REST(&text, format);
    Warning warning = {recording, level, profile_text(profile, summary),
                       profile_text(profile, buffer_text(&text))};
    vec_push(&profile->warnings, warning);
}

static Id find_meta(const Profile *profile, const char *key)
{
    EACH_ID (id, &profile->meta)
        if (strcmp(profile->meta.items[id].key, key) == 0)
            return id;
    return 0;
}

const char *profile_meta(const Profile *profile, const char *key)
{
    return profile->meta.items[find_meta(profile, key)].value;
}

void profile_set_meta(Profile *profile, const char *key, const char *value)
{
    Id id = find_meta(profile, key);
    if (!id)
        id = table_add(&profile->meta, (Meta){.key = profile_text(profile, key)});
    profile->meta.items[id].value = profile_text_n(profile, value, strlen(value), TEXT_LINES);
}

unsigned profile_jobs(const Profile *profile)
{
    enum {
        MANY_ROWS = 50000
    };
    return profile->stacks.count + profile->totals.count < MANY_ROWS ? 1 : parallel_cores();
}
