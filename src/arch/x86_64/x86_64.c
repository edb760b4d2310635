#include "arch/x86_64/x86_64.h"

#include "arch/x86_64/scan.h"
#include "arch/x86_64/translate.h"

#include <elf.h>

enum {
    STUB_ALIGNMENT = 8,
    STUB_SIZE = 16,
    NONE = UINT8_MAX,
};

static PltStub read_stub(Cursor code, uint64_t address)
{
    size_t size = code.left;
    cursor_skip_text(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (cursor_skip_text(&code, "\x41\xbb"))     /* mold's mov $index, %r11d */
        cursor_u32(&code);
    cursor_skip_text(&code, "\xf2");                  /* bnd */
    bool jumps = cursor_skip_text(&code, "\xff\x25"); /* jmp *slot(%rip) */
    int32_t displacement = (int32_t)cursor_u32(&code);
    return (PltStub){.slot = address + (size - code.left) + displacement,
                     .size = jumps && !code.overrun ? MIN(size, STUB_SIZE) : 0,
                     .step = STUB_ALIGNMENT};
}

/* The top bit of each of the eight bytes from `at` for which byte & mask == value. */
static inline uint64_t matching_bytes(const uint8_t *at, uint8_t mask, uint8_t value)
{
    const uint64_t ones = 0x0101010101010101U, low = 0x7f * ones;
    uint64_t difference = (little_u64(at) & mask * ones) ^ value * ones;
    return ~(((difference & low) + low) | difference | low);
}

/* `last` is the byte before what may be a 32-bit displacement, and lies at `address`. */
static inline void note_displacement(uint8_t before, const uint8_t *last, uint64_t address,
                                     MentionSink *sink, void *context)
{
    uint64_t target = address + 5 + (int32_t)little_u32(last + 1);
    if (*last == 0xe9 || (before == 0x0f && *last >> 4 == 8))
        sink(context, MENTION_JUMP, address, target);
    else if (before == 0x8d)
        sink(context, MENTION_POINTER, address, target);
    else if (before == 0xff && *last == 0x25)
        sink(context, MENTION_SLOT_JUMP, address, target);
    else if (before != 0xff || *last != 0x15)
        sink(context, MENTION_SLOT_READ, address, target);
}

/* It looks at every byte, since a sweep could fall out of step. Short jumps are not found. */
static void find_mentions(Cursor code, uint64_t address, MentionSink *sink, void *context)
{
    const uint8_t *bytes = code.at;
    size_t at = 1;
    if (code.left >= 5 && *bytes == 0xe9)
        note_displacement(0, bytes, address, sink, context);
    for (; at + 12 <= code.left; at += 8) {
        const uint8_t *these = bytes + at;
        uint64_t found =
            matching_bytes(these, 0xc7, 0x05) | matching_bytes(these, 0xff, 0xe9) |
            (matching_bytes(these, 0xf0, 0x80) & matching_bytes(these - 1, 0xff, 0x0f));
        for (; found; found &= found - 1) {
            size_t offset = at + (size_t)__builtin_ctzll(found) / 8;
            note_displacement(bytes[offset - 1], bytes + offset, address + offset, sink, context);
        }
    }
    for (; at + 5 <= code.left; at++)
        note_displacement(bytes[at - 1], bytes + at, address + at, sink, context);
}

/* perf has ax bx cx dx si di bp sp ip, then flags and six segments, then r8 to r15. */
static const uint8_t perf_order[] = {0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
                                     NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15};
static const uint8_t ucontext_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};

static const uint8_t i386_perf_order[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};

static const ArchitectureInfo i386_info = {
    .name = "i386",
    .elf_machine = EM_386,

    .general_registers = 8,
    .program_counter = 8,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .call_pushes = 4,
    .frame_to_cfa = 8,
    .word_size = 4,
    .address_bits = UINT32_MAX,
    .perf_registers = COUNT_OF(i386_perf_order),
    .perf_order = i386_perf_order,
    .has_exact_cfi = true,
};

const ArchitectureInfo x86_64_info = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .perf_mask = UINT32_MAX,
    .perf_sampled = 0xff0fff,

    .general_registers = 16,
    .program_counter = 16,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .result_register = 0,
    .argument_registers = 0x336, /* rdx, rcx, rsi, rdi, r8, r9 */
    .system_call_arguments = {5, 4, 1},
    .call_pushes = 8,
    .frame_to_cfa = 16,
    .word_size = 8,
    .address_bits = UINT64_MAX,
    .perf_registers = COUNT_OF(perf_order),
    .perf_order = perf_order,
    .has_exact_cfi = true,
    /* mov $15,%rax; syscall. The frame is a ucontext. */
    .signal = {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 40, ucontext_order},
    .narrow = &i386_info,

    .relocations = {R_X86_64_RELATIVE, R_X86_64_IRELATIVE, R_X86_64_64, R_X86_64_GLOB_DAT,
                    R_X86_64_JUMP_SLOT},
    .read_stub = read_stub,
    .retpolines = (const char *const[]){"__x86_indirect_thunk*", "__llvm_retpoline*",
                                        "__llvm_external_retpoline*", NULL},
    .switchers = (const char *const[]){"__x86_indirect_thunk*", "__x86_return_thunk",
                                       "__llvm_retpoline*", NULL},

    .addresses_in_code = true,
    .calls_through_memory = true,
    .scan = x86_64_scan,
    .find_mentions = find_mentions,
    .capstone_architecture = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .has_att_syntax = true,
    .translate = x86_64_translate,
};
