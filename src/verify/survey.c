#include "verify/survey.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "verify/references.h"

typedef struct {
    CodeGraph *graph;
    U64Vec *starts; /* by module id: of its sampled functions */
    Routines callers;
    bool more_may_come;
} Survey;

/* Modules come first, as they are the long tasks. */
static void run_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Survey *survey = context;
    CodeGraph *graph = survey->graph;
    size_t modules = graph->profile->modules.count;
    if (index >= modules)
        routine_sweep(survey->callers.items[index - modules]);
    else if (survey->starts[index].count && !graph->modules[index].references)
        graph->modules[index].references = references_find(
            graph->binaries[index], survey->more_may_come ? NULL : &survey->starts[index]);
}

void survey_code(CodeGraph *graph, Id first, bool more_may_come, unsigned jobs)
{
    const Profile *profile = graph->profile;
    Survey survey = {graph, NEW_ARRAY(U64Vec, profile->modules.count), {0}, more_may_come};
    for (Id id = first; id < profile->locations.count; id++) {
        const Location *location = &profile->locations.items[id];
        Routine *routine = routine_at(graph, location->module, location_inside(location));
        if (!routine || routine->is_surveyed)
            continue;
        vec_push(&survey.starts[location->module], routine->start);
        if (location->kind == LOCATION_RETURN) {
            routine->is_surveyed = true;
            vec_push(&survey.callers, routine);
        }
    }
    parallel_for(profile->modules.count + survey.callers.count, jobs, run_task, &survey);
    EACH_ID (module, &profile->modules)
        vec_free(&survey.starts[module]);
    free(survey.starts);
    vec_free(&survey.callers);
}
