/* Evidence, short of a build ID, that a file here is the one that a recording saw. */
#pragma once

#include "base/buffer.h"
#include "symbols/find/dso.h"

typedef enum {
    HOST_UNKNOWN,
    HOST_THIS,
    HOST_OTHER
} Host;

/* Where the recording was made, by its host name and architecture. */
Host provenance_host(const BinaryRequest *request);

/* Whether it was made on this machine, with the release of the kernel that is running. */
bool provenance_is_this_kernel(const BinaryRequest *request);

/* Whether the process that now has the recorded PID is old enough to be the recorded one. */
bool provenance_process_is_alive(const BinaryRequest *request);

/* For a module without a build ID: why the file may not be the one that ran, or NULL. */
const char *provenance_doubt(const Dso *dso, const char *path);
