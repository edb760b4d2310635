/* A thread that main wakes now and then, and that waits at the end. LIBRARY selects the thread's
 * half, and PROGRAM selects main's. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

void *serve(void *work);

#ifdef LIBRARY
void *serve(void *work)
{
    while (sem_wait(work) == 0)
        continue;
    return NULL;
}
#endif

#ifdef PROGRAM
int main(void)
{
    static sem_t work;
    pthread_t thread;
    sem_init(&work, 0, 0);
    pthread_create(&thread, NULL, serve, &work);
    for (int turn = 0; turn < 3; turn++) {
        usleep(100000);
        sem_post(&work);
    }
    usleep(200000);
}
#endif
