/* What the libFuzzer harnesses share. */
#pragma once

#include "profile/validate.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Unlike assert, this holds whatever NDEBUG is. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static inline void require_safe(const char *text)
{
    REQUIRE(text && text_is_safe(text, strlen(text), TEXT_ONE_LINE));
}

/* Frees an error, which must be fit to print. Returns whether there was none. */
static inline bool succeeded(Error *error)
{
    if (error)
        REQUIRE(*error->message &&
                text_is_safe(error->message, strlen(error->message), TEXT_LINES));
    error_free(error);
    return !error;
}

static inline void require_sound(const Profile *profile)
{
    REQUIRE(succeeded(profile_validate(profile)));
    VEC_EACH (function, &profile->functions) {
        require_safe(function->raw);
        require_safe(function->name);
    }
    VEC_EACH (thread, &profile->threads)
        require_safe(thread->name);
    VEC_EACH (module, &profile->modules)
        require_safe(module->path);
    VEC_EACH (event, &profile->events)
        require_safe(event->name);
}

/* A SampleSink whose context is the profile. */
static inline Error *require_known_totals(void *context, const Sample *samples, size_t count)
{
    const Profile *profile = context;
    for (size_t index = 0; index < count; index++)
        REQUIRE(samples[index].total > 0 && samples[index].total < profile->totals.count);
    return NULL;
}
