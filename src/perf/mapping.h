/* Mapped recordings and temporary files. */
#pragma once

#include "base/file.h"

/* Maps `size` bytes of a file. If the file then shrinks or its disk fails, the missing part reads
 * as zeros, where it would otherwise raise SIGBUS. */
MUST_USE Error *mapping_open(int descriptor, uint64_t size, MappedFile *file);

/* Whether any part of the mapping had to be replaced by zeros. */
bool mapping_has_failed(const MappedFile *file);

/* Accepts a mapping that is all zero. */
void mapping_close(MappedFile *file);

/* A new file without a name, in $TMPDIR or /var/tmp. Returns -1 with errno set on failure. */
int temporary_file_open(void);
