/* What the user can choose about an import. All zero is the default. */
#pragma once

#include "import/capture/capture.h"
#include "symbols/finder.h"

typedef struct {
    BinarySearch search;
    CaptureOptions capture;
    const char *recording_name; /* stands for the path of an input that will not last */
    bool force;
    unsigned jobs; /* 0 for every core */
} ImportOptions;

/* The number of threads to use. */
unsigned import_jobs(const ImportOptions *options);

#define AUTO_IMPORT_OPTIONS SCOPED(import_options_free)

/* Frees the lists, whose texts are borrowed. */
void import_options_free(ImportOptions *options);
