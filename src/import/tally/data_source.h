/* What the kernel's perf_mem_data_src says. */
#pragma once

#include "profile/data.h"

/* MEMORY_NONE if it tells of no load or store. */
MemoryLevel data_source_level(uint64_t source);

/* Whether it is a store or a locked instruction. */
bool data_source_writes(uint64_t source);
