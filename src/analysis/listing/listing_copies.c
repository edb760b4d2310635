#include "analysis/listing/listing_copies.h"

#include "analysis/select/event.h"
#include "arch/scan.h"
#include "base/memory.h"
#include "names/describe.h"

#include <string.h>

/* A spot with its place. A return address is moved back into its call. */
typedef struct {
    const Spot *spot;
    Id module, frame;
    uint64_t address;
    const FunctionCode *code; /* or NULL */
    uint32_t group;
} Mark;

/* The marks in one function's code. */
typedef struct {
    const Mark *first, *end;
    Cost cost;
} Group;

typedef struct {
    Listing *listing;
    const Profile *profile;
    Syntax syntax;
    Decoder *decoders[ARCHITECTURE_COUNT];
    Interner subject_names; /* raw */
    const InlineCall **frame_chains;
    Buffer text;
} Builder;

static int compare_marks(const void *left, const void *right)
{
    const Mark *a = left, *b = right;
    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->spot, b->spot);
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    uint64_t weight_a = cost_total(a->cost).weight, weight_b = cost_total(b->cost).weight;
    return weight_a != weight_b ? COMPARE(weight_b, weight_a) : COMPARE(a->first, b->first);
}

static SourcePlace profile_place(const Profile *profile, Id file, uint32_t line)
{
    return (SourcePlace){profile->files.items[file].path, line};
}

/* Frames nest no deeper than LIMIT_INLINE_DEPTH. */
static const InlineCall *chain_of_frame(Builder *builder, Id id)
{
    if (!id || builder->frame_chains[id])
        return builder->frame_chains[id];
    const Profile *profile = builder->profile;
    const Analysis *analysis = builder->listing->analysis;
    const Frame *frame = &profile->frames.items[id],
                *caller = &profile->frames.items[frame->caller];
    const Function *function = &profile->functions.items[frame->function];
    const Label *subject = &analysis->labels.items[builder->listing->label];
    /* A module has one row for all its functions without a symbol. */
    bool is_stripped = subject->kind == LABEL_UNKNOWN && function->kind == FUNCTION_UNKNOWN;
    LabelId label =
        is_stripped ? builder->listing->label : analysis->function_labels[frame->function];
    InlineCall call = {
        chain_of_frame(builder, frame->caller),
        is_stripped ? subject->name
                    : analysis_function_name(analysis, frame->function, analysis->shape.names),
        label,
        profile_place(profile, function->file, function->line),
        profile_place(profile, caller->file, caller->line),
        label == builder->listing->label};
    return builder->frame_chains[id] = arena_copy(&builder->listing->storage, &call, sizeof call);
}

static InlineCall *chains_of_code(Builder *builder, const Mark *mark)
{
    Listing *listing = builder->listing;
    const FunctionCode *code = mark->code;
    InlineCall *calls = arena_alloc(&listing->storage, code->scopes.count * sizeof *calls);
    calls[0] = *chain_of_frame(builder, profile_physical_frame(builder->profile, mark->frame));
    for (size_t at = 1; at < code->scopes.count; at++) {
        const CodeScope *scope = &code->scopes.items[at];
        InlineCall *call = &calls[at];
        *call = (InlineCall){&calls[scope->parent], .definition = scope->definition,
                             .call = scope->call};
        call->name = listing_function_name(listing->analysis, listing->store, mark->module,
                                           scope->name, &listing->storage, &call->label);
        call->is_subject = interner_find(&builder->subject_names, scope->name, strlen(scope->name));
    }
    return calls;
}

static bool has_subject(const InlineCall *call)
{
    while (call && !call->is_subject)
        call = call->outer;
    return call;
}

static void take_mark(const Builder *builder, ListedInstruction *instruction, const Mark *mark)
{
    listing_add_spot(builder->listing, &instruction->cost, &instruction->values, mark->spot);
    branch_counts_add(&instruction->branch, mark->spot->branch);
    const Label *callee = &builder->listing->analysis->labels.items[mark->spot->callee];
    if ((callee->kind == LABEL_FUNCTION || callee->address) && !instruction->callee) {
        instruction->callee = mark->spot->callee;
        if (!instruction->target_name && instruction->flow == FLOW_CALL)
            instruction->target_name = callee->name;
    }
}

static void take_frame(Builder *builder, ListedInstruction *instruction, Id id)
{
    const Frame *frame = &builder->profile->frames.items[id];
    instruction->chain = chain_of_frame(builder, id);
    instruction->place = profile_place(builder->profile, frame->file, frame->line);
}

static void name_target(Builder *builder, const FunctionCode *code, ListedInstruction *instruction)
{
    Listing *listing = builder->listing;
    const char *raw = instruction->target ? function_code_target(code, instruction->target) : NULL;
    if (!raw)
        return;
    LabelId label;
    instruction->target_name = listing_function_name(
        listing->analysis, listing->store, instruction->module, raw, &listing->storage, &label);
    if (instruction->flow != FLOW_NEXT)
        instruction->callee = label;
}

typedef struct {
    const FunctionCode *code;
    const InlineCall *chains;
    Architecture architecture;
    const Mark *next, *end;
} Sweep;

static void add_piece(Builder *builder, Sweep *sweep, Id module, const CodePiece *piece)
{
    Listing *listing = builder->listing;
    for (uint32_t done = 0, length; done < piece->size; done += length) {
        uint64_t address = piece->address + done;
        Scanned scanned =
            scan_instruction(sweep->architecture, piece->bytes + done, piece->size - done, address);
        length = MIN(scanned.length, piece->size - done);
        const CodeSpan *span = function_code_span(sweep->code, address);
        const InlineCall *chain = &sweep->chains[span ? span->scope : 0];
        bool is_marked = sweep->next < sweep->end && sweep->next->address < address + length;
        if (!is_marked && !has_subject(chain))
            continue;
        buffer_truncate(&builder->text, 0);
        decoder_text(builder->decoders[sweep->architecture], builder->syntax, piece->bytes + done,
                     length, address, &builder->text);
        bool names_address = scanned.direct || scanned.through_slot ||
                             scanned.landmark == LANDMARK_LOADS_SLOT ||
                             scanned.landmark == LANDMARK_TAKES_ADDRESS;
        ListedInstruction instruction = {
            module,
            address,
            length,
            arena_string(&listing->storage, buffer_text(&builder->text)),
            .access = code_store_access(listing->store, module, address),
            .chain = chain,
            .place = span ? span->place : (SourcePlace){"", 0},
            .flow = scanned.flow,
            .target = names_address ? scanned.target : 0,
            .jump = NO_INDEX};
        if (!span && is_marked)
            take_frame(builder, &instruction, sweep->next->frame);
        name_target(builder, sweep->code, &instruction);
        for (; sweep->next < sweep->end && sweep->next->address < address + length; sweep->next++)
            take_mark(builder, &instruction, sweep->next);
        vec_push(&listing->instructions, instruction);
    }
}

/* Without code, the marked addresses stand for the instructions. */
static void add_marks_alone(Builder *builder, const Group *group)
{
    Listing *listing = builder->listing;
    for (const Mark *mark = group->first; mark < group->end; mark++) {
        if (mark == group->first || mark[-1].address != mark->address ||
            mark[-1].frame != mark->frame) {
            const Location *location = &builder->profile->locations.items[mark->spot->location];
            ListedInstruction instruction = {mark->module, location->address, .jump = NO_INDEX};
            if (location->kind == LOCATION_RETURN)
                instruction.flow = FLOW_CALL;
            else
                instruction.access = code_store_access(listing->store, mark->module, mark->address);
            take_frame(builder, &instruction, mark->frame);
            vec_push(&listing->instructions, instruction);
        }
        take_mark(builder, &vec_last(&listing->instructions), mark);
    }
}

static int compare_instruction(const void *address, const void *instruction)
{
    return COMPARE(*(const uint64_t *)address, ((const ListedInstruction *)instruction)->address);
}

/* Links jumps to their targets, and charges samples to accesses. */
static void link_instructions(Builder *builder, const ListedCopy *copy)
{
    Listing *listing = builder->listing;
    bool precise = event_is_exact(listing->analysis->profile, listing->analysis->selection.event);
    ListedInstruction *all = listing->instructions.items, *first = all + copy->first;
    for (ListedInstruction *from = first; from < first + copy->count; from++) {
        ListedInstruction *to = NULL;
        if (from->flow == FLOW_JUMP || from->flow == FLOW_BRANCH)
            to = bsearch(&from->target, first, copy->count, sizeof *first, compare_instruction);
        if (to)
            from->jump = (uint32_t)(to - all);
        Id access = from->cost.self.samples
                        ? code_store_charged(listing->store, from->module, from->address, precise)
                        : 0;
        if (access && from->access == access)
            from->charged = from->cost.self;
        else if (access && from > first && from[-1].access == access)
            from[-1].charged = from->cost.self;
    }
}

static void add_copy(Builder *builder, const Group *group)
{
    Listing *listing = builder->listing;
    const Mark *mark = group->first;
    Architecture architecture = builder->profile->modules.items[mark->module].architecture;
    if (!builder->decoders[architecture])
        builder->decoders[architecture] = decoder_new(architecture);
    ListedCopy copy = {
        chain_of_frame(builder, profile_physical_frame(builder->profile, mark->frame)),
        (uint32_t)listing->instructions.count, .cost = group->cost};
    copy.has_code =
        mark->code && mark->code->pieces.items->bytes && builder->decoders[architecture];
    if (copy.has_code) {
        Sweep sweep = {mark->code, chains_of_code(builder, mark), architecture, group->first,
                       group->end};
        VEC_EACH (piece, &mark->code->pieces)
            add_piece(builder, &sweep, mark->module, piece);
        copy.excerpt = mark->code->excerpt;
    } else {
        add_marks_alone(builder, group);
    }
    copy.count = (uint32_t)listing->instructions.count - copy.first;
    link_instructions(builder, &copy);
    vec_push(&listing->copies, copy);
}

static Mark *place_spots(const Listing *listing, const Spots *spots)
{
    const Profile *profile = listing->analysis->profile;
    Mark *marks = NEW_ARRAY(Mark, spots->count);
    Interner groups = {0};
    for (size_t at = 0; at < spots->count; at++) {
        const Location *location = &profile->locations.items[spots->items[at].location];
        Mark *mark = &marks[at];
        *mark = (Mark){&spots->items[at], location->module, location->frame,
                       .address = location->address -
                                  (location->kind == LOCATION_RETURN && location->address)};
        mark->code = code_store_function(listing->store, mark->module, mark->address);
        Id host = profile->frames.items[profile_physical_frame(profile, mark->frame)].function;
        uint64_t key[] = {(uintptr_t)mark->code, mark->code ? 0 : map_pair(mark->module, host)};
        mark->group = interner_add(&groups, key, sizeof key, NULL);
    }
    interner_free(&groups);
    qsort(marks, spots->count, sizeof *marks, compare_marks);
    return marks;
}

void listing_add_copies(Listing *listing, const Spots *spots, Syntax syntax)
{
    const Profile *profile = listing->analysis->profile;
    AUTO_FREE Mark *marks = place_spots(listing, spots);
    AUTO_VEC VEC(Group) groups = {0};
    for (const Mark *mark = marks; mark < marks + spots->count; mark++) {
        if (mark == marks || mark[-1].group != mark->group)
            vec_push(&groups, (Group){.first = mark});
        vec_last(&groups).end = mark + 1;
        if (!mark->spot->column)
            cost_add(&vec_last(&groups).cost, mark->spot->cost);
    }
    vec_sort(&groups, compare_groups);

    Builder builder = {listing, profile, syntax,
                       .frame_chains = NEW_ARRAY(const InlineCall *, profile->frames.count)};
    EACH_ID (id, &profile->functions)
        if (listing->analysis->function_labels[id] == listing->label)
            interner_add_string(&builder.subject_names, profile->functions.items[id].raw, NULL);
    VEC_EACH (group, &groups)
        add_copy(&builder, group);
    for (size_t at = 0; at < ARCHITECTURE_COUNT; at++)
        decoder_free(builder.decoders[at]);
    interner_free(&builder.subject_names);
    buffer_free(&builder.text);
    free(builder.frame_chains);
}

const char *listing_function_name(const Analysis *analysis, CodeStore *store, Id module,
                                  const char *raw, Arena *arena, LabelId *label)
{
    bool is_stub = text_ends_with(raw, "@plt");
    AUTO_FREE char *symbol = string_copy_n(raw, strlen(raw) - (is_stub ? strlen("@plt") : 0));
    Id function = code_store_named(store, module, symbol);
    *label = function ? analysis->function_labels[function] : 0;
    AUTO_BUFFER Buffer full = {0}, name = {0}, safe = {0};
    if (function)
        buffer_add(&name, analysis_function_name(analysis, function, analysis->shape.names));
    else if (analysis->shape.names == SHAPE_NAMES_RAW || !names_demangle(&full, symbol))
        buffer_add(&name, symbol);
    else if (analysis->shape.names == SHAPE_NAMES_SHORT)
        names_shorten(&name, buffer_text(&full));
    else
        buffer_add(&name, buffer_text(&full));
    text_append_safe(&safe, buffer_text(&name), name.length, TEXT_ONE_LINE);
    buffer_add(&safe, is_stub ? "@plt" : "");
    return arena_string(arena, buffer_text(&safe));
}
