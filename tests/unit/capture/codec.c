#include "base/text.h"
#include "profile/annotation_blob.h"
#include "profile/annotation_codec.h"
#include "tests/support/unit.h"

static CodeBundle pack_example(void)
{
    CodePiece pieces[] = {{0x1000, 3, (const uint8_t *)"abc"},
                          {UINT64_MAX - 9, 2, (const uint8_t *)"de"}};
    CodeScope scopes[] = {{0, "outer", {"a.c", 1}, {"", 0}},
                          {0, "in\033ner", {"b.h", 20}, {"a.c", 3}}};
    CodeSpan spans[] = {{0x1000, 0, {"a.c", 2}}, {0x1001, 1, {"b.h", 21}}};
    CodeTarget targets[] = {{0x20, "callee"}};
    FunctionCode code = {{pieces, 2, 2}, {scopes, 2, 2}, {spans, 2, 2}, {targets, 1, 1}, true};
    return code_bundle_pack(&code, 1, true);
}

static void free_bundle(CodeBundle *bundle)
{
    free((void *)bundle->map.bytes);
    free((void *)bundle->code.bytes);
}

static void free_functions(FunctionCodeVec *functions)
{
    VEC_EACH (code, functions)
        function_code_free(code);
    vec_free(functions);
}

TEST(a_bundle_comes_back_with_safe_text)
{
    SCOPED(free_bundle) CodeBundle bundle = pack_example();
    SCOPED(arena_free) Arena arena = {0};
    SCOPED(free_functions) FunctionCodeVec functions = {0};
    assert_true(code_bundle_unpack(&bundle, &arena, &functions));
    const FunctionCode *code = functions.items;
    assert_true(functions.count == 1 && code->excerpt);
    assert_memory_equal(function_code_piece(code, UINT64_MAX - 8)->bytes, "de", 2);
    assert_null(function_code_piece(code, 0x1003));
    const CodeSpan *span = function_code_span(code, 0x1002);
    assert_int_equal(span->place.line, 21);
    assert_string_equal(code->scopes.items[span->scope].name, "in\\x1bner");
    assert_string_equal(function_code_target(code, 0x20), "callee");
}

static void expect_sound(const FunctionCode *code)
{
    assert_true(code->pieces.count && code->scopes.count);
    for (size_t at = 1; at < code->scopes.count; at++) {
        const CodeScope *scope = &code->scopes.items[at];
        assert_true(scope->parent < at &&
                    text_is_safe(scope->name, strlen(scope->name), TEXT_ONE_LINE));
    }
    VEC_EACH (span, &code->spans)
        assert_true(span->scope < code->scopes.count);
    VEC_EACH (piece, &code->pieces)
        assert_true(piece->size <= 5);
}

/* The damage goes inside the compression, so that the checks behind it are reached. */
TEST(damage_is_refused_or_harmless)
{
    SCOPED(free_bundle) CodeBundle bundle = pack_example();
    uint64_t seed = 1;
    unsigned refused = 0;
    for (int round = 0; round < 1000; round++) {
        SCOPED(arena_free) Arena arena = {0};
        Blob plain;
        assert_true(blob_inflate(bundle.map, &arena, &plain));
        ((uint8_t *)plain.bytes)[unit_random(&seed, plain.size)] =
            (uint8_t)unit_random(&seed, round % 2 ? 4 : 256);
        CodeBundle damaged = {.map = blob_deflate(plain.bytes, plain.size), .code = bundle.code};
        SCOPED(free_functions) FunctionCodeVec functions = {0};
        refused += !code_bundle_unpack(&damaged, &arena, &functions);
        VEC_EACH (code, &functions)
            expect_sound(code);
        AUTO_VEC TypeFieldVec fields = {0};
        if (type_fields_unpack(damaged.map, &arena, &fields))
            VEC_EACH (field, &fields)
                assert_true(field->depth < LIMIT_FIELD_DEPTH);
        free((void *)damaged.map.bytes);
    }
    assert_in_range(refused, 100, 999);
}

TEST(a_claim_of_great_size_allocates_nothing)
{
    Arena arena = {0};
    Blob plain;
    assert_false(blob_inflate((Blob){(const uint8_t *)"\xff\xff\xff\x0f\x03", 5}, &arena, &plain));
    assert_null(arena.blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundle_comes_back_with_safe_text),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test(a_claim_of_great_size_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
