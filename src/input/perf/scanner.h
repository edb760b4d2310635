/* Reads ahead: fills the queue from the input's streams, and knows up to what time the queue is
 * complete. Records that describe the recording take effect here, as soon as they are read. */
#pragma once

#include "input/perf/input.h"
#include "input/perf/queue.h"
#include "input/records/deferred.h"

/* How far one stream has got, in sort times. */
typedef struct {
    uint64_t latest;
    uint64_t latest_of_last_round;
    uint64_t complete; /* nothing earlier than this is still to come */
    bool has_ended;
} StreamClock;

typedef struct {
    Input *input;
    Queue queue;
    DeferredChains deferred;
    StreamClock *clocks;
    size_t slowest;    /* the stream that holds the others back */
    uint64_t complete; /* records up to this time may leave the queue */
    bool has_ended;
    bool is_paused; /* the feed has nothing for now; whoever asks for more clears this */
} Scanner;

void scanner_init(Scanner *scanner, Input *input);

/* Reads a little further. The scanner must not have ended. */
MUST_USE Error *scanner_advance(Scanner *scanner);

/* Whether records must leave the queue, complete or not, before any more are read. */
bool scanner_is_full(const Scanner *scanner);

/* Bytes of the input read so far. */
uint64_t scanner_position(const Scanner *scanner);

void scanner_free(Scanner *scanner);
