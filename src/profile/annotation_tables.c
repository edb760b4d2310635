#include "profile/profile.h"
#include "profile/table.h"

static const Table code_range_table =
    TABLE("code_range", CodeRange, annotations.ranges,
          REFERENCE(CodeRange, module, module_table, COLUMN_REQUIRED),
          REFERENCE(CodeRange, function, function_table, COLUMN_REQUIRED),
          NUMBER(CodeRange, address), BLOB(CodeRange, bytes));

const Table *const annotation_tables[] = {&code_range_table, NULL};
