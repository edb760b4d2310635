/* Stacks as text: the output of `perf script`, or folded stacks, plain or gzipped. */
#pragma once

#include "profile/builder.h"

typedef struct {
    const char *name;   /* becomes the recording's name */
    int descriptor;     /* a file or a pipe, which stays the caller's; -1 if `prefix` is all */
    const void *prefix; /* what the caller has already read from the descriptor */
    size_t prefix_size;
} TextInput;

/* Tells the form by content, and adds one recording with all its rows and warnings to the
 * builder's profile. Every location has its frame, so no later pass is needed. The samples of
 * `perf script` go to the sink; folded stacks have only totals. Input of neither form is an error
 * that says what stackview reads, so hand over whatever is no perf.data and no database. Errors do
 * not name the input: add that as context. `progress` may be NULL. */
MUST_USE Error *text_import(const TextInput *input, ProfileBuilder *builder, SampleSink sink,
                            const Progress *progress);
