#include "import/passes.h"

#include "import/module_warnings.h"
#include "import/symboliser.h"
#include "import/verify/verifier.h"
#include "names/qualify.h"

Error *passes_run(ProfileBuilder *builder, Binary *const *binaries, const ImportOptions *options,
                  const Progress *progress)
{
    unsigned jobs = import_jobs(options);
    Symboliser *symboliser = symboliser_new(builder, jobs, progress);
    Error *error = symboliser_run(symboliser, binaries);
    if (!error)
        error = verify_profile(builder, binaries, symboliser_namer(symboliser), jobs, progress);
    symboliser_free(symboliser);
    TRY(error);
    names_qualify_closures(builder->profile);
    module_warnings_add(builder->profile);
    return capture_run(builder, binaries, &options->capture, jobs, progress);
}
