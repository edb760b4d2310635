#include "import/options.h"

#include "base/os/parallel.h"

unsigned import_jobs(const ImportOptions *options)
{
    return options->jobs ? options->jobs : parallel_cores();
}

void import_options_free(ImportOptions *options)
{
    vec_free(&options->search.symfs);
    vec_free(&options->search.debug_dirs);
    vec_free(&options->search.binaries);
    vec_free(&options->capture.source_dirs);
    vec_free(&options->capture.source_maps);
}
