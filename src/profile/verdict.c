#include "profile/verdict.h"

#include "base/text.h"

#include "profile/profile.h"

enum {
    LARGEST_DUMP = 65528
}; /* what perf record accepts */

static const char use_frame_pointers[] =
    "build with -fno-omit-frame-pointer (rustc: -C force-frame-pointers=yes) and record with -g";

static bool runs_java(const Profile *profile)
{
    EACH_ID (id, &profile->modules)
        if (text_ends_with(profile->modules.items[id].path, "/libjvm.so"))
            return true;
    return false;
}

static void describe_small_dump(Buffer *out, const char *function, uint64_t needed)
{
    if (!needed)
        buffer_format(out,
                      "the kernel could not read the stack at the frame of %s, as happens just "
                      "after the stack has grown. A larger dump would not help",
                      function);
    else if (needed > LARGEST_DUMP + 8)
        buffer_format(out,
                      "the frame of %s overflows the stack dump, and no dump is large enough. Only "
                      "frame pointers would help: %s",
                      function, use_frame_pointers);
    else
        buffer_format(out,
                      "the frame of %s overflows the stack dump. A larger dump would help: record "
                      "with --call-graph dwarf,%u%s",
                      function, (unsigned)MIN(needed, LARGEST_DUMP),
                      needed < LARGEST_DUMP ? " or more" : "");
}

void describe_truncation(Buffer *out, const Profile *profile, const Edge *edge,
                         const char *function, uint64_t dump_needed)
{
    const Module *module = &profile->modules.items[profile->locations.items[edge->callee].module];
    const char *java_flag = runs_java(profile) ? " (java -XX:+PreserveFramePointer)" : "";
    switch (edge->reason) {
    case REASON_DUMP_TOO_SMALL:
        describe_small_dump(out, function, dump_needed);
        break;
    case REASON_NO_UNWIND_RULE:
        if (text_starts_with(function, "runtime.")) {
            buffer_format(out,
                          "Go switches stacks in %s, and a dump holds only one of them. Record "
                          "with -g, which follows Go's frame pointers across",
                          function);
            break;
        }
        buffer_format(out, "no unwind rule covers %s. ", function);
        if (module->kind == MODULE_JIT)
            buffer_format(out, "Have its JIT keep frame pointers%s", java_flag);
        else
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
        buffer_format(out,
                      "the chain of frame pointers ends at %s, since it or its caller keeps none. "
                      "Record with --call-graph dwarf, or %s",
                      function, use_frame_pointers);
        break;
    default:
        buffer_format(out,
                      "what should be the return address of %s is no code address. Skid does "
                      "that, and so do assembly and JIT code without unwind rules. Record an event "
                      "without :p, and keep frame pointers%s",
                      function, java_flag);
        break;
    }
}
