#include "db/sample_queue.h"

#include "base/memory.h"
#include "base/os/thread_pool.h"
#include "db/format.h"
#include "db/insert.h"

#include <stdatomic.h>
#include <string.h>

enum {
    QUEUED_BLOCKS = 4
};

typedef struct {
    Sample samples[SAMPLES_PER_BLOCK];
    size_t count;
} SampleBlock;

struct SampleQueue {
    Inserter samples, blocks;
    ThreadPool pool;        /* of one thread, so blocks are written in order */
    size_t filled, written; /* blocks so far; the producer fills the one at `filled` */
    atomic_int status;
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

/* After a failure it only discards. */
static void write_next_block(void *context)
{
    SampleQueue *queue = context;
    SampleBlock *block = &queue->ring[queue->written++ % QUEUED_BLOCKS];
    int status = queue->status;
    if (status == SQLITE_OK)
        status = inserter_add(&queue->samples, block->samples, block->count);
    BlockTimes times = times_of(block);
    if (status == SQLITE_OK)
        status = inserter_add(&queue->blocks, &times, 1);
    block->count = 0;
    queue->status = status;
}

SampleQueue *sample_queue_new(sqlite3 *db)
{
    SampleQueue *queue = NEW(SampleQueue);
    queue->samples = (Inserter){.db = db, .table = &sample_table};
    queue->blocks = (Inserter){.db = db, .table = &sample_block_table};
    queue->pool.limit = 1;
    return queue;
}

static bool submit_block(SampleQueue *queue)
{
    queue->filled++;
    thread_pool_add(&queue->pool, (PoolJob){.run = write_next_block, .context = queue});
    thread_pool_wait(&queue->pool, QUEUED_BLOCKS - 1);
    return queue->status == SQLITE_OK;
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
    thread_pool_wait(&queue->pool, 0);
    thread_pool_close(&queue->pool);
    int status = queue->status;
    inserter_free(&queue->samples);
    inserter_free(&queue->blocks);
    free(queue);
    return status;
}
