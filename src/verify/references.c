#include "verify/references.h"

#include "base/map.h"
#include "base/memory.h"
#include "binary/sections.h"
#include "code/scan.h"
#include "verify/sorted.h"

#include <endian.h>
#include <string.h>

enum {
    SPAN_LIMIT = 1 << 29,
    ELF_ENTRY_SIZE = 24, /* of a relocation, and of a symbol */
    SLOT_SIZE = 8,
    PAGES_KEPT = 4,
};

typedef struct {
    uint64_t start, size;
} Span;

typedef enum {
    SLOT_NONE, /* other data, which may lie between two parts of the GOT */
    SLOT_CALLED,
    SLOT_READ, /* otherwise than to call or jump through it */
} SlotUse;

struct References {
    Span code, got;
    uint8_t *bits[REFERENCE_KIND_COUNT]; /* one for each byte of code */
    uint8_t *slots;                      /* a SlotUse for each word of `got` */
    U64Vec jumps;                        /* pairs of offsets: target, then source */
    U64Vec slot_jumps;                   /* pairs of offsets: slot, then source */
};

static inline void mark(References *references, uint64_t address, ReferenceKind kind)
{
    uint64_t offset = address - references->code.start;
    if (offset < references->code.size)
        references->bits[kind][offset / 8] |= (uint8_t)(1U << offset % 8);
}

bool references_hold(const References *references, uint64_t address, ReferenceKind kind)
{
    uint64_t offset = address - references->code.start;
    return offset < references->code.size && references->bits[kind][offset / 8] >> offset % 8 & 1;
}

static inline void note_jump(References *references, uint64_t source, uint64_t target)
{
    uint64_t start = references->code.start;
    mark(references, target, REFERENCE_JUMP);
    if (references_hold(references, target, REFERENCE_WATCHED))
        vec_push(&references->jumps,
                 map_pair((uint32_t)(target - start), (uint32_t)(source - start)));
}

/* NULL outside the GOT. */
static inline uint8_t *slot_at(const References *references, uint64_t address)
{
    uint64_t offset = address - references->got.start;
    uint8_t *slot = offset < references->got.size ? &references->slots[offset / SLOT_SIZE] : NULL;
    return slot && *slot != SLOT_NONE ? slot : NULL;
}

static inline uint32_t half_word(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint64_t word(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return le64toh(value);
}

/* The top bit of each of eight bytes for which byte & mask == value. */
static inline uint64_t matching_bytes(uint64_t bytes, uint8_t mask, uint8_t value)
{
    const uint64_t ones = 0x0101010101010101U, low = 0x7f * ones;
    uint64_t difference = (bytes & mask * ones) ^ value * ones;
    return ~(((difference & low) + low) | difference | low);
}

/* `last` is the byte before what may be a 32-bit displacement, and lies at `address`. */
static inline void note_displacement(References *references, const uint8_t *last, uint64_t address)
{
    uint64_t target = address + 5 + (int32_t)half_word(last + 1);
    uint8_t *slot = slot_at(references, target);
    if (*last == 0xe9 || (last[-1] == 0x0f && *last >> 4 == 8))
        note_jump(references, address, target);
    else if (last[-1] == 0x8d)
        mark(references, target, REFERENCE_POINTER);
    else if (slot && last[-1] == 0xff && *last == 0x25)
        vec_push(&references->slot_jumps, map_pair((uint32_t)(target - references->got.start),
                                                   (uint32_t)(address - references->code.start)));
    else if (slot && !(last[-1] == 0xff && *last == 0x15))
        *slot = SLOT_READ;
}

static void search_x86_64(References *references, const Section *code, bool is_fixed)
{
    const uint8_t *bytes = code->contents.bytes;
    size_t size = code->contents.size, at = 1;
    if (size >= 5 && *bytes == 0xe9)
        note_jump(references, code->address, code->address + 5 + (int32_t)half_word(bytes + 1));
    for (; at + 12 <= size; at += 8) {
        uint64_t these = word(bytes + at), previous = word(bytes + at - 1);
        uint64_t found = matching_bytes(these, 0xc7, 0x05) | matching_bytes(these, 0xff, 0xe9) |
                         (matching_bytes(these, 0xf0, 0x80) & matching_bytes(previous, 0xff, 0x0f));
        for (; found; found &= found - 1) {
            size_t offset = at + (size_t)__builtin_ctzll(found) / 8;
            note_displacement(references, bytes + offset, code->address + offset);
        }
    }
    for (; at + 5 <= size; at++)
        note_displacement(references, bytes + at, code->address + at);
    for (at = 0; is_fixed && at + 4 <= size; at++)
        mark(references, half_word(bytes + at), REFERENCE_POINTER);
}

/* An address is a page from adrp and an add, which branches and copies may separate. */
static void search_aarch64(References *references, const Section *code)
{
    uint64_t pages[32][PAGES_KEPT] = {{0}}, any_pages[PAGES_KEPT] = {0};
    for (size_t at = 0, count = 0; at + 4 <= code->contents.size; at += 4) {
        const uint8_t *bytes = code->contents.bytes + at;
        uint32_t instruction = half_word(bytes), offset = instruction >> 10 & 4095;
        Scanned found = scan_instruction(ARCHITECTURE_AARCH64, bytes, 4, code->address + at);
        if (found.direct && found.flow != FLOW_CALL) {
            note_jump(references, code->address + at, found.target);
        } else if (found.landmark == LANDMARK_TAKES_ADDRESS) {
            uint64_t *recent = pages[instruction & 31];
            memmove(recent + 1, recent, (PAGES_KEPT - 1) * sizeof *recent);
            any_pages[count++ % PAGES_KEPT] = *recent = found.target;
            if (!(instruction >> 31)) /* adr */
                mark(references, found.target, REFERENCE_POINTER);
        } else if ((instruction & 0xffc00000) == 0x91000000) {
            for (size_t age = 0; age < PAGES_KEPT; age++) {
                mark(references, pages[instruction >> 5 & 31][age] + offset,
                     age ? REFERENCE_POSSIBLE : REFERENCE_POINTER);
                mark(references, any_pages[age] + offset, REFERENCE_POSSIBLE);
            }
        }
    }
}

/* Appends `base` plus the low half of each sorted pair with this high half. */
static void pairs_with(const U64Vec *pairs, uint32_t high, uint64_t base, U64Vec *found)
{
    for (size_t at = first_pair_with(pairs, high);
         at < pairs->count && pairs->items[at] >> 32 == high; at++)
        vec_push(found, base + (uint32_t)pairs->items[at]);
}

static void note_stored(References *references, uint64_t place, uint64_t value)
{
    const uint8_t *slot = slot_at(references, place);
    if (!slot || *slot == SLOT_READ)
        mark(references, value, slot ? REFERENCE_POSSIBLE : REFERENCE_POINTER);
    if (slot) {
        AUTO_VEC U64Vec sources = {0};
        pairs_with(&references->slot_jumps, (uint32_t)(place - references->got.start),
                   references->code.start, &sources);
        VEC_EACH (source, &sources)
            note_jump(references, *source, value);
    }
}

static void search_data(References *references, const Section *section)
{
    const uint8_t *bytes = section->contents.bytes;
    size_t size = section->contents.size;
    if (section->kind == SECTION_DATA || section->kind == SECTION_GOT) {
        for (size_t at = -section->address % SLOT_SIZE; at + SLOT_SIZE <= size; at += SLOT_SIZE)
            note_stored(references, section->address + at, word(bytes + at));
        return;
    }
    for (size_t at = 0; at + ELF_ENTRY_SIZE <= size; at += ELF_ENTRY_SIZE) {
        if (section->kind == SECTION_EXPORTS)
            mark(references, word(bytes + at + 8), REFERENCE_POSSIBLE);
        else
            note_stored(references, word(bytes + at), word(bytes + at + 16));
    }
}

static Span span_of(const Sections *sections, SectionKind kind)
{
    uint64_t start = UINT64_MAX, end = 0;
    VEC_EACH (section, &sections->list) {
        if (section->kind == kind) {
            start = MIN(start, section->address);
            end = MAX(end, section->address + section->contents.size);
        }
    }
    return start < end ? (Span){start, end - start} : (Span){0};
}

static References *references_new(const Sections *sections, Architecture architecture)
{
    Span code = span_of(sections, SECTION_CODE), got = span_of(sections, SECTION_GOT);
    uint64_t bytes = 0;
    VEC_EACH (section, &sections->list)
        bytes += section->contents.size;
    if (!code.size || code.size > SPAN_LIMIT || got.size > SPAN_LIMIT || bytes / 2 > SPAN_LIMIT)
        return NULL;
    References *references = NEW(References);
    references->code = code;
    references->got = got;
    references->slots = NEW_ARRAY(uint8_t, got.size / SLOT_SIZE + 1);
    /* aarch64 has no call through memory, so any slot may be read. */
    SlotUse use = architecture == ARCHITECTURE_X86_64 ? SLOT_CALLED : SLOT_READ;
    VEC_EACH (section, &sections->list)
        if (section->kind == SECTION_GOT && section->address - got.start < got.size)
            memset(references->slots + (section->address - got.start) / SLOT_SIZE, use,
                   MIN(section->contents.size, got.start + got.size - section->address) /
                       SLOT_SIZE);
    for (size_t kind = 0; kind < REFERENCE_KIND_COUNT; kind++)
        references->bits[kind] = NEW_ARRAY(uint8_t, code.size / 8 + 1);
    return references;
}

References *references_find(Binary *binary, const U64Vec *watched)
{
    Sections sections = binary_sections(binary);
    References *references = references_new(&sections, binary_architecture(binary));
    if (references) {
        VEC_EACH (address, watched)
            mark(references, *address, REFERENCE_WATCHED);
        VEC_EACH (section, &sections.list) {
            if (section->kind == SECTION_CODE && binary_architecture(binary) == ARCHITECTURE_X86_64)
                search_x86_64(references, section, sections.is_fixed);
            else if (section->kind == SECTION_CODE)
                search_aarch64(references, section);
        }
        vec_sort(&references->slot_jumps, compare_u64);
        VEC_EACH (section, &sections.list)
            if (section->kind != SECTION_CODE)
                search_data(references, section);
        vec_sort(&references->jumps, compare_u64);
    }
    vec_free(&sections.list);
    return references;
}

void references_jumps_to(const References *references, uint64_t address, U64Vec *sources)
{
    uint64_t start = references->code.start;
    pairs_with(&references->jumps, (uint32_t)(address - start), start, sources);
}

void references_free(References *references)
{
    if (!references)
        return;
    for (size_t kind = 0; kind < REFERENCE_KIND_COUNT; kind++)
        free(references->bits[kind]);
    free(references->slots);
    vec_free(&references->jumps);
    vec_free(&references->slot_jumps);
    free(references);
}
