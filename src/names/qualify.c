#include "names/qualify.h"

#include "base/memory.h"
#include "names/describe.h"
#include "names/parse.h"

typedef struct {
    Span path; /* up to the closure's own part */
    bool is_ambiguous;
} Answer;

static bool parse_bare_closure(const Function *function, ParsedName *name)
{
    return function->name[0] == '{' && name_parse(span_of(function->name), name) &&
           name->count == 1 && part_kind_is_closure(name->parts[0].kind);
}

/* A closure's type has the kind, the ordinal and the generic arguments of its body. */
static void match_argument(Span argument, const NamePart *closure, Answer *answer)
{
    while (span_take(&argument, " ") || span_take(&argument, "&") || span_take(&argument, "mut "))
        continue;
    ParsedName type;
    if (!name_parse(argument, &type) || type.count == 1)
        return;
    const NamePart *last = &type.parts[type.count - 1];
    if (last->kind != closure->kind || last->ordinal != closure->ordinal ||
        !span_equal(last->arguments, closure->arguments))
        return;
    Span path = {argument.start, last->word.start};
    answer->is_ambiguous |= answer->path.start && !span_equal(answer->path, path);
    answer->path = path;
}

static void ask_caller(const Function *caller, const NamePart *closure, Answer *answer)
{
    ParsedName name;
    if (!name_parse(span_of(caller->name), &name))
        return;
    Span rest = span_inside(name.parts[name.count - 1].arguments);
    while (span_length(rest)) {
        const char *comma = span_find_outside(rest, ",");
        match_argument((Span){rest.start, comma ? comma : rest.end}, closure, answer);
        rest.start = comma ? comma + 1 : rest.end;
    }
}

static void rename_closure(Profile *profile, Function *function, Span path)
{
    AUTO_BUFFER Buffer qualified = {0};
    span_append(&qualified, path);
    buffer_add(&qualified, function->name);
    SCOPED(function_names_free) FunctionNames names = {0};
    names_describe(&names, function->name, qualified.data);
    function->name = profile_text(profile, buffer_text(&names.name));
    function->key = profile_text(profile, buffer_text(&names.key));
}

void names_qualify_closures(Profile *profile)
{
    Function *functions = profile->functions.items;
    AUTO_FREE Answer *answers = NEW_ARRAY(Answer, profile->functions.count);
    EACH_ID (id, &profile->frames) {
        const Frame *frame = &profile->frames.items[id];
        ParsedName closure;
        if (frame->caller && parse_bare_closure(&functions[frame->function], &closure))
            ask_caller(&functions[profile->frames.items[frame->caller].function], closure.parts,
                       &answers[frame->function]);
    }
    EACH_ID (id, &profile->functions)
        if (answers[id].path.start && !answers[id].is_ambiguous)
            rename_closure(profile, &functions[id], answers[id].path);
}
