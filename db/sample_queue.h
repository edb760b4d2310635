/* Inserts samples on a thread of its own, from a bounded queue of blocks. */
#pragma once

#include "profile/core.h"

#include <sqlite3.h>

typedef struct SampleQueue SampleQueue;

/* The queue uses the connection until sample_queue_close. */
SampleQueue *sample_queue_new(sqlite3 *db);

/* Waits while the queue is full. Returns false once an insert has failed. */
bool sample_queue_add(SampleQueue *queue, const Sample *samples, size_t count);

/* Writes what is left, frees the queue, and returns SQLite's status. Accepts NULL. */
int sample_queue_close(SampleQueue *queue);
