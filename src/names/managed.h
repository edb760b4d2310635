/* The names of Go, Java and JavaScript functions, and of Python's perf trampolines. */
#pragma once

#include "names/brackets.h"

/* `package`, `owner` and `own` follow each other in the text. */
typedef struct {
    Span package;    /* "net/", "java.util." */
    Span owner;      /* "http.(*conn).", "HashMap." */
    Span own;        /* "serve"; empty for an anonymous function */
    Span parameters; /* Java's */
    Span file;       /* a script's path */
    Span position;   /* in the script: ":12:5" */
    Span lasting;    /* the whole name, if it is a key as it stands */
    bool is_script;
} ManagedName;

bool managed_parse(Span text, ManagedName *name);

typedef struct {
    bool package, parameters, place;
} ManagedDetail;

void managed_append(Buffer *out, const ManagedName *name, ManagedDetail detail);

/* Appends all that survives a rebuild, and a JIT compiler's change of tier. */
void managed_append_key(Buffer *out, const ManagedName *name);
