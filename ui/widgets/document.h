/* Text that is wrapped to whatever width it is shown in. All zero is empty. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "ui/terminal/grid.h"

/* One line before wrapping, or one row after. */
typedef struct {
    const char *label; /* in a column to the left of the text, or NULL */
    const char *text;
    size_t length;
    int indent;
    Style style;
} Passage;

typedef VEC(Passage) Passages;

typedef struct {
    Passages lines;
    Arena storage;
} Document;

#define AUTO_DOCUMENT SCOPED(document_free)

/* These copy their text, which may have several lines. */
void document_text(Document *document, Style style, const char *text);
void document_heading(Document *document, const char *text);
void document_entry(Document *document, const char *label, const char *text);

/* Replaces `rows`, which then point into the document. */
void document_wrap(const Document *document, int width, Passages *rows);

void passage_draw(const Passage *row, Pen pen);
void document_free(Document *document);
