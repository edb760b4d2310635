/* The encodings are from the GNU assembler, and the meanings from the architectures' manuals. */
#include "arch/instruction.h"
#include "arch/scan.h"
#include "tests/support/unit.h"

#include <capstone.h>
#include <string.h>

#define X86(bytes) decode(ARCHITECTURE_X86_64, bytes, sizeof(bytes) - 1)

enum {
    ADDRESS = 0x401000,
    RAX = 0,
    RDX = 1,
    RCX = 2,
    RBX = 3,
    RSI = 4,
    RDI = 5,
    RSP = 7,
};

static Instruction decode(Architecture architecture, const void *bytes, size_t size)
{
    Decoder *decoder = decoder_new(architecture);
    Instruction instruction;
    decoder_decode(decoder, bytes, size, ADDRESS, &instruction);
    decoder_free(decoder);
    assert_int_equal(instruction.length, size);
    return instruction;
}

static Instruction arm(uint32_t word)
{
    uint8_t bytes[] = {word & 255, word >> 8 & 255, word >> 16 & 255, (uint8_t)(word >> 24)};
    return decode(ARCHITECTURE_AARCH64, bytes, sizeof bytes);
}

static void assert_access(Instruction instruction, unsigned size, bool read, bool written)
{
    const Operand *memory = instruction_memory(&instruction);
    assert_non_null(memory);
    if (read || written)
        assert_int_equal(memory->size, size);
    assert_int_equal(memory->read, read);
    assert_int_equal(memory->written, written);
}

TEST(arithmetic_on_several_integers_is_told_from_that_on_one)
{
    Arithmetic several = ARITHMETIC_INTEGER_VECTOR;
    assert_int_equal(X86("\x66\x0f\xfe\xc1").arithmetic, several); /* paddd %xmm1,%xmm0 */
    assert_int_equal(X86("\xc5\xfd\xd4\xc1").arithmetic, several); /* vpaddq %ymm1,%ymm0,%ymm0 */
    assert_int_equal(X86("\x66\x0f\xef\xc0").arithmetic, ARITHMETIC_NONE); /* pxor %xmm0,%xmm0 */
    assert_int_equal(arm(0x4ea18400).arithmetic, several);         /* add v0.4s, v0.4s, v1.4s */
    assert_int_equal(arm(0x8b010000).arithmetic, ARITHMETIC_NONE); /* add x0, x0, x1 */
}

TEST(x86_operands_have_dwarf_numbers)
{
    Instruction load = X86("\x44\x8b\x4c\xb7\x18"); /* mov 0x18(%rdi,%rsi,4),%r9d */
    assert_int_equal(load.operation, OPERATION_LOAD);
    assert_int_equal(load.operands[0].reg, 9);
    assert_int_equal(load.operands[0].size, 4);
    assert_int_equal(load.operands[1].base, RDI);
    assert_int_equal(load.operands[1].index, RSI);
    assert_int_equal(load.operands[1].scale, 4);
    assert_int_equal(load.operands[1].value, 0x18);
    assert_int_equal(load.written, 1 << 9);

    Instruction global = X86("\x48\x8b\x1d\xf0\xff\xff\xff"); /* mov -0x10(%rip),%rbx */
    assert_int_equal(global.operands[1].base, REGISTER_NONE);
    assert_int_equal(global.operands[1].value, ADDRESS + 7 - 0x10);
    assert_int_equal(X86("\x64\x48\x8b\x04\x25\x28\0\0\0").operands[1].segment, SEGMENT_FS);
}

TEST(x86_accesses_follow_the_manual)
{
    assert_access(X86("\x0f\x11\x07"), 16, false, true);     /* movups %xmm0,(%rdi) */
    assert_access(X86("\xc5\xfe\x7f\x07"), 32, false, true); /* vmovdqu %ymm0,(%rdi) */
    assert_access(X86("\x85\x07"), 4, true, false);          /* test %eax,(%rdi) */
    assert_access(X86("\x48\x83\x07\x01"), 8, true, true);   /* addq $1,(%rdi) */
    assert_access(X86("\xf0\x0f\xb1\x17"), 4, true, true);   /* lock cmpxchg %edx,(%rdi) */
    assert_access(X86("\x0f\x94\x07"), 1, false, true);      /* sete (%rdi) */
    assert_access(X86("\x48\x8d\x47\x08"), 0, false, false); /* lea 8(%rdi),%rax */
    assert_access(X86("\x0f\x1f\x40\x00"), 0, false, false); /* nopl 0(%rax) */
}

TEST(x86_implicit_writes_count)
{
    assert_int_equal(X86("\x48\xf7\xf1").written, 1 << RAX | 1 << RDX); /* div %rcx */
    assert_int_equal(X86("\x5b").written, 1 << RBX | 1 << RSP);         /* pop %rbx */
    assert_int_equal(X86("\xf0\x0f\xb1\x17").written, 1 << RAX);
    assert_int_equal(X86("\x48\x39\xd8").written, 0);                   /* cmp %rbx,%rax */
    assert_int_equal(X86("\x0f\x28\xc1").written, 0);                   /* movaps %xmm1,%xmm0 */
    assert_int_equal(X86("\x48\x87\xd9").written, 1 << RBX | 1 << RCX); /* xchg %rbx,%rcx */
    Instruction call = X86("\xe8\x10\0\0\0");
    assert_true(call.flow == FLOW_CALL && call.direct && call.target == ADDRESS + 0x15);
    assert_true(call.written & 1 << RDI && !(call.written & 1 << RBX));
}

TEST(instructions_that_capstone_may_lack_keep_their_length)
{
    assert_int_equal(X86("\xc5\xfb\x93\xc0").flow, FLOW_NEXT);                 /* kmovd */
    assert_int_equal(X86("\x62\xf3\x7d\x20\x3f\x47\x01\x00").flow, FLOW_NEXT); /* vpcmpeqb */
    assert_int_equal(X86("\x62\xb2\x76\x20\x26\xc1").flow, FLOW_NEXT);         /* vptestnmb */
    Instruction invalid = X86("\x06");
    assert_false(invalid.known);
    assert_int_equal(invalid.written, UINT32_MAX);
}

TEST(aarch64_addressing)
{
    Instruction pair = arm(0xa9be7bfd); /* stp x29, x30, [sp, #-32]! */
    assert_access(pair, 16, false, true);
    assert_int_equal(pair.operands[2].value, -32);
    assert_int_equal(pair.writeback, -32);
    assert_int_equal(pair.written, 1U << 31);

    Instruction after = arm(0x38401422); /* ldrb w2, [x1], #1 */
    assert_access(after, 1, true, false);
    assert_int_equal(after.operands[1].value, 0);
    assert_int_equal(after.writeback, 1);
    assert_int_equal(after.written, 1 << 1 | 1 << 2);

    Instruction indexed = arm(0xb8a27820); /* ldrsw x0, [x1, x2, lsl #2] */
    assert_access(indexed, 4, true, false);
    assert_true(indexed.operands[1].index == 2 && indexed.operands[1].scale == 4);

    Instruction page = arm(0xb0000010); /* adrp x16, one page on */
    assert_true(page.operation == OPERATION_ADRP && page.operands[1].value == ADDRESS + 4096);
    assert_int_equal(arm(0x91400420).operands[2].value, 4096); /* add x0, x1, #1, lsl #12 */
    assert_int_equal(arm(0xeb01001f).written, 0);              /* cmp x0, x1 */
    assert_int_equal(arm(0x97ffffff).target, ADDRESS - 4);     /* bl */
    assert_int_equal(arm(0xd65f0bff).flow, FLOW_RETURN);       /* retaa */
}

TEST(text_has_both_syntaxes)
{
    Decoder *decoder = decoder_new(ARCHITECTURE_X86_64);
    AUTO_BUFFER Buffer text = {0};
    const uint8_t move[] = {0x48, 0x89, 0xe5}, invalid[] = {0x06};
    assert_int_equal(decoder_text(decoder, SYNTAX_ATT, move, 3, 0, &text), 3);
    buffer_add(&text, "; ");
    decoder_text(decoder, SYNTAX_INTEL, move, 3, 0, &text);
    buffer_add(&text, "; ");
    decoder_text(decoder, SYNTAX_ATT, invalid, 1, 0, &text);
    assert_string_equal(buffer_text(&text), "movq %rsp, %rbp; mov rbp, rsp; .byte 0x06");
    decoder_free(decoder);
    assert_null(decoder_new(ARCHITECTURE_OTHER));
}

/* Random opcodes, in the shapes that compilers emit: at most one prefix, then REX. */
TEST(lengths_agree_with_capstone)
{
    static const char *const starts[] = {"",         "\x48",     "\x66",         "\x0f",
                                         "\x66\x0f", "\xf3\x0f", "\x66\x0f\x38", "\x66\x0f\x3a",
                                         "\xc5",     "\xc4\xe2", "\xc4\xe3",     "\x62\xf1",
                                         "\x62\xf2", "\x62\xf3"};
    csh handle;
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &handle), CS_ERR_OK);
    cs_insn *theirs = cs_malloc(handle);
    uint64_t seed = 1, compared = 0;
    for (int round = 0; round < 50000; round++) {
        uint8_t bytes[16];
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = (uint8_t)unit_random(&seed, 256);
        const char *start = starts[unit_random(&seed, COUNT_OF(starts))];
        size_t fixed = strlen(start);
        for (size_t at = 0; at < fixed; at++)
            bytes[at] = (uint8_t)start[at];
        const uint8_t *next = bytes;
        size_t left = sizeof bytes;
        uint64_t address = 0;
        Scanned ours = scan_instruction(ARCHITECTURE_X86_64, bytes, sizeof bytes, 0);
        /* Vendors disagree on 16-bit branches, and on the operands of ud0 and ud1. Capstone
         * reads extrq, opcode 0x78, as vmread, and adds a byte to EVEX rounding. */
        bool is_disputed = ours.flow != FLOW_NEXT && memchr(bytes, 0x66, ours.length);
        is_disputed |= memchr(bytes, 0x78, MIN(ours.length, 6)) != NULL;
        is_disputed |= bytes[0] == 0x62 && bytes[3] & 0x10;
        if (is_disputed || ours.flow == FLOW_STOP ||
            !cs_disasm_iter(handle, &next, &left, &address, theirs))
            continue;
        compared++;
        if (ours.length != theirs->size)
            fail_msg("%02x %02x %02x %02x %02x: %s has %u bytes, not %u", bytes[0], bytes[1],
                     bytes[2], bytes[3], bytes[4], theirs->mnemonic, theirs->size, ours.length);
    }
    assert_true(compared > 10000);
    cs_free(theirs, 1);
    cs_close(&handle);
}

TEST(any_bytes_decode_within_their_bounds)
{
    uint64_t seed = 2;
    for (Architecture each = ARCHITECTURE_X86_64; each <= ARCHITECTURE_AARCH64; each++) {
        Decoder *decoder = decoder_new(each);
        for (int round = 0; round < 20000; round++) {
            size_t size = 1 + unit_random(&seed, 40);
            uint8_t *bytes = test_malloc(size);
            bool only_prefixes = round % 100 == 0;
            for (size_t at = 0; at < size; at++)
                bytes[at] = only_prefixes ? 0x66 : (uint8_t)unit_random(&seed, 256);
            Instruction instruction;
            decoder_decode(decoder, bytes, size, UINT64_MAX - 3, &instruction);
            assert_in_range(instruction.length, 1, size);
            test_free(bytes);
        }
        decoder_free(decoder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_on_several_integers_is_told_from_that_on_one),
        cmocka_unit_test(x86_operands_have_dwarf_numbers),
        cmocka_unit_test(x86_accesses_follow_the_manual),
        cmocka_unit_test(x86_implicit_writes_count),
        cmocka_unit_test(instructions_that_capstone_may_lack_keep_their_length),
        cmocka_unit_test(aarch64_addressing),
        cmocka_unit_test(text_has_both_syntaxes),
        cmocka_unit_test(lengths_agree_with_capstone),
        cmocka_unit_test(any_bytes_decode_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
