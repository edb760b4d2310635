/* The types view of a report, and the JSON that annotation shares with it. */
#pragma once

#include "profile/annotation_codec.h"
#include "report/page.h"

MUST_USE Error *write_types_view(const Page *page);

/* As a string such as "0x11a0", since JSON numbers cannot hold every address. */
void json_address(Json *json, const char *key, uint64_t address);

/* `file` and `line`; the file is null and the line 0 if unknown. */
void json_source_place(Json *json, SourcePlace place);
