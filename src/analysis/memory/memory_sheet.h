/* The memory view as rows of text, for the report and the browser alike. */
#pragma once

#include "analysis/memory/memory_use.h"

typedef enum {
    SHEET_HEADING,
    SHEET_ITEM,
    SHEET_PART,  /* of the item above it */
    SHEET_REMARK /* it has no numbers */
} SheetRowKind;

typedef struct {
    SheetRowKind kind;
    MemoryCell cell;
    const char *text;
    CostSite place;   /* all zero if it has none */
    uint64_t address; /* of an instruction there, or 0 */
} SheetRow;

typedef struct {
    VEC(SheetRow) rows;
    const char *caption; /* whole sentences: what the rows rest on, or why there are none */
    bool has_latency;
    Arena texts;
} MemorySheet;

MemorySheet memory_sheet_new(const MemoryUse *use);
void memory_sheet_free(MemorySheet *sheet);

/* The mean in cycles, or "". */
NumberText memory_latency_text(MemoryCell cell);
