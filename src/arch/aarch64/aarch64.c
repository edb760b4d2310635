#include "arch/aarch64/aarch64.h"

#include "arch/aarch64/scan.h"
#include "arch/aarch64/translate.h"

#include <elf.h>

#ifndef R_AARCH64_IRELATIVE /* musl */
#define R_AARCH64_IRELATIVE 1032
#endif

enum {
    STUB_INSTRUCTIONS = 6,
    PAGES_KEPT = 4,
};

static PltStub read_stub(Cursor code, uint64_t address)
{
    size_t size = code.left;
    cursor_skip_text(&code, "\x5f\x24\x03\xd5"); /* bti c */
    Cursor first = code;
    uint32_t adrp = cursor_u32(&code); /* adrp x16, page */
    uint32_t load = cursor_u32(&code); /* ldr x17, [x16, offset] */
    bool loads = (adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211;
    for (int count = 2; loads && count < STUB_INSTRUCTIONS; count++) {
        if (cursor_u32(&code) == 0xd61f0220) { /* br x17 */
            uint64_t page = aarch64_scan(first.at, 4, address + size - first.left).target;
            return (PltStub){page + (load >> 10 & 0xfff) * sizeof(uint64_t), size - code.left,
                             size - code.left};
        }
    }
    return (PltStub){.step = 4};
}

/* An address is a page from adrp and an add, which branches and copies may separate. */
static void find_mentions(Cursor code, uint64_t address, MentionSink *sink, void *context)
{
    uint64_t pages[32][PAGES_KEPT] = {{0}}, any_pages[PAGES_KEPT] = {0};
    size_t count = 0;
    for (const uint8_t *bytes; (bytes = cursor_take(&code, 4)); address += 4) {
        uint32_t instruction = little_u32(bytes), offset = instruction >> 10 & 4095;
        Scanned found = aarch64_scan(bytes, 4, address);
        if (found.direct && found.flow != FLOW_CALL) {
            sink(context, MENTION_JUMP, address, found.target);
        } else if (found.landmark == LANDMARK_TAKES_ADDRESS) {
            uint64_t *recent = pages[instruction & 31];
            memmove(recent + 1, recent, (PAGES_KEPT - 1) * sizeof *recent);
            any_pages[count++ % PAGES_KEPT] = *recent = found.target;
            if (!(instruction >> 31)) /* adr */
                sink(context, MENTION_POINTER, address, found.target);
        } else if ((instruction & 0xffc00000) == 0x91000000) {
            for (size_t age = 0; age < PAGES_KEPT; age++) {
                sink(context, age ? MENTION_POSSIBLE : MENTION_POINTER, address,
                     pages[instruction >> 5 & 31][age] + offset);
                sink(context, MENTION_POSSIBLE, address, any_pages[age] + offset);
            }
        }
    }
}

/* CFI is not exact: it says that x29 is saved, not that it is set, and clang's may be late in a
 * prologue and silent in an epilogue. */
const ArchitectureInfo aarch64_info = {
    .name = "aarch64",
    .other_name = "arm64",
    .elf_machine = EM_AARCH64,
    .perf_mask = 0x1ffffffff,
    .perf_sampled = 0x1ffffffff,

    .general_registers = 31,
    .program_counter = 32,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .result_register = 0,
    .argument_registers = 0xff,
    .system_call_arguments = {0, 1, 2},
    .link_register = 30,
    .frame_to_cfa = 16,
    .word_size = 8,
    .address_bits = (1ULL << 36) - 1,
    .perf_registers = 47, /* the last is VG, the length of SVE's vectors */
    /* mov x8,#139; svc #0. The frame is a siginfo and a ucontext. */
    .signal = {"\x68\x11\x80\xd2\x01\0\0\xd4", 8, 128 + 176 + 8, NULL},

    .relocations = {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE, R_AARCH64_ABS64, R_AARCH64_GLOB_DAT,
                    R_AARCH64_JUMP_SLOT},
    .read_stub = read_stub,

    .instruction_size = 4,
    .addresses_by_page = true,
    .scan = aarch64_scan,
    .find_mentions = find_mentions,
    .capstone_architecture = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_ARM,
    .translate = aarch64_translate,
};
