/* Which stacks are inside the poll of a Rust task, where blocking holds up the thread's other
 * tasks. */
#pragma once

#include "analysis/tree/analysis.h"

#define ASYNC_POLL_CAVEAT "Time in a suspended .await is not a thread's wait, and is not seen."

/* Whether any function is an async one, or runs tasks. */
bool async_poll_occurs(const Profile *profile);

/* By stack id: whether it passes through the user's code within a poll. The caller frees. */
bool *async_poll_stacks(const Analysis *analysis);
