#include "import/capture/spans.h"

#include "base/map.h"

static SourcePlace place_of(const char *file, uint32_t line)
{
    return (SourcePlace){file ? file : "", file ? line : 0};
}

/* Scopes nest no deeper than LIMIT_INLINE_DEPTH. */
static uint32_t number_scope(FunctionCode *code, Map *numbers, const InlineScope *scope)
{
    if (!scope)
        return 0;
    const Definition *definition = scope->definition;
    if (!scope->outer) {
        code->scopes.items[0].definition = place_of(definition->file, definition->line);
        return 0;
    }
    uint32_t number = map_get(numbers, (uintptr_t)scope);
    if (!number) {
        uint32_t parent = number_scope(code, numbers, scope->outer);
        number = (uint32_t)code->scopes.count;
        vec_push(&code->scopes,
                 (CodeScope){parent, definition->raw, place_of(definition->file, definition->line),
                             place_of(scope->call_file, scope->call_line)});
        map_put(numbers, (uintptr_t)scope, number);
    }
    return number;
}

void spans_from_places(FunctionCode *code, const CodePlace *places, size_t count)
{
    Map numbers = {0};
    for (const CodePlace *place = places; place < places + count; place++)
        if (place == places || place->scope != place[-1].scope || place->line != place[-1].line ||
            place->file != place[-1].file)
            vec_push(&code->spans,
                     (CodeSpan){place->address, number_scope(code, &numbers, place->scope),
                                place_of(place->file, place->line)});
    map_free(&numbers);
}
