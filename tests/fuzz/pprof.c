/* Whatever pprof profile is accepted must give a valid profile whose texts are safe to print. */
#include "base/cursor.h"
#include "input/pprof/reader.h"
#include "tests/fuzz/fuzz.h"

static Error *give_bytes(void *context, void *into, size_t room, size_t *count)
{
    Cursor *cursor = context;
    *count = MIN(room, cursor->left);
    cursor_read(cursor, into, *count);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_PROFILE Profile *profile = profile_new();
    SCOPED(builder_free) ProfileBuilder builder = {.profile = profile};
    Cursor cursor = cursor_over(bytes, size, false);
    pprof_recognises((Span){(const char *)bytes, (const char *)bytes + size});
    if (!succeeded(pprof_read("fuzz", give_bytes, &cursor, &builder)))
        return 0;
    require_sound(profile);
    EACH_ID (id, &profile->tag_keys)
        require_safe(profile->tag_keys.items[id].name);
    EACH_ID (id, &profile->tags)
        require_safe(profile->tags.items[id].text);
    return 0;
}
