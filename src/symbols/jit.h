/* The code that one process generated, by its jitdump and its perf map. Each function takes the
 * binary of a MODULE_JIT, and may be called from many threads at once.
 *
 * A runtime may put other code at an address later. A version says which is meant: it is the number
 * of a jitdump's record of that code, or 0 for whatever the files say of the address. */
#pragma once

#include "symbols/binary.h"
#include "symbols/cfi.h"

typedef struct Jit Jit;

Jit *jit_new(void);
void jit_free(Jit *jit); /* accepts NULL */

/* Tells of a jitdump that the process mapped, at a time on the recording's clock, or 0 if that is
 * unknown. `clock` is that clock's name. */
void jit_set_dump(Binary *binary, const char *path, uint64_t mapped_at, const char *clock);

/* The latest version by a time on the recording's clock, or 0 if the times cannot be compared.
 * Successive calls follow the recording, so the result never falls. */
uint32_t jit_advance(Binary *binary, uint64_t time);

/* Whether the files name code at the address. If so, `version` is that of the code which lay there
 * when `latest` was the latest. */
bool jit_find(Binary *binary, uint64_t address, uint32_t latest, uint32_t *version);

/* The function, or NULL. */
const Symbol *jit_function_at(Binary *binary, uint64_t address, uint32_t version);

/* The row that a jitdump gives for the address, or NULL. It is not cached. */
const CfiRow *jit_row(Binary *binary, uint64_t address, uint32_t version);

/* Whether differently named code lay at the address, with no telling when. The last is shown. */
bool jit_is_ambiguous(Binary *binary, uint64_t address);

/* Reads what the files have gained. Returns whether names may have changed since the last call. */
bool jit_refresh(Binary *binary);

/* Says where the names come from, or else how to get them. */
SymbolLevel jit_describe(Binary *binary, Buffer *source, Buffer *advice);
