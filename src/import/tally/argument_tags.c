#include "import/tally/argument_tags.h"

#include "base/memory.h"
#include "base/span.h"
#include "input/records/bounds.h"

static bool counts_bytes(const char *event, const TracepointField *field)
{
    static const char exit_prefix[] = "sys_exit_";
    static const char transfers[] = "read write pread64 pwrite64 readv writev preadv pwritev "
                                    "preadv2 pwritev2 sendto recvfrom sendmsg recvmsg sendfile64 "
                                    "splice copy_file_range getrandom";
    if (text_starts_with(event, exit_prefix))
        return strcmp(field->name, "ret") == 0 &&
               span_among(span_of(event + strlen(exit_prefix)), transfers);
    return strcmp(field->type, "size_t") == 0 || text_starts_with(field->name, "bytes");
}

static const char *unit_of(const char *event, const TracepointField *field)
{
    if (text_starts_with(event, "sched_stat_") && span_among(span_of(field->name), "runtime delay"))
        return "nanoseconds";
    return counts_bytes(event, field) ? "bytes" : NULL;
}

/* The kernel declares many addresses as `unsigned long`. */
static TagKind kind_of(const TracepointField *field)
{
    if (field->form >= FIELD_STRING)
        return TAG_TEXT;
    bool is_named_so = text_ends_with(field->name, "addr") || text_ends_with(field->name, "_ip") ||
                       span_among(span_of(field->name), "address ip call_site ptr brk pfn");
    return strchr(field->type, '*') || (field->size == 8 && is_named_so) ? TAG_ADDRESS
                                                                         : TAG_INTEGER;
}

/* Newer kernels copy what a system call's pointer `x` leads to into a further field, `__x_val`. */
static Span pointer_behind(const TracepointField *field)
{
    Span name = span_of(field->name);
    bool is_copy = span_length(name) > strlen("___val") && text_starts_with(field->name, "__") &&
                   text_ends_with(field->name, "_val");
    return is_copy ? (Span){name.start + strlen("__"), name.end - strlen("_val")} : (Span){0};
}

static bool is_name(Span argument)
{
    return memmem(argument.start, span_length(argument), "name", 4) ||
           memmem(argument.start, span_length(argument), "path", 4);
}

/* A copied name takes the place of its pointer. Other copies are the program's data, such as what
 * it writes, which has no place in a profile. */
static void resolve_copies(TracepointFields *fields, Profile *profile, const char *event)
{
    size_t kept = 0;
    for (size_t at = 0; at < fields->count; at++) {
        TracepointField field = fields->items[at];
        Span pointer = pointer_behind(&field);
        size_t place = 0;
        while (place < kept && !(pointer.start && span_is(pointer, fields->items[place].name)))
            place++;
        if (place == kept) {
            fields->items[kept++] = field;
        } else if (is_name(pointer)) {
            field.name = fields->items[place].name;
            fields->items[place] = field;
        } else {
            profile_warn(profile, 0, WARNING_NOTICE, "buffers left out",
                         "the contents of %s, which %s records, are left out as private",
                         fields->items[place].name, event);
        }
    }
    fields->count = kept;
}

static void learn(ArgumentTags *arguments, TagBuilder *builder, Id event, const PerfEvent *layout)
{
    arguments->is_known = true;
    const char *name = tracepoints_list_fields(layout, &arguments->fields);
    resolve_copies(&arguments->fields, builder->profile, name);
    VEC_EACH (field, &arguments->fields) {
        AUTO_FREE char *key = field->element < 0
                                  ? string_copy(field->name)
                                  : string_format("%s%d", field->name, field->element);
        TagKind kind = kind_of(field);
        const char *unit = kind == TAG_INTEGER ? unit_of(name, field) : NULL;
        vec_push(&arguments->keys, tag_builder_key(builder, (TagKey){event, key, unit, kind}));
    }
}

TagLists argument_tags_take(ArgumentTags *arguments, TagBuilder *builder, Id event,
                            const PerfSample *sample)
{
    if (!arguments->is_known)
        learn(arguments, builder, event, sample->layout);
    TagValue values[PERF_LIMIT_ARGUMENTS];
    char digits[PERF_LIMIT_ARGUMENTS][2 * PERF_LIMIT_ARGUMENT_BYTES];
    size_t count = 0;
    for (size_t at = 0; at < arguments->fields.count; at++) {
        const TracepointField *field = &arguments->fields.items[at];
        TagValue value = {.key = arguments->keys.items[at]};
        Cursor bytes;
        if (field->form < FIELD_STRING ? !tracepoints_number(field, sample->raw, &value.number)
                                       : !tracepoints_bytes(field, sample->raw, &bytes))
            continue;
        if (field->form == FIELD_STRING) {
            value.text = bytes.left ? (const char *)bytes.at : "";
            value.length = strnlen(value.text, MIN(bytes.left, PERF_LIMIT_ARGUMENT_TEXT));
        } else if (field->form == FIELD_BYTES) {
            value.text = digits[at];
            value.length = 2 * MIN(bytes.left, PERF_LIMIT_ARGUMENT_BYTES);
            for (size_t digit = 0; digit < value.length; digit++)
                digits[at][digit] =
                    "0123456789abcdef"[bytes.at[digit / 2] >> (digit % 2 ? 0 : 4) & 15];
        }
        values[count++] = value;
    }
    return tag_builder_list(builder, values, count);
}

void argument_tags_free(ArgumentTags *arguments)
{
    vec_free(&arguments->fields);
    vec_free(&arguments->keys);
}
