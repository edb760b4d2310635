/* Other programs, started without a shell. `words` is a program's name and its arguments. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* Whether execvp would find a program of this name. */
bool program_exists(const char *name);

/* Splits text at spaces, with a shell's quotes and backslashes but none of its expansions. */
MUST_USE Error *split_words(const char *text, Arena *storage, StringVec *words);

/* Runs a program out of sight. Returns whether it succeeded, and appends what it printed. */
bool child_try(const StringVec *words, Buffer *output);

typedef struct {
    int status;       /* as a shell gives it */
    bool interrupted; /* we sent it SIGINT */
} ChildEnd;

/* Runs a program on our own streams. It is sent SIGINT after `seconds`, unless that is 0, and when
 * we get a signal that would otherwise end us. No other thread may be running. */
MUST_USE Error *child_run(const StringVec *words, double seconds, ChildEnd *end);
