#include "analysis/findings/explain.h"

#include "base/memory.h"
#include "names/short.h"
#include "profile/stack_walk.h"

#include <string.h>

enum {
    NAMES_LISTED = 8,
    CAUSES_LISTED = 3,
};

/* One finding's facts, with its names as they are shown. */
typedef struct {
    Buffer *out;
    const Explainer *explainer;
    const Profile *profile;
    const Finding *finding;
    const Edge *edge;
    const char *caller, *callee;
    const char *target; /* "" if the call is indirect */
} Story;

static void add_share(Buffer *out, const Explainer *explainer, uint64_t samples)
{
    double percent = explainer->samples ? 100.0 * (double)samples / (double)explainer->samples : 0;
    buffer_format(out, "%s sample%s ", text_count(samples).text, samples == 1 ? "" : "s");
    if (percent > 0 && percent < 0.01)
        buffer_add(out, "(under 0.01%)");
    else
        buffer_format(out, "(%.*f%%)", percent < 1 ? 2 : 1, percent);
}

/* " at FILE:LINE", where that is known. */
static void add_call_site(const Story *story)
{
    const Profile *profile = story->profile;
    const Frame *frame =
        &profile->frames.items[profile->locations.items[story->edge->caller].frame];
    if (frame->file && frame->line)
        buffer_format(story->out, " at %s:%u",
                      path_base_name(profile->files.items[frame->file].path), frame->line);
}

static void tell_recorded(const Story *story)
{
    buffer_format(story->out, "Recorded: %s calls %s, in ", story->caller, story->callee);
    add_share(story->out, story->explainer, story->finding->samples);
    if (story->finding->suspicion)
        buffer_format(story->out, ", so that %s seems to recurse",
                      story->explainer->names[story->finding->repeated]);
    buffer_add(story->out, ".\n");
}

static void tell_call(const Story *story)
{
    bool is_call = story->edge->reason != REASON_NO_CALL;
    buffer_add(story->out, is_call ? "The call" : "The return address");
    add_call_site(story);
    if (!is_call)
        buffer_add(story->out, " follows no call instruction.\n");
    else if (*story->target)
        buffer_format(story->out, " %sgoes to %s.\n",
                      strcmp(story->target, story->callee) ? "really " : "", story->target);
    else
        buffer_add(story->out, " goes through a pointer, so the code does not name its target.\n");
}

static void tell_repair(const Story *story)
{
    const Edge *edge = story->edge;
    buffer_format(story->out, "Repaired: %s", story->caller);
    for (uint32_t at = 0; at < edge->inferred_count; at++) {
        Id location = story->profile->inferred.items[edge->first_inferred + at].location;
        buffer_format(story->out, " > %s",
                      story->explainer->names[profile_physical_function(story->profile, location)]);
    }
    buffer_format(story->out, " > %s.", story->callee);
    if (edge->basis == BASIS_SAMPLES)
        buffer_add(story->out, " This rests on other samples, and not on the code alone: a pointer "
                               "is on the way, and they show which functions run below this call.");
    else if (edge->basis == BASIS_ARGUMENT)
        buffer_add(story->out, " The pointer's target is taken to be the function that a caller on "
                               "this stack passes down.");
    else if (edge->reason == REASON_MANY_PATHS)
        buffer_add(story->out, " The code allows more than one way, so what differs is left open.");
    else if (edge->reason == REASON_INDIRECT_PATH)
        buffer_add(story->out,
                   " A pointer is on the way, so only what the code proves is put back.");
    buffer_add(story->out, "\n");
}

/* `remedy` may be NULL. */
static void tell_remedy(const Story *story, const char *aim, const char *remedy)
{
    buffer_add(story->out, "The program is not at fault.");
    if (remedy)
        buffer_format(story->out, " To %s, %s.", aim, remedy);
    buffer_add(story->out, "\n");
}

static bool has_frame_pointer_chains(const Profile *profile)
{
    EACH_ID (id, &profile->recordings)
        if (profile->recordings.items[id].call_graph == CALL_GRAPH_FRAME_POINTER)
            return true;
    return false;
}

static void tell_tail_call(const Story *story)
{
    buffer_format(story->out,
                  "Cause: a tail call. %s ends by jumping to the next function, which leaves no "
                  "frame behind.\n",
                  *story->target ? story->target : "The function called");
    tell_repair(story);
    /* It is the first function put back that jumped. */
    const Profile *profile = story->profile;
    Id jumper = profile->inferred.items[story->edge->first_inferred].location;
    if (!profile->locations.items[jumper].module)
        jumper = story->edge->caller;
    tell_remedy(story, "record such frames", build_advice(profile, jumper)->no_tail_calls);
}

static void tell_skipped_caller(const Story *story)
{
    buffer_format(
        story->out,
        "Cause: a skipped caller. %s had no frame of its own at that instruction (a leaf, "
        "a prologue, an epilogue, or code built without frame pointers), so the walk "
        "along frame pointers passed over the function that called it.\n",
        story->callee);
    tell_repair(story);
    bool dump_helps = has_frame_pointer_chains(story->profile) &&
                      !build_advice(story->profile, story->edge->callee)->needs_frame_pointers;
    tell_remedy(story, "record every caller", dump_helps ? "use --call-graph dwarf" : NULL);
}

static void tell_skid(const Story *story)
{
    if (story->finding->suspicion == SUSPICION_GUESSED) {
        buffer_format(story->out,
                      "This is a guess, since there was no machine code to check: %s repeats only "
                      "as the last frame, and %s is never seen to call it otherwise. That is the "
                      "shape of skid, but shallow real recursion looks the same.\n",
                      story->callee, story->caller);
        buffer_add(story->out, "To be sure, import the perf.data where its binaries are.\n");
    } else {
        buffer_format(story->out,
                      "Cause: skid. A precise event keeps the instruction pointer of the moment it "
                      "fired, in %s, but the stack of the later interrupt, by when the program had "
                      "moved on.\n",
                      story->callee);
        buffer_format(story->out,
                      story->edge->reason == REASON_ON_STACK
                          ? "Repaired: the samples count for the %s that is already on the stack.\n"
                          : "Repaired: %s goes under the function on the stack that calls it.\n",
                      story->callee);
        AUTO_BUFFER Buffer remedy = {0};
        describe_skid_remedy(&remedy, story->profile);
        tell_remedy(story, "avoid skid", remedy.data);
    }
}

static void tell_aliases(const Story *story)
{
    buffer_format(story->out, "The code of %s is shared by", story->callee);
    size_t count = 0;
    for (const char *name = story->edge->aliases; *name; count++) {
        size_t length = strcspn(name, "\n");
        if (count < NAMES_LISTED)
            buffer_format(story->out, "%s %.*s", count ? "," : "", (int)length, name);
        name += length + (name[length] != 0);
    }
    if (count > NAMES_LISTED)
        buffer_format(story->out, " and %zu more", count - NAMES_LISTED);
    buffer_add(story->out, ".\n");
}

static void tell_folded(const Story *story)
{
    buffer_add(story->out,
               "Cause: folded code. The linker or the compiler keeps one copy of identical "
               "functions, so the name shown may be another's.\n");
    if (*story->target && story->edge->verdict == VERDICT_FOLDED)
        buffer_format(story->out, "Debug info says that this call is to %s.\n", story->target);
    tell_remedy(story, "keep them apart",
                build_advice(story->profile, story->edge->callee)->no_folding);
}

static void tell_truncated(const Story *story)
{
    Buffer *out = story->out;
    buffer_format(out, "Recorded: stacks that begin at %s, which starts no thread, in ",
                  story->callee);
    add_share(out, story->explainer, story->finding->samples);
    buffer_add(out, ". Repaired, they are gathered under [truncated].\nCause: ");
    describe_truncation(out, story->profile, story->edge, story->callee,
                        story->profile->locations.items[story->edge->caller].address);
    buffer_add(out, ".\nThe program is not at fault.\n");
}

static void tell_impossible(const Story *story)
{
    if (story->edge->reason != REASON_NO_CALL)
        buffer_format(story->out, "No jump or frameless call leads from there to %s.\n",
                      story->callee);
    AUTO_BUFFER Buffer remedy = {0};
    bool may_skid = describe_skid_remedy(&remedy, story->profile);
    buffer_format(story->out,
                  "Cause: unknown. Most likely the unwinder read a stale return address, through "
                  "%sa wrong unwind rule. Code that is patched at run time and a damaged stack "
                  "look the same. The stack is shown as recorded.\n"
                  "The program is probably not at fault. To see whether the edge stays, %s%s"
                  "record %s.\n",
                  may_skid ? "skid or " : "", buffer_text(&remedy), may_skid ? ", or " : "",
                  has_frame_pointer_chains(story->profile) ? "with --call-graph dwarf" : "with -g");
}

void explain_finding(Buffer *out, const Explainer *explainer, const Finding *finding)
{
    const Edge *edge = &explainer->profile->edges.items[finding->edge];
    AUTO_BUFFER Buffer target = {0};
    if (*edge->target)
        names_shorten(&target, edge->target);
    Story story = {out,
                   explainer,
                   explainer->profile,
                   finding,
                   edge,
                   explainer->names[finding->caller],
                   explainer->names[finding->callee],
                   buffer_text(&target)};
    /* A wrapper and what it wraps often have one short name. */
    if (target.length && text_ends_with(story.caller, story.target))
        story.target = edge->target;
    static void (*const tell_cause[VERDICT_COUNT])(const Story *) = {
        [VERDICT_TAIL_CALL] = tell_tail_call, [VERDICT_SKIPPED_CALLER] = tell_skipped_caller,
        [VERDICT_SKID] = tell_skid,           [VERDICT_FOLDED] = tell_folded,
        [VERDICT_TRUNCATED] = tell_truncated, [VERDICT_IMPOSSIBLE] = tell_impossible,
    };
    if (finding->verdict != VERDICT_TRUNCATED)
        tell_recorded(&story);
    if (finding->verdict == edge->verdict && edge->verdict != VERDICT_TRUNCATED &&
        edge->verdict != VERDICT_FOLDED)
        tell_call(&story);
    if (*edge->aliases)
        tell_aliases(&story);
    if (tell_cause[finding->verdict])
        tell_cause[finding->verdict](&story);
}

static const char *sound_edge_words(const Edge *edge)
{
    switch (edge->reason) {
    case REASON_DIRECT_CALL:
        return "Confirmed: the call instruction names it";
    case REASON_LINKED_CALL:
        return "Confirmed: the call reaches it through the PLT or the GOT";
    case REASON_INDIRECT_CALL:
        return "Unverifiable, with nothing against it: the call goes through a pointer";
    case REASON_JIT:
        return "Unverifiable: JIT code is not in the recording";
    case REASON_KERNEL:
        return "Unverifiable: the kernel is entered without a call, and patches its own code";
    case REASON_SIGNAL:
        return "Unverifiable: a signal handler is entered without a call";
    case REASON_CONTEXT_SWITCH:
        return "Unverifiable: thread start-up, a context switch, an exception or the dynamic "
               "linker leads here";
    default:
        return "Not checked: there was no machine code to check it against";
    }
}

static void explain_sound_edge(Buffer *out, const Explainer *explainer, const Finding *finding)
{
    const Edge *edge = &explainer->profile->edges.items[finding->edge];
    bool is_called = finding->caller && (edge->caller || !finding->edge);
    if (is_called)
        buffer_format(out, "%s calls %s in ", explainer->names[finding->caller],
                      explainer->names[finding->callee]);
    else
        buffer_format(out, "%s is the outermost frame of ", explainer->names[finding->callee]);
    add_share(out, explainer, finding->samples);
    if (is_called)
        buffer_format(out, ". %s", sound_edge_words(edge));
    buffer_add(out, ".\n");
}

/* The stack whose edge makes `stack` suspicious: itself, or the nearest impossible one above. */
static Id culprit_of(const Profile *profile, Id stack)
{
    if (edge_into(profile, stack)->verdict == VERDICT_FOLDED)
        return stack;
    for (Id above = stack; above; above = profile->stacks.items[above].parent) {
        Verdict verdict = edge_into(profile, above)->verdict;
        if (verdict == VERDICT_SKID || verdict == VERDICT_IMPOSSIBLE)
            return above;
    }
    return stack;
}

static Finding cause_of(const Profile *profile, Id stack, Suspicion suspicion)
{
    Finding cause = finding_at(
        profile, suspicion == SUSPICION_PROVEN ? culprit_of(profile, stack) : stack, suspicion);
    if (suspicion)
        cause.repeated = profile_physical_function(profile, profile->stacks.items[stack].location);
    return cause;
}

typedef VEC(Finding) Causes;

/* Heaviest first. Returns whether any is suspicious. */
static bool gather_causes(const Explainer *explainer, const NodeFacts *node, Causes *causes)
{
    const Profile *profile = explainer->profile;
    AUTO_FREE uint8_t *suspicions = find_suspicions(profile);
    FindingIndex index = {.profile = profile, .names = explainer->names};
    bool suspicious = false;
    for (size_t at = 0; at < node->stack_count; at++) {
        Id stack = node->stacks[at].stack;
        if (location_kind_is_cut(
                profile->locations.items[profile->stacks.items[stack].location].kind))
            continue;
        Suspicion suspicion = suspicions ? suspicions[stack] : SUSPICION_NONE;
        Finding cause = cause_of(profile, stack, suspicion);
        size_t number = finding_number(&index, &cause);
        if (number == causes->count)
            vec_push(causes, cause);
        causes->items[number].samples += node->stacks[at].samples;
        suspicious |= suspicion != SUSPICION_NONE;
    }
    finding_index_free(&index);
    vec_sort(causes, compare_findings);
    return suspicious;
}

static void introduce_node(Buffer *out, const Explainer *explainer, const NodeFacts *node)
{
    const Function *function = &explainer->profile->functions.items[node->function];
    const char *name = explainer->names[node->function];
    if (function->kind == FUNCTION_MARKER && strcmp(function->raw, "[truncated]") == 0)
        buffer_add(out, "The stacks below ended before their thread's entry point, so their outer "
                        "callers are unknown. Each row below tells why.\n");
    else if (function->kind == FUNCTION_MARKER)
        buffer_add(out, "Frames may be missing here, and the code allows more than one answer.\n");
    else if (node->inferred)
        buffer_format(out,
                      "%s is inferred: it was put back in stacks that were recorded without it.\n",
                      name);
    if (node->inlined && function->kind != FUNCTION_MARKER)
        buffer_format(out,
                      "%s is inlined: the compiler copied its code into its caller, and debug "
                      "info says where. There is no call to check.\n",
                      name);
}

void explain_node(Buffer *out, const Explainer *explainer, const NodeFacts *node)
{
    introduce_node(out, explainer, node);
    AUTO_VEC Causes causes = {0};
    bool suspicious = gather_causes(explainer, node, &causes);
    if (node->recursive && !suspicious)
        buffer_format(out,
                      "%s is also among its own callers. This recursion is ordinary: nothing "
                      "in the machine code speaks against it.\n",
                      explainer->names[node->function]);
    if (node->inlined && !node->inferred && !suspicious)
        return;

    size_t left_out = 0;
    for (size_t at = 0; at < causes.count; at++) {
        const Finding *cause = &causes.items[at];
        if (at >= CAUSES_LISTED && !cause->suspicion) {
            left_out++;
            continue;
        }
        if (out->length)
            buffer_add(out, "\n");
        if (cause->verdict > VERDICT_CONFIRMED)
            explain_finding(out, explainer, cause);
        else
            explain_sound_edge(out, explainer, cause);
    }
    if (left_out)
        buffer_format(out, "\nLighter ways into this row, not shown: %zu.\n", left_out);
}
