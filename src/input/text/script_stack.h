/* The frames of one sample of `perf script`, gathered leaf first and turned into a stack. */
#pragma once

#include "input/text/script_line.h"
#include "input/text/text_builder.h"

typedef struct {
    uint64_t address;
    Id module;
    uint32_t symbol; /* a number in `symbols`; 0 if there is none */
    Id file;
    uint32_t line;
    uint32_t is_inlined;
    uint32_t unused; /* the struct serves as a key, so it has no padding */
} PrintedFrame;

/* Start with only `text_builder` set. */
typedef struct {
    TextBuilder *text_builder;
    VEC(PrintedFrame) frames;

    /* Most lines, and most runs of them at one address, have been seen before. */
    Interner symbols, known_lines;
    VEC(PrintedFrame) known_frames;           /* by the line's number - 1 */
    RowIndex known_runs[LOCATION_RETURN + 1]; /* locations, by their kind */
} ScriptStack;

/* Adds the frame on a line, if it is one. */
MUST_USE Error *script_stack_add(ScriptStack *stack, Span line, bool *is_frame);

/* Gives the last frame its place in the source. */
void script_stack_add_source(ScriptStack *stack, const ScriptSource *source);

/* Builds the stack, and forgets the frames. */
MUST_USE Error *script_stack_finish(ScriptStack *stack, Id *id);

void script_stack_free(ScriptStack *stack);
