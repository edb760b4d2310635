/* A guess at a lock's holder where no wakers were recorded: the line whose sleeps or I/O last
 * through the lock's waits, and end just before they do too often for chance. */
#pragma once

#include "analysis/waits/wait_ranking.h"

/* Gives a waiter of another row, or NULL. It reads all samples twice. */
MUST_USE Error *likely_holder_find(const WaitRanking *ranking, const WaitRow *lock,
                                   const Party **holder);
