/* What the user can choose about an import. All zero is the default. */
#pragma once

#include "binary/finder.h"

typedef struct {
    BinarySearch search;
    StringVec source_dirs;
    StringVec source_maps; /* each FROM=TO */
    bool no_source, no_code;
    bool force;
    unsigned jobs; /* 0 for every core */
} ImportOptions;

/* Frees the lists, whose texts are borrowed. */
void import_options_free(ImportOptions *options);
