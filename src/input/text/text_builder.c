#include "input/text/text_builder.h"

#include "base/bounds.h"
#include "names/origin.h"

#include <inttypes.h>

const char *text_builder_text(TextBuilder *text_builder, Span text)
{
    if (span_is_empty(text))
        return "";
    size_t length = MIN(span_length(text), (size_t)LIMIT_NAME_LENGTH);
    return profile_text_n(text_builder_profile(text_builder), text.start, length, TEXT_ONE_LINE);
}

Id *text_builder_slot(TextBuilder *text_builder, RowIndex *index, uint32_t first, uint32_t second,
                      Span text)
{
    uint64_t numbers = map_pair(first, second);
    buffer_truncate(&text_builder->key, 0);
    buffer_append(&text_builder->key, &numbers, sizeof numbers);
    if (!span_is_empty(text))
        buffer_append(&text_builder->key, text.start, span_length(text));
    return row_index_slot(index, text_builder->key.data, text_builder->key.length);
}

Id text_builder_module(TextBuilder *text_builder, Span path, ModuleKind kind)
{
    Id *id = text_builder_slot(text_builder, &text_builder->modules, kind, 0, path);
    if (!*id) {
        Module module = {.path = text_builder_text(text_builder, path),
                         .build_id = "",
                         .symbol_source = "",
                         .advice = "",
                         .kind = kind,
                         .addressing = ADDRESSING_ABSOLUTE};
        *id = table_add(&text_builder_profile(text_builder)->modules, module);
    }
    return *id;
}

static Id add_function(TextBuilder *text_builder, Id module_id, const char *raw, FunctionKind kind)
{
    Module *module =
        module_id ? &text_builder_profile(text_builder)->modules.items[module_id] : NULL;
    Function function = {.module = module_id, .raw = raw, .kind = kind};
    if (kind == FUNCTION_NAMED) {
        names_describe(&text_builder->names, raw, NULL);
        function.name = buffer_text(&text_builder->names.name);
        function.key = buffer_text(&text_builder->names.key);
    }
    if (kind != FUNCTION_MARKER)
        function.origin = names_origin(module, NULL, function.name);
    if (kind == FUNCTION_NAMED && module) {
        module->symbols = SYMBOLS_NAMES;
        module->symbol_source = "the text";
    }
    return builder_function(text_builder->builder, &function);
}

Id text_builder_function(TextBuilder *text_builder, Id module, Span name, FunctionKind kind)
{
    Id *id = text_builder_slot(text_builder, &text_builder->functions, module, kind, name);
    /* The key ends with the name and a NUL. */
    if (!*id)
        *id = add_function(text_builder, module,
                           text_builder->key.data + text_builder->key.length - span_length(name),
                           kind);
    return *id;
}

static Error *past_limit(const TextBuilder *text_builder, int limit, const char *unit)
{
    return error_new("line %" PRIu64 " passes the limit of %s %s", text_builder->lines->number,
                     text_count(limit).text, unit);
}

Error *text_builder_check_name(const TextBuilder *text_builder, Span name)
{
    if (span_length(name) > LIMIT_NAME_LENGTH)
        return past_limit(text_builder, LIMIT_NAME_LENGTH, "bytes in a name");
    return NULL;
}

Error *text_builder_check_depths(const TextBuilder *text_builder, size_t frames,
                                 size_t inlined_frames)
{
    if (frames > LIMIT_STACK_DEPTH)
        return past_limit(text_builder, LIMIT_STACK_DEPTH, "frames in a stack");
    if (inlined_frames >= LIMIT_INLINE_DEPTH)
        return past_limit(text_builder, LIMIT_INLINE_DEPTH, "frames in an inline chain");
    return NULL;
}

Error *text_builder_count(TextBuilder *text_builder, StackTotal amount, Id *total)
{
    const Profile *profile = text_builder_profile(text_builder);
    if (MAX(profile->stacks.count, profile->frames.count) > LIMIT_TABLE_ROWS ||
        MAX(profile->totals.count, profile->inferred.count) > LIMIT_TABLE_ROWS)
        return past_limit(text_builder, LIMIT_TABLE_ROWS, "distinct stacks");
    *total = builder_count(text_builder->builder, amount);
    if (!*total)
        return error_new("the counts up to line %" PRIu64 " do not fit in 63 bits; scale them down",
                         text_builder->lines->number);
    return NULL;
}

void text_builder_skip_line(TextBuilder *text_builder)
{
    if (text_builder->skipped_lines++ == 0)
        text_builder->first_skipped_line = text_builder->lines->number;
}

void text_builder_warn(TextBuilder *text_builder)
{
    Profile *profile = text_builder_profile(text_builder);
    text_builder_recording(text_builder)->skipped_records = text_builder->skipped_lines;
    if (text_builder->skipped_lines)
        profile_warn(profile, text_builder->recording, WARNING_DISTORTS, "lines skipped",
                     "skipped %s line%s that could not be understood, starting at line %" PRIu64,
                     text_count(text_builder->skipped_lines).text,
                     text_builder->skipped_lines == 1 ? "" : "s", text_builder->first_skipped_line);
    if (text_builder->lines->is_cut)
        profile_warn(profile, text_builder->recording, WARNING_DISTORTS, "cut off",
                     "the text is cut off near line %" PRIu64 "; copy it again for the rest",
                     text_builder->lines->number);
}

void text_builder_free(TextBuilder *text_builder)
{
    row_index_free(&text_builder->modules);
    row_index_free(&text_builder->functions);
    buffer_free(&text_builder->key);
    function_names_free(&text_builder->names);
}
