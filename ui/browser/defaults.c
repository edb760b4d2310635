#include "ui/browser/defaults.h"

#include "analysis/select/shape_text.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"
#include "base/span.h"

#include <string.h>
#include <strings.h>

static const char DISTRIBUTION_DIRECTORIES[] =
    "/bin/* /sbin/* /lib/* /usr/bin/* /usr/sbin/* /usr/lib/* /usr/lib64/* /usr/libexec/* /snap/*";

/* What is no library counts as the user's, but it may as well be a server that they only run. */
static bool has_own_code(const Profile *profile)
{
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        const Module *module = &profile->modules.items[function->module];
        if (function->kind == FUNCTION_NAMED && function->origin == ORIGIN_MINE &&
            module->symbols != SYMBOLS_EXPORTED &&
            !span_among(span_of(module->path), DISTRIBUTION_DIRECTORIES))
            return true;
    }
    return false;
}

static bool has_numbered_threads(const Profile *profile)
{
    AUTO_FREE Id *commands = thread_groups(profile, GROUP_COMMAND);
    AUTO_FREE Id *pools = thread_groups(profile, GROUP_POOL);
    return memcmp(commands, pools, profile->threads.count * sizeof *pools) != 0;
}

Shape defaults_for_profile(const Profile *profile)
{
    return (Shape){.library = has_own_code(profile) ? LIBRARY_FOLD : LIBRARY_SHOW,
                   .group = has_numbered_threads(profile) ? GROUP_POOL : GROUP_COMMAND};
}

bool defaults_configure(void *shape, const char *name, const char *value, Error **error)
{
    name += text_starts_with(name, "--") ? 2 : 0;
    for (size_t at = 0; shape_option(at); at++)
        if (strcasecmp(name, shape_option(at)->name) == 0) {
            if ((*error = shape_set(shape, shape_option(at)->name, value)))
                (*error)->kind = ERROR_FAILURE; /* the file is at fault, not the command line */
            return true;
        }
    return false;
}

Error *defaults_blame(const Shape *defaults, Error *error)
{
    Shape configured = *defaults;
    configured.library = configured.group = 0;
    AUTO_BUFFER Buffer options = {0};
    shape_print(&configured, SHAPE_AS_SHELL, &options);
    return options.length ? error_context(error, "with%s from the configuration file", options.data)
                          : error;
}
