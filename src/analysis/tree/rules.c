#include "analysis/tree/rules.h"

#include "analysis/select/pattern.h"
#include "analysis/tree/links.h"
#include "base/memory.h"

#include <string.h>

typedef VEC(Pattern *) Patterns;

struct Rules {
    Analysis *analysis;
    Patterns steps; /* NULL for a step that is no regular expression */
    Patterns mine, not_mine;
    const Progress *progress;
    uint32_t focus_count;
    Rule *by_function;
    bool *known;
};

/* The texts that a function goes by. */
typedef struct {
    const char *shown, *short_name, *key, *full, *raw, *module, *file;
} Subject;

static Error *add_pattern(const Rules *rules, Patterns *patterns, const char *text)
{
    Pattern *pattern = NULL;
    if (text) {
        TRY(pattern_new(text, &pattern));
        pattern_watch(pattern, rules->progress);
    }
    vec_push(patterns, pattern);
    return NULL;
}

static Error *compile(Rules *rules, const Shape *shape)
{
    if (shape->steps.count + shape->mine.count + shape->not_mine.count > LIMIT_STEPS)
        return error_usage("a view takes at most %d filters and patterns", LIMIT_STEPS);
    VEC_EACH (step, &shape->steps) {
        TRY(add_pattern(rules, &rules->steps, step->target == TARGET_REGEX ? step->text : NULL));
        rules->focus_count += step->action == STEP_FOCUS;
    }
    if (rules->focus_count > LIMIT_FOCUS_STEPS)
        return error_usage("a view takes at most %d --focus filters", LIMIT_FOCUS_STEPS);
    VEC_EACH (text, &shape->mine)
        TRY(add_pattern(rules, &rules->mine, *text));
    VEC_EACH (text, &shape->not_mine)
        TRY(add_pattern(rules, &rules->not_mine, *text));
    return NULL;
}

Error *rules_new(Analysis *analysis, const Progress *progress, Rules **result)
{
    Rules *rules = NEW(Rules);
    rules->analysis = analysis;
    rules->progress = progress;
    rules->by_function = NEW_ARRAY(Rule, analysis->profile->functions.count);
    rules->known = NEW_ARRAY(bool, analysis->profile->functions.count);
    Error *error = compile(rules, &analysis->shape);
    if (error)
        rules_free(rules);
    else
        *result = rules;
    return error;
}

static void patterns_free(Patterns *patterns)
{
    VEC_EACH (pattern, patterns)
        pattern_free(*pattern);
    vec_free(patterns);
}

void rules_free(Rules *rules)
{
    patterns_free(&rules->steps);
    patterns_free(&rules->mine);
    patterns_free(&rules->not_mine);
    free(rules->by_function);
    free(rules->known);
    free(rules);
}

Error *rules_check(Rules *rules)
{
    const Patterns *const lists[] = {&rules->steps, &rules->mine, &rules->not_mine};
    for (size_t at = 0; at < COUNT_OF(lists); at++)
        VEC_EACH (pattern, lists[at])
            TRY(pattern_check(*pattern));
    return NULL;
}

uint32_t rules_focus_count(const Rules *rules)
{
    return rules->focus_count;
}

/* Generic arguments count only while they are shown: `--hide Vec` is not meant for every function
 * that was instantiated with one. */
static bool name_matches(Pattern *pattern, const Subject *subject)
{
    return pattern_matches(pattern, subject->short_name) ||
           pattern_matches(pattern, subject->key) ||
           (subject->shown != subject->short_name && pattern_matches(pattern, subject->shown));
}

static bool step_matches(const Step *step, Pattern *pattern, const Subject *subject)
{
    if (pattern)
        return name_matches(pattern, subject);
    if (step->target == TARGET_MODULE)
        return strcmp(step->text, subject->module) == 0 ||
               strcmp(step->text, path_base_name(subject->module)) == 0;
    return strcmp(step->text, subject->short_name) == 0 || strcmp(step->text, subject->key) == 0 ||
           strcmp(step->text, subject->full) == 0 || strcmp(step->text, subject->raw) == 0;
}

static bool any_claims(const Patterns *patterns, const Subject *subject)
{
    VEC_EACH (pattern, patterns)
        if (name_matches(*pattern, subject) || pattern_matches(*pattern, subject->file) ||
            pattern_matches(*pattern, subject->module))
            return true;
    return false;
}

static Rule decide(Rules *rules, const Subject *subject, Origin origin)
{
    const Shape *shape = &rules->analysis->shape;
    if (any_claims(&rules->mine, subject))
        origin = ORIGIN_MINE;
    else if (origin == ORIGIN_MINE && any_claims(&rules->not_mine, subject))
        origin = ORIGIN_LIBRARY;

    Rule rule = {.origin = (uint8_t)origin};
    uint32_t focus = 0;
    for (size_t at = 0; at < shape->steps.count; at++) {
        const Step *step = &shape->steps.items[at];
        bool matches = step_matches(step, rules->steps.items[at], subject);
        rules->analysis->cache->steps_used[at] |= matches;
        if (step->action == STEP_FOCUS)
            rule.focuses |= (uint32_t)matches << focus++;
        rule.hidden |= matches && step->action == STEP_HIDE;
        rule.dropped |= matches && step->action == STEP_DROP;
        rule.unfolded |= matches && step->action == STEP_UNFOLD;
    }
    return rule;
}

/* rustc writes a `main` of its own, with no source, that starts the runtime. */
static bool is_rustc_main(const Profile *profile, const Function *function)
{
    if (function->file || strcmp(function->raw, "main") != 0)
        return false;
    EACH_ID (id, &profile->functions)
        if (text_starts_with(profile->functions.items[id].name, "std::rt::lang_start"))
            return true;
    return false;
}

Rule rules_apply(Rules *rules, Id function, LabelId label)
{
    Analysis *analysis = rules->analysis;
    bool is_address = analysis->function_labels[function] != label;
    if (rules->known[function] && !is_address)
        return rules->by_function[function];

    const Profile *profile = analysis->profile;
    const Function *row = &profile->functions.items[function];
    Label *shown = &analysis->labels.items[label];
    Subject subject = {
        .shown = shown->name,
        .short_name = is_address ? shown->name
                                 : analysis_function_name(analysis, function, SHAPE_NAMES_SHORT),
        .key = row->key,
        .full = row->name,
        .raw = row->raw,
        .module = profile->modules.items[row->module].path,
        .file = profile->files.items[row->file].path,
    };
    Rule rule = decide(rules, &subject, is_rustc_main(profile, row) ? ORIGIN_LIBRARY : row->origin);
    shown->origin = rule.origin;
    if (!is_address) {
        rules->by_function[function] = rule;
        rules->known[function] = true;
    }
    return rule;
}
