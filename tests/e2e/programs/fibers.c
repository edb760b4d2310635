/* Works on other stacks than its first: one from makecontext, two that it sets up by hand, and
 * that of a thread. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define KEPT __attribute__((noipa))

static _Alignas(16) uintptr_t stack[8192];

KEPT static void spin(void)
{
    for (volatile long left = 20000000; left; left--) {
    }
}

KEPT static void step(void)
{
    spin();
    exit(0);
}

KEPT static void *entry(void *unused)
{
    step();
    return unused;
}

KEPT static void finished(void)
{
    abort();
}

int main(int count, char **words)
{
    const char *how = words[count - 1];
    uintptr_t *top = stack + 4095;
    if (strcmp(how, "thread") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, entry, NULL);
        pthread_join(thread, NULL);
    }
#ifdef __GLIBC__
    if (strcmp(how, "makecontext") == 0) {
        static ucontext_t fiber;
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        makecontext(&fiber, (void (*)(void))entry, 0);
        setcontext(&fiber);
    }
#endif
    *top = strcmp(how, "zero") == 0 ? 0 : (uintptr_t)finished;
    __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(top), "r"(entry) : "memory");
}
