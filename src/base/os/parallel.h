/* Work spread over threads. */
#pragma once

#include "base/compiler.h"

/* The number of cores that this process may run on. */
unsigned parallel_cores(void);

/* `worker` is below the number of jobs, and no two calls at one time share it. */
typedef void ParallelTask(void *context, size_t index, unsigned worker);

/* Runs the task for each index below `count`, handed out in order to at most `jobs` threads of
 * which the caller is one, and returns when all are done. */
void parallel_for(size_t count, unsigned jobs, ParallelTask *task, void *context);
