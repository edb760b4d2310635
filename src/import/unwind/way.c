#include "import/unwind/way.h"

#include "arch/scan.h"

enum {
    MOST_STOPS = 1 << 13
};

static void add_stop(WaySearch *search, WayStop stop)
{
    uint32_t fresh = (uint32_t)search->stops.count + 1;
    if (map_get_or_put(&search->seen, stop.address, fresh) == fresh)
        vec_push(&search->stops, stop);
}

WaySearch way_search(Binary *binary, uint64_t start, uint64_t goal, uint64_t end)
{
    WaySearch search = {.binary = binary, .goal = goal, .end = end};
    if (start != end)
        add_stop(&search, (WayStop){start, 0});
    return search;
}

static void retrace(WaySearch *search, WayStop goal)
{
    size_t count = 0;
    for (uint32_t at = goal.before; at; at = search->stops.items[at - 1].before)
        count++;
    vec_resize(&search->way, count);
    for (uint32_t at = goal.before; at; at = search->stops.items[at - 1].before)
        search->way.items[--count] = search->stops.items[at - 1].address;
}

static bool has_more(WaySearch *search)
{
    if (search->next == search->stops.count) {
        VEC_EACH (stop, &search->after_calls)
            add_stop(search, *stop);
        search->after_calls.count = 0;
    }
    return search->next < MIN(search->stops.count, MOST_STOPS);
}

static bool is_goal(uint64_t goal, uint64_t address, const Scanned *found)
{
    if (goal == WAY_TO_TABLE)
        return found->flow == FLOW_JUMP && !found->direct && !found->through_slot;
    return goal == WAY_TO_RETURN ? found->flow == FLOW_RETURN : address == goal;
}

bool way_next(WaySearch *search)
{
    Architecture architecture = binary_architecture(search->binary);
    while (has_more(search)) {
        WayStop stop = search->stops.items[search->next++];
        Blob code = binary_bytes(search->binary, stop.address);
        Scanned found = code.size
                            ? scan_instruction(architecture, code.bytes, code.size, stop.address)
                            : (Scanned){0};
        if (is_goal(search->goal, stop.address, &found)) {
            retrace(search, stop);
            return true;
        }
        if (!found.valid)
            continue;
        WayStop onward = {stop.address + found.length, (uint32_t)search->next};
        if (found.flow == FLOW_CALL && onward.address != search->end)
            vec_push(&search->after_calls, onward);
        if (found.flow == FLOW_NEXT || found.flow == FLOW_BRANCH)
            add_stop(search, onward);
        if (found.direct && found.flow != FLOW_CALL)
            add_stop(search, (WayStop){found.target, onward.before});
    }
    return false;
}

void way_search_free(WaySearch *search)
{
    vec_free(&search->way);
    vec_free(&search->stops);
    vec_free(&search->after_calls);
    map_free(&search->seen);
}
