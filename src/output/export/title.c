#include "output/export/title.h"

#include "analysis/select/shape_text.h"

char *export_title(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const char *file = path_base_name(profile->path);
    const char *event = analysis->selection.name;
    AUTO_BUFFER Buffer raw = {0};
    buffer_format(&raw, "%s%s%s", *file ? file : "stackview", *event ? ", " : "", event);
    shape_print(&analysis->shape, SHAPE_AS_SHELL, &raw);
    Buffer safe = {0};
    text_append_safe(&safe, raw.data, raw.length, TEXT_ONE_LINE);
    return buffer_take(&safe);
}
