#include "record/live/history.h"

#include "base/os/file.h"
#include "profile/build/trim.h"

#include <errno.h>
#include <unistd.h>

Error *history_open_archive(History *history)
{
    history->archive = temporary_file_open();
    history->has_archive = history->archive >= 0;
    return history->has_archive
               ? NULL
               : error_system(errno, "cannot make a temporary file; set TMPDIR, or pass --last");
}

static Error *take(void *context, const Sample *samples, size_t count)
{
    History *history = context;
    for (size_t at = 0; at < count; at++)
        vec_push(&history->newest, samples[at]);
    if (!history->has_archive)
        return NULL;
    errno = ENOSPC;
    size_t size = count * sizeof *samples;
    if (write(history->archive, samples, size) != (ssize_t)size)
        return error_system(errno, "cannot write a temporary file; set TMPDIR, or pass --last");
    history->archived += count;
    return NULL;
}

SampleSink history_sink(History *history)
{
    return (SampleSink){take, history};
}

/* Where the span starts that ends at `now`. */
static uint64_t history_start(const History *history, uint64_t now)
{
    return now - MIN(now, history->span);
}

bool history_expire(History *history, uint64_t now, bool is_urgent)
{
    Samples *newest = &history->newest;
    uint64_t start = history_start(history, now);
    if (!newest->count || newest->items[is_urgent ? 0 : newest->count / 2].time >= start)
        return false;
    size_t kept = 0;
    VEC_EACH (sample, newest)
        if (sample->time >= start)
            newest->items[kept++] = *sample;
    newest->count = kept;
    return true;
}

void history_cut(const History *history, uint64_t now, Profile *profile, Samples *samples)
{
    uint64_t start = history_start(history, now);
    VEC_EACH (each, &history->newest)
        vec_push(samples, *each);
    size_t kept = 0;
    VEC_EACH (each, samples) {
        Sample sample = *each;
        if (profile_cut_sample(profile, &sample, start, 0)) {
            sample.time -= start;
            samples->items[kept++] = sample;
        }
    }
    samples->count = kept;
    trim_to_samples(profile, samples->items, samples->count, NULL);
    Recording *recording = &vec_last(&profile->recordings);
    recording->started += start;
    recording->duration = now - start;
}

Error *history_scan(const History *history, size_t count, SampleSink sink)
{
    Sample block[1024];
    for (size_t done = 0; done < count;) {
        size_t more = MIN(count - done, COUNT_OF(block)), size = more * sizeof *block;
        if (pread(history->archive, block, size, (off_t)(done * sizeof *block)) != (ssize_t)size)
            return error_system(errno, "cannot read a temporary file");
        TRY(sink.take(sink.context, block, more));
        done += more;
    }
    return NULL;
}

void history_free(History *history)
{
    vec_free(&history->newest);
    if (history->has_archive)
        close(history->archive);
}
