#include "analysis/summary/blind_spots.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

static const double least_unseen_percent = 10, least_unexplained_percent = 25;

/* The share is of a whole recording, so it says nothing of a part, or of several together. */
void find_unseen_kernel(Summary *summary)
{
    const Analysis *analysis = summary->analysis;
    const Profile *profile = analysis->profile;
    if (profile->recordings.count != 2 ||
        analysis->tree->nodes.items[0].total.samples != analysis->selection.all.samples)
        return;
    EACH_ID (id, &profile->warnings) {
        const char *words = profile->warnings.items[id].summary;
        double percent = (double)strtoul(words, NULL, 10);
        if (!text_ends_with(words, "% in the kernel, not seen") || percent < least_unseen_percent ||
            percent > 100)
            continue;
        summary_add(summary,
                    (Diagnosis){.kind = "unseen-kernel",
                                .title = "Kernel time that was not recorded",
                                .percent = percent,
                                .basis = "of all CPU time",
                                .rank = 100 * percent / MAX(100 - percent, 1),
                                .evidence = "The kernel counted this time, but allowed samples of "
                                            "user code only. Other shares are of the rest.",
                                .advice = "Record as root, or with kernel.perf_event_paranoid at "
                                          "1, to see which system calls and page faults it is."});
        return;
    }
}

/* A module's advice reads "what is wrong: what to do". */
static const char *advice_of(Summary *summary, const Module *module)
{
    const char *colon = strstr(module->advice, ": ");
    const char *step = colon && colon[2] ? colon + 2 : module->advice;
    return summary_text(summary, "%c%s.", toupper((unsigned char)*step), step + 1);
}

/* Time of a known kind needs no debug info to be understood. */
void find_missing_debug_info(Summary *summary)
{
    const Profile *profile = summary->analysis->profile;
    AUTO_FREE Amount *amounts = NEW_ARRAY(Amount, profile->modules.count);
    EACH_ID (id, &profile->locations) {
        const Location *location = &profile->locations.items[id];
        if (!profile->frames.items[location->frame].file)
            amount_add(&amounts[location->module], summary->plain_work[id]);
    }
    EACH_ID (id, &profile->modules) {
        const Module *module = &profile->modules.items[id];
        if (module->kind != MODULE_USER || module->symbols == SYMBOLS_LINES || !*module->advice ||
            !summary_is_heavy(summary, amounts[id], least_unexplained_percent))
            continue;
        summary_add(
            summary,
            (Diagnosis){.kind = "missing-debug-info",
                        .title = "No debug info",
                        .percent = summary_percent(summary, amounts[id]),
                        .place = {.module = id},
                        .evidence = summary_text(
                            summary, "These samples are in %s, which has %s.", module->path,
                            module->symbols == SYMBOLS_NAMES ? "names but no source lines"
                                                             : "no source lines and lacks names"),
                        .advice = advice_of(summary, module)});
    }
}
