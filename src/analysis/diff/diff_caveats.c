#include "analysis/diff/diff_caveats.h"

#include "analysis/about.h"
#include "base/memory.h"

#include <string.h>

/* CALL_GRAPH_TEXT, the unknown method, for a merge of several. */
static uint32_t call_graph_of(const Profile *profile)
{
    uint32_t method = CALL_GRAPH_TEXT;
    EACH_ID (id, &profile->recordings) {
        if (id > 1 && profile->recordings.items[id].call_graph != method)
            return CALL_GRAPH_TEXT;
        method = profile->recordings.items[id].call_graph;
    }
    return method;
}

static void compare_call_graphs(const Profile *old, const Profile *new, Buffer *out)
{
    uint32_t before = call_graph_of(old), after = call_graph_of(new);
    if (before != after && before != CALL_GRAPH_TEXT && after != CALL_GRAPH_TEXT)
        buffer_format(out,
                      "call graphs differ (old %s, new %s), so paths and totals may not match; "
                      "record both alike\n",
                      call_graph_word(before), call_graph_word(after));
}

static uint64_t module_key(const Module *module)
{
    const char *name = path_base_name(module->path);
    return hash_bytes(name, strlen(name));
}

static void compare_debug_info(const Profile *old, const Profile *new, Buffer *out)
{
    Map old_by_name = {0};
    EACH_ID (id, &old->modules)
        map_get_or_put(&old_by_name, module_key(&old->modules.items[id]), id);
    EACH_ID (id, &new->modules) {
        const Module *after = &new->modules.items[id];
        Id twin = map_get(&old_by_name, module_key(after));
        bool has_lines = after->symbols == SYMBOLS_LINES;
        if (twin && (old->modules.items[twin].symbols == SYMBOLS_LINES) != has_lines)
            buffer_format(out,
                          "only the %s %s has debug info, so time may seem to move between its "
                          "functions; try --inline off\n",
                          has_lines ? "new" : "old", path_base_name(after->path));
    }
    map_free(&old_by_name);
}

void diff_caveats(const Diff *diff, Buffer *out)
{
    compare_call_graphs(diff->old->profile, diff->new->profile, out);
    if (diff->new->shape.inlining == INLINE_ON)
        compare_debug_info(diff->old->profile, diff->new->profile, out);
}
