#include "import/collect/precise.h"

#include "import/collect/step.h"
#include "import/unwind/call_index.h"

enum {
    SEARCHED_WORDS = 1024,
    MOST_RETURNS = 12,
    MOST_CANDIDATES = 256,
    CHECKED_STEPS = 4,
    CALL_ALIGNMENT = 16,
};

/* A place in a binary, and where that binary is loaded. */
typedef struct {
    Binary *binary;
    uint64_t address, bias;
} Place;

/* A word of the dump that may be the return address of the function that the leaf returned to. */
typedef struct {
    Place place;
    uint64_t cfa;
} Return;

typedef struct {
    const Walker *walker;
    Spaces spaces;
    const Unwinder *unwinder;
    Place leaf; /* its function's start */
    const Symbol *symbol;
    Return returns[MOST_RETURNS];
    size_t return_count, tried;

    size_t matches;
    uint64_t call, function; /* of the first match, as loaded */
    bool is_ambiguous;       /* the matches lie in several functions */
} Search;

static KnownAddress *find(const Walker *walker, Spaces spaces, uint64_t address, LocationKind kind)
{
    return step_find(walker->sites, walker->cache, spaces, address, kind);
}

static bool may_be_return_address(const Walker *walker, Spaces spaces, const Unwinder *unwinder)
{
    const Site *site = find(walker, spaces, unwinder->address, LOCATION_RETURN)->site;
    return site->is_mapped && site->arrival != ARRIVAL_IMPOSSIBLE &&
           site->arrival != ARRIVAL_PLANTED;
}

static bool function_range(Binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    const Symbol *symbol = binary_function_at(binary, address);
    if (!symbol)
        return cfi_function_range(binary, address, start, end);
    *start = symbol->start;
    *end = symbol->end;
    return !symbol->is_stub;
}

static void list_returns(Search *search)
{
    const Unwinder *unwinder = search->unwinder;
    const Walker *walker = search->walker;
    size_t words = MIN(unwinder->dump_size / sizeof(uint64_t), SEARCHED_WORDS);
    for (size_t at = 0; at < words && search->return_count < MOST_RETURNS; at++) {
        uint64_t word = little_u64(unwinder->dump + at * sizeof word);
        if (!address_space_find(search->spaces.user->mapped, word))
            continue;
        const Site *site = sites_find(walker->sites, walker->cache, search->spaces, PERF_MODE_USER,
                                      word, LOCATION_RETURN)
                               ->site;
        if (site->arrival == ARRIVAL_BY_CALL)
            search->returns[search->return_count++] =
                (Return){{modules_binary(walker->sites->modules, site->module), site->address,
                          word - site->address},
                         unwinder->dump_start + (at + 1) * sizeof word};
    }
}

/* The function that the call before a return address names, if it names one. */
static bool called_function(const Place *place, uint64_t *start, uint64_t *end)
{
    Scanned call;
    LinkTarget linked;
    if (!call_ends_at(place->binary, place->address, &call))
        return false;
    if (call.through_slot && binary_slot_target(place->binary, call.target, &linked) &&
        linked.address && !linked.is_ifunc)
        return function_range(place->binary, linked.address, start, end);
    return call.direct && function_range(place->binary, call.target, start, end);
}

/* Whether the stack makes sense if the leaf returned to this address: the frame there ends at
 * `above`, and those after it end at return addresses too. */
static bool fits(Search *search, uint64_t address, const Return *above)
{
    Unwinder trial = *search->unwinder;
    unwind_return_to(&trial, address);
    for (int count = 0; count < CHECKED_STEPS; count++) {
        UnwindStep step =
            step_take(&trial, find(search->walker, search->spaces, trial.address, LOCATION_RETURN));
        uint64_t top = trial.registers.values[trial.architecture->stack_pointer];
        if (!count && (step != UNWIND_STEPPED || top != above->cfa))
            return false;
        if (step != UNWIND_STEPPED || trial.interrupted)
            return step != UNWIND_BROKEN;
        if (!may_be_return_address(search->walker, search->spaces, &trial))
            return false;
    }
    return true;
}

static void try_calls(Search *search, const Place *within, IndexedCalls calls, const Return *above)
{
    for (size_t at = 0; at < calls.count && !search->is_ambiguous; at++) {
        uint64_t next = calls.items[at].next, start, end;
        search->is_ambiguous = ++search->tried > MOST_CANDIDATES;
        if (!fits(search, next + within->bias, above) ||
            !function_range(within->binary, next - 1, &start, &end))
            continue;
        if (!search->matches++) {
            search->call = next + within->bias;
            search->function = start + within->bias;
        }
        search->is_ambiguous |= search->function != start + within->bias;
    }
}

/* Those calls in a stretch of a binary that name the leaf's function. */
static void try_named_calls(Search *search, const Place *within, uint64_t start, uint64_t end,
                            const Return *above)
{
    const CallIndex *index = sites_call_index(search->walker->sites, within->binary);
    if (within->binary == search->leaf.binary)
        try_calls(search, within, call_index_find(index, search->leaf.address, start, end), above);
    for (uint32_t at = 0; search->symbol && at < search->symbol->aliases; at++) {
        const Symbol *alias = &search->symbol[at];
        if (alias->is_global)
            try_calls(search, within,
                      call_index_find(index, call_key_of_name(alias->name), start, end), above);
    }
}

static void try_callers_anywhere(Search *search, const Return *above)
{
    try_named_calls(search, &search->leaf, 0, UINT64_MAX, above);
    for (size_t at = 0; at < search->return_count; at++) {
        const Place *place = &search->returns[at].place;
        bool is_new = place->binary != search->leaf.binary;
        for (size_t before = 0; before < at; before++)
            is_new &= search->returns[before].place.binary != place->binary;
        if (is_new)
            try_named_calls(search, place, 0, UINT64_MAX, above);
    }
}

/* Any call may have led to the leaf, through a pointer or by a tail call. */
static void try_any_call(Search *search, const Return *above, uint64_t start, uint64_t end)
{
    const Place *within = &above->place;
    Blob code = binary_bytes(within->binary, start);
    size_t size = MIN(code.size, end - start), before = search->matches;
    for (size_t at = 0; at < size;) {
        Scanned found = search->unwinder->architecture->scan(code.bytes + at, size - at, 0);
        at += found.length;
        if (found.flow == FLOW_CALL) {
            try_calls(search, within, (IndexedCalls){&(IndexedCall){.next = start + at}, 1}, above);
            break;
        }
    }
    search->matches += search->matches > before;
}

/* After a return, the return address lies just below the dump. The caller is the one function that
 * calls the leaf, and whose frame ends where the dump holds the return address of a call to it. */
static bool find_caller(Search *search)
{
    list_returns(search);
    uint64_t start, end;
    for (size_t at = 0; at < search->return_count; at++) {
        const Return *above = &search->returns[at];
        if (called_function(&above->place, &start, &end))
            try_named_calls(search, &above->place, start, end, above);
    }
    bool is_found = search->matches;
    for (size_t at = 0; !is_found && at < search->return_count; at++) {
        const Return *above = &search->returns[at];
        if (called_function(&above->place, &start, &end))
            try_any_call(search, above, start, end);
        else
            try_callers_anywhere(search, above);
    }
    return search->matches && !search->is_ambiguous;
}

static bool undo_return(const Walker *walker, Spaces spaces, Unwinder *unwinder, const Site *leaf,
                        Site **shown)
{
    Binary *binary = modules_binary(walker->sites->modules, leaf->module);
    Search search = {walker,
                     spaces,
                     unwinder,
                     {binary, 0, unwinder->address - leaf->address},
                     .symbol = binary_function_at(binary, leaf->address)};
    uint64_t end;
    if (!function_range(binary, leaf->address, &search.leaf.address, &end) || !find_caller(&search))
        return false;
    unwind_return_to(unwinder, search.call);
    if (search.matches > 1)
        *shown = find(walker, spaces, search.function, LOCATION_INSTRUCTION)->site;
    return true;
}

PreciseStep precise_step(const Walker *walker, Spaces spaces, Unwinder *unwinder, const Site *leaf,
                         Site **shown)
{
    *shown = NULL;
    if (leaf->flow == FLOW_RETURN)
        return undo_return(walker, spaces, unwinder, leaf, shown) ? PRECISE_STEPPED
               : unwinder->dump_start % CALL_ALIGNMENT            ? PRECISE_UNFIT
                                                                  : PRECISE_LOST;
    Unwinder trial = *unwinder;
    uint64_t address = unwinder->address + (leaf->flow == FLOW_NEXT ? leaf->length : 0);
    if (leaf->flow == FLOW_CALL) {
        /* With skid, the registers are from later than the call's own push. */
        if (unwinder->dump_size < sizeof address ||
            little_u64(unwinder->dump) != address + leaf->length)
            return PRECISE_UNFIT;
        trial.registers.values[trial.architecture->stack_pointer] +=
            trial.architecture->call_pushes;
    }
    UnwindStep step = step_take(&trial, find(walker, spaces, address, LOCATION_INSTRUCTION));
    if (step != UNWIND_STEPPED || !may_be_return_address(walker, spaces, &trial))
        return PRECISE_UNFIT;
    *unwinder = trial;
    return PRECISE_STEPPED;
}
