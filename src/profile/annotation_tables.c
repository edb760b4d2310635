#include "profile/profile.h"
#include "profile/table.h"

const Table code_bundle_table =
    TABLE("code_bundle", CodeBundle, annotations.bundles,
          REFERENCE(CodeBundle, module, module_table, COLUMN_REQUIRED), NUMBER(CodeBundle, low),
          NUMBER(CodeBundle, high), BLOB(CodeBundle, map), BLOB(CodeBundle, code));

const Table source_text_table =
    TABLE("source_text", SourceText, annotations.sources,
          REFERENCE(SourceText, module, module_table, COLUMN_REQUIRED),
          REFERENCE(SourceText, file, file_table, COLUMN_REQUIRED),
          ENUMERATION(SourceText, state, SOURCE_STATE_COUNT), BLOB(SourceText, lines));

const Table data_type_table =
    TABLE("data_type", DataType, annotations.types, TEXT(DataType, name), TEXT(DataType, scope),
          NUMBER(DataType, size), BLOB(DataType, fields));

const Table memory_access_table = TABLE(
    "memory_access", MemoryAccess, annotations.accesses,
    REFERENCE(MemoryAccess, module, module_table, COLUMN_REQUIRED), NUMBER(MemoryAccess, address),
    NUMBER(MemoryAccess, skid), REFERENCE(MemoryAccess, type, data_type_table, 0),
    NUMBER(MemoryAccess, offset), TEXT(MemoryAccess, field));

const Table *const annotation_tables[] = {&code_bundle_table, &source_text_table, &data_type_table,
                                          &memory_access_table, NULL};
