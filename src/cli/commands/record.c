#include "base/memory.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/open.h"
#include "cli/output.h"
#include "cli/parse.h"
#include "cli/perf_plan.h"
#include "db/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_FREQUENCY = 997, /* out of step with timers */
    DEFAULT_STACK_SIZE = 32768,
    LARGEST_STACK_SIZE = 65528,
};

typedef struct {
    const Arguments *arguments;
    const char *database;
    U32Vec pids;
    double seconds;
    PerfWishes wishes;
    ImportOptions import;
    StringVec words; /* perf's command line */
    Arena storage;
    char *recording;
} Session;

static void session_free(Session *session)
{
    vec_free(&session->wishes.extra);
    import_options_free(&session->import);
    vec_free(&session->pids);
    vec_free(&session->words);
    arena_free(&session->storage);
    free(session->recording);
}

static Error *read_options(Session *session)
{
    const Arguments *arguments = session->arguments;
    PerfWishes *wishes = &session->wishes;
    *wishes = (PerfWishes){.frequency = DEFAULT_FREQUENCY,
                           .stack_size = DEFAULT_STACK_SIZE,
                           .off_cpu = option_given(arguments, "off-cpu")};
    session->database = option_text(arguments, "output", "perf.db");
    AUTO_VEC StringVec pids = option_texts(arguments, "pid");
    vec_resize(&session->pids, pids.count);
    for (size_t at = 0; at < pids.count; at++)
        TRY(option_read_unsigned("pid", pids.items[at], 1, INT32_MAX, &session->pids.items[at]));
    TRY(option_real(arguments, "duration", 0.001, 1e6, &session->seconds));
    TRY(option_unsigned(arguments, "frequency", 1, 1000000, &wishes->frequency));
    TRY(option_unsigned(arguments, "stack-size", 8, LARGEST_STACK_SIZE, &wishes->stack_size));
    AUTO_VEC StringVec extras = option_texts(arguments, "perf-args");
    VEC_EACH (text, &extras)
        TRY(split_words(*text, &session->storage, &wishes->extra));
    if (perf_words_have(&wishes->extra, 'o', "output"))
        return error_usage("use --keep FILE, not --perf-args, to name the recording");
    if (pids.count && perf_words_have(&wishes->extra, 'p', "pid"))
        return error_usage("give every process with -p: perf would drop those in --perf-args");
    return import_options_from_arguments(arguments, &session->import);
}

static Error *check_target(const Session *session)
{
    const char *program = operand_at(session->arguments, 0);
    const StringVec *extra = &session->wishes.extra;
    if (program && session->pids.count)
        return error_usage("give -p PID or a command, not both");
    if (program && !program_exists(program))
        return error_new("cannot run %s: there is no such program, or it is not executable",
                         program);
    VEC_EACH (pid, &session->pids)
        if (kill((pid_t)*pid, 0) != 0 && errno == ESRCH)
            return error_new("there is no process %u", *pid);
    bool perf_has_target = perf_words_have(extra, 'a', "all-cpus") ||
                           perf_words_have(extra, 'C', "cpu") ||
                           perf_words_have(extra, 't', "tid") ||
                           perf_words_have(extra, 'p', "pid") || perf_words_have(extra, 'u', "uid");
    if (!program && !session->pids.count && !perf_has_target)
        return error_usage("say what to record: `stackview record -- COMMAND`, or -p PID");
    return NULL;
}

/* As perf does with perf.data, a run replaces the last one's database and keeps it as NAME.old. */
static Error *check_database(const Session *session)
{
    const char *path = session->database;
    if (session->import.force || access(path, F_OK) != 0)
        return NULL;
    AUTO_PROFILE Profile *earlier = NULL;
    error_free(database_peek(path, &earlier));
    if (earlier && earlier->notes.count == 1 && earlier->bookmarks.count == 1)
        return NULL;
    return error_new("%s %s; pass --force to replace it, or name another file with -o", path,
                     earlier ? "holds notes or saved views" : "exists and is no database of ours");
}

/* A recording holds stack memory, so only its owner may read it. */
static Error *create_recording(Session *session)
{
    const char *kept = option_text(session->arguments, "keep", NULL);
    SCOPED(staged_file_close) StagedFile trial = {0};
    TRY(staged_file_open(session->database, &trial));
    if (kept && (strcmp(kept, session->database) == 0 || strcmp(kept, "-") == 0))
        return error_usage("--keep needs a file name, other than the database's");
    if (kept && !session->import.force && access(kept, F_OK) == 0)
        return error_new("%s exists; pass --force to replace it, or give --keep another name",
                         kept);
    if (kept) {
        session->recording = string_copy(kept);
        return NULL;
    }
    session->recording = string_format("%s.XXXXXX.data", session->database);
    int descriptor = mkostemps(session->recording, (int)strlen(".data"), O_CLOEXEC);
    if (descriptor < 0)
        return error_system(errno, "cannot create %s", session->recording);
    close(descriptor);
    return NULL;
}

/* Returns the seconds after which perf must be stopped, or 0 if it stops by itself. */
static double add_output_and_target(Session *session)
{
    StringVec *words = &session->words;
    AUTO_FREE char *output = string_format("--output=%s", session->recording);
    vec_push(words, arena_string(&session->storage, output));
    AUTO_BUFFER Buffer pids = {0};
    VEC_EACH (pid, &session->pids)
        buffer_format(&pids, pids.length ? ",%u" : "%u", *pid);
    if (pids.length) {
        vec_push(words, "--pid");
        vec_push(words, arena_string(&session->storage, buffer_text(&pids)));
    }
    const StringVec *command = &session->arguments->operands;
    if (command->count || session->seconds > 0)
        vec_push(words, "--");
    VEC_EACH (word, command)
        vec_push(words, *word);
    if (command->count)
        return session->seconds;
    if (session->seconds > 0) {
        /* Timed by perf, the duration does not include perf's own start. */
        AUTO_FREE char *seconds = string_format("%.3f", session->seconds);
        vec_push(words, "sleep");
        vec_push(words, arena_string(&session->storage, seconds));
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

static Error *run_perf(Session *session)
{
    ChildEnd end;
    double seconds = add_output_and_target(session);
    TRY(child_run(&session->words, seconds, &end));
    int cause = end.status ? try_growing(session->recording) : 0;
    AUTO_FREE char *reason =
        cause ? string_format("%s: %s", strerror(cause),
                              cause == EFBIG ? "raise `ulimit -f`"
                                             : "make room, or use another disk with -o or --keep")
              : string_format("exit status %d", end.status);
    errno = 0;
    if (!claim_recording(session->recording))
        return error_new("perf recorded nothing (%s)%s", reason,
                         session->pids.count && !cause ? "; another user's process needs sudo"
                                                       : "");
    if (cause || (end.status && !end.interrupted))
        print_notice("the recording ended (%s); importing what it holds", reason);
    return NULL;
}

static Error *import_recording(Session *session)
{
    /* A note may have been added while perf ran. */
    Error *error = check_database(session);
    ImportOptions options = session->import;
    if (!option_given(session->arguments, "keep"))
        options.recording_name = "stackview record";
    if (!error)
        error = import_over_any(session->recording, session->database, &options);
    if (error)
        print_notice("the recording is kept as %s", session->recording);
    return error;
}

static Error *browse(const char *database, int *status)
{
    SCOPED(arguments_free) Arguments arguments = {.command = &browse_command};
    vec_push(&arguments.operands, database);
    return browse_command.run(&arguments, status);
}

static Error *run_record(const Arguments *arguments, int *status)
{
    SCOPED(session_free) Session session = {.arguments = arguments};
    TRY(read_options(&session));
    TRY(check_target(&session));
    TRY(check_database(&session));
    TRY(perf_plan(&session.wishes, &session.storage, &session.words));
    TRY(create_recording(&session));
    Error *error = run_perf(&session);
    if (!error)
        TRY(import_recording(&session));
    if (!option_given(arguments, "keep"))
        unlink(session.recording);
    if (error || option_given(arguments, "no-browse") || !isatty(STDOUT_FILENO))
        return error;
    return browse(session.database, status);
}

static const Option options[] = {
    {"output", "DB", "the database to write (default: perf.db)", 'o'},
    {"pid", "PID", "attach to a running process; repeatable", 'p'},
    {"duration", "SECONDS", "stop after this long; a command is then ended too", 'd'},
    {"off-cpu", NULL, "also record where threads wait", 0},
    {"frequency", "HZ", "samples a second for each running thread (default: 997)", 'F'},
    {"stack-size", "BYTES", "stack to copy with each sample (default: 32768, at most 65528)", 0},
    {"perf-args", "ARGS", "more options for perf record, which win over the defaults; repeatable",
     0},
    {"keep", "FILE", "keep perf's recording, under this name", 0},
    {"no-browse", NULL, "stop after the import", 0},
    {0},
};

const Command record_command = {
    .name = "record",
    .operands = "[-- COMMAND...]",
    .summary = "record a program with perf, then import and browse",
    .description = "Runs perf record with DWARF call graphs and compression. Ctrl-C ends the "
                   "recording early and keeps it. An earlier database becomes DB.old, unless it "
                   "holds notes. The browser opens if standard output is a terminal.",
    .most_operands = ANY_NUMBER,
    .operands_are_command = true,
    .options = options,
    .shared = {&import_options},
    .run = run_record,
};
