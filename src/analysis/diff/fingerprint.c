#include "analysis/diff/fingerprint.h"

#include "arch/instruction.h"
#include "base/memory.h"
#include "names/brackets.h"

enum {
    MOST_LINES = 200,
    LONGEST_TYPE_PARAMETER = 2,
    LONGEST_KEY = 512, /* searched for each word */
};

static uint64_t hash_more(uint64_t hash, const void *bytes, size_t length)
{
    return hash_mix(hash ^ hash_bytes(bytes, length)) | 1;
}

static bool has_word(Span text, Span word)
{
    while (text.start < text.end) {
        const char *end = is_word_byte(*text.start) ? span_word_end(text) : text.start + 1;
        if (span_equal((Span){text.start, end}, word))
            return true;
        text.start = end;
    }
    return false;
}

typedef struct {
    uint64_t hash;
    int depth; /* in braces */
    bool has_opened;
} Reading;

static void read_line(Reading *reading, Span line, Span key)
{
    while (line.start < line.end && !span_starts(line, "//")) {
        char first = *line.start;
        Span token = {line.start, is_word_byte(first) ? span_word_end(line) : line.start + 1};
        bool may_be_renamed = is_word_byte(first) && !is_digit(first) &&
                              ((is_upper(first) && span_length(token) <= LONGEST_TYPE_PARAMETER) ||
                               has_word(key, token));
        if (first != ' ' && !may_be_renamed)
            reading->hash = hash_more(reading->hash, token.start, span_length(token));
        reading->depth += (first == '{') - (first == '}');
        reading->has_opened |= first == '{';
        line.start = token.end;
    }
}

uint64_t fingerprint_source(CodeStore *store, const Profile *profile, Id function,
                            bool first_line_only)
{
    const Function *row = &profile->functions.items[function];
    const SourceExcerpt *source =
        row->line ? code_store_source(store, row->module, profile->files.items[row->file].path)
                  : NULL;
    if (!source || source->state == SOURCE_NEWER || source->state == SOURCE_DIFFERS)
        return 0;
    Span key = {row->key, row->key + strnlen(row->key, LONGEST_KEY)};
    bool needs_braces = !text_ends_with(row->key, "}"); /* a closure may be a bare expression */
    Reading reading = {0};
    size_t first = source_excerpt_search(source, row->line);
    for (size_t at = first; at < MIN(source->lines.count, first + MOST_LINES); at++) {
        const SourceLine *line = &source->lines.items[at];
        if (line->number - row->line != at - first)
            break;
        read_line(&reading, span_of(line->text), key);
        if (first_line_only || (reading.depth <= 0 && (reading.has_opened || !needs_braces)))
            break;
    }
    return reading.hash;
}

/* By scope: whether it is the function, or is inlined into it. The caller frees. */
static bool *scopes_within(const FunctionCode *code, const char *raw)
{
    bool *is_within = NEW_ARRAY(bool, code->scopes.count);
    for (size_t at = 0; at < code->scopes.count; at++)
        is_within[at] = is_within[code->scopes.items[at].parent] ||
                        strcmp(code->scopes.items[at].name, raw) == 0;
    return is_within;
}

static bool names_an_address(const Instruction *instruction)
{
    const Operand *memory = instruction_memory(instruction);
    return instruction->direct || instruction->operation == OPERATION_ADRP ||
           (memory && memory->base == REGISTER_NONE);
}

uint64_t fingerprint_code(CodeStore *store, const Profile *profile, Id function, Id location,
                          size_t least)
{
    const Location *place = &profile->locations.items[location];
    const FunctionCode *code = code_store_function(
        store, place->module, place->address - (place->kind == LOCATION_RETURN));
    if (!code || code->excerpt || !code->pieces.items->bytes)
        return 0;
    Decoder *decoder = decoder_new(profile->modules.items[place->module].architecture);
    if (!decoder)
        return 0;
    AUTO_FREE bool *is_within = scopes_within(code, profile->functions.items[function].raw);
    uint64_t hash = 0;
    size_t count = 0;
    VEC_EACH (piece, &code->pieces) {
        Instruction instruction;
        for (uint32_t done = 0; done < piece->size; done += instruction.length) {
            const CodeSpan *span = function_code_span(code, piece->address + done);
            decoder_decode(decoder, piece->bytes + done, piece->size - done, piece->address + done,
                           &instruction);
            if (!is_within[span ? span->scope : 0] || instruction.operation == OPERATION_NOP)
                continue;
            hash = names_an_address(&instruction)
                       ? hash_more(hash, &instruction.flow, sizeof instruction.flow)
                       : hash_more(hash, piece->bytes + done,
                                   MIN(instruction.length, piece->size - done));
            count++;
        }
    }
    decoder_free(decoder);
    return count >= least ? hash : 0;
}
