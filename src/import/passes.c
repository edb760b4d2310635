#include "import/passes.h"

#include "import/module_warnings.h"
#include "import/symbolise.h"
#include "names/qualify.h"
#include "verify/verify.h"

Error *import_run_passes(ProfileBuilder *builder, Binary *const *binaries,
                         const ImportOptions *options, const Progress *progress)
{
    unsigned jobs = import_jobs(options);
    Symboliser *symboliser = symboliser_new(builder, jobs, progress);
    Error *error = symboliser_run(symboliser, binaries);
    if (!error)
        error = verify_profile(builder, binaries, symboliser_namer(symboliser), jobs, progress);
    symboliser_free(symboliser);
    TRY(error);
    names_qualify_closures(builder->profile);
    warn_of_modules(builder->profile);
    return annotate_capture(builder, binaries, &options->capture, jobs, progress);
}
