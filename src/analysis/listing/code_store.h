/* A profile's annotation rows, indexed, and unpacked as they are asked for. What is returned lives
 * as long as the store. */
#pragma once

#include "profile/annotation_codec.h"
#include "profile/profile.h"

typedef struct CodeStore CodeStore;

/* Loads the profile's annotations. The profile must outlive the store. */
MUST_USE Error *code_store_open(Profile *profile, CodeStore **store);

/* Accepts NULL. */
void code_store_free(CodeStore *store);

#define AUTO_CODE_STORE SCOPED(code_store_free_variable)
void code_store_free_variable(CodeStore **store);

/* Fails if anything that was asked for so far was damaged, and so was taken to be missing. */
MUST_USE Error *code_store_check(const CodeStore *store);

/* The function whose kept code holds the address, or NULL. */
const FunctionCode *code_store_function(CodeStore *store, Id module, uint64_t address);

typedef struct {
    SourceLineVec lines; /* in order */
    SourceState state;
} SourceExcerpt;

/* NULL if no text of the file was kept. */
const SourceExcerpt *code_store_source(CodeStore *store, Id module, const char *path);

/* The index of the first line with at least this number. */
size_t source_excerpt_search(const SourceExcerpt *source, uint32_t number);

/* The row for the instruction at the address, or 0. */
Id code_store_access(const CodeStore *store, Id module, uint64_t address);

/* The access that a sample at the address is charged to, or 0. */
Id code_store_charged(const CodeStore *store, Id module, uint64_t address, bool precise);

/* Empty for a type without members. */
const TypeFieldVec *code_store_fields(CodeStore *store, Id type);

/* A function by its raw name, of this module if it has one; or 0. */
Id code_store_named(CodeStore *store, Id module, const char *raw);

/* A file by its path, or 0. */
Id code_store_file(const CodeStore *store, const char *path);
