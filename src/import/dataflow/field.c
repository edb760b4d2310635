#include "import/dataflow/field.h"

#include "base/text.h"

#include <string.h>

enum {
    NESTING_LIMIT = 32,
    VISIT_LIMIT = 512, /* unions of unions multiply */
    NAMES_SHOWN = 4,
    VECTOR_SIZE = 16,
};

/* The part of an access that falls within one type. */
typedef struct {
    uint64_t offset, size, stride;
    uint64_t start;    /* of this type within the outermost */
    bool at_front;     /* it includes the first byte of the access */
    bool open_ended;   /* nothing follows this type, so a trailing array may run on */
    bool quiet;        /* names are no longer added to the path */
    bool in_sequence;  /* a pointer in here leads into an array */
    Type *real_target; /* what a pointer in here leads to, where its own type is erased */
    bool erased;
    unsigned depth;
} Probe;

typedef struct {
    bool anchored;
    Buffer *out, path, last_path;
    unsigned visits, leaves, names;
    bool failed, front_found;
    uint64_t front_offset, end_of_last;
    Pointee pointee;
} Walk;

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (**prefixes == *name && text_starts_with(name, *prefixes))
            return true;
    return false;
}

bool field_is_wrapper(const Type *type)
{
    static const char *const wrappers[] = {
        "NonNull<", "Unique<", "NonZero<",    "UsizeNoHighBit",
        "AtomicU",  "AtomicI", "AtomicBool",  "AtomicPtr<",
        "Atomic<",  "atomic<", "unique_ptr<", "__normal_iterator<",
        NULL};
    return type->size <= sizeof(uint64_t) && starts_with_any(type->name, wrappers);
}

/* Containers whose one member adds nothing to a path, although its own members do. */
static bool is_transparent(const Type *type)
{
    static const char *const containers[] = {"UnsafeCell<",   "Cell<",          "ManuallyDrop<",
                                             "MaybeUninit<",  "MaybeDangling<", "RawVec<",
                                             "_Vector_base<", "array<",         NULL};
    return starts_with_any(type->name, containers);
}

/* The members through which slices and vectors point at their elements. */
static bool leads_to_elements(const char *member)
{
    static const char *const names[] = {"data_ptr", "_M_start", "_M_finish",  "_M_current",
                                        "__begin_", "__end_",   "end_or_len", NULL};
    return starts_with_any(member, names);
}

bool field_is_untyped(const Type *type)
{
    return !type || !type->size || (type->kind == TYPE_SCALAR && type->size == 1);
}

static bool is_flexible_array(Type *type)
{
    return type->kind == TYPE_ARRAY && type->size <= type_target(type)->size;
}

static bool ends_in_flexible_array(Type *type)
{
    for (unsigned depth = 0; type->kind == TYPE_RECORD && depth < NESTING_LIMIT; depth++) {
        Members members = type_members(type);
        if (!members.count)
            return false;
        type = members.items[members.count - 1].type;
    }
    return is_flexible_array(type);
}

static void name_leaf(Walk *walk, bool overlaps)
{
    if (!walk->out ||
        (walk->names && !strcmp(buffer_text(&walk->path), buffer_text(&walk->last_path))))
        return;
    if (walk->names && walk->names <= NAMES_SHOWN)
        buffer_add(walk->out, overlaps ? " | " : ", ");
    if (walk->names <= NAMES_SHOWN)
        buffer_add(walk->out, walk->names < NAMES_SHOWN ? buffer_text(&walk->path) : "...");
    walk->names++;
    buffer_truncate(&walk->last_path, 0);
    buffer_add(&walk->last_path, buffer_text(&walk->path));
}

static Pointee pointee_of(Type *type, const Probe *probe)
{
    if (type->kind != TYPE_POINTER || probe->offset || probe->size != type->size)
        return (Pointee){0};
    Type *target = probe->erased ? probe->real_target : type_target(type);
    if (!target || !target->size)
        return (Pointee){0};
    return (Pointee){target, .stride = probe->in_sequence ? target->size : 0, .anchored = true,
                     .alone = type->is_reference};
}

static void visit_leaf(Walk *walk, Type *type, const Probe *probe)
{
    walk->failed |= probe->stride || type->kind == TYPE_OPAQUE;
    if (probe->at_front && !walk->front_found) {
        walk->front_found = true;
        walk->front_offset = probe->start + probe->offset;
    }
    /* Of the members of a union, all must agree on where they point. */
    Pointee pointee = pointee_of(type, probe);
    if (!walk->leaves++)
        walk->pointee = pointee;
    else if (!type_equals(walk->pointee.type, pointee.type))
        walk->pointee.type = NULL;
    name_leaf(walk, probe->start < walk->end_of_last);
    walk->end_of_last = probe->start + probe->offset + probe->size;
}

static void visit(Walk *walk, Type *type, Probe probe);

/* With a variable index, an offset that is far into an array may stand for b[i - n] of the next. */
static bool may_be_displaced(Type *array, uint64_t offset, bool anchored)
{
    if (array->row_size)
        offset %= array->row_size;
    uint64_t length = array->row_size ? array->row_size : array->size;
    return !anchored && offset >= type_target(array)->size && offset > length / 4;
}

static void visit_array(Walk *walk, Type *type, Probe probe)
{
    Type *element = type_target(type);
    bool runs_on = probe.open_ended && is_flexible_array(type);
    if (!probe.stride && !runs_on)
        probe.start += probe.offset - probe.offset % element->size;
    if (probe.stride && !runs_on)
        walk->failed |=
            probe.stride >= type->size || may_be_displaced(type, probe.offset, walk->anchored);
    bool is_plain = element->kind != TYPE_RECORD && element->kind != TYPE_ARRAY;
    if (is_plain || probe.stride % element->size == 0)
        probe.stride = 0;
    probe.offset %= element->size;
    probe.size = MIN(probe.size, element->size - probe.offset);
    probe.open_ended = false;
    if (walk->out && !probe.quiet)
        buffer_add(&walk->path, "[]");
    visit(walk, element, probe);
}

/* The part of the probe that falls within a member. False if none does. */
static bool probe_member(const Member *member, bool is_last, Probe *probe)
{
    probe->open_ended &= is_last;
    uint64_t end = member->offset + member->size;
    if (probe->offset + probe->size > end && probe->open_ended &&
        ends_in_flexible_array(member->type))
        end = UINT64_MAX;
    uint64_t from = MAX(probe->offset, member->offset), to = MIN(probe->offset + probe->size, end);
    if (from >= to || (probe->stride && from != probe->offset))
        return false;
    probe->at_front &= from == probe->offset || member->bits;
    probe->start += member->offset;
    probe->offset = from - member->offset;
    probe->size = to - from;
    probe->in_sequence |= leads_to_elements(member->name);
    return true;
}

static void visit_members(Walk *walk, Type *type, Probe probe, bool tags)
{
    Members members = type_members(type);
    size_t path_length = walk->path.length;
    bool named = walk->out && !probe.quiet && !is_transparent(type);
    for (size_t at = 0; at < members.count && !walk->failed; at++) {
        const Member *member = &members.items[at];
        Probe part = probe;
        if (member->offset >= probe.offset + probe.size)
            break;
        if ((member->kind == MEMBER_TAG) != tags ||
            !probe_member(member, at + 1 == members.count, &part))
            continue;
        if (named && *member->name)
            buffer_format(&walk->path, "%s%s", path_length ? "." : "", member->name);
        visit(walk, member->type, part);
        buffer_truncate(&walk->path, path_length);
    }
}

static void visit_record(Walk *walk, Type *type, Probe probe)
{
    /* Rust's Vec holds a pointer to bytes, and names its element only as a parameter. */
    if (text_starts_with(type->name, "RawVec")) {
        probe.erased = probe.in_sequence = true;
        if (text_starts_with(type->name, "RawVec<"))
            probe.real_target = type_target(type);
    }
    probe.quiet |= field_is_wrapper(type);
    unsigned leaves_before = walk->leaves;
    visit_members(walk, type, probe, false);
    /* A tag that shares its bytes with a variant's field is that field. */
    if (walk->leaves == leaves_before || (probe.at_front && !walk->front_found))
        visit_members(walk, type, probe, true);
}

static void visit(Walk *walk, Type *type, Probe probe)
{
    if (++walk->visits > VISIT_LIMIT || ++probe.depth > NESTING_LIMIT)
        walk->failed = true;
    else if (type->kind == TYPE_ARRAY)
        visit_array(walk, type, probe);
    else if (type->kind == TYPE_RECORD)
        visit_record(walk, type, probe);
    else
        visit_leaf(walk, type, &probe);
}

static uint64_t modulo(int64_t offset, uint64_t size)
{
    int64_t rest = offset % (int64_t)size;
    return (uint64_t)(rest < 0 ? rest + (int64_t)size : rest);
}

/* Moves from an array variable to its element. */
static bool enter_array(Pointee *place)
{
    Type *array = place->type, *element = type_target(array);
    uint64_t offset = (uint64_t)place->offset;
    if (place->alone && (offset >= array->size || place->stride >= array->size))
        return false;
    if (place->alone && place->stride && may_be_displaced(array, offset, place->anchored))
        return false;
    *place = (Pointee){element, (int64_t)modulo(place->offset, element->size),
                       place->stride ? place->stride : element->size, place->anchored, false};
    return true;
}

/* Takes out the whole elements of an array of the type. Beyond its end, a record is more often the
 * head of a larger one than an element, so only a stride shows that there is an array. */
static bool select_element(Pointee *place)
{
    if (!place->type || !place->type->size)
        return false;
    for (unsigned depth = 0; place->type->kind == TYPE_ARRAY; depth++)
        if (depth == NESTING_LIMIT || !enter_array(place))
            return false;
    Type *type = place->type;
    bool is_element =
        type->kind != TYPE_RECORD ||
        (place->stride && place->stride % type->size == 0 && !ends_in_flexible_array(type));
    if (is_element && !place->alone) {
        place->offset = (int64_t)modulo(place->offset, type->size);
        place->stride = 0;
    }
    return place->offset >= 0 &&
           ((uint64_t)place->offset < type->size || ends_in_flexible_array(type));
}

/* Whether an access of this size can be meant for a scalar, and is no sign of a cast. */
static bool suits_scalar(Pointee place, uint64_t size, bool of_bytes)
{
    if (size <= place.type->size - (uint64_t)place.offset)
        return place.offset == 0 || place.alone;
    return place.offset == 0 && !place.alone &&
           (of_bytes || (size >= VECTOR_SIZE && place.type->size > 1));
}

bool field_find(Pointee place, uint64_t size, FieldMatch *match, Buffer *path)
{
    bool is_array = place.type && place.type->kind == TYPE_ARRAY;
    if (!select_element(&place) ||
        (place.type->kind != TYPE_RECORD && !suits_scalar(place, size, is_array)))
        return false;
    Walk walk = {.anchored = place.anchored, .out = path};
    size_t path_length = path ? path->length : 0;
    Probe probe = {(uint64_t)place.offset, size, place.stride, .at_front = true,
                   .open_ended = true};
    visit(&walk, place.type, probe);
    buffer_free(&walk.path);
    buffer_free(&walk.last_path);
    *match = (FieldMatch){place.type, walk.front_offset, walk.pointee};
    if (size != sizeof(uint64_t))
        match->pointee.type = NULL;
    bool found = walk.front_found && !walk.failed;
    if (!found && path)
        buffer_truncate(path, path_length);
    return found;
}

static bool holds_at(Type *type, uint64_t offset, Type *inner, unsigned *visits)
{
    if (!offset && type_equals(type, inner))
        return true;
    if (++*visits > NESTING_LIMIT * 2)
        return false;
    if (type->kind == TYPE_ARRAY)
        return holds_at(type_target(type), offset % type_target(type)->size, inner, visits);
    Members members = type_members(type);
    for (size_t at = 0; at < members.count && members.items[at].offset <= offset; at++) {
        const Member *member = &members.items[at];
        uint64_t within = offset - member->offset;
        if ((within < member->size || is_flexible_array(member->type)) &&
            holds_at(member->type, within, inner, visits))
            return true;
    }
    return false;
}

bool field_holds(Pointee place, Type *inner)
{
    unsigned visits = 0;
    return select_element(&place) && holds_at(place.type, (uint64_t)place.offset, inner, &visits);
}
