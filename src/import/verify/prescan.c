#include "import/verify/prescan.h"

#include "base/memory.h"
#include "base/os/parallel.h"
#include "import/verify/references.h"

typedef struct {
    CodeGraph *graph;
    U64Vec *starts; /* by module id: of its sampled functions */
    Routines callers;
    bool more_may_come;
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
    else if (prescan->starts[index].count && !graph->modules[index].references)
        graph->modules[index].references = references_find(
            graph->binaries[index], prescan->more_may_come ? NULL : &prescan->starts[index]);
}

void prescan_code(CodeGraph *graph, Id first, bool more_may_come, unsigned jobs)
{
    const Profile *profile = graph->profile;
    Prescan prescan = {graph, NEW_ARRAY(U64Vec, profile->modules.count), {0}, more_may_come};
    for (Id id = first; id < profile->locations.count; id++) {
        const Location *location = &profile->locations.items[id];
        Routine *routine = routine_at(graph, location->module, location_inside(location));
        if (!routine || routine->is_surveyed)
            continue;
        vec_push(&prescan.starts[location->module], routine->start);
        if (location->kind == LOCATION_RETURN) {
            routine->is_surveyed = true;
            vec_push(&prescan.callers, routine);
        }
    }
    parallel_for(profile->modules.count + prescan.callers.count, jobs, run_task, &prescan);
    EACH_ID (module, &profile->modules)
        vec_free(&prescan.starts[module]);
    free(prescan.starts);
    vec_free(&prescan.callers);
}
