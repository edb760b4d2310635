/* Whatever text is accepted must give a valid profile whose names are safe to print. */
#include "input/text/text_input.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_PROFILE Profile *profile = profile_new();
    ProfileBuilder builder = {.profile = profile};
    TextInput input = {.name = "fuzz", .start = {(const char *)bytes, (const char *)bytes + size}};
    if (succeeded(text_import(&input, &builder, (SampleSink){require_known_totals, profile})))
        require_sound(profile);
    builder_free(&builder);
    return 0;
}
