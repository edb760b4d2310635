#include "import/callgraph/prescan.h"

#include "base/memory.h"
#include "base/os/parallel.h"
#include "import/callgraph/references.h"

typedef struct {
    CodeGraph *graph;
    bool *has_code; /* by module id: a function of it is on a stack */
    Routines callers;
} Prescan;

/* Modules come first, as they are the long tasks. */
static void run_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Prescan *prescan = context;
    CodeGraph *graph = prescan->graph;
    size_t modules = graph->profile->modules.count;
    if (index >= modules)
        routine_sweep(prescan->callers.items[index - modules]);
    else if (prescan->has_code[index] && !graph->modules[index].references)
        graph->modules[index].references = references_find(graph->binaries[index]);
}

void prescan_code(CodeGraph *graph, Id first, unsigned jobs)
{
    const Profile *profile = graph->profile;
    Prescan prescan = {graph, NEW_ARRAY(bool, profile->modules.count), {0}};
    for (Id id = first; id < profile->locations.count; id++) {
        const Location *location = &profile->locations.items[id];
        Routine *routine = routine_at(graph, location->module, location_inside(location));
        if (!routine)
            continue;
        prescan.has_code[location->module] = true;
        if (location->kind == LOCATION_RETURN && !routine->is_surveyed) {
            routine->is_surveyed = true;
            vec_push(&prescan.callers, routine);
        }
    }
    parallel_for(profile->modules.count + prescan.callers.count, jobs, run_task, &prescan);
    free(prescan.has_code);
    vec_free(&prescan.callers);
}
