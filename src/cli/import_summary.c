#include "cli/import_summary.h"

#include "base/memory.h"
#include "cli/command.h"

#include <math.h>
#include <sys/stat.h>

enum {
    MOST_EVENTS_LISTED = 6
};

/* Counts of different events are never added together. Returns whether there are any. */
static bool describe_samples(const Profile *profile, Buffer *out)
{
    AUTO_FREE double *sums = NEW_ARRAY(double, profile->events.count);
    size_t sampled = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        const Event *event = &profile->events.items[total->event];
        if (!event->derived && total->samples) {
            sampled += sums[total->event] == 0;
            sums[total->event] += (double)total->samples / event->scale;
        }
    }
    if (sampled > MOST_EVENTS_LISTED) {
        buffer_format(out, "samples of %zu events", sampled);
        return true;
    }
    EACH_ID (id, &profile->events) {
        if (sums[id] == 0)
            continue;
        uint64_t count = (uint64_t)round(sums[id]);
        buffer_add(out, out->length ? ", " : "");
        if (sums[id] < 1) /* folded counts may have fractions */
            buffer_format(out, "%g samples", sums[id]);
        else
            buffer_format(out, "%s sample%s", text_count(count).text, count == 1 ? "" : "s");
        if (sampled > 1)
            buffer_format(out, " of %s", profile->events.items[id].name);
    }
    if (!sampled)
        buffer_add(out, "0 samples");
    return sampled > 0;
}

void import_summary_print(const Profile *profile, const char *database, uint64_t nanoseconds)
{
    AUTO_BUFFER Buffer samples = {0};
    bool has_samples = describe_samples(profile, &samples);
    uint64_t lost = 0;
    EACH_ID (id, &profile->recordings)
        lost += profile->recordings.items[id].lost;
    AUTO_BUFFER Buffer deed = {0};
    struct stat status;
    if (database && stat(database, &status) == 0)
        buffer_format(&deed, "wrote %s (%s%s)", database, text_size((uint64_t)status.st_size).text,
                      profile->annotations.sources.count > 1 ? ", source text included" : "");
    print_notice("%s, %s lost; %s in %s", buffer_text(&samples), text_count(lost).text,
                 deed.length ? deed.data : "read", text_duration(nanoseconds).text);
    if (!has_samples)
        print_notice("warning: the recording holds no samples; record for longer, or at a higher "
                     "rate (-F)");
    EACH_ID (id, &profile->warnings) {
        const Warning *warning = &profile->warnings.items[id];
        print_notice("%s: %s", warning->level == WARNING_DISTORTS ? "warning" : "note",
                     warning->text);
    }
}
