#include "import/verify/references.h"

#include "base/bisect.h"
#include "base/map.h"
#include "base/memory.h"
#include "symbols/sections.h"

#include <string.h>

enum {
    SPAN_LIMIT = 1 << 29,
    ELF_ENTRY_SIZE = 24, /* of a relocation, and of a symbol */
    SLOT_SIZE = 8,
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

static void note_mention(void *context, Mention mention, uint64_t source, uint64_t target)
{
    References *references = context;
    uint8_t *slot = slot_at(references, target);
    if (mention == MENTION_JUMP)
        note_jump(references, source, target);
    else if (mention == MENTION_POINTER || mention == MENTION_POSSIBLE)
        mark(references, target,
             mention == MENTION_POINTER ? REFERENCE_POINTER : REFERENCE_POSSIBLE);
    else if (slot && mention == MENTION_SLOT_JUMP)
        vec_push(&references->slot_jumps, map_pair((uint32_t)(target - references->got.start),
                                                   (uint32_t)(source - references->code.start)));
    else if (slot)
        *slot = SLOT_READ;
}

static void search_code(References *references, const ArchitectureInfo *info,
                        const Section *section, bool is_fixed)
{
    Blob code = section->contents;
    info->find_mentions(cursor_over(code.bytes, code.size, false), section->address, note_mention,
                        references);
    for (size_t at = 0; is_fixed && info->addresses_in_code && at + 4 <= code.size; at++)
        mark(references, little_u32(code.bytes + at), REFERENCE_POINTER);
}

/* Appends `base` plus the low half of each sorted pair with this high half. */
static void pairs_with(const U64Vec *pairs, uint32_t high, uint64_t base, U64Vec *found)
{
    size_t first = BISECT(at, pairs->count, pairs->items[at] >> 32 < high);
    for (size_t at = first; at < pairs->count && pairs->items[at] >> 32 == high; at++)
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
            note_stored(references, section->address + at, little_u64(bytes + at));
        return;
    }
    for (size_t at = 0; at + ELF_ENTRY_SIZE <= size; at += ELF_ENTRY_SIZE) {
        if (section->kind == SECTION_EXPORTS)
            mark(references, little_u64(bytes + at + 8), REFERENCE_POSSIBLE);
        else
            note_stored(references, little_u64(bytes + at), little_u64(bytes + at + 16));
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

static References *references_new(const Sections *sections, const ArchitectureInfo *info)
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
    SlotUse use = info->calls_through_memory ? SLOT_CALLED : SLOT_READ;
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
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    References *references = info ? references_new(&sections, info) : NULL;
    if (references) {
        if (!watched)
            memset(references->bits[REFERENCE_WATCHED], 0xff, references->code.size / 8 + 1);
        for (size_t at = 0; watched && at < watched->count; at++)
            mark(references, watched->items[at], REFERENCE_WATCHED);
        VEC_EACH (section, &sections.list)
            if (section->kind == SECTION_CODE)
                search_code(references, info, section, sections.is_fixed);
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
