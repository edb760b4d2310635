/* A report as Markdown. All text from a profile goes into code blocks, where nothing is markup. */
#pragma once

#include <stdio.h>

/* Writes the text, which ends in a newline, between fences that it cannot close. */
void markdown_block(FILE *out, const char *language, const char *text);

/* Writes the command that reproduces a report. */
void markdown_command(FILE *out, const char *command);

/* Collects what is written to `stream`. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} Capture;

/* The capture must stay where it is until it is ended. */
void capture_start(Capture *capture);

/* Returns the text, which the caller frees. */
char *capture_end(Capture *capture);
