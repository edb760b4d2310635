/* What packaging/bundle generates for the launcher. */
#pragma once

typedef struct {
    const char *name; /* a relative path; NULL ends the list */
    const char *start, *end;
} BundledFile;

extern const BundledFile bundled_files[];

/* A directory name that changes with the files. */
extern const char bundle_name[];
