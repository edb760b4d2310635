#include "output/report/critical_path.h"

#include "base/map.h"
#include "profile/wall.h"

/* What one process adds to the path; or one thread, if the path stays within a process. */
typedef struct {
    Id thread;
    uint64_t start, end, length, runnable;
    uint64_t states[WAIT_CAUSE_COUNT];
    uint64_t untraced; /* blocked until a thread, perhaps, that the recording does not name */
} PathStep;

typedef struct {
    VEC(PathStep) steps;
    PathStep whole;
    bool by_process;
} Steps;

static void add_piece(PathStep *step, const PathPiece *piece, const StackTotal *total)
{
    const Sample *span = &piece->span;
    step->start = step->length ? step->start : span->time - span->weight;
    step->end = span->time;
    step->length += span->weight;
    step->runnable += piece->runnable;
    step->states[total->cause] += span->weight - span->delay;
    step->states[WAIT_PREEMPTED] += span->delay;
    bool needs_waker = total->cause != WAIT_NONE && total->cause != WAIT_PREEMPTED &&
                       total->cause != WAIT_SLEEP && total->cause != WAIT_DISK &&
                       total->cause != WAIT_PAGE_FAULT;
    if (needs_waker && (total->ending == ENDED_UNKNOWN || total->ending == ENDED_FROM_OUTSIDE))
        step->untraced += span->weight - span->delay;
}

static void gather(const Analysis *analysis, Steps *steps)
{
    const Profile *profile = analysis->profile;
    SCOPED(map_free) Map places = {0};
    steps->by_process = critical_path_crosses_processes(profile, &analysis->selection.path);
    VEC_EACH (piece, &analysis->selection.path) {
        const StackTotal *total = &profile->totals.items[piece->span.total];
        if (!analysis_shows(analysis, piece->span.total))
            continue;
        const Thread *thread = &profile->threads.items[total->thread];
        uint64_t key = map_pair(thread->process, steps->by_process ? 0 : thread->tid);
        uint32_t place = map_get_or_put(&places, key, (uint32_t)steps->steps.count + 1);
        vec_resize(&steps->steps, MAX(place, steps->steps.count));
        steps->steps.items[place - 1].thread = total->thread;
        add_piece(&steps->steps.items[place - 1], piece, total);
        add_piece(&steps->whole, piece, total);
    }
}

static double parallelism(const PathStep *step)
{
    return (double)step->runnable / (double)MAX(step->length, 1);
}

static void json_states(Json *json, const PathStep *step)
{
    json_unsigned(json, "length", step->length);
    json_real(json, "parallelism", parallelism(step));
    json_open_object(json, "states");
    for (uint32_t cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        if (step->states[cause])
            json_unsigned(json, wait_cause_name(cause), step->states[cause]);
    json_close_object(json);
}

static void json_steps(const Page *page, const Steps *steps)
{
    const Profile *profile = page->analysis->profile;
    Json *json = page->json;
    json_states(json, &steps->whole);
    json_unsigned(json, "untraced", steps->whole.untraced);
    json_open_array(json, "steps");
    VEC_EACH (step, &steps->steps) {
        const Thread *thread = &profile->threads.items[step->thread];
        const Process *process = &profile->processes.items[thread->process];
        json_open_object(json, NULL);
        json_string(json, "name", steps->by_process ? process->name : thread->name);
        json_string(json, "command", *process->command ? process->command : NULL);
        json_unsigned(json, "recording", process->recording);
        json_unsigned(json, "pid", process->pid);
        if (steps->by_process)
            json_string(json, "tid", NULL);
        else
            json_unsigned(json, "tid", thread->tid);
        json_unsigned(json, "start", step->start);
        json_unsigned(json, "end", step->end);
        json_states(json, step);
        json_close_object(json);
    }
    json_close_array(json);
}

static NumberText share_of(uint64_t part, uint64_t whole)
{
    return percent_text((Amount){.weight = part}, (Amount){.weight = whole});
}

static void write_step(const Page *page, const Steps *steps, const PathStep *step)
{
    const Profile *profile = page->analysis->profile;
    const Thread *thread = &profile->threads.items[step->thread];
    const Process *process = &profile->processes.items[thread->process];
    fprintf(page->out, "%7.3f s %9s %6s %7s %8.1f  ", (double)step->start / 1e9,
            text_duration(step->length).text, share_of(step->length, steps->whole.length).text,
            share_of(step->states[WAIT_NONE], step->length).text, parallelism(step));
    if (steps->by_process)
        fprintf(page->out, "%s (%u)", *process->command ? process->command : process->name,
                process->pid);
    else
        fprintf(page->out, "%s (%u)", thread->name, thread->tid);
    if (profile->recordings.count > 2)
        fprintf(page->out, "  (recording %u)", process->recording);
    fputc('\n', page->out);
}

static void write_steps(const Page *page, const Steps *steps)
{
    const PathStep *whole = &steps->whole;
    fprintf(page->out, "# the critical path takes %s", text_duration(whole->length).text);
    const char *separator = ": ";
    for (uint32_t cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        if (whole->states[cause] > whole->length / 200) {
            fprintf(page->out, "%s%s %s", separator, wait_cause_name(cause),
                    share_of(whole->states[cause], whole->length).text);
            separator = ", ";
        }
    fputc('\n', page->out);
    if (whole->untraced > whole->length / 20)
        fprintf(page->out,
                "# warning: %s of it is waits whose waker was not recorded, so the path cannot "
                "follow them\n",
                share_of(whole->untraced, whole->length).text);
    fprintf(page->out,
            "# Parallel: the threads that ran or could have run meanwhile; 1 is a serial step\n"
            "    Start    Length  Share Running Parallel  %s\n",
            steps->by_process ? "Process" : "Thread");
    uint64_t least =
        weight_at_percent((Amount){.weight = whole->length}, page->request->min_percent);
    Cut cut = {0};
    VEC_EACH (step, &steps->steps) {
        if (step->length >= least) {
            write_step(page, steps, step);
            continue;
        }
        cut.rest_count++;
        cut.rest.weight += step->length;
    }
    if (cut.rest_count)
        fprintf(page->out, "%19s %6s %17s (%s more below %g%%)\n",
                text_duration(cut.rest.weight).text, share_of(cut.rest.weight, whole->length).text,
                "", text_count(cut.rest_count).text, page->request->min_percent);
    fputc('\n', page->out);
}

Error *write_critical_path_view(const Page *page)
{
    Steps steps = {0};
    gather(page->analysis, &steps);
    (page->json ? json_steps : write_steps)(page, &steps);
    vec_free(&steps.steps);
    return write_tree_view(page);
}
