/* All that differs between instruction sets, as one row for each. */
#pragma once

#include "base/cursor.h"

/* The values are stored. Outside src/arch, only the first and the last may be named. */
typedef enum {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_COUNT,
} Architecture;

struct cs_insn;
struct Instruction;
struct Scanned;

typedef struct {
    uint64_t slot; /* that it jumps through */
    size_t size;   /* 0 if the code is no stub */
    size_t step;   /* to where the next one may start; never 0 */
} PltStub;

/* What an instruction does with an address. */
typedef enum {
    MENTION_JUMP,      /* jumps to it */
    MENTION_POINTER,   /* computes it */
    MENTION_POSSIBLE,  /* may compute it */
    MENTION_SLOT_JUMP, /* jumps to what is stored there */
    MENTION_SLOT_READ, /* reads it, and not to call or jump through it */
} Mention;

typedef void MentionSink(void *context, Mention mention, uint64_t source, uint64_t target);

/* Registers have their DWARF numbers. Every architecture is 64-bit and little-endian. */
typedef struct ArchitectureInfo {
    /* How it is recognised. */
    const char *name, *other_name; /* as uname gives it; the second may be NULL */
    uint16_t elf_machine;
    uint64_t perf_mask, perf_sampled; /* of these registers, --call-graph dwarf samples those */

    /* Registers and frames. */
    uint8_t general_registers; /* their count; they are numbered from 0 */
    uint8_t program_counter, stack_pointer, frame_pointer, result_register;
    uint32_t argument_registers; /* a bit for each */
    uint8_t call_pushes;         /* the bytes of a return address, or 0 if a call leaves it in... */
    uint8_t link_register;       /* ...this register */
    uint8_t frame_to_cfa; /* the caller's frame pointer and the return address end at the CFA */
    uint8_t word_size;
    uint8_t system_call_arguments[3]; /* the first three */
    /* Pointer authentication signs the bits above an address, which has at least these. */
    uint64_t address_bits;
    uint8_t perf_registers;    /* how many of perf's can matter */
    const uint8_t *perf_order; /* our number for each of those; NULL if it is the same */
    /* CFI is right at every instruction, and follows the frame pointer once that is set. */
    bool has_exact_cfi;
    struct {
        const char *code; /* of the system call rt_sigreturn */
        size_t code_size;
        size_t context_offset; /* from the stack pointer to the first saved register */
        const uint8_t *order;  /* of those, up to the program counter; NULL if it is DWARF's */
    } signal;
    /* The 32-bit programs that its kernel also runs, or NULL. That row ends here: they are
     * unwound, and no more. */
    const struct ArchitectureInfo *narrow;

    /* Linking. */
    struct {
        uint32_t relative, ifunc, absolute, got_slot, plt_slot;
    } relocations;
    PltStub (*read_stub)(Cursor code, uint64_t address);
    /* Names of functions; a list is NULL or ends so, and a name may end in "*". */
    const char *const *retpolines; /* they stand for a call through a pointer */
    const char *const *switchers;  /* they overwrite their return address */

    /* Instructions. */
    uint8_t instruction_size;  /* 0 if it varies, which needs `has_exact_cfi` */
    bool addresses_by_page;    /* one instruction names a page, and a later one the rest */
    bool addresses_in_code;    /* fixed-position code holds them whole, in 32 bits */
    bool calls_through_memory; /* with no load of the slot */
    struct Scanned (*scan)(const uint8_t *bytes, size_t size, uint64_t address);
    /* Reports what a section of code mentions. It may find too much, but not too little. */
    void (*find_mentions)(Cursor code, uint64_t address, MentionSink *sink, void *context);
    int capstone_architecture, capstone_mode;
    bool has_att_syntax;
    void (*translate)(size_t capstone, const struct cs_insn *source, struct Instruction *result);
} ArchitectureInfo;

/* NULL for ARCHITECTURE_OTHER, so that it is never taken for one that we know. */
const ArchitectureInfo *architecture_info(Architecture architecture);

/* The `narrow` row for 32-bit files of this machine, or NULL. */
const ArchitectureInfo *architecture_narrow(uint16_t elf_machine);

/* Each of these gives ARCHITECTURE_OTHER if no row matches. */
Architecture architecture_named(const char *name);
Architecture architecture_of_elf(uint16_t elf_machine);
Architecture architecture_of_perf_registers(uint64_t mask);
Architecture architecture_of_host(void);

/* Whether a call leaves its return address in one of these registers of perf's. */
bool architecture_samples_link_register(Architecture architecture, uint64_t perf_mask);

/* Where the code of a function symbol starts, on any ELF machine. */
uint64_t architecture_symbol_address(uint16_t elf_machine, uint64_t value);
