#include "annotate/capture.h"

Error *annotate_capture(ProfileBuilder *builder, Binary *const *binaries,
                        const CaptureOptions *options, unsigned jobs, const Progress *progress)
{
    (void)builder, (void)binaries, (void)options, (void)jobs;
    return progress_update(progress, "Keeping code and source", 0, 0);
}
