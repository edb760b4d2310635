/* The call instructions of a binary, by what they call. */
#pragma once

#include "arch/scan.h"
#include "base/vec.h"
#include "symbols/binary.h"

/* A call's key is its target's address or, through the PLT or GOT, the key of the target's name. */
#define CALL_THROUGH_POINTER 0

typedef struct {
    uint64_t key;
    uint64_t next; /* its return address */
} IndexedCall;

typedef struct {
    Binary *binary;
    VEC(IndexedCall) calls; /* by key, then address */
} CallIndex;

typedef struct {
    const IndexedCall *items;
    size_t count;
} IndexedCalls;

/* Takes one pass over all the binary's code. */
CallIndex *call_index_new(Binary *binary);
void call_index_free(CallIndex *index);

uint64_t call_key_of_name(const char *name);

/* The calls with this key that end after `start`, and no later than `end`. */
IndexedCalls call_index_find(const CallIndex *index, uint64_t key, uint64_t start, uint64_t end);

/* Whether the bytes before an address can be read as a call that ends there. */
bool call_ends_at(Binary *binary, uint64_t address, Scanned *call);
