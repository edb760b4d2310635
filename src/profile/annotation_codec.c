#include "profile/annotation_codec.h"

#include "base/bisect.h"
#include "base/bounds.h"
#include "profile/annotation_blob.h"

void function_code_free(FunctionCode *code)
{
    vec_free(&code->pieces);
    vec_free(&code->scopes);
    vec_free(&code->spans);
    vec_free(&code->targets);
}

/* The last item of a sorted vector that does not start past `wanted`, or NULL. */
#define LAST_UP_TO(vec, wanted)                                                                    \
    __extension__({                                                                                \
        size_t after = BISECT(at, (vec)->count, (vec)->items[at].address <= (wanted));             \
        after ? &(vec)->items[after - 1] : NULL;                                                   \
    })

const CodePiece *function_code_piece(const FunctionCode *code, uint64_t address)
{
    const CodePiece *piece = LAST_UP_TO(&code->pieces, address);
    return piece && address - piece->address < piece->size ? piece : NULL;
}

const CodeSpan *function_code_span(const FunctionCode *code, uint64_t address)
{
    return LAST_UP_TO(&code->spans, address);
}

const char *function_code_target(const FunctionCode *code, uint64_t address)
{
    const CodeTarget *target = LAST_UP_TO(&code->targets, address);
    return target && target->address == address ? target->name : NULL;
}

static void put_place(BlobWriter *writer, SourcePlace place)
{
    blob_put_text(writer, place.file);
    blob_put_number(writer, place.line);
}

static SourcePlace get_place(BlobReader *reader)
{
    const char *file = blob_get_text(reader);
    return (SourcePlace){file, blob_get_below(reader, UINT32_MAX)};
}

/* One column after another: like numbers compress better together. */
static void put_spans(BlobWriter *writer, const FunctionCode *code, uint64_t address)
{
    uint64_t scope = 0, line = 0;
    blob_put_number(writer, code->spans.count);
    VEC_EACH (span, &code->spans)
        blob_put_step(writer, span->address, &address);
    VEC_EACH (span, &code->spans)
        blob_put_step(writer, span->scope, &scope);
    VEC_EACH (span, &code->spans)
        blob_put_text(writer, span->place.file);
    VEC_EACH (span, &code->spans)
        blob_put_step(writer, span->place.line, &line);
}

static void get_spans(BlobReader *reader, FunctionCode *code, uint64_t address)
{
    uint64_t scope = 0, line = 0;
    size_t count = blob_get_count(reader, 4);
    vec_resize(&code->spans, count);
    VEC_EACH (span, &code->spans) {
        span->address = blob_get_step(reader, &address);
        blob_expect(reader, span == code->spans.items || span[-1].address < span->address);
    }
    VEC_EACH (span, &code->spans) {
        span->scope = (uint32_t)blob_get_step(reader, &scope);
        blob_expect(reader, scope < code->scopes.count);
    }
    VEC_EACH (span, &code->spans)
        span->place.file = blob_get_text(reader);
    VEC_EACH (span, &code->spans)
        span->place.line = (uint32_t)blob_get_step(reader, &line);
}

static void put_function(BlobWriter *writer, const FunctionCode *code, uint64_t *address)
{
    blob_put_number(writer, code->excerpt);
    blob_put_number(writer, code->pieces.count);
    VEC_EACH (piece, &code->pieces) {
        blob_put_step(writer, piece->address, address);
        blob_put_number(writer, piece->size);
    }
    blob_put_number(writer, code->scopes.count);
    VEC_EACH (scope, &code->scopes) {
        blob_put_number(writer, (size_t)(scope - code->scopes.items) - scope->parent);
        blob_put_text(writer, scope->name);
        put_place(writer, scope->definition);
        put_place(writer, scope->call);
    }
    put_spans(writer, code, *address);
    uint64_t target_address = *address;
    blob_put_number(writer, code->targets.count);
    VEC_EACH (target, &code->targets) {
        blob_put_step(writer, target->address, &target_address);
        blob_put_text(writer, target->name);
    }
}

static void get_pieces(BlobReader *reader, FunctionCode *code, uint64_t *address, Cursor *bytes)
{
    uint64_t end = 0;
    size_t count = blob_get_count(reader, 2);
    blob_expect(reader, count > 0);
    vec_resize(&code->pieces, count);
    VEC_EACH (piece, &code->pieces) {
        piece->address = blob_get_step(reader, address);
        piece->size = blob_get_below(reader, LIMIT_BLOB_SIZE);
        blob_expect(reader, piece->address >= end && piece->size <= UINT64_MAX - piece->address);
        end = piece->address + piece->size;
        piece->bytes = bytes ? cursor_take(bytes, piece->size) : NULL;
    }
}

static void get_scopes(BlobReader *reader, FunctionCode *code)
{
    AUTO_VEC U32Vec depths = {0};
    size_t count = blob_get_count(reader, 6);
    blob_expect(reader, count > 0);
    vec_resize(&code->scopes, count);
    vec_resize(&depths, count);
    for (uint32_t at = 0; at < count; at++) {
        CodeScope *scope = &code->scopes.items[at];
        scope->parent = at - blob_get_below(reader, at + 1);
        depths.items[at] = depths.items[scope->parent] + 1;
        blob_expect(reader, (!at || scope->parent < at) && depths.items[at] <= LIMIT_INLINE_DEPTH);
        scope->name = blob_get_text(reader);
        scope->definition = get_place(reader);
        scope->call = get_place(reader);
    }
}

static FunctionCode get_function(BlobReader *reader, uint64_t *address, Cursor *bytes)
{
    FunctionCode code = {.excerpt = blob_get_below(reader, 2)};
    get_pieces(reader, &code, address, bytes);
    get_scopes(reader, &code);
    get_spans(reader, &code, *address);
    uint64_t target_address = *address;
    size_t count = blob_get_count(reader, 2);
    vec_resize(&code.targets, count);
    VEC_EACH (target, &code.targets) {
        target->address = blob_get_step(reader, &target_address);
        target->name = blob_get_text(reader);
    }
    return code;
}

CodeBundle code_bundle_pack(const FunctionCode *functions, size_t count, bool with_code)
{
    CodeBundle bundle = {.low = UINT64_MAX};
    AUTO_BUFFER Buffer bytes = {0};
    BlobWriter writer = {0};
    uint64_t address = 0;
    blob_put_number(&writer, count);
    for (size_t at = 0; at < count; at++) {
        put_function(&writer, &functions[at], &address);
        VEC_EACH (piece, &functions[at].pieces) {
            bundle.low = MIN(bundle.low, piece->address);
            bundle.high = MAX(bundle.high, piece->address + piece->size);
            if (with_code)
                buffer_append(&bytes, piece->bytes, piece->size);
        }
    }
    bundle.map = blob_finish(&writer);
    if (bytes.length)
        bundle.code = blob_deflate(bytes.data, bytes.length);
    return bundle;
}

bool code_bundle_unpack(const CodeBundle *bundle, Arena *arena, FunctionCodeVec *functions)
{
    Blob code = {0};
    if (bundle->code.size && !blob_inflate(bundle->code, arena, &code))
        return false;
    Cursor bytes = cursor_over(code.bytes, code.size, false);
    BlobReader reader = blob_open(bundle->map, arena);
    size_t first = functions->count;
    uint64_t address = 0;
    for (size_t left = blob_get_count(&reader, 13); left && !reader.cursor.overrun; left--)
        vec_push(functions, get_function(&reader, &address, code.size ? &bytes : NULL));
    if (blob_close(&reader) && !bytes.overrun)
        return true;
    while (functions->count > first)
        function_code_free(&functions->items[--functions->count]);
    return false;
}

Blob source_lines_pack(const SourceLineVec *lines)
{
    BlobWriter writer = {0};
    uint64_t number = 0;
    blob_put_number(&writer, lines->count);
    VEC_EACH (line, lines) {
        blob_put_step(&writer, line->number, &number);
        blob_put_text(&writer, line->text);
    }
    return blob_finish(&writer);
}

bool source_lines_unpack(Blob blob, Arena *arena, SourceLineVec *lines)
{
    BlobReader reader = blob_open(blob, arena);
    uint64_t number = 0;
    for (size_t left = blob_get_count(&reader, 2); left && !reader.cursor.overrun; left--) {
        SourceLine line = {.number = (uint32_t)blob_get_step(&reader, &number)};
        line.text = blob_get_text(&reader);
        vec_push(lines, line);
    }
    return blob_close(&reader);
}

Blob type_fields_pack(const TypeFieldVec *fields)
{
    BlobWriter writer = {0};
    uint64_t offset = 0;
    blob_put_number(&writer, fields->count);
    VEC_EACH (field, fields) {
        blob_put_text(&writer, field->name);
        blob_put_text(&writer, field->type);
        blob_put_step(&writer, field->offset, &offset);
        blob_put_number(&writer, field->size);
        blob_put_number(&writer, field->depth);
        blob_put_number(&writer, field->bits);
    }
    return blob_finish(&writer);
}

bool type_fields_unpack(Blob blob, Arena *arena, TypeFieldVec *fields)
{
    BlobReader reader = blob_open(blob, arena);
    uint64_t offset = 0;
    uint32_t deepest = 0;
    for (size_t left = blob_get_count(&reader, 6); left && !reader.cursor.overrun; left--) {
        TypeField field = {.name = blob_get_text(&reader)};
        field.type = blob_get_text(&reader);
        field.offset = blob_get_step(&reader, &offset);
        field.size = blob_get_number(&reader);
        field.depth = blob_get_below(&reader, MIN(deepest + 1, LIMIT_FIELD_DEPTH));
        field.bits = blob_get_below(&reader, UINT32_MAX);
        blob_expect(&reader, field.offset <= INT64_MAX && field.size <= INT64_MAX);
        deepest = field.depth + 1;
        vec_push(fields, field);
    }
    return blob_close(&reader);
}
