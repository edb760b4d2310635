/* Each line is a symbol, which goes the whole way from demangling to a narrow column. */
#include "base/memory.h"
#include "names/describe.h"
#include "names/fit.h"
#include "names/instantiated.h"
#include "names/origin.h"
#include "names/short.h"
#include "profile/build/builder.h"
#include "tests/fuzz/fuzz.h"

/* A tab separates the symbol from its name in the debug information. */
static void add_function(ProfileBuilder *builder, char *line)
{
    const char *raw = strsep(&line, "\t");
    FunctionNames names = {0};
    names_describe(&names, raw, line);
    Function function = {.raw = raw,
                         .name = buffer_text(&names.name),
                         .debug_name = buffer_text(&names.debug_name),
                         .key = buffer_text(&names.key),
                         .origin = names_origin(NULL, line, buffer_text(&names.name))};
    if (*raw)
        builder_function(builder, &function);
    function_names_free(&names);
}

static void require_fit(const char *name, size_t width)
{
    AUTO_BUFFER Buffer fitted = {0};
    REQUIRE(names_fit(&fitted, name, width, "..") <= width);
    require_safe(buffer_text(&fitted));
    REQUIRE(text_width(buffer_text(&fitted)) <= width);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_PROFILE Profile *profile = profile_new();
    ProfileBuilder builder = {.profile = profile};
    AUTO_FREE char *text = string_copy_n((const char *)bytes, size);
    for (char *rest = text; rest;)
        add_function(&builder, strsep(&rest, "\n"));
    builder_free(&builder);

    ShortNames names = short_names_new(profile);
    EACH_ID (id, &profile->functions) {
        AUTO_BUFFER Buffer closures = {0};
        names_instantiated_with(&closures, &names, profile, id);
        require_safe(buffer_text(&closures));
        require_safe(names.text[id]);
        require_fit(names.text[id], size % 16);
        require_fit(profile->functions.items[id].name, size % 80);
    }
    short_names_free(&names);
    return 0;
}
