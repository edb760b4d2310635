/* Lazy set-up shared by threads: if (once_begin(&once)) { ...; once_end(&once); }
 * All zero is ready for use, as it is for a mutex on Linux. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t lock;
    atomic_bool done;
} Once;

/* True for the one caller that must do the work. The others wait for it. */
static inline bool once_begin(Once *once)
{
    if (atomic_load_explicit(&once->done, memory_order_acquire))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!atomic_load_explicit(&once->done, memory_order_relaxed))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(Once *once)
{
    atomic_store_explicit(&once->done, true, memory_order_release);
    pthread_mutex_unlock(&once->lock);
}
