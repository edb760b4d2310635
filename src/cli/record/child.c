#include "cli/record/child.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool program_exists(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name);
    const char *list = getenv("PATH");
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        int length = (int)strcspn(list, ":");
        AUTO_FREE char *path = string_format("%.*s%s%s", length, list, length ? "/" : "", name);
        if (is_executable(path))
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

Error *split_words(const char *text, Arena *storage, StringVec *words)
{
    static const char spaces[] = " \t\n";
    for (const char *at = text; *(at += strspn(at, spaces));) {
        AUTO_BUFFER Buffer word = {0};
        char quote = 0;
        for (; *at && (quote || !strchr(spaces, *at)); at++) {
            if (*at == '\\' && at[1] && quote != '\'')
                buffer_add_char(&word, *++at);
            else if (quote ? *at == quote : *at == '\'' || *at == '"')
                quote = (char)(quote ? 0 : *at);
            else
                buffer_add_char(&word, *at);
        }
        if (quote)
            return error_usage("a quote is not closed in: %s", text);
        vec_push(words, arena_string(storage, buffer_text(&word)));
    }
    return NULL;
}

/* Returns an errno value. */
static int spawn(const StringVec *words, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, pid_t *child)
{
    AUTO_FREE char **list = NEW_ARRAY(char *, words->count + 1);
    memcpy(list, words->items, words->count * sizeof *list);
    /* Were SIGCHLD ignored, as a parent can arrange, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    return posix_spawnp(child, list[0], actions, attributes, list, environ);
}

bool child_try(const StringVec *words, Buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    int failure = spawn(words, &actions, NULL, &child);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char bytes[4096];
    for (ssize_t got; (got = read(ends[0], bytes, sizeof bytes)) > 0;)
        buffer_append(output, bytes, (size_t)got);
    close(ends[0]);
    if (failure)
        buffer_add(output, strerror(failure));
    int status;
    return !failure && waitpid(child, &status, 0) == child && status == 0;
}

static void set_alarm(double seconds)
{
    int64_t microseconds = (int64_t)(seconds * 1e6);
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void await(pid_t child, const sigset_t *signals, double seconds, ChildEnd *end)
{
    set_alarm(seconds);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD) {
            kill(child, SIGINT);
            end->interrupted = true;
        }
    }
    set_alarm(0);
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    end->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Error *child_run(const StringVec *words, double seconds, ChildEnd *end)
{
    static const int numbers[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        sigaddset(&signals, numbers[at]);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int failure = spawn(words, NULL, &attributes, &child);
    posix_spawnattr_destroy(&attributes);
    *end = (ChildEnd){0};
    if (!failure)
        await(child, &signals, seconds, end);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure ? error_system(failure, "cannot run %s", words->items[0]) : NULL;
}
