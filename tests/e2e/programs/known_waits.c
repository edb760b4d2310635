/* One thread for each kind of wait. Each prints its name, its tid, how long it waited and how long
 * it lived, in seconds by its own clock. With the argument "stay", it says "ready" when they have
 * blocked, and releases them at the end of its input. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

pthread_mutex_t cache_mu = PTHREAD_MUTEX_INITIALIZER;
struct {
    long hits;
    struct block {
        long count;
        pthread_mutex_t mutex;
    } shards[4];
    pthread_rwlock_t index;
    pthread_cond_t filled;
} server;
static pthread_mutex_t *on_heap, filled_mu, idle_mu;
static pthread_cond_t never;
static int is_filled, pipe_ends[2], poll_ends[2], child_ends[2], sender, receiver;
static volatile int sink;
static pid_t child;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static long times_blocked(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

KEPT static void wait_global(void)
{
    sink = pthread_mutex_lock(&cache_mu);
}

KEPT static void wait_field(void)
{
    sink = pthread_mutex_lock(&server.shards[2].mutex);
}

KEPT static void wait_heap(void)
{
    sink = pthread_mutex_lock(on_heap);
}

KEPT static void wait_reader(void)
{
    sink = pthread_rwlock_rdlock(&server.index);
    sink = pthread_rwlock_unlock(&server.index);
}

KEPT static void wait_writer(void)
{
    sink = pthread_rwlock_wrlock(&server.index);
    sink = pthread_rwlock_unlock(&server.index);
}

KEPT static void wait_condition(void)
{
    pthread_mutex_lock(&filled_mu);
    while (!is_filled)
        pthread_cond_wait(&server.filled, &filled_mu);
    sink = pthread_mutex_unlock(&filled_mu);
}

KEPT static void wait_sleep(void)
{
    for (int nap = 0; nap < 10; nap++)
        sink = usleep(30000);
}

KEPT static void wait_network(void)
{
    sink = (int)read(receiver, &(char){0}, 1);
}

KEPT static void wait_pipe(void)
{
    sink = (int)read(pipe_ends[0], &(char){0}, 1);
}

KEPT static void wait_poll(void)
{
    sink = poll(&(struct pollfd){poll_ends[0], POLLIN, 0}, 1, -1);
}

KEPT static void wait_child(void)
{
    sink = waitpid(child, NULL, 0);
}

/* Not every file system blocks, so these two say how often they did. */
KEPT static void wait_disk(void)
{
    static char bytes[1 << 20] = {1};
    int file = open("known_waits.bin", O_CREAT | O_RDWR, 0600);
    long blocked = 0, faulted = 0;
    for (int round = 0; round < 4; round++) {
        sink = (int)pwrite(file, bytes, sizeof bytes, 0);
        long before = times_blocked();
        fsync(file);
        blocked += times_blocked() - before;
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        char *mapped = mmap(NULL, sizeof bytes, PROT_READ, MAP_SHARED, file, 0);
        before = times_blocked();
        sink = (unsigned char)mapped[0];
        faulted += times_blocked() - before;
        munmap(mapped, sizeof bytes);
    }
    printf("syncs 0 %ld 0\nfaults 0 %ld 0\n", blocked, faulted);
}

KEPT static void wait_for_work(void)
{
    pthread_mutex_lock(&idle_mu);
    sink = pthread_cond_wait(&never, &idle_mu);
}

/* With two of them on one CPU, each waits for the other. */
KEPT static void spin(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int first = 0;
    while (!CPU_ISSET(first, &cpus))
        first++;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    struct timespec used;
    do {
        for (int at = 0; at < 100000; at++)
            sink = at;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 100000000);
}

typedef struct {
    const char *name;
    void (*run)(void);
    pthread_t thread;
    double created;
} Job;

static void *run_job(void *context)
{
    Job *job = context;
    pthread_setname_np(pthread_self(), job->name);
    double start = now();
    job->run();
    double end = now();
    printf("%s %d %f %f\n", job->name, gettid(), end - start, end - job->created);
    return NULL;
}

static void connect_sockets(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    sender = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size) || connect(sender, (void *)&address, size))
        exit(1);
    receiver = accept(listener, NULL, NULL);
}

KEPT static void release_all(void)
{
    pthread_mutex_unlock(&cache_mu);
    pthread_mutex_unlock(&server.shards[2].mutex);
    pthread_mutex_unlock(on_heap);
    pthread_rwlock_unlock(&server.index);
    pthread_mutex_lock(&filled_mu);
    is_filled = 1;
    pthread_mutex_unlock(&filled_mu);
    pthread_cond_signal(&server.filled);
    sink = (int)(write(sender, "", 1) + write(pipe_ends[1], "", 1) + write(poll_ends[1], "", 1) +
                 write(child_ends[1], "", 1));
}

int main(int count, char **words)
{
    Job jobs[] = {{"global", wait_global}, {"field", wait_field},
                  {"heap", wait_heap},     {"reader", wait_reader},
                  {"writer", wait_writer}, {"condition", wait_condition},
                  {"sleep", wait_sleep},   {"network", wait_network},
                  {"pipe", wait_pipe},     {"poll", wait_poll},
                  {"child", wait_child},   {"disk", wait_disk},
                  {"spin", spin},          {"spin", spin},
                  {"idle", wait_for_work}, {"idle", wait_for_work}};
    size_t all = sizeof jobs / sizeof *jobs, idle = 2;
    if (pipe(pipe_ends) || pipe(poll_ends) || pipe(child_ends))
        return 1;
    if (!(child = fork())) {
        dup2(child_ends[0], 0);
        execl("/usr/bin/head", "head", "-c", "0001", NULL);
        _exit(1);
    }
    connect_sockets();
    pthread_mutex_lock(on_heap = calloc(1, sizeof *on_heap));
    pthread_mutex_lock(&cache_mu);
    pthread_mutex_lock(&server.shards[2].mutex);
    pthread_rwlock_wrlock(&server.index);
    for (Job *job = jobs; job < jobs + all; job++) {
        job->created = now();
        pthread_create(&job->thread, NULL, run_job, job);
    }
    usleep(600000);
    if (count > 1 && strcmp(words[1], "stay") == 0) {
        sink = (int)write(1, "ready\n", 6);
        getchar();
    }
    release_all();
    for (Job *job = jobs; job < jobs + all - idle; job++)
        pthread_join(job->thread, NULL);
}
