#include "analysis/listing/type_ranking.h"

#include "analysis/listing/listing_copies.h"
#include "analysis/select/event.h"
#include "base/bisect.h"
#include "base/memory.h"
#include "names/origin.h"

#include <inttypes.h>

static int compare_touches(const void *left, const void *right)
{
    const Touch *a = left, *b = right;
    if (a->type != b->type)
        return COMPARE(a->type, b->type);
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->access, b->access);
}

static int compare_types(const void *left, const void *right)
{
    const RankedType *a = left, *b = right;
    if (!a->type || !b->type || a->amount.weight == b->amount.weight)
        return COMPARE(a->type - 1, b->type - 1);
    return COMPARE(b->amount.weight, a->amount.weight);
}

static void collect_touches(TypeRanking *ranking)
{
    const Profile *profile = ranking->analysis->profile;
    AUTO_FREE Amount *amounts = NEW_ARRAY(Amount, profile->locations.count);
    EACH_ID (id, &profile->totals)
        if (!profile->totals.items[id].cause) /* a wait touches no memory */
            amount_add(&amounts[profile_sampled_location(profile, &profile->totals.items[id])],
                       analysis_amount(ranking->analysis, id));
    AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, profile->annotations.accesses.count);
    EACH_ID (id, &profile->locations) {
        const Location *location = &profile->locations.items[id];
        if (!amounts[id].samples || location->kind != LOCATION_INSTRUCTION)
            continue;
        Id access = code_store_charged(ranking->store, location->module, location->address,
                                       ranking->precise);
        if (!access)
            continue;
        const MemoryAccess *row = &profile->annotations.accesses.items[access];
        if (!numbers[access]) {
            vec_push(&ranking->touches, (Touch){access, row->type, row->offset, .location = id});
            numbers[access] = (uint32_t)ranking->touches.count;
        }
        amount_add(&ranking->touches.items[numbers[access] - 1].amount, amounts[id]);
    }
    vec_sort(&ranking->touches, compare_touches);
}

TypeRanking type_ranking_new(const Analysis *analysis, CodeStore *store)
{
    TypeRanking ranking = {analysis, store, analysis->selection.sum,
                           .precise = event_is_exact(analysis->profile, analysis->selection.event)};
    collect_touches(&ranking);
    VEC_EACH (touch, &ranking.touches) {
        if (!ranking.types.count || vec_last(&ranking.types).type != touch->type)
            vec_push(&ranking.types, (RankedType){.type = touch->type, .touches = touch});
        vec_last(&ranking.types).touch_count++;
        amount_add(&vec_last(&ranking.types).amount, touch->amount);
        amount_add(&ranking.memory, touch->amount);
        if (touch->type)
            amount_add(&ranking.known, touch->amount);
    }
    vec_sort(&ranking.types, compare_types);
    return ranking;
}

void type_ranking_free(TypeRanking *ranking)
{
    vec_free(&ranking->types);
    vec_free(&ranking->touches);
    *ranking = (TypeRanking){0};
}

const DataType *ranked_type_row(const TypeRanking *ranking, const RankedType *type)
{
    return &ranking->analysis->profile->annotations.types.items[type->type];
}

const char *ranked_type_name(const TypeRanking *ranking, const RankedType *type)
{
    return type->type ? ranked_type_row(ranking, type)->name : "[unknown]";
}

void type_ranking_summary(const TypeRanking *ranking, Buffer *out)
{
    if (ranking->analysis->profile->annotations.accesses.count <= 1) {
        buffer_add(out, "The database says nothing of memory accesses.");
        return;
    }
    buffer_format(out, "%.1f%% of samples are %s a memory access; %.1f%% of those have a type.",
                  amount_percent(ranking->memory, ranking->whole),
                  ranking->precise ? "on" : "just after",
                  amount_percent(ranking->known, ranking->memory));
}

typedef struct {
    const RankedType *type;
    LayoutRows rows;
    Amount *sums;       /* of the touches before each */
    uint64_t next_line; /* the first boundary that is not drawn yet */
} Sketch;

static size_t first_touch_from(const RankedType *type, uint64_t offset)
{
    return BISECT(at, type->touch_count, type->touches[at].offset < offset);
}

static void add_row(Sketch *sketch, LayoutRowKind kind, TypeField field)
{
    if (field.offset >= sketch->next_line) {
        uint64_t boundary = field.offset - field.offset % CACHE_LINE_SIZE;
        vec_push(&sketch->rows,
                 (LayoutRow){LAYOUT_CACHE_LINE, .field = {"", "", .offset = boundary}});
        sketch->next_line = boundary + CACHE_LINE_SIZE;
    }
    /* A flexible array has no size, but its accesses are kept at its start. */
    bool is_flexible = !field.size && text_ends_with(field.type, "]");
    size_t first = first_touch_from(sketch->type, field.offset);
    size_t end =
        first_touch_from(sketch->type, is_flexible ? UINT64_MAX : field.offset + field.size);
    Amount amount = amount_without(sketch->sums[end], sketch->sums[first]);
    bool straddles = kind == LAYOUT_FIELD && field.size <= CACHE_LINE_SIZE &&
                     field.offset % CACHE_LINE_SIZE + field.size > CACHE_LINE_SIZE;
    vec_push(&sketch->rows, (LayoutRow){kind, field, amount, sketch->type->touches + first,
                                        end - first, straddles});
}

static void add_hole(Sketch *sketch, uint64_t from, uint64_t to, uint32_t depth)
{
    if (from < to)
        add_row(sketch, LAYOUT_HOLE, (TypeField){"", "", from, to - from, depth, 0});
}

/* A record whose members are being listed. */
typedef struct {
    uint64_t filled, end;
    bool shares_bytes; /* with a sibling, which may use its holes */
} Level;

static bool overlaps_next_sibling(const TypeFieldVec *fields, const TypeField *field)
{
    const TypeField *next = field + 1, *end = fields->items + fields->count;
    while (next < end && next->depth > field->depth)
        next++;
    return next < end && next->depth == field->depth && next->offset < field->offset + field->size;
}

static void add_fields(Sketch *sketch, const TypeFieldVec *fields, uint64_t size)
{
    Level levels[LIMIT_FIELD_DEPTH + 1] = {{0, size, false}};
    uint32_t depth = 0;
    for (size_t at = 0; at <= fields->count; at++) {
        const TypeField *field = at < fields->count ? &fields->items[at] : NULL;
        for (; depth > (field ? field->depth : 0); depth--)
            if (!levels[depth].shares_bytes)
                add_hole(sketch, levels[depth].filled, levels[depth].end, depth);
        if (!field)
            break;
        depth = field->depth;
        Level *level = &levels[depth];
        if (!level->shares_bytes)
            add_hole(sketch, level->filled, field->offset, depth);
        add_row(sketch, LAYOUT_FIELD, *field);
        level[1] = (Level){field->offset, field->offset + field->size,
                           level->shares_bytes || field->offset < level->filled ||
                               overlaps_next_sibling(fields, field)};
        level->filled = MAX(level->filled, field->offset + field->size);
    }
    add_hole(sketch, levels[0].filled, size, 0);
}

LayoutRows layout_rows(const TypeRanking *ranking, const RankedType *type)
{
    AUTO_FREE Amount *sums = NEW_ARRAY(Amount, type->touch_count + 1);
    for (size_t at = 0; at < type->touch_count; at++) {
        sums[at + 1] = sums[at];
        amount_add(&sums[at + 1], type->touches[at].amount);
    }
    Sketch sketch = {type, .sums = sums, .next_line = CACHE_LINE_SIZE};
    const DataType *row = ranked_type_row(ranking, type);
    const TypeFieldVec *fields = code_store_fields(ranking->store, type->type);
    if (fields->count)
        add_fields(&sketch, fields, row->size);
    else
        vec_push(&sketch.rows, (LayoutRow){LAYOUT_FIELD,
                                           {"<whole>", row->name, .size = row->size},
                                           type->amount,
                                           type->touches,
                                           type->touch_count,
                                           false});
    return sketch.rows;
}

void layout_row_name(const LayoutRow *row, Buffer *out)
{
    buffer_format(out, "%*s", 2 * (int)row->field.depth, "");
    if (row->kind == LAYOUT_CACHE_LINE)
        buffer_format(out, "cache line %" PRIu64, row->field.offset / CACHE_LINE_SIZE);
    else
        buffer_add(out, row->kind == LAYOUT_HOLE ? "<hole>" : row->field.name);
    if (row->field.bits)
        buffer_format(out, ":%" PRIu32, row->field.bits);
    if (row->straddles)
        buffer_add(out, " (split)");
}

static int compare_uses(const void *left, const void *right)
{
    const Touch *a = ((const FieldUse *)left)->touch, *b = ((const FieldUse *)right)->touch;
    return a->amount.weight != b->amount.weight ? COMPARE(b->amount.weight, a->amount.weight)
                                                : COMPARE(a->access, b->access);
}

static void place_use(const TypeRanking *ranking, FieldUse *use, Arena *arena)
{
    const FunctionCode *code = code_store_function(ranking->store, use->module, use->address);
    const CodeSpan *span = code ? function_code_span(code, use->address) : NULL;
    if (!span)
        return;
    const CodeScope *scope = &code->scopes.items[span->scope];
    const Module *module = &ranking->analysis->profile->modules.items[use->module];
    for (use->place = span->place; scope != code->scopes.items;
         scope = &code->scopes.items[scope->parent]) {
        LabelId label;
        if (use->place.line && names_origin(module, use->place.file, "") == ORIGIN_MINE) {
            use->function = listing_function_name(ranking->analysis, ranking->store, use->module,
                                                  scope->name, arena, &label);
            return;
        }
        use->place = scope->call;
    }
}

FieldUses layout_uses(const TypeRanking *ranking, const Touch *touches, size_t count, Arena *arena)
{
    const Analysis *analysis = ranking->analysis;
    const Profile *profile = analysis->profile;
    FieldUses uses = {0};
    for (const Touch *touch = touches; touch < touches + count; touch++) {
        const MemoryAccess *access = &profile->annotations.accesses.items[touch->access];
        const Frame *frame = &profile->frames.items[profile_physical_frame(
            profile, profile->locations.items[touch->location].frame)];
        Id host = frame->function;
        FieldUse use = {touch,
                        access->module,
                        access->address,
                        access->field,
                        analysis->function_labels[host],
                        analysis_function_name(analysis, host, analysis->shape.names),
                        {profile->files.items[frame->file].path, frame->line}};
        place_use(ranking, &use, arena);
        vec_push(&uses, use);
    }
    vec_sort(&uses, compare_uses);
    return uses;
}
