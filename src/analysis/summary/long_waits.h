/* Findings about wall time. Waiting for work is healthy, and waiting for a CPU may be the doing of
 * other programs, so each finder discounts both. */
#pragma once

#include "analysis/summary/summary.h"

void find_mostly_waiting(Summary *summary);
void find_blocking_polls(Summary *summary);
void find_too_few_cpus(Summary *summary);

/* The rest is for lock_waits.c too. */

/* Less than this is not worth a finding, however short the recording. */
enum {
    LEAST_WAIT_NANOSECONDS = 50000000
};

/* NULL unless the profile has wall time, and it is weighed as time. */
WaitRanking *timed_waits(Summary *summary);

/* The time for which each thread ran or was blocked, by its id. The caller frees. */
uint64_t *active_times(const WaitRanking *waits);

/* Sets the share and where the evidence is, and adds the finding. */
void add_wait_finding(Summary *summary, Diagnosis diagnosis, uint64_t weight);

/* "parse, main.c:12", or the name of the thread. It lives as long as the summary. */
const char *party_place(Summary *summary, const Party *party);
