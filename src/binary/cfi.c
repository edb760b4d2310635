#include "binary/cfi.h"

#include "base/memory.h"

#include <stdlib.h>

struct CfiTable {
    int unused;
};

CfiTable *cfi_table_new(void)
{
    return NEW(CfiTable);
}

void cfi_table_free(CfiTable *table)
{
    free(table);
}
