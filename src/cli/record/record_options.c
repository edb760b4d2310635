#include "cli/record/record_options.h"

#include "cli/record/child.h"

enum {
    DEFAULT_FREQUENCY = 997, /* out of step with timers */
    DEFAULT_STACK_SIZE = 32768,
    LARGEST_STACK_SIZE = 65528,
};

static const Option table[] = {
    {"pid", "PID", "attach to processes, by number or name, and their children; repeatable", 'p'},
    {"cgroup", "PATH", "record a container or a service", 0},
    {"all", NULL, "record the whole machine", 'a'},
    {"event", "EVENT", "sample this event, named as perf names it; repeatable", 'e'},
    {"duration", "SECONDS", "stop after this long; a command is then ended too", 'd'},
    {"last", "SECONDS", "keep only the samples of the last so many seconds", 0},
    {"wall", NULL, "record all of each thread's time: running, and waiting for what and whom", 0},
    {"off-cpu", NULL, "also record where threads wait", 0},
    {"frequency", "HZ", "samples a second for each running thread (default: 997)", 'F'},
    {"stack-size", "BYTES", "stack to copy with each sample (default: 32768, at most 65528)", 0},
    {0},
};

const OptionGroup record_options = {"Recording options", table, NULL};

static Error *read_target(const Arguments *arguments, RecordOptions *options)
{
    Target *target = &options->plan.target;
    AUTO_VEC StringVec lists = option_texts(arguments, "pid");
    const char *program = operand_at(arguments, 0),
               *cgroup = option_text(arguments, "cgroup", NULL);
    target->is_machine = option_given(arguments, "all");
    if (!!program + !!lists.count + !!cgroup + target->is_machine > 1)
        return error_usage("give only one of -p, --cgroup, --all and a command; --duration sets "
                           "how long to record");
    if (program && !program_exists(program))
        return error_new("cannot run %s: there is no such program, or it is not executable",
                         program);
    target->command = program ? &arguments->operands : NULL;
    VEC_EACH (list, &lists)
        TRY(target_add_processes(target, *list));
    return cgroup ? target_set_cgroup(target, cgroup, &options->cgroup) : NULL;
}

static const char *spell_command(const Arguments *arguments, Buffer *line)
{
    buffer_format(line, "stackview %s", arguments->command->name);
    VEC_EACH (option, &arguments->options)
        buffer_format(line, " --%s%s%s", option->name, *option->value ? "=" : "", option->value);
    VEC_EACH (word, &arguments->operands)
        buffer_format(line, "%s %s", word == arguments->operands.items ? " --" : "", *word);
    return buffer_text(line);
}

Error *record_options_read(const Arguments *arguments, RecordOptions *options)
{
    RecorderPlan *plan = &options->plan;
    plan->sampling =
        (Sampling){DEFAULT_FREQUENCY, DEFAULT_STACK_SIZE, option_given(arguments, "off-cpu"),
                   option_given(arguments, "wall")};
    plan->command = spell_command(arguments, &options->command);
    TRY(option_real(arguments, "duration", 0.001, 1e6, &plan->seconds));
    double last = 0;
    TRY(option_real(arguments, "last", 0.001, 1e6, &last));
    options->last = (uint64_t)(last * 1e9);
    TRY(option_unsigned(arguments, "frequency", 1, 1000000, &plan->sampling.frequency));
    TRY(option_unsigned(arguments, "stack-size", 8, LARGEST_STACK_SIZE,
                        &plan->sampling.stack_size));
    return read_target(arguments, options);
}

/* Plain `cycles` is not precise, so its address agrees with its stack. The clock serves where
 * there is no PMU, where two kinds of core would split the total, and beside waiting time. */
const char *record_options_default_event(const RecordOptions *options)
{
    const RecorderPlan *plan = &options->plan;
    bool needs_clock = plan->sampling.has_off_cpu || plan->sampling.has_wall ||
                       event_specs_are_hybrid(&plan->events) || !counters_have_pmu();
    return needs_clock ? "cpu-clock" : "cycles";
}

Error *record_options_read_events(const Arguments *arguments, RecordOptions *options)
{
    RecorderPlan *plan = &options->plan;
    if (!record_options_have_target(options))
        return error_usage("say what to record: `stackview %s -- COMMAND`, or -p PID",
                           arguments->command->name);
    AUTO_VEC StringVec lists = option_texts(arguments, "event");
    if (!lists.count)
        vec_push(&lists, record_options_default_event(options));
    VEC_EACH (list, &lists)
        TRY(event_specs_add(&plan->events, *list));
    if (plan->sampling.has_off_cpu)
        event_specs_add_switches(&plan->events);
    if (plan->sampling.has_wall)
        event_specs_add_wall(&plan->events);
    long fastest = procfs_kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    if (plan->sampling.frequency > fastest) {
        print_notice("sampling at %ld Hz, which is kernel.perf_event_max_sample_rate", fastest);
        plan->sampling.frequency = (uint32_t)fastest;
    }
    return NULL;
}

bool record_options_have_target(const RecordOptions *options)
{
    const Target *target = &options->plan.target;
    return target->command || target->pids.count || target->cgroup || target->is_machine;
}

void record_options_free(RecordOptions *options)
{
    target_free(&options->plan.target);
    event_specs_free(&options->plan.events);
    buffer_free(&options->command);
    buffer_free(&options->cgroup);
}
