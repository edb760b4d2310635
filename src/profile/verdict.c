#include "profile/verdict.h"

#include "base/text.h"
#include "profile/profile.h"

#include <string.h>

enum {
    LARGEST_DUMP = 65528
}; /* what perf record accepts */

/* The letters after "cycles:" or "cpu/cycles/", or the end of the name. */
static const char *modifiers_of(const char *name)
{
    const char *end = name + strlen(name), *start = end;
    while (start > name && strchr("ukhIGHpPSDWebR", start[-1]))
        start--;
    return start > name && (start[-1] == ':' || start[-1] == '/') ? start : end;
}

/* perf falls back from cycles:P to cpu-clock:P, where the letter means nothing. */
bool event_may_skid(const Event *event)
{
    return event->precise || text_starts_with(event->name, "ibs_") ||
           (event->kind == EVENT_COUNT_OF_THINGS && strpbrk(modifiers_of(event->name), "pP"));
}

bool describe_skid_remedy(Buffer *out, const Profile *profile)
{
    EACH_ID (id, &profile->events) {
        const char *name = profile->events.items[id].name, *modifiers = modifiers_of(name);
        if (!event_may_skid(&profile->events.items[id]))
            continue;
        if (!strpbrk(modifiers, "pP")) {
            buffer_add(out,
                       "record an event that is not precise: one without :p, such as cycles:u");
            return true;
        }
        buffer_format(out, "record %.*s", (int)(modifiers - name), name);
        for (; *modifiers; modifiers++)
            if (!strchr("pP", *modifiers))
                buffer_append(out, modifiers, 1);
        buffer_truncate(out, out->length - text_ends_with(out->data, ":"));
        buffer_format(out, " in place of %s", name);
        return true;
    }
    return false;
}

static bool is_rust(const Function *function, const char *file)
{
    const char *hash = strstr(function->raw, "17h");
    return text_ends_with(file, ".rs") || text_starts_with(function->raw, "_R") ||
           (hash && strspn(hash + 3, "0123456789abcdef") == 16);
}

static bool is_go(const Profile *profile, const Function *function, const char *file)
{
    if (text_ends_with(file, ".go"))
        return true;
    if (!strchr(function->raw, '.') || text_ends_with(file, ".c"))
        return false;
    EACH_ID (id, &profile->functions)
        if (profile->functions.items[id].module == function->module &&
            text_starts_with(profile->functions.items[id].raw, "runtime."))
            return true;
    return false;
}

const BuildAdvice *build_advice(const Profile *profile, Id location)
{
    static const BuildAdvice go = {.needs_frame_pointers = true};
    static const BuildAdvice c = {"compile with -fno-optimize-sibling-calls",
                                  "link with --icf=none, and have gcc compile with -fno-ipa-icf",
                                  "build with -fno-omit-frame-pointer", false};
    static const BuildAdvice rust = {
        NULL,
        "link with --icf=none, and have a nightly rustc compile with -Z merge-functions=disabled",
        "build with -C force-frame-pointers=yes", false};
    static const BuildAdvice any = {
        "compile C and C++ with -fno-optimize-sibling-calls", "link with --icf=none",
        "build with -fno-omit-frame-pointer (rustc: -C force-frame-pointers=yes)", false};
    const Function *function =
        &profile->functions.items[profile_physical_function(profile, location)];
    const char *file = function->file ? profile->files.items[function->file].path : "";
    if (!location || function->kind != FUNCTION_NAMED)
        return &any;
    return is_rust(function, file)                          ? &rust
           : is_go(profile, function, file)                 ? &go
           : *file || text_starts_with(function->raw, "_Z") ? &c
                                                            : &any;
}

/* By another tool, which leaves no word of why it stopped. */
static bool was_unwound_before(const Profile *profile)
{
    EACH_ID (id, &profile->recordings)
        if (profile->recordings.items[id].call_graph != CALL_GRAPH_DWARF ||
            profile->recordings.items[id].stack_dump_size)
            return false;
    return true;
}

static void describe_frame_pointers(Buffer *out, const BuildAdvice *advice)
{
    if (advice->frame_pointers)
        buffer_format(out, "%s and ", advice->frame_pointers);
    buffer_add(out, "record with -g");
}

static void describe_chain_end(Buffer *out, const Profile *profile, const BuildAdvice *advice,
                               const char *function)
{
    if (was_unwound_before(profile)) {
        buffer_format(out,
                      "the tool that unwound the stacks stopped at %s. Import the recording that "
                      "still has the stack dumps",
                      function);
    } else if (advice->needs_frame_pointers) {
        buffer_format(out,
                      "the chain of frame pointers ends at %s, where Go starts a stack anew. No "
                      "other way of recording would help",
                      function);
    } else {
        buffer_format(out,
                      "the chain of frame pointers ends at %s, since it or its caller keeps none. "
                      "Record with --call-graph dwarf, or ",
                      function);
        describe_frame_pointers(out, advice);
    }
}

static bool runs_java(const Profile *profile)
{
    EACH_ID (id, &profile->modules)
        if (text_ends_with(profile->modules.items[id].path, "/libjvm.so"))
            return true;
    return false;
}

static void describe_small_dump(Buffer *out, const BuildAdvice *advice, const char *function,
                                uint64_t needed)
{
    unsigned size = (unsigned)MIN(needed, LARGEST_DUMP);
    if (!needed)
        buffer_format(out,
                      "the kernel could not read the stack at the frame of %s, as happens just "
                      "after the stack has grown. A larger dump would not help",
                      function);
    else if (needed > LARGEST_DUMP + 8) {
        buffer_format(out,
                      "the frame of %s overflows the stack dump, and no dump is large enough. Only "
                      "frame pointers would help: ",
                      function);
        describe_frame_pointers(out, advice);
    } else
        buffer_format(out,
                      "the frame of %s overflows the stack dump. A larger dump would help: record "
                      "with --stack-size %u%s (with perf, --call-graph dwarf,%u)",
                      function, size, needed < LARGEST_DUMP ? " or more" : "", size);
}

void describe_truncation(Buffer *out, const Profile *profile, const Edge *edge,
                         const char *function, uint64_t dump_needed)
{
    const Module *module = &profile->modules.items[profile->locations.items[edge->callee].module];
    const char *java_flag = runs_java(profile) ? " (java -XX:+PreserveFramePointer)" : "";
    const BuildAdvice *advice = build_advice(profile, edge->callee);
    switch (edge->reason) {
    case REASON_DUMP_TOO_SMALL:
        describe_small_dump(out, advice, function, dump_needed);
        break;
    case REASON_NO_UNWIND_RULE:
        if (advice->needs_frame_pointers) {
            buffer_format(out,
                          "Go switches stacks in %s, and a dump holds only one of them. Record "
                          "with -g, which follows Go's frame pointers across",
                          function);
            break;
        }
        buffer_format(out, "no unwind rule covers %s. ", function);
        if (module->kind == MODULE_JIT)
            buffer_format(out, "Have its JIT keep frame pointers%s", java_flag);
        else if (module->kind == MODULE_USER && module->addressing == ADDRESSING_ELF &&
                 module->architecture == ARCHITECTURE_OTHER) {
            buffer_add(out, "stackview cannot unwind code of its architecture: ");
            describe_frame_pointers(out, advice);
        } else
            buffer_add(out, "Import with its binary at hand, or compile it with "
                            "-fasynchronous-unwind-tables");
        break;
    case REASON_DEPTH_LIMIT:
        buffer_format(out,
                      "the limit on frames is reached at %s. With -g, raise the "
                      "kernel.perf_event_max_stack sysctl before recording",
                      function);
        break;
    case REASON_NO_FRAME_POINTER:
        describe_chain_end(out, profile, advice, function);
        break;
    default: {
        buffer_format(out,
                      "what should be the return address of %s is no code address. Code that "
                      "switches stacks does that, and so does assembly or JIT code without unwind "
                      "rules, unless it keeps frame pointers%s",
                      function, java_flag);
        AUTO_BUFFER Buffer remedy = {0};
        if (describe_skid_remedy(&remedy, profile))
            buffer_format(out, ". So does skid: %s", remedy.data);
        break;
    }
    }
}
