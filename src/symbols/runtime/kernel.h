/* Names for the kernel and its modules, from vmlinux or a kallsyms listing of the same build. */
#pragma once

#include "symbols/elf/symbol_table.h"
#include "symbols/find/dso.h"

typedef struct Kallsyms Kallsyms;

/* The listings that the kernel and its modules share. All zero is empty. */
typedef struct {
    pthread_mutex_t lock;
    VEC(Kallsyms *) listings;
} KallsymsCache;

void kallsyms_cache_free(KallsymsCache *cache);

typedef struct {
    uint64_t bias;      /* from a sampled address to vmlinux's */
    Kallsyms *kallsyms; /* NULL if the DSO's file is vmlinux */
} Kernel;

/* False with the reason in `advice`. */
bool kernel_open(Kernel *kernel, Dso *dso, KallsymsCache *cache, Buffer *advice);

/* Fills and finishes the table from a listing. */
void kernel_read_functions(Kallsyms *kallsyms, const Dso *dso, SymbolTable *table);
