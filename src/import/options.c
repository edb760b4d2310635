#include "import/options.h"

void import_options_free(ImportOptions *options)
{
    vec_free(&options->search.symfs);
    vec_free(&options->search.debug_dirs);
    vec_free(&options->search.binaries);
    vec_free(&options->source_dirs);
    vec_free(&options->source_maps);
}
