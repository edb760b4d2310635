/* The header of a perf.data, and the sections that it points to. */
#pragma once

#include "input/records/catalogue.h"

enum {
    PIPE_HEADER_SIZE = 16
};

/* Where the records lie. */
typedef struct {
    uint64_t offset, size;
    bool has_more_files; /* this is the file `data` of a directory */
} DataSection;

/* Sets the header's `swapped` and `is_pipe` from the first PIPE_HEADER_SIZE bytes. */
MUST_USE Error *container_identify(PerfHeader *header, const uint8_t *bytes, size_t size);

/* Reads the events and features of a whole file, in either mode. */
MUST_USE Error *container_read(Catalogue *catalogue, const uint8_t *bytes, size_t size,
                               DataSection *data);
