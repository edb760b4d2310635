#include "cli/import_summary.h"

#include "cli/command.h"

#include <math.h>
#include <sys/stat.h>

static uint64_t count_samples(const Profile *profile)
{
    double samples = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        const Event *event = &profile->events.items[total->event];
        if (!event->derived)
            samples += (double)total->samples / event->scale;
    }
    return (uint64_t)round(samples);
}

void print_import_summary(const Profile *profile, const char *database, uint64_t nanoseconds)
{
    uint64_t samples = count_samples(profile), lost = 0;
    EACH_ID (id, &profile->recordings)
        lost += profile->recordings.items[id].lost;
    AUTO_BUFFER Buffer deed = {0};
    struct stat status;
    if (database && stat(database, &status) == 0)
        buffer_format(&deed, "wrote %s (%s%s)", database, text_size((uint64_t)status.st_size).text,
                      profile->annotations.sources.count > 1 ? ", source text included" : "");
    print_notice("%s sample%s, %s lost; %s in %s", text_count(samples).text,
                 samples == 1 ? "" : "s", text_count(lost).text, deed.length ? deed.data : "read",
                 text_duration(nanoseconds).text);
    if (!samples)
        print_notice("warning: the recording holds no samples; record for longer, or at a higher "
                     "rate (-F)");
    EACH_ID (id, &profile->warnings) {
        const Warning *warning = &profile->warnings.items[id];
        print_notice("%s: %s", warning->level == WARNING_DISTORTS ? "warning" : "note",
                     warning->text);
    }
}
