#include "analysis/tree/threads.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

void thread_pool_name(const char *name, Buffer *out)
{
    for (const char *at = name; *at;) {
        size_t digits = strspn(at, "0123456789");
        bool is_numbering =
            digits && at != name &&
            (!at[digits] || (!isalpha((uint8_t)at[-1]) && !isalpha((uint8_t)at[digits])));
        buffer_append(out, is_numbering ? "*" : at, is_numbering ? 1 : MAX(digits, 1));
        at += MAX(digits, 1);
    }
}

Id *thread_groups(const Profile *profile, uint32_t group)
{
    Id *lasts = NEW_ARRAY(Id, profile->threads.count);
    Interner keys = {0};
    Map seen = {0};
    AUTO_BUFFER Buffer pool = {0};
    for (Id id = (Id)profile->threads.count - 1; id > 0; id--) {
        const Thread *thread = &profile->threads.items[id];
        const Process *process = &profile->processes.items[thread->process];
        uint32_t numbers[] = {process->recording, process->pid,
                              group == GROUP_PROCESS ? 0 : thread->tid};
        /* Text input may name threads without numbering them. */
        bool by_name = group_is_by_name(group) || (!process->pid && !thread->tid);
        buffer_truncate(&pool, 0);
        if (group == GROUP_POOL)
            thread_pool_name(thread->name, &pool);
        uint32_t key =
            by_name ? interner_add_string(&keys, pool.length ? pool.data : thread->name, NULL)
                    : interner_add(&keys, numbers, sizeof numbers, NULL);
        lasts[id] = map_get_or_put(&seen, key, id);
    }
    map_free(&seen);
    interner_free(&keys);
    return lasts;
}

static int compare_rows(const void *left, const void *right)
{
    const ThreadRow *one = left, *other = right;
    int order = COMPARE(other->amount.weight, one->amount.weight);
    return order ? order : COMPARE(one->thread, other->thread);
}

static Amount *thread_amounts(const Analysis *analysis, bool filtered)
{
    const Profile *profile = analysis->profile;
    Amount *amounts = NEW_ARRAY(Amount, profile->threads.count);
    bool by_samples = analysis->shape.weight == WEIGHT_SAMPLES;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        Amount whole = {total->samples, by_samples ? total->samples : total->weight};
        if (total->event == analysis->selection.event)
            amount_add(&amounts[total->thread], filtered ? analysis_amount(analysis, id) : whole);
    }
    return amounts;
}

static ThreadRow start_row(const Profile *profile, uint32_t group, Id id)
{
    const Thread *thread = &profile->threads.items[id];
    const Process *process = &profile->processes.items[thread->process];
    if (group == GROUP_PROCESS)
        return (ThreadRow){.name = process->name, .number = process->pid, .thread = id};
    uint32_t number = group == GROUP_COMMAND ? 0 : thread->tid;
    return (ThreadRow){.name = thread->name, .number = number, .thread = id};
}

void thread_list(const Analysis *analysis, uint32_t group, bool filtered, ThreadRows *rows)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE Amount *amounts = thread_amounts(analysis, filtered);
    AUTO_FREE Id *lasts = thread_groups(profile, group);
    AUTO_FREE Id *tids = thread_groups(profile, GROUP_THREAD);
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, profile->threads.count);
    Map counted = {0};
    rows->count = 0;
    EACH_ID (id, &profile->threads) {
        if (!amounts[id].samples)
            continue;
        if (!places[lasts[id]])
            places[lasts[id]] = table_add(rows, start_row(profile, group, lasts[id])) + 1;
        ThreadRow *row = &rows->items[places[lasts[id]] - 1];
        amount_add(&row->amount, amounts[id]);
        row->threads += map_get_or_put(&counted, map_pair(lasts[id], tids[id]), id) == id;
    }
    map_free(&counted);
    vec_sort(rows, compare_rows);
}
