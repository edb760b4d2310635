/* The types view of a report, and the JSON that annotation shares with it. */
#pragma once

#include "output/report/page.h"
#include "profile/annotation_codec.h"

MUST_USE Error *write_types_view(const Page *page);

/* `file` and `line`; the file is null and the line 0 if unknown. */
void json_source_place(Json *json, SourcePlace place);
