#include "db/sample_queue.h"

#include "base/memory.h"
#include "db/format.h"
#include "db/insert.h"

#include <pthread.h>
#include <string.h>

enum {
    QUEUED_BLOCKS = 32
};

typedef struct {
    Sample samples[SAMPLES_PER_BLOCK];
    size_t count;
} SampleBlock;

struct SampleQueue {
    Inserter samples, blocks;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, written; /* blocks so far; the producer fills the one at `filled` */
    bool closing;
    int status;

    SampleBlock ring[QUEUED_BLOCKS];
};

static BlockTimes times_of(const SampleBlock *block)
{
    BlockTimes times = {UINT64_MAX, 0};
    for (size_t at = 0; at < block->count; at++) {
        times.earliest = MIN(times.earliest, block->samples[at].time);
        times.latest = MAX(times.latest, block->samples[at].time);
    }
    return times;
}

/* Called with the lock held, which it lets go of meanwhile. After a failure it only discards. */
static void write_next_block(SampleQueue *queue)
{
    SampleBlock *block = &queue->ring[queue->written % QUEUED_BLOCKS];
    int status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    if (status == SQLITE_OK)
        status = inserter_add(&queue->samples, block->samples, block->count);
    BlockTimes times = times_of(block);
    if (status == SQLITE_OK)
        status = inserter_add(&queue->blocks, &times, 1);
    block->count = 0;
    pthread_mutex_lock(&queue->lock);
    queue->status = status;
    queue->written++;
    pthread_cond_signal(&queue->changed);
}

static void *drain(void *context)
{
    SampleQueue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->written < queue->filled || !queue->closing) {
        if (queue->written < queue->filled)
            write_next_block(queue);
        else
            pthread_cond_wait(&queue->changed, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

SampleQueue *sample_queue_new(sqlite3 *db)
{
    SampleQueue *queue = NEW(SampleQueue);
    queue->samples = (Inserter){.db = db, .table = &sample_table};
    queue->blocks = (Inserter){.db = db, .table = &sample_block_table};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    queue->has_thread = pthread_create(&queue->thread, NULL, drain, queue) == 0;
    return queue;
}

static bool submit_block(SampleQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->filled++;
    pthread_cond_signal(&queue->changed);
    if (!queue->has_thread)
        write_next_block(queue);
    while (queue->filled - queue->written == QUEUED_BLOCKS)
        pthread_cond_wait(&queue->changed, &queue->lock);
    bool sound = queue->status == SQLITE_OK;
    pthread_mutex_unlock(&queue->lock);
    return sound;
}

bool sample_queue_add(SampleQueue *queue, const Sample *samples, size_t count)
{
    while (count) {
        SampleBlock *block = &queue->ring[queue->filled % QUEUED_BLOCKS];
        size_t taken = MIN(count, SAMPLES_PER_BLOCK - block->count);
        memcpy(block->samples + block->count, samples, taken * sizeof *samples);
        block->count += taken;
        samples += taken;
        count -= taken;
        if (block->count == SAMPLES_PER_BLOCK && !submit_block(queue))
            return false;
    }
    return true;
}

int sample_queue_close(SampleQueue *queue)
{
    if (!queue)
        return SQLITE_OK;
    if (queue->ring[queue->filled % QUEUED_BLOCKS].count)
        submit_block(queue);
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);

    int status = queue->status;
    inserter_free(&queue->samples);
    inserter_free(&queue->blocks);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
    return status;
}
