#include "verify/pointer.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "binary/sections.h"
#include "verify/frame.h"

#include <endian.h>

enum {
    CODE_LIMIT = 1 << 28,
    ELF_ENTRY_SIZE = 24, /* of a relocation, and of a symbol */
    PAGES_KEPT = 4,
};

/* Two bitmaps over a module's code. They stay NULL if it cannot be searched. */
typedef struct Pointees {
    uint64_t start, size;
    uint8_t *marked[POINTED_SURELY + 1];
} Pointees;

static inline void mark(Pointees *pointees, uint64_t address, Pointed how)
{
    uint64_t offset = address - pointees->start;
    if (offset < pointees->size)
        pointees->marked[how][offset / 8] |= (uint8_t)(1U << offset % 8);
}

static bool is_marked(const Pointees *pointees, uint64_t address, Pointed how)
{
    uint64_t offset = address - pointees->start;
    return offset < pointees->size && pointees->marked[how][offset / 8] >> offset % 8 & 1;
}

static inline uint32_t half_word(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint64_t word(const uint8_t *bytes)
{
    return half_word(bytes) | (uint64_t)half_word(bytes + 4) << 32;
}

/* Looks at every byte rather than sweeping: a false match only makes a verdict more cautious. */
static void search_x86_64(Pointees *pointees, const Section *code, bool is_fixed)
{
    const uint8_t *bytes = code->contents.bytes;
    size_t size = code->contents.size;
    for (size_t at = 0; at + 6 <= size; at++) {
        const uint8_t *lea = memchr(bytes + at, 0x8d, size - 5 - at);
        if (!lea)
            break;
        at = (size_t)(lea - bytes);
        if ((lea[1] & 0xc7) == 5)
            mark(pointees, code->address + at + 6 + (int32_t)half_word(lea + 2), POINTED_SURELY);
    }
    for (size_t at = 0; is_fixed && at + 4 <= size; at++)
        mark(pointees, half_word(bytes + at), POINTED_SURELY);
}

/* An address is a page from adrp and an add, which a branch may separate. */
static void search_aarch64(Pointees *pointees, const Section *code)
{
    uint64_t pages[32][PAGES_KEPT] = {{0}};
    for (size_t at = 0; at + 4 <= code->contents.size; at += 4) {
        const uint8_t *bytes = code->contents.bytes + at;
        uint32_t instruction = half_word(bytes);
        if ((instruction & 0xffc00000) == 0x91000000) {
            for (size_t age = 0; age < PAGES_KEPT; age++)
                mark(pointees, pages[instruction >> 5 & 31][age] + (instruction >> 10 & 4095),
                     age ? POINTED_PERHAPS : POINTED_SURELY);
        } else if ((instruction & 0x1f000000) == 0x10000000) {
            uint64_t *recent = pages[instruction & 31];
            memmove(recent + 1, recent, (PAGES_KEPT - 1) * sizeof *recent);
            *recent = scan_instruction(ARCHITECTURE_AARCH64, bytes, 4, code->address + at).target;
            if (!(instruction >> 31))
                mark(pointees, *recent, POINTED_SURELY);
        }
    }
}

static void search_words(Pointees *pointees, const Section *data, size_t first, size_t step,
                         Pointed how)
{
    for (size_t at = first; at + 8 <= data->contents.size; at += step)
        mark(pointees, word(data->contents.bytes + at), how);
}

static void search_relocations(Pointees *pointees, const Section *table, const Sections *sections)
{
    uint64_t got_start = UINT64_MAX, got_end = 0;
    VEC_EACH (section, &sections->list) {
        if (section->kind == SECTION_GOT) {
            got_start = MIN(got_start, section->address);
            got_end = MAX(got_end, section->address + section->contents.size);
        }
    }
    for (size_t at = 0; at + ELF_ENTRY_SIZE <= table->contents.size; at += ELF_ENTRY_SIZE) {
        const uint8_t *entry = table->contents.bytes + at;
        bool in_got = word(entry) >= got_start && word(entry) < got_end;
        mark(pointees, word(entry + 16), in_got ? POINTED_PERHAPS : POINTED_SURELY);
    }
}

static void search_section(Pointees *pointees, const Section *section, const Sections *sections,
                           Architecture architecture)
{
    switch (section->kind) {
    case SECTION_CODE:
        if (architecture == ARCHITECTURE_X86_64)
            search_x86_64(pointees, section, sections->is_fixed);
        else
            search_aarch64(pointees, section);
        break;
    case SECTION_DATA:
    case SECTION_GOT:
        search_words(pointees, section, -section->address % 8, 8,
                     section->kind == SECTION_DATA ? POINTED_SURELY : POINTED_PERHAPS);
        break;
    case SECTION_RELOCATIONS:
        search_relocations(pointees, section, sections);
        break;
    case SECTION_EXPORTS:
        search_words(pointees, section, 8, ELF_ENTRY_SIZE, POINTED_PERHAPS);
        break;
    }
}

static Pointees *find_pointees(Binary *binary)
{
    Pointees *pointees = NEW(Pointees);
    Sections sections = binary_sections(binary);
    uint64_t start = UINT64_MAX, end = 0, bytes = 0;
    VEC_EACH (section, &sections.list) {
        bytes += section->contents.size;
        if (section->kind == SECTION_CODE) {
            start = MIN(start, section->address);
            end = MAX(end, section->address + section->contents.size);
        }
    }
    if (start < end && end - start <= CODE_LIMIT && bytes <= 4ULL * CODE_LIMIT) {
        *pointees = (Pointees){.start = start, .size = end - start};
        for (Pointed how = POINTED_PERHAPS; how <= POINTED_SURELY; how++)
            pointees->marked[how] = NEW_ARRAY(uint8_t, pointees->size / 8 + 1);
        VEC_EACH (section, &sections.list)
            search_section(pointees, section, &sections, binary_architecture(binary));
    }
    vec_free(&sections.list);
    return pointees;
}

/* Code that is entered by way of other code, or through tables of offsets. */
static bool has_no_own_address(const Routine *routine)
{
    const char *name = routine->symbol ? routine->symbol->name : "";
    return routine->kind != ROUTINE_CODE || strstr(name, ".cold") || strstr(name, ".part.") ||
           frame_is_open(routine, routine->start) || routine_is_go(routine);
}

Pointed routine_pointed_to(CodeGraph *graph, const Routine *routine)
{
    Pointees **pointees = &graph->pointees[routine->module];
    if (!*pointees)
        *pointees = find_pointees(routine->binary);
    if (is_marked(*pointees, routine->start, POINTED_SURELY))
        return POINTED_SURELY;
    if (!(*pointees)->size || is_marked(*pointees, routine->start, POINTED_PERHAPS) ||
        has_no_own_address(routine))
        return POINTED_PERHAPS;
    /* Without a symbol, the bounds may hold several functions. */
    for (uint64_t at = routine->start; !routine->symbol && at < routine->end; at++)
        if (is_marked(*pointees, at, POINTED_SURELY) || is_marked(*pointees, at, POINTED_PERHAPS))
            return POINTED_PERHAPS;
    return POINTED_NEVER;
}

void pointees_free(Pointees *pointees)
{
    for (size_t how = 0; pointees && how < COUNT_OF(pointees->marked); how++)
        free(pointees->marked[how]);
    free(pointees);
}
