#include "import/passes.h"

#include "import/module_warnings.h"
#include "import/symboliser.h"
#include "import/verify/verifier.h"
#include "names/qualify.h"

typedef struct {
    ProfileBuilder *builder;
    Symboliser *symboliser;
    Verifier *verifier;
    Capture *capture;
} Passes;

/* One thread judges stacks while the others capture code. The places that verdicts add are named
 * only after both, as naming uses readers of debug info that capturing may hold. */
static Error *name_and_verify(Passes *passes, Binary *const *binaries, const ImportOptions *options,
                              const Progress *progress)
{
    LocationNamer namer = symboliser_namer(passes->symboliser);
    TRY(symboliser_run(passes->symboliser, binaries));
    TRY(verifier_survey(passes->verifier, binaries, namer));
    passes->capture =
        capture_begin(passes->builder, binaries, &options->capture, import_jobs(options));
    TRY(verifier_judge(passes->verifier, progress));
    TRY(capture_join(passes->capture, progress));
    return verifier_settle(passes->verifier, namer);
}

Error *passes_run(ProfileBuilder *builder, Binary *const *binaries, const ImportOptions *options,
                  const Progress *progress)
{
    unsigned jobs = import_jobs(options);
    Passes passes = {builder, symboliser_new(builder, jobs, progress),
                     .verifier = verifier_new(builder, jobs, false)};
    Error *error = name_and_verify(&passes, binaries, options, progress);
    verifier_free(passes.verifier);
    symboliser_free(passes.symboliser);
    if (!error) {
        verify_conclude(builder->profile);
        names_qualify_closures(builder->profile);
        module_warnings_add(builder->profile);
        capture_store(passes.capture);
    }
    capture_free(passes.capture);
    return error;
}
