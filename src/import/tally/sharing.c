#include "import/tally/sharing.h"

enum {
    RECENT_ACCESSES = 1 << 16,
    RETURN_WITHIN = 1000, /* milliseconds */
    LEAST_RETURNS = 3,

    SEEN_WRITTEN = 1,
    SEEN_BY_SEVERAL = 2,
    SEEN_THREAD_SHIFT = 2,
};

/* Memory that one thread leaves to the next, as a stack or a freed block, is not shared. So what
 * counts is a thread's return to a line that another has used meanwhile. */
typedef struct SharedLine {
    uint64_t samples, returns;
    uint32_t last_tid;
    bool is_measured, came_from_core;
} SharedLine;

static uint64_t key_of(const LineAccess *access)
{
    return hash_mix(access->process) ^ access->use.address / CACHE_LINE_SIZE;
}

/* Adds a use to what has been seen of a line or a byte, which starts as 0. */
static uint32_t see(uint32_t seen, uint32_t tid, bool writes)
{
    uint32_t thread = (tid << 1 | 1) << SEEN_THREAD_SHIFT;
    if (seen && (seen ^ thread) >> SEEN_THREAD_SHIFT)
        seen |= SEEN_BY_SEVERAL;
    return (seen ? seen : thread) | (writes ? SEEN_WRITTEN : 0);
}

static bool is_contended(uint32_t seen)
{
    return seen & SEEN_WRITTEN && seen & SEEN_BY_SEVERAL;
}

static void count_access(Sharing *sharing, uint32_t number, const LineAccess *access)
{
    SharedLine *line = &sharing->lines.items[number - 1];
    uint32_t tid = access->use.tid, now = (uint32_t)(access->time / 1000000) | 1;
    uint32_t before = map_get(&sharing->visits, map_pair(number, tid));
    map_put(&sharing->visits, map_pair(number, tid), now);
    line->returns += line->last_tid != tid && before && now - before <= RETURN_WITHIN;
    line->last_tid = tid;
    line->samples++;
    line->is_measured |= access->use.is_measured;
    line->came_from_core |= access->came_from_core;

    bool is_new;
    uint32_t use = interner_add(&sharing->use_keys, &access->use, sizeof access->use, &is_new);
    if (is_new)
        vec_push(&sharing->uses, (SharedUse){.use = access->use, .line = number});
    sharing->uses.items[use - 1].samples++;
    sharing->uses.items[use - 1].latency += access->latency;
}

/* Most lines are one thread's, and are forgotten here. */
static void sift(Sharing *sharing)
{
    SCOPED(map_free) Map seen = {0};
    bool has_contended = sharing->lines.count;
    VEC_EACH (access, &sharing->recent) {
        uint64_t key = key_of(access);
        uint32_t sights =
            see(map_get(&seen, key), access->use.tid, access->use.writes || access->came_from_core);
        map_put(&seen, key, sights);
        uint32_t fresh = (uint32_t)sharing->lines.count + 1;
        if (is_contended(sights) && map_get_or_put(&sharing->numbers, key, fresh) == fresh)
            vec_push(&sharing->lines, (SharedLine){0});
        has_contended |= is_contended(sights);
    }
    for (size_t at = 0; has_contended && at < sharing->recent.count; at++) {
        const LineAccess *access = &sharing->recent.items[at];
        uint32_t number = map_get(&sharing->numbers, key_of(access));
        if (number)
            count_access(sharing, number, access);
    }
    sharing->recent.count = 0;
}

void sharing_add(Sharing *sharing, LineAccess access)
{
    uint64_t room = CACHE_LINE_SIZE - access.use.address % CACHE_LINE_SIZE;
    access.use.size = (uint16_t)MIN(access.use.size, room);
    vec_reserve(&sharing->recent, RECENT_ACCESSES);
    vec_push(&sharing->recent, access);
    if (sharing->recent.count == RECENT_ACCESSES)
        sift(sharing);
}

static bool is_shared(const SharedLine *line, uint64_t least)
{
    if (line->is_measured)
        return line->came_from_core || line->returns;
    return line->returns >= LEAST_RETURNS && line->samples >= least;
}

static int compare_uses(const void *left, const void *right)
{
    const SharedUse *a = left, *b = right;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->use.address != b->use.address)
        return COMPARE(a->use.address, b->use.address);
    return a->use.total != b->use.total ? COMPARE(a->use.total, b->use.total)
                                        : COMPARE(a->use.writes, b->use.writes);
}

/* An access of unknown size counts for its first byte. */
static void find_overlaps(SharedUse *uses, size_t count)
{
    uint32_t bytes[CACHE_LINE_SIZE] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (SharedUse *shared = uses; shared < uses + count; shared++) {
            const LineUse *use = &shared->use;
            uint32_t *first = bytes + use->address % CACHE_LINE_SIZE;
            for (uint32_t *byte = first; byte < first + MAX(use->size, 1); byte++) {
                *byte = see(*byte, use->tid, use->writes);
                shared->overlaps |= is_contended(*byte);
            }
        }
    }
}

const SharedUses *sharing_finish(Sharing *sharing, uint64_t least)
{
    sift(sharing);
    SharedUses *uses = &sharing->uses;
    size_t kept = 0;
    VEC_EACH (use, uses) {
        const SharedLine *line = &sharing->lines.items[use->line - 1];
        use->line_samples = line->samples;
        if (is_shared(line, least))
            uses->items[kept++] = *use;
    }
    uses->count = kept;
    vec_sort(uses, compare_uses);
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && uses->items[end].line == uses->items[first].line)
            end++;
        find_overlaps(uses->items + first, end - first);
    }
    return uses;
}

void sharing_free(Sharing *sharing)
{
    vec_free(&sharing->recent);
    map_free(&sharing->numbers);
    vec_free(&sharing->lines);
    map_free(&sharing->visits);
    interner_free(&sharing->use_keys);
    vec_free(&sharing->uses);
}
