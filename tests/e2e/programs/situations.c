/* Spins briefly in the situation that its first argument names. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sink;

KEPT void spin(void)
{
    for (long round = 0; round < 30000000; round++)
        sink++;
}

KEPT void in_child(void)
{
    if (fork() == 0)
        spin();
    else
        wait(NULL);
}

KEPT void in_library(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*function)(void) = (void (*)(void))dlsym(library, name);
    printf("%p\n", (void *)function);
    function();
    dlclose(library);
}

KEPT void ask_the_time(void)
{
    struct timespec now;
    for (long round = 0; round < 1000000; round++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT void handler(int number)
{
    spin();
    _exit(0);
}

/* One instruction, so a signal can only come at its first. */
KEPT void work(void)
{
    for (;;)
        continue;
}

KEPT void large_frame(void)
{
    volatile char array[32768];
    array[0] = 1;
    spin();
    sink += array[0];
}

KEPT void touch_pages(void)
{
    volatile char *memory = malloc(8 << 20);
    for (long at = 0; at < 8 << 20; at += 4096)
        memory[at] = 1;
}

KEPT void *in_thread(void *unused)
{
    spin();
    return unused;
}

int main(int count, char **arguments)
{
    const char *situation = count > 1 ? arguments[1] : "";
    if (!strcmp(situation, "fork")) {
        in_child();
    } else if (!strcmp(situation, "libraries")) {
        in_library("./one.so", "one");
        in_library("./two.so", "two");
    } else if (!strcmp(situation, "vdso")) {
        ask_the_time();
    } else if (!strcmp(situation, "signal")) {
        signal(SIGVTALRM, handler);
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
        work();
    } else if (!strcmp(situation, "deep")) {
        large_frame();
    } else if (!strcmp(situation, "threads")) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, NULL);
        touch_pages();
        spin();
        pthread_join(thread, NULL);
    } else {
        spin();
    }
    return 0;
}
