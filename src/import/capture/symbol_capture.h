/* Captures the functions of one site. */
#pragma once

#include "import/capture/plan.h"
#include "import/capture/source_lines.h"

typedef struct {
    MemoryAccess row; /* without a module or a type id */
    const DataType *type;
} FoundAccess;

typedef struct {
    FunctionCode code; /* at first without spans, and with only scope 0 */
    HitVec hits;
    U64Vec instructions; /* their addresses; none for an excerpt, which has no spans */
    const char *producer;
    LinesWantedVec lines;
} FoundFunction;

/* It points into the binary and into the worker that made it. */
typedef struct {
    VEC(FoundFunction) functions;
    VEC(FoundAccess) accesses;
} SymbolCapture;

/* One thread's tools for one module. Start with the first four fields. */
typedef struct {
    Binary *binary;
    Inspector *inspector; /* NULL without debug info */
    Decoding decoding;
    uint64_t heat_per_sample;
    Blocks blocks;
    Map layout_numbers; /* by the address of the Type */
    Interner layout_keys;
    VEC(DataType *) layouts;
    Arena storage;
} Worker;

/* `hits` are all of the module's. */
void symbol_capture(Worker *worker, const HitVec *hits, const HitSymbol *site,
                    SymbolCapture *captured);

void symbol_capture_free(SymbolCapture *captured);

/* Frees all that its captures do not point into. */
void worker_retire(Worker *worker);
void worker_free(Worker *worker);
