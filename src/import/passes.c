#include "import/passes.h"

#include "import/module_warnings.h"
#include "import/symbolise.h"
#include "names/qualify.h"
#include "verify/verify.h"

static Error *name_and_verify(Symboliser *symboliser, ProfileBuilder *builder,
                              Binary *const *binaries, unsigned jobs, const Progress *progress)
{
    TRY(symboliser_run(symboliser));
    return verify_profile(builder, binaries, symboliser_namer(symboliser), jobs, progress);
}

Error *import_run_passes(ProfileBuilder *builder, Binary *const *binaries,
                         const ImportOptions *options, const Progress *progress)
{
    unsigned jobs = import_jobs(options);
    Symboliser *symboliser = symboliser_new(builder, binaries, jobs, progress);
    Error *error = name_and_verify(symboliser, builder, binaries, jobs, progress);
    symboliser_free(symboliser);
    TRY(error);
    names_qualify_closures(builder->profile);
    warn_of_modules(builder->profile);
    return annotate_capture(builder, binaries, &options->capture, jobs, progress);
}
