/* A perf map or a jitdump: the code that a runtime generated, in the order in which it did. It can
 * be read again as it grows. All zero is a file of which nothing has been read. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"
#include "symbols/elf/symbol.h"

typedef struct {
    Symbol symbol;
    uint64_t time;   /* on the runtime's clock; 0 in a perf map */
    Cursor eh_frame; /* may be empty; its addresses are as if it lay after the code, 8-aligned */
} JitCode;

typedef struct {
    VEC(JitCode *) codes; /* code N is at N - 1, and never moves */
    uint64_t opened_at;   /* a jitdump's header says so, though not always on its records' clock */
    bool has_cpu_clock;   /* its times are the CPU's own counter */

    size_t read;          /* bytes */
    uint64_t hash_of_end; /* of the last of those, to notice that it was written anew */
    bool swap, ends_in_half_a_line;
    Map by_index;         /* from a jitdump's own number for some code to ours */
    Cursor next_eh_frame; /* it comes before the code that it is for */
    uint64_t levels;
    Map cell_numbers;
    VEC(U32Vec) cells;
    Arena storage;
} JitFile;

/* Each takes the whole file, and reads what it has gained. One that was written anew replaces what
 * was known of it. */
void jit_file_read_map(JitFile *file, Cursor whole);
void jit_file_read_dump(JitFile *file, Cursor whole);

/* The number of the last code at the address among the first `count`, or 0. */
uint32_t jit_file_last_at(const JitFile *file, uint64_t address, size_t count);

/* The number of the first code at the address, or 0. */
uint32_t jit_file_first_at(const JitFile *file, uint64_t address);

/* Makes it as if nothing had been read, but that no number is given twice. */
void jit_file_forget(JitFile *file);
void jit_file_free(JitFile *file);
