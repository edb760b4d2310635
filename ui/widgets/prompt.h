/* A line of text typed in the last row, with the usual editing keys. */
#pragma once

#include "ui/terminal/screen.h"

typedef struct {
    Buffer text;
    size_t caret; /* in bytes */
} LineEditor;

/* Returns whether the text changed. */
bool line_editor_press(LineEditor *editor, Key key);

typedef struct {
    const char *label;
    const char *initial; /* may be NULL */
    /* If not NULL, hears of each change, and returns a remark to show at the right, or NULL. */
    const char *(*changed)(void *context, const char *text);
    void *context;
} Prompt;

/* The text, which the caller frees, or NULL if the user cancelled. */
char *prompt_run(Screen *screen, Prompt prompt);

/* The same for a file's name, where ~/ is the home directory. An empty answer cancels. */
char *prompt_path(Screen *screen, const char *label, const char *initial);
