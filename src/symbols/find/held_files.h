/* Binaries that were opened while their process ran, so that a rebuild, an upgrade or the end of a
 * container cannot take them away. Thread-safe. All zero holds nothing. */
#pragma once

#include "base/interner.h"
#include "symbols/elf/elf_file.h"
#include "symbols/find/request.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    Interner keys;
    VEC(int) descriptors; /* by key number, less one; -1 for a file that could not be had */
    uint64_t copied;      /* bytes */
} HeldFiles;

/* Holds the file that a live process has mapped, if that can be found and is not held yet. */
void held_files_add(HeldFiles *held, const BinaryRequest *request);

/* The file that is held for a request, or NULL. */
ElfFile *held_files_open(HeldFiles *held, const BinaryRequest *request);

void held_files_close(HeldFiles *held);
