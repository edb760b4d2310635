/* The parts of paths and of threads' names that are known to say nothing about a person or a site.
 * Every other part is replaced by a numbered alias, the same one wherever it recurs. */
#pragma once

#include "base/interner.h"
#include "base/span.h"

/* All zero to start. */
typedef struct {
    Interner programs;           /* file names of binaries, cut as the kernel cuts them */
    Interner directories, tasks; /* number the aliases */
} Harmless;

/* A name that directories have everywhere, such as "src". */
bool harmless_is_common_directory(Span name);

/* Appends a path. A library's is still known as a library's, and unlike paths stay unlike. */
void harmless_append_path(Harmless *harmless, Buffer *out, const char *path);

/* Appends a function's name, or prose, with the paths in it treated likewise. */
void harmless_append_text(Harmless *harmless, Buffer *out, const char *text, bool is_prose);

/* Lets threads keep the name of this binary, whose path is published. */
void harmless_add_program(Harmless *harmless, const char *path);

/* Appends the name of a thread or a process. */
void harmless_append_task(Harmless *harmless, Buffer *out, const char *name);

void harmless_free(Harmless *harmless);
