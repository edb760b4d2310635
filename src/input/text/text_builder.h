/* What both text readers do to turn names into rows. */
#pragma once

#include "input/text/lines.h"
#include "names/describe.h"
#include "profile/build/builder.h"

/* Start with `builder`, `recording` and `lines` set. */
typedef struct {
    ProfileBuilder *builder;
    Id recording;
    Lines *lines;

    RowIndex modules, functions;
    Buffer key;
    FunctionNames names;
    uint64_t skipped_lines, first_skipped_line;
} TextBuilder;

static inline Profile *text_builder_profile(const TextBuilder *text_builder)
{
    return text_builder->builder->profile;
}

static inline Recording *text_builder_recording(const TextBuilder *text_builder)
{
    return &text_builder_profile(text_builder)->recordings.items[text_builder->recording];
}

const char *text_builder_text(TextBuilder *text_builder, Span text);

/* The slot of a row that is known by two numbers and a text; see row_index_slot. */
Id *text_builder_slot(TextBuilder *text_builder, RowIndex *index, uint32_t first, uint32_t second,
                      Span text);

Id text_builder_module(TextBuilder *text_builder, Span path, ModuleKind kind);

/* `module` may be 0. A mangled name is demangled. */
Id text_builder_function(TextBuilder *text_builder, Id module, Span name, FunctionKind kind);

/* Each fails, naming the present line, past the limit. */
MUST_USE Error *text_builder_check_name(const TextBuilder *text_builder, Span name);
MUST_USE Error *text_builder_check_depths(const TextBuilder *text_builder, size_t frames,
                                          size_t inlined_frames);

/* As builder_count, and also fails once a table has too many rows. */
MUST_USE Error *text_builder_count(TextBuilder *text_builder, StackTotal amount, Id *total);

/* Notes that the present line could not be understood. */
void text_builder_skip_line(TextBuilder *text_builder);

/* Adds the warnings about skipped lines and a cut. */
void text_builder_warn(TextBuilder *text_builder);

void text_builder_free(TextBuilder *text_builder);
