/* The instruction sets whose stacks and code we understand. The values are stored. */
#pragma once

typedef enum {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_COUNT,
} Architecture;

/* DWARF register numbers. */
enum {
    X86_64_FRAME_POINTER = 6,
    X86_64_STACK_POINTER = 7,
    X86_64_RETURN_ADDRESS = 16,

    AARCH64_FRAME_POINTER = 29,
    AARCH64_LINK_REGISTER = 30,
    AARCH64_STACK_POINTER = 31,
    AARCH64_PROGRAM_COUNTER = 32,
};
