#include "cli/record/perf_run.h"

#include "base/memory.h"
#include "base/os/staged_file.h"
#include "cli/open.h"
#include "cli/record/child.h"
#include "cli/record/perf_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const Arguments *arguments;
    const RecorderPlan *plan;
    const ImportOptions *import;
    const char *database;
    PerfWishes wishes;
    StringVec words; /* perf's command line */
    Arena storage;
    char *recording;
} PerfRun;

static void perf_run_free(PerfRun *run)
{
    vec_free(&run->wishes.extra);
    vec_free(&run->words);
    arena_free(&run->storage);
    free(run->recording);
}

static Error *read_extra_words(PerfRun *run)
{
    StringVec *extra = &run->wishes.extra;
    AUTO_VEC StringVec texts = option_texts(run->arguments, "perf-args");
    AUTO_VEC StringVec events = option_texts(run->arguments, "event");
    VEC_EACH (event, &events) {
        vec_push(extra, "--event");
        vec_push(extra, *event);
    }
    if (run->plan->target.is_machine)
        vec_push(extra, "--all-cpus");
    VEC_EACH (text, &texts)
        TRY(split_words(*text, &run->storage, extra));
    if (perf_words_have(extra, 'o', "output"))
        return error_usage("use --keep FILE, not --perf-args, to name the recording");
    return NULL;
}

static Error *check_target(const PerfRun *run)
{
    const Target *target = &run->plan->target;
    const StringVec *extra = &run->wishes.extra;
    if (option_given(run->arguments, "last"))
        return error_usage("--last does not go with --perf-args or --keep, which record with perf");
    if (target->cgroup)
        return error_usage("--cgroup does not go with --perf-args or --keep; give perf its own -G");
    if (target->pids.count && perf_words_have(extra, 'p', "pid"))
        return error_usage("give every process with -p: perf would drop those in --perf-args");
    bool perf_has_target = perf_words_have(extra, 'a', "all-cpus") ||
                           perf_words_have(extra, 'C', "cpu") ||
                           perf_words_have(extra, 't', "tid") ||
                           perf_words_have(extra, 'p', "pid") || perf_words_have(extra, 'u', "uid");
    if (!target->command && !target->pids.count && !perf_has_target)
        return error_usage("say what to record: `stackview record -- COMMAND`, or -p PID");
    return NULL;
}

/* A recording holds stack memory, so only its owner may read it. */
static Error *create_recording(PerfRun *run)
{
    const char *kept = option_text(run->arguments, "keep", NULL);
    SCOPED(staged_file_close) StagedFile trial = {0};
    TRY(staged_file_open(run->database, &trial));
    if (kept && (strcmp(kept, run->database) == 0 || strcmp(kept, "-") == 0))
        return error_usage("--keep needs a file name, other than the database's");
    if (kept && !run->import->force && access(kept, F_OK) == 0)
        return error_new("%s exists; pass --force to replace it, or give --keep another name",
                         kept);
    if (kept) {
        run->recording = string_copy(kept);
        return NULL;
    }
    run->recording = string_format("%s.XXXXXX.data", run->database);
    int descriptor = mkostemps(run->recording, (int)strlen(".data"), O_CLOEXEC);
    if (descriptor < 0)
        return error_system(errno, "cannot create %s", run->recording);
    close(descriptor);
    return NULL;
}

/* Returns the seconds after which perf must be stopped, or 0 if it stops by itself. */
static double add_output_and_target(PerfRun *run)
{
    StringVec *words = &run->words;
    AUTO_FREE char *output = string_format("--output=%s", run->recording);
    vec_push(words, arena_string(&run->storage, output));
    AUTO_BUFFER Buffer pids = {0};
    AUTO_VEC U32Vec family = {0};
    if (run->plan->target.pids.count)
        target_processes(&run->plan->target, &family);
    VEC_EACH (pid, &family)
        buffer_format(&pids, pids.length ? ",%u" : "%u", *pid);
    if (pids.length) {
        vec_push(words, "--pid");
        vec_push(words, arena_string(&run->storage, buffer_text(&pids)));
    }
    const StringVec *command = run->plan->target.command;
    command = command ? command : &(StringVec){0};
    if (command->count || run->plan->seconds > 0)
        vec_push(words, "--");
    VEC_EACH (word, command)
        vec_push(words, *word);
    if (command->count)
        return run->plan->seconds;
    if (run->plan->seconds > 0) {
        /* Timed by perf, the duration does not include perf's own start. */
        AUTO_FREE char *seconds = string_format("%.3f", run->plan->seconds);
        vec_push(words, "sleep");
        vec_push(words, arena_string(&run->storage, seconds));
    } else {
        print_notice("recording; press Ctrl-C to stop");
    }
    return 0;
}

/* Whether perf got as far as writing records. */
static bool claim_recording(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    char magic[4];
    bool begun = read(descriptor, magic, sizeof magic) > 0 || errno == EISDIR;
    file_give_to_invoker(descriptor);
    close(descriptor);
    return begun;
}

/* perf's exit status is the same for every failure. Returns the errno value with which the
 * recording could not grow, or 0. */
static int try_growing(const char *recording)
{
    enum {
        STEP = 64 << 10
    };
    struct stat status = {0};
    struct rlimit limit;
    stat(recording, &status);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)status.st_size + STEP > limit.rlim_cur)
        return EFBIG;
    SCOPED(staged_file_close) StagedFile trial = {0};
    Error *error = staged_file_open(recording, &trial);
    int cause = error ? 0 : posix_fallocate(trial.descriptor, 0, STEP);
    error_free(error);
    return cause == ENOSPC || cause == EDQUOT ? cause : 0;
}

static Error *run_perf(PerfRun *run)
{
    ChildEnd end;
    double seconds = add_output_and_target(run);
    TRY(child_run(&run->words, seconds, &end));
    int cause = end.status ? try_growing(run->recording) : 0;
    AUTO_FREE char *reason =
        cause ? string_format("%s: %s", strerror(cause),
                              cause == EFBIG ? "raise `ulimit -f`"
                                             : "make room, or use another disk with -o or --keep")
              : string_format("exit status %d", end.status);
    errno = 0;
    if (!claim_recording(run->recording))
        return error_new(
            "perf recorded nothing (%s)%s", reason,
            run->plan->target.pids.count && !cause ? "; another user's process needs sudo" : "");
    if (cause || (end.status && !end.interrupted))
        print_notice("the recording ended (%s); importing what it holds", reason);
    return NULL;
}

static Error *import_recording(const PerfRun *run)
{
    ImportOptions options = *run->import;
    if (!option_given(run->arguments, "keep"))
        options.recording_name = "stackview record";
    Error *error = import_over_any(run->recording, run->database, &options);
    if (error)
        print_notice("the recording is kept as %s", run->recording);
    return error;
}

Error *perf_run(const Arguments *arguments, const RecordOptions *recording,
                const ImportOptions *options, const char *database)
{
    SCOPED(perf_run_free)
    PerfRun run = {.arguments = arguments,
                   .plan = &recording->plan,
                   .import = options,
                   .database = database,
                   .wishes = {.sampling = recording->plan.sampling,
                              .event = record_options_default_event(recording)}};
    TRY(read_extra_words(&run));
    TRY(check_target(&run));
    TRY(perf_plan(&run.wishes, &run.storage, &run.words));
    TRY(create_recording(&run));
    Error *error = run_perf(&run);
    if (!error)
        TRY(import_recording(&run));
    if (!option_given(arguments, "keep"))
        unlink(run.recording);
    return error;
}
