/* The instruction sets whose stacks and code we understand. The values are stored. */
#pragma once

typedef enum {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_COUNT,
} Architecture;
