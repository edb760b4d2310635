/* Stacks as text: the output of `perf script`, or folded stacks. */
#pragma once

#include "base/span.h"
#include "profile/build/builder.h"

typedef struct {
    const char *name; /* becomes the recording's name */
    Span start;       /* the text's first bytes, or all of it if `read` is NULL */
    /* Gives what follows; `count` is 0 at the end. Sets `is_cut` if the text broke off there. */
    Error *(*read)(void *context, void *into, size_t room, size_t *count, bool *is_cut);
    void *context;
} TextInput;

/* Whether a text that starts so has one of the two forms. */
bool text_is_stacks(Span start);

/* Tells the form by content, and adds one recording with all its rows and warnings to the
 * builder's profile. Every location has its frame, so no later pass is needed. The samples of
 * `perf script` go to the sink; folded stacks have only totals. Input of neither form is an error
 * that says what stackview reads, so hand over whatever no other reader knows. Errors do not name
 * the input: add that as context. */
MUST_USE Error *text_import(const TextInput *input, ProfileBuilder *builder, SampleSink sink);
