/* What both text readers do to turn names into rows. */
#pragma once

#include "names/describe.h"
#include "profile/builder.h"
#include "text/lines.h"

/* Start with `builder`, `recording` and `lines` set. */
typedef struct {
    ProfileBuilder *builder;
    Id recording;
    Lines *lines;

    RowIndex modules, functions;
    Buffer key;
    FunctionNames names;
    uint64_t skipped_lines, first_skipped_line;
} Scribe;

static inline Profile *scribe_profile(const Scribe *scribe)
{
    return scribe->builder->profile;
}

static inline Recording *scribe_recording(const Scribe *scribe)
{
    return &scribe_profile(scribe)->recordings.items[scribe->recording];
}

const char *scribe_text(Scribe *scribe, Span text);

/* The slot of a row that is known by two numbers and a text; see row_index_slot. */
Id *scribe_slot(Scribe *scribe, RowIndex *index, uint32_t first, uint32_t second, Span text);

Id scribe_module(Scribe *scribe, Span path, ModuleKind kind);

/* `module` may be 0. A mangled name is demangled. */
Id scribe_function(Scribe *scribe, Id module, Span name, FunctionKind kind);

/* Each fails, naming the present line, past the limit. */
MUST_USE Error *scribe_check_name(const Scribe *scribe, Span name);
MUST_USE Error *scribe_check_depths(const Scribe *scribe, size_t frames, size_t inlined_frames);

/* As builder_count, and also fails once a table has too many rows. */
MUST_USE Error *scribe_count(Scribe *scribe, StackTotal amount, Id *total);

/* Notes that the present line could not be understood. */
void scribe_skip_line(Scribe *scribe);

/* Adds the warnings about skipped lines and a cut. */
void scribe_warn(Scribe *scribe);

void scribe_free(Scribe *scribe);
