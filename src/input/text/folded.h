/* Folded stacks: "root;...;leaf COUNT" on each line. */
#pragma once

#include "input/text/text_builder.h"

/* Whether a line has that form. */
bool folded_is_line(Span line);

/* Whether a line is blank or a comment. */
bool folded_is_filler(Span line);

MUST_USE Error *folded_read(TextBuilder *text_builder);
