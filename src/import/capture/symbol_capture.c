#include "import/capture/symbol_capture.h"

#include "import/dataflow/access_flow.h"
#include "import/dataflow/type_layout.h"

#include <string.h>

enum {
    EXCERPT_BEFORE = 5, /* instructions kept around a sample */
    EXCERPT_AFTER = 2,
    LIMIT_FUNCTION_SIZE = 16 << 20,
};

/* Each unit describes a type anew, and packing it is what costs. */
static uint32_t number_layout(Worker *worker, Type *type)
{
    AUTO_BUFFER Buffer key = {0};
    type_spell(&key, type);
    buffer_add_char(&key, '\0');
    size_t scope = key.length;
    type_spell_scope(&key, type);
    buffer_add_char(&key, '\0');
    buffer_append(&key, &type->size, sizeof type->size);
    AUTO_VEC TypeFieldVec fields = layout_describe(type, &worker->storage);
    VEC_EACH (field, &fields) {
        const uint64_t numbers[] = {field->offset, field->size, field->depth, field->bits};
        buffer_append(&key, numbers, sizeof numbers);
        buffer_append(&key, field->name, strlen(field->name) + 1);
        buffer_append(&key, field->type, strlen(field->type) + 1);
    }
    bool is_new;
    uint32_t number = interner_add(&worker->layout_keys, key.data, key.length, &is_new);
    if (is_new) {
        const char *name = interner_key(&worker->layout_keys, number);
        DataType layout = {name, name + scope, type->size,
                           fields.count ? type_fields_pack(&fields) : (Blob){0}};
        vec_push(&worker->layouts, arena_copy(&worker->storage, &layout, sizeof layout));
    }
    return number;
}

static const DataType *layout_of(Worker *worker, Type *type)
{
    uint32_t number = map_get(&worker->layout_numbers, (uintptr_t)type);
    if (!number)
        number =
            map_get_or_put(&worker->layout_numbers, (uintptr_t)type, number_layout(worker, type));
    return worker->layouts.items[number - 1];
}

static void find_accesses(Worker *worker, const HitVec *hits, bool has_debug_info,
                          SymbolCapture *captured)
{
    AUTO_VEC AccessVec accesses = {0};
    accesses_choose(&worker->blocks, &worker->decoding, hits, &accesses);
    VEC_EACH (access, &accesses)
        access->heat = MIN(access->heat, UINT32_MAX) * worker->heat_per_sample;
    if (has_debug_info)
        access_flow_explain(&worker->blocks, &worker->decoding, worker->binary, worker->inspector,
                            &accesses, &worker->storage);
    VEC_EACH (access, &accesses) {
        MemoryAccess row = {.address = worker->blocks.steps.items[access->step].address,
                            .skid = access->skid,
                            .offset = access->offset,
                            .field = access->field};
        vec_push(&captured->accesses,
                 (FoundAccess){row, access->type ? layout_of(worker, access->type) : NULL});
    }
}

/* Replaces the ranges by the instructions around the samples. */
static void cut_excerpt(const Blocks *blocks, const HitVec *hits, RangeVec *ranges)
{
    ranges->count = 0;
    VEC_EACH (hit, hits) {
        const Step *step = hit->self ? blocks_step_at(blocks, hit->address) : NULL;
        if (!step)
            continue;
        size_t index = (size_t)(step - blocks->steps.items);
        size_t last = MIN(index + EXCERPT_AFTER, blocks->steps.count - 1);
        for (size_t at = index - MIN(index, EXCERPT_BEFORE); at <= last; at++) {
            step = &blocks->steps.items[at];
            vec_push(ranges, (AddressRange){step->address, step->address + step->length});
        }
    }
    ranges_normalise(ranges);
}

static const char *name_at(Binary *binary, uint64_t address)
{
    const Symbol *symbol = binary_function_at(binary, address);
    if (!symbol)
        symbol = binary_data_at(binary, address);
    return symbol && symbol->start == address ? symbol->name : NULL;
}

static const char *name_reference(Binary *binary, const Reference *reference)
{
    const char *name = name_at(binary, reference->to);
    LinkTarget target;
    if (name || !reference->is_slot || !binary_slot_target(binary, reference->to, &target))
        return name;
    return target.name ? target.name : name_at(binary, target.address);
}

static int compare_references(const void *left, const void *right)
{
    const Reference *a = left, *b = right;
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(b->is_slot, a->is_slot);
}

static void name_targets(Worker *worker, const RangeVec *kept, FunctionCode *code)
{
    vec_sort(&worker->blocks.references, compare_references);
    VEC_EACH (reference, &worker->blocks.references) {
        if ((code->targets.count && vec_last(&code->targets).address == reference->to) ||
            !ranges_overlap(kept, (AddressRange){reference->from, reference->from + 1}))
            continue;
        const char *name = name_reference(worker->binary, reference);
        if (name)
            vec_push(&code->targets, (CodeTarget){reference->to, name});
    }
}

static HitVec hits_within(const HitVec *hits, const RangeVec *ranges)
{
    HitVec within = {0};
    VEC_EACH (range, ranges)
        for (size_t at = hits_search(hits, range->low);
             at < hits->count && hits->items[at].address < range->high; at++)
            vec_push(&within, hits->items[at]);
    return within;
}

static void capture_function(Worker *worker, const char *name, RangeVec *ranges, const HitVec *hits,
                             bool has_debug_info, bool excerpt, SymbolCapture *captured)
{
    blocks_scan(&worker->blocks, worker->binary, ranges);
    find_accesses(worker, hits, has_debug_info, captured);
    if (excerpt)
        cut_excerpt(&worker->blocks, hits, ranges);
    if (!ranges->count)
        return;
    FunctionCode code = {.excerpt = excerpt};
    VEC_EACH (range, ranges)
        vec_push(&code.pieces, (CodePiece){range->low, (uint32_t)(range->high - range->low),
                                           binary_bytes(worker->binary, range->low).bytes});
    name_targets(worker, ranges, &code);
    vec_push(&code.scopes, (CodeScope){.name = name, .definition.file = "", .call.file = ""});
    FoundFunction found = {code,
                           .producer = has_debug_info ? inspector_producer(worker->inspector) : ""};
    VEC_EACH (hit, hits)
        vec_push(&found.hits, *hit);
    for (size_t at = 0; !excerpt && at < worker->blocks.steps.count; at++)
        vec_push(&found.instructions, worker->blocks.steps.items[at].address);
    vec_push(&captured->functions, found);
}

static bool is_too_large(const RangeVec *ranges)
{
    uint64_t size = 0;
    VEC_EACH (range, ranges)
        size += MIN(range->high - range->low, LIMIT_FUNCTION_SIZE + 1);
    return size > LIMIT_FUNCTION_SIZE;
}

/* A function's hot and cold parts are separate sites. The part with its hottest address captures
 * it all. */
static bool is_in_charge(const HitVec *hits, AddressRange part)
{
    const Hit *hottest = hits->items;
    VEC_EACH (hit, hits)
        if (hit->self > hottest->self ||
            (hit->self == hottest->self && hit->calls > hottest->calls))
            hottest = hit;
    return hottest->address >= part.low && hottest->address < part.high;
}

void symbol_capture(Worker *worker, const HitVec *hits, const HitSymbol *site,
                    SymbolCapture *captured)
{
    AUTO_VEC RangeVec ranges = {0};
    uint64_t done = 0, end = hits->items[site->first_hit + site->hit_count - 1].address + 1;
    for (size_t at = site->first_hit; at < site->first_hit + site->hit_count; at++) {
        const Hit *hit = &hits->items[at];
        if (hit->address < done)
            continue;
        bool has_debug_info =
            worker->inspector && inspector_select(worker->inspector, hit->address, &ranges);
        if (!has_debug_info) {
            ranges.count = 0;
            vec_push(&ranges, site->symbol);
        }
        size_t holder = ranges_search(&ranges, hit->address);
        if (holder == ranges.count)
            continue;
        done = ranges.items[holder].high;
        AUTO_VEC HitVec own = hits_within(hits, &ranges);
        if (own.count && !is_too_large(&ranges) &&
            is_in_charge(&own, (AddressRange){hit->address, MIN(done, end)}))
            capture_function(worker, hit->name, &ranges, &own, has_debug_info,
                             site->keeping == KEEP_EXCERPT, captured);
    }
}

void symbol_capture_free(SymbolCapture *captured)
{
    VEC_EACH (found, &captured->functions) {
        function_code_free(&found->code);
        vec_free(&found->hits);
        vec_free(&found->instructions);
        vec_free(&found->lines);
    }
    vec_free(&captured->functions);
    vec_free(&captured->accesses);
}

void worker_retire(Worker *worker)
{
    inspector_close(worker->inspector);
    decoding_free(&worker->decoding);
    blocks_free(&worker->blocks);
    map_free(&worker->layout_numbers);
    *worker = (Worker){
        .layout_keys = worker->layout_keys, .layouts = worker->layouts, .storage = worker->storage};
}

void worker_free(Worker *worker)
{
    worker_retire(worker);
    interner_free(&worker->layout_keys);
    VEC_EACH (layout, &worker->layouts)
        free((void *)(*layout)->fields.bytes);
    vec_free(&worker->layouts);
    arena_free(&worker->storage);
}
