/* What a recording holds that an import does not keep. */
#pragma once

#include "base/buffer.h"
#include "input/records/catalogue.h"
#include "input/records/record.h"

/* The functions return sets of bits, to be joined and handed to dropped_describe. */

/* Whether dropped_from_sample can find anything in this event's samples. */
bool dropped_is_possible(const EventLayout *layout);

/* `rest` is what follows the stack dump in `body`. */
uint32_t dropped_from_sample(const EventLayout *layout, const PerfSample *sample, Cursor body,
                             Cursor rest);

/* For a type of record that is passed over. */
uint32_t dropped_with_record(uint32_t type);

/* Appends "physical addresses, page sizes and cgroups". */
void dropped_describe(uint32_t dropped, Buffer *out);
