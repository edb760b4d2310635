#include "text/scribe.h"

#include "base/bounds.h"
#include "names/origin.h"

#include <inttypes.h>

const char *scribe_text(Scribe *scribe, Span text)
{
    if (span_is_empty(text))
        return "";
    size_t length = MIN(span_length(text), (size_t)LIMIT_NAME_LENGTH);
    return profile_text_n(scribe_profile(scribe), text.start, length, TEXT_ONE_LINE);
}

Id *scribe_slot(Scribe *scribe, RowIndex *index, uint32_t first, uint32_t second, Span text)
{
    uint64_t numbers = map_pair(first, second);
    buffer_truncate(&scribe->key, 0);
    buffer_append(&scribe->key, &numbers, sizeof numbers);
    if (!span_is_empty(text))
        buffer_append(&scribe->key, text.start, span_length(text));
    return row_index_slot(index, scribe->key.data, scribe->key.length);
}

Id scribe_module(Scribe *scribe, Span path, ModuleKind kind)
{
    Id *id = scribe_slot(scribe, &scribe->modules, kind, 0, path);
    if (!*id) {
        Module module = {.path = scribe_text(scribe, path),
                         .build_id = "",
                         .symbol_source = "",
                         .advice = "",
                         .kind = kind,
                         .addressing = ADDRESSING_ABSOLUTE};
        *id = table_add(&scribe_profile(scribe)->modules, module);
    }
    return *id;
}

static Id add_function(Scribe *scribe, Id module_id, const char *raw, FunctionKind kind)
{
    Module *module = module_id ? &scribe_profile(scribe)->modules.items[module_id] : NULL;
    Function function = {.module = module_id, .raw = raw, .kind = kind};
    if (kind == FUNCTION_NAMED) {
        names_describe(&scribe->names, raw, NULL);
        function.name = buffer_text(&scribe->names.name);
        function.key = buffer_text(&scribe->names.key);
    }
    if (kind != FUNCTION_MARKER)
        function.origin = names_origin(module, NULL, function.name);
    if (kind == FUNCTION_NAMED && module) {
        module->symbols = SYMBOLS_NAMES;
        module->symbol_source = "the text";
    }
    return builder_function(scribe->builder, &function);
}

Id scribe_function(Scribe *scribe, Id module, Span name, FunctionKind kind)
{
    Id *id = scribe_slot(scribe, &scribe->functions, module, kind, name);
    /* The key ends with the name and a NUL. */
    if (!*id)
        *id = add_function(scribe, module,
                           scribe->key.data + scribe->key.length - span_length(name), kind);
    return *id;
}

static Error *past_limit(const Scribe *scribe, int limit, const char *unit)
{
    return error_new("line %" PRIu64 " passes the limit of %s %s", scribe->lines->number,
                     text_count(limit).text, unit);
}

Error *scribe_check_name(const Scribe *scribe, Span name)
{
    if (span_length(name) > LIMIT_NAME_LENGTH)
        return past_limit(scribe, LIMIT_NAME_LENGTH, "bytes in a name");
    return NULL;
}

Error *scribe_check_depths(const Scribe *scribe, size_t frames, size_t inlined_frames)
{
    if (frames > LIMIT_STACK_DEPTH)
        return past_limit(scribe, LIMIT_STACK_DEPTH, "frames in a stack");
    if (inlined_frames >= LIMIT_INLINE_DEPTH)
        return past_limit(scribe, LIMIT_INLINE_DEPTH, "frames in an inline chain");
    return NULL;
}

Error *scribe_count(Scribe *scribe, StackTotal amount, Id *total)
{
    const Profile *profile = scribe_profile(scribe);
    if (MAX(profile->stacks.count, profile->frames.count) > LIMIT_TABLE_ROWS ||
        MAX(profile->totals.count, profile->inferred.count) > LIMIT_TABLE_ROWS)
        return past_limit(scribe, LIMIT_TABLE_ROWS, "distinct stacks");
    *total = builder_count(scribe->builder, amount);
    if (!*total)
        return error_new("the counts up to line %" PRIu64 " do not fit in 63 bits; scale them down",
                         scribe->lines->number);
    return NULL;
}

void scribe_skip_line(Scribe *scribe)
{
    if (scribe->skipped_lines++ == 0)
        scribe->first_skipped_line = scribe->lines->number;
}

void scribe_warn(Scribe *scribe)
{
    Profile *profile = scribe_profile(scribe);
    scribe_recording(scribe)->skipped_records = scribe->skipped_lines;
    if (scribe->skipped_lines)
        profile_warn(profile, scribe->recording, WARNING_DISTORTS, "lines skipped",
                     "skipped %s line%s that could not be understood, starting at line %" PRIu64,
                     text_count(scribe->skipped_lines).text, scribe->skipped_lines == 1 ? "" : "s",
                     scribe->first_skipped_line);
    if (scribe->lines->is_cut)
        profile_warn(profile, scribe->recording, WARNING_DISTORTS, "cut off",
                     "the text is cut off near line %" PRIu64 "; copy it again for the rest",
                     scribe->lines->number);
}

void scribe_free(Scribe *scribe)
{
    row_index_free(&scribe->modules);
    row_index_free(&scribe->functions);
    buffer_free(&scribe->key);
    function_names_free(&scribe->names);
}
