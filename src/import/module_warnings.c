#include "import/module_warnings.h"

#include "base/memory.h"
#include "base/span.h"
#include "names/origin.h"

#include <string.h>

static const char no_symbols[] = "no symbols: ";
static const char no_debug_info[] = "debug info missing: ";

/* Percentages of the samples. */
static const double worth_mention = 1, distorting = 5;

typedef struct {
    Id module;
    uint64_t own;     /* samples taken in it */
    uint64_t unnamed; /* samples that end in, or pass through, code of it that has no name */
} ModuleShare;

static const Location *last_location(const Profile *profile, Id stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

static bool is_unnamed(const Profile *profile, const Location *location)
{
    Id function = profile->frames.items[location->frame].function;
    return profile->functions.items[function].kind == FUNCTION_UNKNOWN;
}

/* For each stack, its innermost module that has no names at all. */
static Id *find_nameless_modules(const Profile *profile)
{
    Id *nameless = NEW_ARRAY(Id, profile->stacks.count);
    EACH_ID (id, &profile->stacks) {
        Id in = last_location(profile, id)->module;
        const Module *module = &profile->modules.items[in];
        bool has_none = in && module->symbols == SYMBOLS_NONE && module->kind != MODULE_UNMAPPED;
        nameless[id] = has_none ? in : nameless[profile->stacks.items[id].parent];
    }
    return nameless;
}

static uint64_t count_samples(const Profile *profile, ModuleShare *shares)
{
    AUTO_FREE Id *nameless = find_nameless_modules(profile);
    uint64_t all = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        if (profile->events.items[total->event].derived || !total->stack)
            continue;
        const Location *leaf = last_location(profile, total->stack);
        all += total->samples;
        shares[leaf->module].own += total->samples;
        shares[is_unnamed(profile, leaf) ? leaf->module : nameless[total->stack]].unnamed +=
            total->samples;
    }
    return all;
}

static int heaviest_first(const void *left, const void *right)
{
    const ModuleShare *a = left, *b = right;
    int order = COMPARE(MAX(b->own, b->unnamed), MAX(a->own, a->unnamed));
    return order ? order : COMPARE(a->module, b->module);
}

static void warn_of_module(Profile *profile, const ModuleShare *share, uint64_t all)
{
    const Module *module = &profile->modules.items[share->module];
    double unnamed = 100.0 * (double)share->unnamed / (double)all;
    double own = 100.0 * (double)share->own / (double)all;
    const char *advice = module->advice;
    if (module->kind == MODULE_UNMAPPED)
        advice = "no mapping that was recorded holds these addresses; if records were lost, "
                 "record with a larger buffer (-m)";
    bool lacks_names = unnamed >= worth_mention;
    if (!lacks_names && (own < worth_mention || !*advice))
        return;
    AUTO_FREE char *summary = string_format("%s%s", lacks_names ? no_symbols : no_debug_info,
                                            path_base_name(module->path));
    profile_warn(profile, 0, unnamed >= distorting ? WARNING_DISTORTS : WARNING_NOTICE, summary,
                 "%s %s %.1f%% of samples%s%s", module->path,
                 lacks_names ? "lacks names in" : "has", lacks_names ? unnamed : own,
                 *advice ? ": " : "", advice);
}

static void forget_earlier_warnings(Profile *profile)
{
    size_t kept = 1;
    EACH_ID (id, &profile->warnings) {
        Warning warning = profile->warnings.items[id];
        if (!text_starts_with(warning.summary, no_symbols) &&
            !text_starts_with(warning.summary, no_debug_info))
            profile->warnings.items[kept++] = warning;
    }
    profile->warnings.count = kept;
}

static const char *flags_for_jit_names(const Profile *profile)
{
    EACH_ID (id, &profile->modules) {
        const char *base = path_base_name(profile->modules.items[id].path);
        if (strcmp(base, "libjvm.so") == 0)
            return "java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
        if (span_among(span_of(base), "node nodejs libnode.so*"))
            return "node with --perf-basic-prof";
    }
    return NULL;
}

/* What a module lacks is known from its file. What the user can do about it depends on whose it is:
 * nobody rebuilds a compiler or a runtime to profile it. */
static void fit_advice(Profile *profile)
{
    const char *flags = flags_for_jit_names(profile);
    EACH_ID (id, &profile->modules) {
        Module *module = &profile->modules.items[id];
        if (strstr(module->advice, ": build with -g") &&
            names_origin(module, "", "") != ORIGIN_MINE)
            module->advice = "";
        if (flags && text_ends_with(module->advice, "names this generated code")) {
            AUTO_FREE char *advice = string_format("%s: run %s", module->advice, flags);
            module->advice = profile_text(profile, advice);
        }
    }
}

void module_warnings_add(Profile *profile)
{
    forget_earlier_warnings(profile);
    fit_advice(profile);
    AUTO_FREE ModuleShare *shares = NEW_ARRAY(ModuleShare, profile->modules.count);
    EACH_ID (id, &profile->modules)
        shares[id].module = id;
    uint64_t all = count_samples(profile, shares);
    qsort(shares + 1, profile->modules.count - 1, sizeof *shares, heaviest_first);
    for (size_t at = 1; all && at < profile->modules.count; at++)
        warn_of_module(profile, &shares[at], all);
}
