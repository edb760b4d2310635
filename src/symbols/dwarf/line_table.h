/* One unit's line table. It reads the header alone, runs the program only as far as is needed, and
 * keeps only where to resume it. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"
#include "symbols/dwarf/code_place.h"

typedef struct {
    Cursor lines, line_strings, strings; /* .debug_line, .debug_line_str and .debug_str */
} LineSections;

typedef struct {
    const char *name; /* NULL for an unused number */
    uint64_t directory;
    const uint8_t *md5;
    const char *path; /* made on first use */
} LineFile;

typedef VEC(LineFile) LineFiles;

typedef struct {
    uint64_t address, file, line;
} LineRow;

/* Some rows of one sequence, which describe the addresses from `low` up to `high`. */
typedef struct {
    uint64_t low, high;
    LineRow first;
    size_t resume_at; /* in the program, after the first row */
} LineStretch;

/* A run of the program, stopped at a row. */
typedef struct {
    Cursor program;
    LineRow row;
    bool in_sequence; /* false before the first row, and at the last of a sequence */
} LineMachine;

typedef struct {
    const char *compile_directory;
    LineFiles directories, files;
    Cursor program;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    Arena paths;

    VEC(LineStretch) stretches; /* in the program's order */
    LineMachine surveyor;       /* at the end of the last stretch */
} LineTable;

/* A table that cannot be read is an empty one. `compile_directory` may be NULL. */
LineTable line_table_read(const LineSections *sections, uint64_t offset,
                          const char *compile_directory);

/* A file's path without "." and "..", or NULL. It lives as long as the table. */
const char *line_table_path(LineTable *table, uint64_t file);

/* Sets the file and line of each place; addresses[i] is that of places[i], in ascending order.
 * Sequences that start below `code_start` are of code that the linker dropped; it must be the
 * same in every call. */
void line_table_resolve(LineTable *table, uint64_t code_start, const uint64_t *addresses,
                        CodePlace *const *places, size_t count);

void line_table_free(LineTable *table);
