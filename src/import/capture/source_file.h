/* Finds and reads the source files that debug info names. The names may come from anyone, so only
 * what is plainly source code is read: docs/annotation.md has the rules. */
#pragma once

#include "import/capture/capture.h"

enum {
    LIMIT_SOURCE_SIZE = 16 << 20
};

typedef struct {
    const char *path;
    const uint8_t *checksum; /* MD5; NULL if debug info has none */
    const char *producer;    /* the compiler's name and version, or "" */
    Binary *binary;          /* for its age and for debuginfod; may be NULL */
} SourceRequest;

/* Replaces `text` by the file's contents. False if there is no file that may be read. Thread-safe.
 */
bool source_file_read(const CaptureOptions *options, const SourceRequest *request, Buffer *text,
                      SourceState *state);
