#include "import/unwind/signal.h"
#include "tests/support/unit.h"

#include <endian.h>

/* DWARF's numbers, from the System V ABI. */
enum {
    X86_64_FRAME_POINTER = 6,
    X86_64_STACK_POINTER = 7,
};

enum {
    STACK = 0x7000,
    PERF_BP = 6,
    PERF_SP = 7,
    PERF_IP = 8
};

static uint64_t dump[64];

static Unwinder start(Architecture architecture, uint64_t mask, const uint64_t *registers,
                      size_t dumped_words)
{
    Unwinder unwinder;
    assert_true(unwind_start(&unwinder, architecture_info(architecture), mask,
                             (const uint8_t *)registers,
                             __builtin_popcountll(mask) * sizeof *registers, (const uint8_t *)dump,
                             dumped_words * sizeof *dump));
    return unwinder;
}

static Unwinder start_x86(uint64_t frame_pointer, uint64_t address, size_t dumped_words)
{
    uint64_t registers[] = {htole64(frame_pointer), htole64(STACK), htole64(address)};
    return start(ARCHITECTURE_X86_64, 1 << PERF_BP | 1 << PERF_SP | 1 << PERF_IP, registers,
                 dumped_words);
}

static CfiRow x86_row(int32_t frame_size, const CfiRule *saved)
{
    return (CfiRow){
        .cfa = {.kind = CFI_REGISTER, .base = X86_64_STACK_POINTER, .offset = frame_size},
        .return_address = {.kind = CFI_AT_CFA, .offset = -8},
        .saved = saved,
        .saved_count = saved != NULL};
}

static const CfiRule pushed_frame_pointer = {
    .kind = CFI_AT_CFA, .target = X86_64_FRAME_POINTER, .offset = -16};

TEST(a_step_restores_the_callers_registers)
{
    dump[0] = htole64(0x7100);
    dump[1] = htole64(0x401234);
    Unwinder unwinder = start_x86(1, 0x400000, 2);
    CfiRow row = x86_row(16, &pushed_frame_pointer);
    assert_int_equal(unwind_by_row(&unwinder, &row), UNWIND_STEPPED);
    assert_int_equal(unwinder.address, 0x401234);
    assert_false(unwinder.interrupted);
    assert_int_equal(unwinder.registers.values[X86_64_STACK_POINTER], STACK + 16);
    assert_int_equal(unwinder.registers.values[X86_64_FRAME_POINTER], 0x7100);
}

TEST(a_register_popped_in_an_epilogue_keeps_its_value)
{
    dump[0] = htole64(0x401234);
    dump[3] = htole64(0x405678);
    Unwinder unwinder = start_x86(STACK + 16, 0x400000, 4);
    CfiRow row = x86_row(8, &pushed_frame_pointer);
    assert_int_equal(unwind_by_row(&unwinder, &row), UNWIND_STEPPED);
    assert_int_equal(unwind_by_frame_pointer(&unwinder), UNWIND_STEPPED);
    assert_int_equal(unwinder.address, 0x405678);
}

TEST(a_frame_beyond_the_dump_says_how_much_it_needs)
{
    Unwinder unwinder = start_x86(0, 0x400000, 4);
    CfiRow row = x86_row(32768, NULL);
    assert_int_equal(unwind_by_row(&unwinder, &row), UNWIND_OUT_OF_BYTES);
    assert_int_equal(unwinder.needed, 32768);
    assert_int_equal(unwind_by_frame_pointer(&unwinder), UNWIND_BROKEN);
}

/* ld's rule for a PLT entry: the CFA is 8 further once the entry's 11th byte is reached. */
TEST(a_plt_expression_follows_the_push)
{
    static const CfiOperation plt[] = {{8, 0, 0x77}, {0, 0, 0x80}, {0, 0, 0x3f},
                                       {0, 0, 0x1a}, {0, 0, 0x3b}, {0, 0, 0x2a},
                                       {0, 0, 0x33}, {0, 0, 0x24}, {0, 0, 0x22}};
    CfiRow row = x86_row(0, NULL);
    row.cfa =
        (CfiRule){.kind = CFI_EXPRESSION, .operation_count = COUNT_OF(plt), .operations = plt};
    dump[0] = htole64(0x111);
    dump[1] = htole64(0x222);
    for (uint64_t offset = 0; offset < 16; offset++) {
        Unwinder unwinder = start_x86(0, 0x401020 + offset, 2);
        assert_int_equal(unwind_by_row(&unwinder, &row), UNWIND_STEPPED);
        assert_int_equal(unwinder.address, offset < 11 ? 0x111 : 0x222);
    }
}

/* The offsets are those of struct rt_sigframe in the kernel's arch/arm64/kernel/signal.c. */
TEST(an_aarch64_signal_frame_yields_the_interrupted_instruction)
{
    static uint64_t frame[80];
    frame[0x138 / 8 + 30] = htole64(0x00a5000000400abc); /* signed by pointer authentication */
    frame[0x230 / 8] = htole64(STACK + 0x2000);
    frame[0x238 / 8] = htole64(0x400500);
    uint64_t registers[] = {htole64(STACK), htole64(0xffff0000)};
    Unwinder unwinder = start(ARCHITECTURE_AARCH64, 3ULL << 31, registers, 0);
    unwinder.dump = (const uint8_t *)frame;
    unwinder.dump_size = sizeof frame;
    assert_int_equal(unwind_signal_frame(&unwinder), UNWIND_STEPPED);
    assert_int_equal(unwinder.address, 0x400500);
    assert_true(unwinder.interrupted);
    assert_int_equal(unwind_frameless(&unwinder), UNWIND_STEPPED);
    assert_int_equal(unwinder.address, 0x400abc);
    assert_int_equal(unwind_frameless(&unwinder), UNWIND_BROKEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_restores_the_callers_registers),
        cmocka_unit_test(a_register_popped_in_an_epilogue_keeps_its_value),
        cmocka_unit_test(a_frame_beyond_the_dump_says_how_much_it_needs),
        cmocka_unit_test(a_plt_expression_follows_the_push),
        cmocka_unit_test(an_aarch64_signal_frame_yields_the_interrupted_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
