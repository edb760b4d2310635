#include "record/workload.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_in_child(int gate, char **words, bool is_quiet)
{
    char go;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; is_quiet && stream <= STDERR_FILENO; stream++)
        if (isatty(stream))
            dup2(open("/dev/null", O_RDWR | O_CLOEXEC), stream);
    if (read(gate, &go, sizeof go) == sizeof go) {
        execvp(words[0], words);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
}

Error *workload_prepare(Workload *workload, const StringVec *words, bool is_quiet)
{
    AUTO_FREE char **list = NEW_ARRAY(char *, words->count + 1);
    memcpy(list, words->items, words->count * sizeof *list);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(errno, "cannot run %s", list[0]);
    /* Were SIGCHLD ignored, as a parent can arrange, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    int cause = errno;
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_in_child(ends[1], list, is_quiet);
    if (pid < 0) {
        close(ends[0]);
        return error_system(cause, "cannot run %s", list[0]);
    }
    *workload = (Workload){pid, ends[0], list[0]};
    return NULL;
}

Error *workload_start(Workload *workload)
{
    int cause;
    send(workload->gate, "", 1, MSG_NOSIGNAL);
    if (read(workload->gate, &cause, sizeof cause) == sizeof cause)
        return error_system(cause, "cannot run %s", workload->program);
    return NULL;
}

bool workload_has_ended(const Workload *workload)
{
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)workload->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid;
}

int workload_wait(Workload *workload)
{
    int status = 0;
    if (workload->pid) {
        close(workload->gate);
        while (waitpid(workload->pid, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    workload->pid = 0;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
