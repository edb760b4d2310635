#include "cli/meter.h"

#include "base/os/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    REDRAW_NANOSECONDS = 100000000,
    LINE_WIDTH = 60,
};

static void draw(const char *stage, uint64_t done, uint64_t total, uint64_t elapsed)
{
    AUTO_BUFFER Buffer line = {0};
    buffer_add(&line, stage);
    if (total)
        buffer_format(&line, " %.0f%%", 100.0 * (double)done / (double)total);
    /* Only reading counts bytes; the other stages count their own units of work. */
    if (text_starts_with(stage, "reading") && elapsed)
        buffer_format(&line, " %s, %s/s", text_size(done).text,
                      text_size((uint64_t)((double)done * 1e9 / (double)elapsed)).text);
    if (done && done < total && elapsed) {
        double left = (double)elapsed * (double)(total - done) / (double)done;
        buffer_format(&line, ", %.0f s left", left / 1e9 + 0.5);
    }
    fprintf(stderr, "\r%-*.*s", LINE_WIDTH, LINE_WIDTH, buffer_text(&line));
}

static bool update(void *context, const char *stage, uint64_t done, uint64_t total)
{
    Meter *meter = context;
    if (!meter->is_wanted || pthread_mutex_trylock(&meter->lock) != 0)
        return true;
    uint64_t time = clock_now(CLOCK_MONOTONIC);
    if (!meter->stage || strcmp(stage, meter->stage) != 0) {
        meter->stage_started = meter->stage ? time : meter->started;
        meter->stage = stage;
    }
    if (time - meter->last_drawn >= REDRAW_NANOSECONDS) {
        draw(stage, done, total, time - meter->stage_started);
        meter->last_drawn = time;
        meter->is_shown = true;
    }
    pthread_mutex_unlock(&meter->lock);
    return true;
}

void meter_start(Meter *meter)
{
    uint64_t time = clock_now(CLOCK_MONOTONIC);
    *meter = (Meter){.progress = {update, meter},
                     .is_wanted = isatty(STDERR_FILENO),
                     .last_drawn = time,
                     .started = time};
    pthread_mutex_init(&meter->lock, NULL);
}

uint64_t meter_stop(Meter *meter)
{
    if (meter->is_shown)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    pthread_mutex_destroy(&meter->lock);
    return clock_now(CLOCK_MONOTONIC) - meter->started;
}
