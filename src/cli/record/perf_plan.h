/* Chooses the options of `perf record`, by trying what this perf and this machine allow. */
#pragma once

#include "record/counters.h"

typedef struct {
    Sampling sampling;
    const char *event; /* perf itself narrows it to user space if it must */
    StringVec extra;   /* the user's options, which displace ours of the same meaning */
} PerfWishes;

/* Whether the words hold an option of perf's, by its letter or its long name. */
bool perf_words_have(const StringVec *words, char letter, const char *name);

/* Appends "perf", "record" and the options, but no output and no target. Texts go to `storage`.
 * If perf is missing or not permitted, the error says what to do. */
MUST_USE Error *perf_plan(const PerfWishes *wishes, Arena *storage, StringVec *words);
