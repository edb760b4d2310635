/* A function's instructions and the ways between them, from lengths and jumps alone. */
#pragma once

#include "arch/scan.h"
#include "symbols/inspector.h"

enum {
    NO_BLOCK = INT32_MAX
};

typedef struct {
    uint64_t address, target;
    const uint8_t *bytes;
    uint8_t length;
    uint8_t flow; /* Flow */
    bool padding, direct;
    uint32_t block;
} Step;

/* Instructions that run one after the other. Calls do not end it. */
typedef struct {
    uint32_t first, count; /* steps */
    uint32_t next, jump;   /* the blocks that it falls and jumps into, or NO_BLOCK */
    uint32_t first_jumper; /* of the blocks that jump here, or NO_BLOCK */
    uint32_t next_jumper;  /* of those that share its `jump` */
    bool fallen_into;      /* from the block before it */
    bool loop_head;        /* a jump comes back to it */
    bool entry;            /* the first of one of the function's ranges */
} Block;

/* An address outside the function that an instruction names. */
typedef struct {
    uint64_t from, to;
    bool is_slot; /* `to` holds the address that matters */
} Reference;

/* All zero is empty. One value can be filled again and again. */
typedef struct {
    VEC(Step) steps;
    VEC(Block) blocks;
    VEC(Reference) references;
} Blocks;

/* Sweeps the ranges, and shortens them to the bytes that the binary has. */
void blocks_scan(Blocks *blocks, Binary *binary, RangeVec *ranges);

/* The step that starts at the address, or NULL. */
const Step *blocks_step_at(const Blocks *blocks, uint64_t address);

void blocks_free(Blocks *blocks);
