#include "import/unwind/call_index.h"

#include "base/bisect.h"
#include "base/interner.h"
#include "base/memory.h"
#include "symbols/sections.h"

#include <string.h>

uint64_t call_key_of_name(const char *name)
{
    return hash_bytes(name, strlen(name)) | 1ULL << 63;
}

static uint64_t key_of(Binary *binary, const Scanned *call)
{
    LinkTarget target;
    bool is_linked = call->direct
                         ? binary_stub_target(binary, call->target, &target)
                         : call->through_slot && binary_slot_target(binary, call->target, &target);
    if (!is_linked)
        return call->direct ? call->target : CALL_THROUGH_POINTER;
    return target.name       ? call_key_of_name(target.name)
           : target.is_ifunc ? CALL_THROUGH_POINTER
                             : target.address;
}

static int compare_calls(const void *left, const void *right)
{
    const IndexedCall *one = left, *other = right;
    return one->key != other->key ? COMPARE(one->key, other->key) : COMPARE(one->next, other->next);
}

static void add_calls(CallIndex *index, Blob code, uint64_t start)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(index->binary));
    for (size_t at = 0; at < code.size;) {
        Scanned found = info->scan(code.bytes + at, code.size - at, start + at);
        at += found.length;
        if (found.flow == FLOW_CALL)
            vec_push(&index->calls, (IndexedCall){key_of(index->binary, &found), start + at});
    }
}

CallIndex *call_index_new(Binary *binary)
{
    CallIndex *index = NEW(CallIndex);
    index->binary = binary;
    Sections sections = binary_sections(binary);
    VEC_EACH (section, &sections.list)
        if (section->kind == SECTION_CODE)
            add_calls(index, section->contents, section->address);
    vec_free(&sections.list);
    vec_sort(&index->calls, compare_calls);
    return index;
}

void call_index_free(CallIndex *index)
{
    vec_free(&index->calls);
    free(index);
}

static size_t count_up_to(const CallIndex *index, IndexedCall last)
{
    return BISECT(at, index->calls.count, compare_calls(&index->calls.items[at], &last) <= 0);
}

IndexedCalls call_index_find(const CallIndex *index, uint64_t key, uint64_t start, uint64_t end)
{
    size_t first = count_up_to(index, (IndexedCall){key, start}),
           after = count_up_to(index, (IndexedCall){key, end});
    return after > first ? (IndexedCalls){index->calls.items + first, after - first}
                         : (IndexedCalls){0};
}

bool call_ends_at(Binary *binary, uint64_t address, Scanned *call)
{
    /* Commonest first. Prefixes need no trying, since a call without them is one too. */
    static const uint8_t lengths[] = {5, 6, 2, 3, 4, 7};
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    for (size_t at = 0; at < COUNT_OF(lengths); at++) {
        size_t length = lengths[at];
        if (info->instruction_size && length != info->instruction_size)
            continue;
        Blob code = binary_bytes(binary, address - length);
        if (code.size < length)
            continue;
        *call = info->scan(code.bytes, code.size, address - length);
        if (call->flow == FLOW_CALL && call->length == length)
            return true;
    }
    return false;
}
