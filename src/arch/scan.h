/* The length and the flow of an instruction. This is what keeps a sweep in
 * step: it knows how every instruction is encoded, including those that capstone cannot name. */
#pragma once

#include "arch/instruction.h"

typedef enum {
    LANDMARK_NONE,
    LANDMARK_PADDING,       /* a no-operation */
    LANDMARK_SAVE_FRAME,    /* push %rbp; stp x29, x30 */
    LANDMARK_SET_FRAME,     /* mov %rsp, %rbp; lea N(%rsp), %rbp; add x29, sp, #N */
    LANDMARK_RESTORE_FRAME, /* ldp x29, x30 */
    LANDMARK_TAKES_ADDRESS, /* lea target(%rip); adrp; adr */
    LANDMARK_LOADS_SLOT,    /* mov target(%rip), %r64 */
} Landmark;

typedef struct Scanned {
    uint32_t length; /* at least 1 */
    bool valid;
    Flow flow;
    Landmark landmark;
    bool direct;       /* control goes to `target` */
    bool through_slot; /* control goes to the address that is stored at `target` */
    uint64_t target;
} Scanned;

/* Looks at the first instruction of `size` > 0 bytes that lie at `address`. The architecture is
 * not ARCHITECTURE_OTHER. */
static inline Scanned scan_instruction(Architecture architecture, const uint8_t *bytes, size_t size,
                                       uint64_t address)
{
    return architecture_info(architecture)->scan(bytes, size, address);
}
