/* Two threads compute in turn, while a third computes beside them and nobody waits for it. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

static sem_t prepared;

static inline __attribute__((always_inline)) void burn(long milliseconds)
{
    struct timespec time = {0};
    while (time.tv_sec * 1000 + time.tv_nsec / 1000000 < milliseconds) {
        for (volatile int round = 0; round < 100000; round++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    }
}

static void *prepare(void *unused)
{
    burn(60);
    sem_post(&prepared);
    return unused;
}

static void *finish(void *unused)
{
    sem_wait(&prepared);
    burn(40);
    return unused;
}

static void *bystand(void *unused)
{
    burn(60000);
    return unused;
}

int main(void)
{
    pthread_t first, second, third;
    sem_init(&prepared, 0, 0);
    pthread_create(&second, NULL, finish, NULL);
    pthread_create(&third, NULL, bystand, NULL);
    pthread_create(&first, NULL, prepare, NULL);
    pthread_join(second, NULL);
    return 0;
}
