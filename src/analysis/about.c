#include "analysis/about.h"

#include "analysis/select/event.h"
#include "analysis/tree/threads.h"
#include "base/ancestry.h"
#include "base/memory.h"

const char *call_graph_word(uint32_t call_graph)
{
    static const char *const words[CALL_GRAPH_COUNT] = {"none", "frame-pointer", "dwarf", "lbr",
                                                        "text"};
    return words[call_graph];
}

const char *symbol_level_word(uint32_t symbols)
{
    static const char *const words[SYMBOLS_COUNT] = {"none", "exported", "names", "lines"};
    return words[symbols];
}

static int compare_modules(const void *left, const void *right)
{
    const ModuleShare *one = left, *other = right;
    int order = COMPARE(other->self.weight, one->self.weight);
    if (!order)
        order = COMPARE(other->total.weight, one->total.weight);
    return order ? order : COMPARE(one->module, other->module);
}

static void share_out_modules(const Profile *profile, About *about)
{
    size_t count = profile->stacks.count;
    const Stack *stacks = profile->stacks.items;
    AUTO_FREE ModuleShare *shares = NEW_ARRAY(ModuleShare, profile->modules.count);
    AUTO_FREE Amount *below = NEW_ARRAY(Amount, count);
    VEC_EACH (total, &profile->totals)
        if (total->event == about->main_event) {
            Amount amount = {total->samples, total->weight};
            Id module = profile->locations.items[stacks[total->stack].location].module;
            amount_add(&shares[module].self, amount);
            amount_add(&below[total->stack], amount);
        }

    AUTO_FREE uint32_t *modules = NEW_ARRAY(uint32_t, count);
    EACH_ID (id, &profile->stacks)
        modules[id] = profile->locations.items[stacks[id].location].module;
    Ancestry ancestry = ancestry_new(&stacks->parent, sizeof *stacks, count);
    ancestry_keep_outermost(&ancestry, modules, profile->modules.count);
    ancestry_free(&ancestry);
    for (size_t id = count - 1; id > 0; id--) {
        amount_add(&below[stacks[id].parent], below[id]);
        if (modules[id])
            amount_add(&shares[modules[id]].total, below[id]);
    }
    EACH_ID (id, &profile->modules) {
        shares[id].module = id;
        vec_push(&about->modules, shares[id]);
    }
    vec_sort(&about->modules, compare_modules);
}

static size_t count_sampled(const Profile *profile, uint32_t group)
{
    AUTO_FREE Id *lasts = thread_groups(profile, group);
    AUTO_FREE bool *seen = NEW_ARRAY(bool, profile->threads.count);
    size_t count = 0;
    VEC_EACH (total, &profile->totals) {
        const Thread *thread = &profile->threads.items[total->thread];
        if (*thread->name || thread->tid) {
            count += !seen[lasts[total->thread]];
            seen[lasts[total->thread]] = true;
        }
    }
    return count;
}

static Error *find_contents(Profile *profile, About *about)
{
    if (profile->store)
        TRY(profile->store->load_annotations(profile));
    VEC_EACH (bundle, &profile->annotations.bundles)
        about->has_code |= bundle->code.size != 0;
    about->has_source = profile->annotations.sources.count > 1;
    about->has_types = profile->annotations.types.count > 1;
    return NULL;
}

Error *about_gather(Profile *profile, About *about)
{
    *about = (About){
        .main_event = selection_main_event(profile),
        .events = event_amounts(profile),
        .duration = profile_duration(profile),
        .processes = count_sampled(profile, GROUP_PROCESS),
        .threads = count_sampled(profile, GROUP_THREAD),
        .has_waiting = selection_waiting_event(profile) != 0,
        .has_wall = event_is_wall(&profile->events.items[selection_waiting_event(profile)]),
        .has_times = profile_has_times(profile),
    };
    EACH_ID (id, &profile->events)
        if (!profile->events.items[id].derived)
            about->samples += (double)about->events[id].samples / profile->events.items[id].scale;
    VEC_EACH (total, &profile->totals)
        if (profile->threads.items[total->thread].idle && total->event == about->main_event)
            about->idle_samples += total->samples;
    VEC_EACH (recording, &profile->recordings) {
        about->lost += recording->lost;
        about->throttled += recording->throttled;
        about->skipped_records += recording->skipped_records;
    }
    share_out_modules(profile, about);
    return find_contents(profile, about);
}

void about_free(About *about)
{
    free(about->events);
    vec_free(&about->modules);
    *about = (About){0};
}
