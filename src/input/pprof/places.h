/* Modules, functions, frames and stacks from pprof's mappings, functions and locations. */
#pragma once

#include "input/pprof/message.h"
#include "names/describe.h"
#include "profile/build/builder.h"

/* Start with `message` and `builder` set. */
typedef struct {
    const Message *message;
    ProfileBuilder *builder;
    RowIndex modules, functions;
    Map known_modules, known_frames, known_locations; /* by the message's numbers */
    VEC(Frame) bare_frames;
    FunctionNames names;
} Places;

/* A location that has only an address gets the frame "[unknown]", in a module of its own whose
 * addresses are file offsets. */
Id places_stack(Places *places, const Pprof__Sample *sample);

void places_free(Places *places);
