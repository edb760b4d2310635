#include "import/callgraph/references.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "import/callgraph/imports.h"

#include <string.h>

enum {
    SPAN_LIMIT = 1 << 29,
    ELF_ENTRY_SIZE = 24, /* of a relocation, and of a symbol */
    SLOT_SIZE = 8,
    BUCKET_SIZE = 64, /* the jumps to so many bytes share a list */
};

typedef struct {
    uint64_t start, size;
} Span;

typedef enum {
    SLOT_NONE, /* other data, which may lie between two parts of the GOT */
    SLOT_CALLED,
    SLOT_READ, /* otherwise than to call or jump through it */
} SlotUse;

typedef struct {
    uint32_t source, target; /* offsets in the code */
    uint32_t next;           /* in its bucket, counted from 1 */
} Jump;

struct References {
    Span code, got;
    uint8_t *bits[POINTED_SURELY]; /* for each level after the first, one for each byte of code */
    uint8_t *slots;                /* a SlotUse for each word of `got` */
    VEC(Jump) jumps;
    uint32_t *buckets; /* the last jump to each */
    U64Vec slot_jumps; /* pairs of offsets: slot, then source */
    Imports imports;
};

static inline void mark(References *references, uint64_t address, Pointed pointed)
{
    uint64_t offset = address - references->code.start;
    if (offset < references->code.size)
        references->bits[pointed - 1][offset / 8] |= (uint8_t)(1U << offset % 8);
}

static bool is_marked(const References *references, uint64_t address, Pointed pointed)
{
    uint64_t offset = address - references->code.start;
    return offset < references->code.size &&
           references->bits[pointed - 1][offset / 8] >> offset % 8 & 1;
}

bool references_export(const References *references, uint64_t address)
{
    return is_marked(references, address, POINTED_IF_LOOKED_UP);
}

Pointed references_point_to(const References *references, uint64_t address)
{
    Pointed pointed = POINTED_SURELY;
    while (pointed && !is_marked(references, address, pointed))
        pointed--;
    return pointed;
}

static inline void note_jump(References *references, uint64_t source, uint64_t target)
{
    uint64_t offset = target - references->code.start;
    if (offset >= references->code.size)
        return;
    uint32_t *last = &references->buckets[offset / BUCKET_SIZE];
    vec_push(&references->jumps,
             (Jump){(uint32_t)(source - references->code.start), (uint32_t)offset, *last});
    *last = (uint32_t)references->jumps.count;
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
        mark(references, target, mention == MENTION_POINTER ? POINTED_SURELY : POINTED_PERHAPS);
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
    for (size_t at = 0; section->has_stubs && at < code.size;) {
        uint64_t address = section->address + at;
        PltStub stub =
            info->read_stub(cursor_over(code.bytes + at, code.size - at, false), address);
        if (stub.size)
            note_mention(references, MENTION_SLOT_JUMP, address, stub.slot);
        at += stub.step;
    }
    info->find_mentions(cursor_over(code.bytes, code.size, false), section->address, note_mention,
                        references);
    for (size_t at = 0; is_fixed && info->addresses_in_code && at + 4 <= code.size; at++)
        mark(references, little_u32(code.bytes + at), POINTED_SURELY);
}

static void add_slot_jumps(const References *references, uint64_t slot, U64Vec *sources)
{
    const U64Vec *pairs = &references->slot_jumps;
    uint64_t offset = slot - references->got.start;
    size_t first = BISECT(at, pairs->count, pairs->items[at] >> 32 < offset);
    for (size_t at = first; at < pairs->count && pairs->items[at] >> 32 == offset; at++)
        vec_push(sources, references->code.start + (uint32_t)pairs->items[at]);
}

/* What it means for a function that its address is stored at a place. */
static Pointed pointed_from(const References *references, uint64_t place)
{
    const uint8_t *slot = slot_at(references, place);
    return !slot ? POINTED_SURELY : *slot == SLOT_READ ? POINTED_PERHAPS : POINTED_NEVER;
}

static void note_stored(References *references, uint64_t place, uint64_t value)
{
    Pointed pointed = pointed_from(references, place);
    if (pointed)
        mark(references, value, pointed);
    if (pointed != POINTED_SURELY) {
        AUTO_VEC U64Vec sources = {0};
        add_slot_jumps(references, place, &sources);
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
            mark(references, little_u64(bytes + at + 8), POINTED_IF_LOOKED_UP);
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
    for (size_t kind = 0; kind < COUNT_OF(references->bits); kind++)
        references->bits[kind] = NEW_ARRAY(uint8_t, code.size / 8 + 1);
    references->buckets = NEW_ARRAY(uint32_t, code.size / BUCKET_SIZE + 1);
    references->imports = imports_read(sections, info);
    return references;
}

References *references_find(Binary *binary)
{
    Sections sections = binary_sections(binary);
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    References *references = info ? references_new(&sections, info) : NULL;
    if (references) {
        VEC_EACH (section, &sections.list)
            if (section->kind == SECTION_CODE)
                search_code(references, info, section, sections.is_fixed);
        vec_sort(&references->slot_jumps, compare_u64);
        VEC_EACH (section, &sections.list)
            if (section->kind != SECTION_CODE)
                search_data(references, section);
    }
    vec_free(&sections.list);
    return references;
}

void references_jumps_to(const References *references, uint64_t address, U64Vec *sources)
{
    uint64_t offset = address - references->code.start;
    uint32_t number =
        offset < references->code.size ? references->buckets[offset / BUCKET_SIZE] : 0;
    for (; number; number = references->jumps.items[number - 1].next)
        if (references->jumps.items[number - 1].target == offset)
            vec_push(sources, references->code.start + references->jumps.items[number - 1].source);
}

Pointed references_point_to_name(const References *references, const char *name)
{
    Pointed most = POINTED_NEVER;
    for (const Import *each = NULL; (each = imports_find(&references->imports, name, each));) {
        Pointed pointed = each->is_for_stub ? POINTED_NEVER : pointed_from(references, each->place);
        most = MAX(most, pointed);
    }
    return most;
}

void references_jumps_to_name(const References *references, const char *name, U64Vec *sources)
{
    for (const Import *each = NULL; (each = imports_find(&references->imports, name, each));)
        add_slot_jumps(references, each->place, sources);
}

bool references_import(const References *references, const char *name)
{
    return imports_find(&references->imports, name, NULL) != NULL;
}

const U64Vec *references_resolvers(const References *references)
{
    return &references->imports.resolvers;
}

void references_free(References *references)
{
    if (!references)
        return;
    for (size_t kind = 0; kind < COUNT_OF(references->bits); kind++)
        free(references->bits[kind]);
    free(references->slots);
    free(references->buckets);
    imports_free(&references->imports);
    vec_free(&references->jumps);
    vec_free(&references->slot_jumps);
    free(references);
}
