/* What a waker's thread was doing while others waited for it. A moment counts once for each thread
 * that waited then, so the parts add up to the waker's weight less its delay. */
#pragma once

#include "analysis/waits/wait_ranking.h"

/* Fills in `meanwhile` for the wakers that have `is_asked` set and lack it, in one pass over the
 * samples. The ranking's parties move. */
MUST_USE Error *meanwhile_find(WaitRanking *ranking);

/* "running", "sleeping", "on the disk"... */
const char *meanwhile_words(WaitCause cause);
