/* Things to record: targets MODE [NUMBER]. Calls of getppid are there to be counted exactly. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;

static long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MILLISECONDS(count)                                                                    \
    for (long end = cpu_milliseconds() + (count); cpu_milliseconds() < end;)

KEEP static void spin(long milliseconds)
{
    FOR_MILLISECONDS(milliseconds)
    {
        for (int at = 0; at < 100000; at++)
            sink += (unsigned)at;
    }
}

KEEP static void allocate(long milliseconds)
{
    static void *volatile blocks[1000];
    FOR_MILLISECONDS(milliseconds)
    {
        for (int at = 0; at < 10000; at++) {
            free(blocks[at % 1000]);
            blocks[at % 1000] = malloc(16 + (size_t)at % 3000);
        }
    }
}

/* Each level takes 4 KB of stack. */
KEEP static void descend(int levels, long milliseconds)
{
    volatile char room[4096];
    room[0] = 1;
    if (levels > 1) {
        descend(levels - 1, milliseconds);
    } else {
        spin(milliseconds);
        allocate(milliseconds);
    }
    sink += (unsigned char)room[0];
}

KEEP static void mark(long times)
{
    while (times--)
        syscall(SYS_getppid);
}

static pthread_barrier_t gate;

static void *marking_thread(void *unused)
{
    pthread_barrier_wait(&gate);
    mark(2);
    return unused;
}

/* Says that it is ready, and waits for a line. */
static void await_go(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

/* Half of the threads exist before the line comes. */
static void run_threads(long count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&gate, NULL, (unsigned)count);
    for (long at = 0; at < count; at++) {
        if (at == count / 2)
            await_go();
        pthread_create(&threads[at], &small, marking_thread, NULL);
    }
    for (long at = 0; at < count; at++)
        pthread_join(threads[at], NULL);
    free(threads);
}

static void run_processes(const char *self, long count)
{
    while (count--) {
        if (fork() == 0)
            _exit(execl(self, self, "mark", "1", NULL));
        wait(NULL);
    }
}

KEEP static void early_worker(void)
{
    spin(100);
    _exit(0);
}

KEEP static void late_worker(void)
{
    spin(100);
    _exit(0);
}

/* Like a server's master, it does no work itself. */
static void run_master(void)
{
    int go[2];
    char byte;
    if (pipe(go) == 0 && fork() == 0) {
        close(go[1]); /* so that it ends with a master that is killed */
        if (read(go[0], &byte, 1) == 1)
            early_worker();
        _exit(0);
    }
    await_go();
    if (write(go[1], "", 1) == 1 && fork() == 0)
        late_worker();
    while (wait(NULL) > 0)
        continue;
}

static void mix_kernel_and_user(long milliseconds)
{
    static char bytes[1 << 20];
    FILE *zeros = fopen("/dev/zero", "r");
    spin(milliseconds);
    FOR_MILLISECONDS(2 * milliseconds)
    {
        sink += (size_t)read(fileno(zeros), bytes, sizeof bytes);
    }
    fclose(zeros);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld\n", usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec,
           usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec);
}

/* Runs a command as a container's usual filter would. */
static void run_filtered(char **words)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    execv(words[0], words);
}

int main(int count, char **words)
{
    const char *mode = words[1];
    long number = count > 2 ? strtol(words[2], NULL, 10) : 0;
    if (!strcmp(mode, "spin"))
        spin(number);
    else if (!strcmp(mode, "deep"))
        descend(40, number);
    else if (!strcmp(mode, "mark"))
        mark(number);
    else if (!strcmp(mode, "threads"))
        run_threads(number);
    else if (!strcmp(mode, "processes"))
        run_processes(words[0], number);
    else if (!strcmp(mode, "master"))
        run_master();
    else if (!strcmp(mode, "mixed"))
        mix_kernel_and_user(number);
    else if (!strcmp(mode, "filtered"))
        run_filtered(words + 2);
    if (!strcmp(mode, "phases")) {
        while (!poll(&(struct pollfd){.events = POLLIN}, 1, 0))
            spin(10);
        allocate(60000);
    }
    if (!strcmp(mode, "exec")) {
        await_go();
        mark(3);
        execl(words[2], words[2], "mark", "4", NULL);
    }
    return 0;
}
