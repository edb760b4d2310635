/* Which file is mapped where, at one moment. An address space never changes: mapping gives a new
 * one that shares most of the old. So a fork copies a pointer, and other threads can unwind a
 * sample while later records are applied. NULL is the empty address space. */
#pragma once

#include "base/arena.h"

typedef struct MappedModule MappedModule;

typedef struct {
    uint64_t start, end;
    uint64_t file_offset; /* of `start` */
    MappedModule *module;
    const char *path;  /* in place of the module, among data; "" for anonymous memory */
    bool is_mutable;   /* the program may have written other code there than the file has */
    bool is_permanent; /* a file loaded with the program, or memory older than the recording */
} Mapping;

typedef struct AddressSpace AddressSpace;

/* The space with the mapping in place of whatever it overlaps. It lives as long as the arena. */
const AddressSpace *address_space_map(Arena *arena, const AddressSpace *space, Mapping mapping);

/* Moves the space out of an arena that is about to be freed, which may then only be moved from.
 * Spaces that shared mappings still do. `visit` sees each moved mapping once. */
const AddressSpace *address_space_move(Arena *arena, const AddressSpace *space,
                                       void (*visit)(Arena *arena, Mapping *mapping));

/* The mapping that holds the address, or NULL. */
const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* That, or else the next one above it, or NULL. */
const Mapping *address_space_next(const AddressSpace *space, uint64_t address);

/* The last mapping that starts at or below the address, or NULL. */
const Mapping *address_space_previous(const AddressSpace *space, uint64_t address);
