/* Names for the events of a recording that does not list them. */
#pragma once

#include "base/buffer.h"
#include "input/records/header.h"

/* Appends the name that follows from the event's type and configuration, such as "cycles:upp". */
void event_name_generic(Buffer *out, const PerfEvent *event, bool excludes_user);

/* The reverse, for a hardware, software, cache or raw event without modifiers. */
bool event_name_parse(const char *name, uint32_t *type, uint64_t *config);
