#include "arch/aarch64/scan.h"

/* The signed field of `width` bits whose lowest is bit `low`. */
static int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    int64_t sign = (int64_t)1 << (width - 1);
    return ((int64_t)(word >> low & ((1U << width) - 1)) ^ sign) - sign;
}

static Scanned direct(Flow flow, uint64_t address, int64_t instructions)
{
    return (Scanned){.flow = flow, .direct = true, .target = address + instructions * 4};
}

static Scanned classify(uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return direct(word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return direct(FLOW_BRANCH, address, signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return direct(FLOW_BRANCH, address, signed_field(word, 5, 14));
    if ((word & 0xfe1f0000) == 0xd61f0000) { /* br, blr, ret, and those that authenticate */
        unsigned kind = word >> 21 & 7;
        return (Scanned){.flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_RETURN};
    }
    if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
        return (Scanned){.flow = FLOW_STOP};
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        int64_t offset = signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
        uint64_t target =
            word >> 31 ? (address & ~(uint64_t)4095) + offset * 4096 : address + offset;
        return (Scanned){.landmark = LANDMARK_TAKES_ADDRESS, .target = target};
    }
    if ((word & 0xff8003ff) == 0x910003fd)
        return (Scanned){.landmark = LANDMARK_SET_FRAME};
    if ((word & 0xfe007fff) == 0xa8007bfd)
        return (Scanned){.landmark = word >> 22 & 1 ? LANDMARK_RESTORE_FRAME : LANDMARK_SAVE_FRAME};
    return (Scanned){.landmark = word == 0xd503201f ? LANDMARK_PADDING : LANDMARK_NONE};
}

Scanned aarch64_scan(const uint8_t *bytes, size_t size, uint64_t address)
{
    if (size < 4)
        return (Scanned){.length = (uint32_t)size};
    Scanned found = classify(little_u32(bytes), address);
    found.length = 4;
    found.valid = true;
    return found;
}
