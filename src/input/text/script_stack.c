#include "input/text/script_stack.h"

static ModuleKind kind_of_module(Span path, uint64_t address)
{
    if (span_is(path, "[unknown]"))
        return MODULE_UNMAPPED;
    if (span_starts(path, "[vdso") || span_is(path, "[vsyscall]"))
        return MODULE_VDSO;
    if (address >> 48 == 0xffff || span_starts(path, "[kernel") ||
        span_starts(path, "[guest.kernel") || span_find(path, "/vmlinux") ||
        span_ends(path, ".ko") || span_find(path, ".ko."))
        return MODULE_KERNEL;
    if ((span_find(path, "/perf-") && span_ends(path, ".map")) || span_find(path, "/jitted-") ||
        span_starts(path, "[JIT]"))
        return MODULE_JIT;
    return MODULE_USER;
}

static Error *learn_frame(ScriptStack *stack, const ScriptFrame *frame)
{
    TextBuilder *text_builder = stack->text_builder;
    TRY(text_builder_check_name(text_builder, frame->symbol));
    TRY(text_builder_check_name(text_builder, frame->module));
    PrintedFrame printed = {.address = frame->address, .is_inlined = frame->is_inlined};
    ModuleKind kind = kind_of_module(frame->module, frame->address);
    if (!span_is_empty(frame->module))
        printed.module = text_builder_module(text_builder, frame->module, kind);
    else if (kind == MODULE_KERNEL)
        printed.module = text_builder_module(text_builder, span_of("[kernel]"), kind);
    if (!span_is_empty(frame->symbol) && !span_is(frame->symbol, "[unknown]"))
        printed.symbol =
            interner_add(&stack->symbols, frame->symbol.start, span_length(frame->symbol), NULL);
    vec_push(&stack->known_frames, printed);
    return NULL;
}

Error *script_stack_add(ScriptStack *stack, Span line, bool *is_frame)
{
    uint32_t known = interner_find(&stack->known_lines, line.start, span_length(line));
    ScriptFrame frame;
    *is_frame = known || script_parse_frame(line, &frame);
    if (!*is_frame)
        return NULL;
    if (!known) {
        TRY(learn_frame(stack, &frame));
        known = interner_add(&stack->known_lines, line.start, span_length(line), NULL);
    }
    vec_push(&stack->frames, stack->known_frames.items[known - 1]);
    return text_builder_check_depths(stack->text_builder, stack->frames.count, 0);
}

void script_stack_add_source(ScriptStack *stack, const ScriptSource *source)
{
    PrintedFrame *frame = &vec_last(&stack->frames);
    Buffer *path = &stack->text_builder->key;
    buffer_truncate(path, 0);
    buffer_append(path, source->file.start, span_length(source->file));
    frame->file = builder_file(stack->text_builder->builder, buffer_text(path));
    frame->line = source->line;
    frame->is_inlined |= source->is_inlined;
}

/* Adds the frames of one line to an inline chain. Java's perf maps name a whole chain at once, as
 * "outer->inner". */
static Error *extend_chain(ScriptStack *stack, const PrintedFrame *printed, Id module, Id *chain,
                           size_t *length)
{
    TextBuilder *text_builder = stack->text_builder;
    Span names =
        span_of(printed->symbol ? interner_key(&stack->symbols, printed->symbol) : "[unknown]");
    bool is_java = text_builder_profile(text_builder)->modules.items[module].kind == MODULE_JIT &&
                   span_find(names, "::") && !span_find(names, "operator->");
    do {
        Span name = span_split(&names, is_java ? "->" : "\n");
        FunctionKind kind = printed->symbol ? FUNCTION_NAMED : FUNCTION_UNKNOWN;
        Frame frame = {*chain, text_builder_function(text_builder, module, name, kind),
                       printed->file, printed->line};
        *chain = builder_frame(text_builder->builder, frame);
        TRY(text_builder_check_depths(text_builder, 0, (*length)++));
    } while (!span_is_empty(names));
    return NULL;
}

/* `run` is the lines of one address, innermost first. The last counts as the physical frame even
 * if perf calls it inlined, which it does when DWARF's name differs from the symbol's. */
static Error *locate(ScriptStack *stack, const PrintedFrame *run, size_t count, LocationKind kind,
                     Id *location)
{
    Id *known = row_index_slot(&stack->known_runs[kind], run, count * sizeof *run);
    if (!*known) {
        Location place = {.address = run->address, .module = run[count - 1].module, .kind = kind};
        if (!place.module && !run[count - 1].symbol)
            place.module =
                text_builder_module(stack->text_builder, span_of("[unknown]"), MODULE_UNMAPPED);
        size_t length = 0;
        while (count-- > 0)
            TRY(extend_chain(stack, &run[count], place.module, &place.frame, &length));
        *known = builder_location(stack->text_builder->builder, place);
    }
    *location = *known;
    return NULL;
}

static bool is_kernel(const ScriptStack *stack, const PrintedFrame *frame)
{
    return text_builder_profile(stack->text_builder)->modules.items[frame->module].kind ==
           MODULE_KERNEL;
}

Error *script_stack_finish(ScriptStack *stack, Id *id)
{
    const PrintedFrame *frames = stack->frames.items;
    *id = 0;
    for (size_t end = stack->frames.count, start; end > 0; end = start) {
        start = end - 1;
        while (start > 0 && frames[start - 1].is_inlined &&
               frames[start - 1].address == frames[start].address)
            start--;
        bool was_running = start == 0 || (is_kernel(stack, &frames[start - 1]) &&
                                          !is_kernel(stack, &frames[end - 1]));
        Id location = 0;
        TRY(locate(stack, &frames[start], end - start,
                   was_running ? LOCATION_INSTRUCTION : LOCATION_RETURN, &location));
        *id = builder_stack(stack->text_builder->builder, *id, location);
    }
    stack->frames.count = 0;
    return NULL;
}

void script_stack_free(ScriptStack *stack)
{
    vec_free(&stack->frames);
    vec_free(&stack->known_frames);
    interner_free(&stack->symbols);
    interner_free(&stack->known_lines);
    for (size_t kind = 0; kind < COUNT_OF(stack->known_runs); kind++)
        row_index_free(&stack->known_runs[kind]);
}
