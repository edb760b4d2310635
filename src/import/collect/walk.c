#include "import/collect/walk.h"

#include "base/bounds.h"
#include "import/collect/precise.h"
#include "import/collect/step.h"
#include "import/unwind/expression.h"
#include "input/records/chain.h"

enum {
    KERNEL_DEFAULT_MAX_STACK = 127,
    DEFERRED_MAX_STACK = 510,
    SMALLEST_DUMP = 1024,
};

static void cut(Walk *walk, LocationKind reason, uint64_t detail)
{
    walk->is_cut = true;
    walk->cut = reason;
    walk->cut_detail = detail;
}

static void add(const Walker *walker, Walk *walk, Site *site)
{
    vec_push(walker->found, site);
    walk->count++;
}

static inline const KnownAddress *find_known(const Walker *walker, Spaces spaces, PerfMode mode,
                                             uint64_t address, LocationKind kind)
{
    if (mode == PERF_MODE_UNKNOWN)
        mode = (int64_t)address < 0 ? PERF_MODE_KERNEL : PERF_MODE_USER;
    return sites_find(walker->sites, walker->cache, spaces, mode, address, kind);
}

static Site *find_site(const Walker *walker, Spaces spaces, PerfMode mode, uint64_t address,
                       LocationKind kind)
{
    return find_known(walker, spaces, mode, address, kind)->site;
}

static KnownAddress *find_step(const Walker *walker, Spaces spaces, uint64_t address,
                               LocationKind kind)
{
    return step_find(walker->sites, walker->cache, spaces, address, kind);
}

/* No call comes before a planted return address, so the byte before it is another function's. */
static void add_planted(const Walker *walker, Spaces spaces, uint64_t address, Walk *walk)
{
    add(walker, walk, find_site(walker, spaces, PERF_MODE_USER, address, LOCATION_INSTRUCTION));
}

/* Whether a chain of this many frames may have filled the kernel's buffer. A recording does not say
 * how far the sysctl was raised. */
static bool may_be_full(const PerfSample *sample, size_t frames, size_t user_frames)
{
    if (sample->deferred.left)
        return user_frames >= DEFERRED_MAX_STACK;
    uint32_t limit = sample->layout->max_stack;
    return limit ? frames == limit : frames >= KERNEL_DEFAULT_MAX_STACK;
}

/* Whether the kernel could have followed frame pointers further than this return address. */
static bool chain_goes_on(const Walker *walker, Spaces spaces, uint64_t address, size_t frames)
{
    const KnownAddress *known = find_step(walker, spaces, address, LOCATION_RETURN);
    bool is_readable =
        known->site->module->request.kind == MODULE_JIT || known->site->arrival != ARRIVAL_UNKNOWN;
    if (!is_readable && !known->row)
        return known->method != STEP_NONE && frames == KERNEL_DEFAULT_MAX_STACK;
    return known->keeps_frame;
}

/* The kernel's width of addresses is not recorded, but it covers all code. */
static void widen_addresses(Unwinder *unwinder, Spaces spaces)
{
    while (unwinder->address_bits != UINT64_MAX &&
           address_space_next(spaces.user->mapped, unwinder->address_bits + 1))
        unwinder->address_bits = unwinder->address_bits << 1 | 1;
}

static bool start_unwinder(Unwinder *unwinder, Architecture architecture, const PerfSample *sample,
                           Spaces spaces)
{
    const ArchitectureInfo *info = architecture_info(architecture);
    if (info && sample->abi == PERF_ABI_32)
        info = info->narrow;
    if (!info || sample->registers.swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return false;
    bool is_whole =
        unwind_start(unwinder, info, sample->layout->user_registers, sample->registers.at,
                     sample->registers.left, sample->stack.at, sample->stack.left);
    widen_addresses(unwinder, spaces);
    return is_whole;
}

/* A function that has not stored its return address has no frame either, so that the kernel passes
 * over its caller. That is in the link register, which perf samples along with the chain. `chain`
 * is what follows the function's own address. */
static void add_linked_caller(const Walker *walker, const PerfSample *sample, uint64_t address,
                              PerfChain chain, Spaces spaces, Walk *walk)
{
    Unwinder unwinder = {0};
    start_unwinder(&unwinder, walker->architecture, sample, spaces);
    const KnownAddress *known = find_step(walker, spaces, address, LOCATION_INSTRUCTION);
    bool is_in_register = known->method == STEP_FRAMELESS ||
                          (known->row && known->row->return_address.kind == CFI_REGISTER);
    if (!is_in_register || !unwinder.architecture ||
        !unwind_register(&unwinder, unwinder.architecture->link_register, &address))
        return;
    address &= unwinder.address_bits;
    Site *site = find_site(walker, spaces, PERF_MODE_USER, address, LOCATION_RETURN);
    /* clang's rules may come late in a prologue. */
    PerfFrame next;
    bool is_next = perf_chain_next(&chain, &next) && next.address == address;
    if (site->is_mapped && site->arrival <= ARRIVAL_BY_CALL && !is_next)
        add(walker, walk, site);
}

/* Takes the chain's frames, or with `kernel_only` those before the user's, and passes over the
 * first of these. Returns whether it took any of the user's. */
static bool follow_chain(const Walker *walker, const PerfSample *sample, PerfChain *chain,
                         Spaces spaces, bool kernel_only, Walk *walk)
{
    PerfFrame frame;
    uint64_t last = 0;
    bool has_link =
        architecture_samples_link_register(walker->architecture, sample->layout->user_registers) &&
        !chain->uses_branches;
    size_t frames = 0, user_frames = 0;
    while (walk->count < LIMIT_STACK_DEPTH - 3 && perf_chain_next(chain, &frame) &&
           !(kernel_only && frame.mode == PERF_MODE_USER)) {
        LocationKind kind =
            frame.kind == PERF_FRAME_RETURN ? LOCATION_RETURN : LOCATION_INSTRUCTION;
        const KnownAddress *known = find_known(walker, spaces, frame.mode, frame.address, kind);
        /* A fiber inherits the frame pointer of its maker, whose frames are no callers. */
        if (known->arrival == ARRIVAL_OF_FIBER) {
            add_planted(walker, spaces, frame.address, walk);
            return true;
        }
        add(walker, walk, known->site);
        if (has_link && kind == LOCATION_INSTRUCTION && frame.mode == PERF_MODE_USER)
            add_linked_caller(walker, sample, frame.address, *chain, spaces, walk);
        frames++;
        user_frames += frame.mode == PERF_MODE_USER;
        last = frame.address;
    }
    if (!kernel_only && sample->layout->has_user_chain &&
        may_be_full(sample, frames, user_frames) &&
        (sample->layout->max_stack || !user_frames ||
         chain_goes_on(walker, spaces, last,
                       sample->deferred.left ? KERNEL_DEFAULT_MAX_STACK : frames)))
        cut(walk, LOCATION_CUT_DEPTH, 0);
    return user_frames;
}

/* Rounded, so that stacks cut alike share their root. */
static uint64_t dump_size_needed(const Unwinder *unwinder, const PerfEvent *layout)
{
    enum {
        CLIPPED_BY_RECORD_SIZE = 60000
    };
    if (unwinder->needed <= layout->stack_dump_size && unwinder->dump_size < CLIPPED_BY_RECORD_SIZE)
        return 0;
    uint64_t size = SMALLEST_DUMP;
    while (size < unwinder->needed)
        size *= 2;
    return size;
}

/* How far the step that led to a frame is trusted. */
typedef enum {
    TRUST_GUESS,
    TRUST_SKIDDING, /* by a rule, but from an address that may not fit the registers */
    TRUST_RULE,
} Trust;

/* Ends the walk at a return address that no call comes before, and returns whether it did. */
static bool ends_without_call(const Walker *walker, Spaces spaces, uint64_t address,
                              const Site *site, Trust trust, Walk *walk)
{
    if (site->arrival == ARRIVAL_OF_FIBER ||
        (site->arrival == ARRIVAL_PLANTED && trust == TRUST_RULE))
        add_planted(walker, spaces, address, walk);
    else if (trust == TRUST_GUESS)
        cut(walk, LOCATION_CUT_NO_RULE, 0);
    else
        return false;
    return true;
}

/* Returns the method of the step that ended the walk, if one did. */
static StepMethod unwind_user_stack(const Walker *walker, Unwinder *unwinder,
                                    const PerfRecord *record, Spaces spaces, Walk *walk)
{
    const PerfSample *sample = &record->sample;
    size_t leaf = walk->count;
    Trust trust = TRUST_RULE;
    Site *shown = NULL;
    if (sample->exact_ip && record->mode == PERF_MODE_USER && unwinder->architecture->call_pushes) {
        Site *site =
            find_site(walker, spaces, PERF_MODE_USER, unwinder->address, LOCATION_INSTRUCTION);
        PreciseStep step =
            site->length ? precise_step(walker, spaces, unwinder, site, &shown) : PRECISE_UNFIT;
        if (step != PRECISE_UNFIT)
            add(walker, walk, site);
        if (step == PRECISE_LOST) {
            cut(walk, LOCATION_CUT_BROKEN, 0);
            return STEP_UNDECIDED;
        }
    }
    for (; walk->count < LIMIT_STACK_DEPTH - 1; shown = NULL) {
        LocationKind kind = unwinder->interrupted ? LOCATION_INSTRUCTION : LOCATION_RETURN;
        const KnownAddress *known = find_step(walker, spaces, unwinder->address, kind);
        Site *site = known->site;
        if (!site->is_mapped && walk->count > leaf) {
            cut(walk, trust == TRUST_GUESS ? LOCATION_CUT_NO_RULE : LOCATION_CUT_BROKEN, 0);
            return STEP_UNDECIDED;
        }
        if (site->arrival > ARRIVAL_BY_CALL &&
            ends_without_call(walker, spaces, unwinder->address, site, trust, walk))
            return STEP_UNDECIDED;
        bool may_skid = walk->count == leaf && sample->layout->precise_ip;
        trust = step_is_guess(known) ? TRUST_GUESS : may_skid ? TRUST_SKIDDING : TRUST_RULE;
        add(walker, walk, shown ? shown : site);

        if (!(unwinder->registers.known >> unwinder->architecture->frame_pointer & 1))
            step_recover_frame_pointer(walker->sites, unwinder, known);
        UnwindStep step = known->method == STEP_BY_ROW ? unwind_by_row(unwinder, known->row)
                                                       : step_take(unwinder, known);
        if (step == UNWIND_STEPPED)
            continue;
        bool is_whole =
            step == UNWIND_OUTERMOST ||
            (step == UNWIND_TO_ZERO && trust == TRUST_RULE && site->arrival == ARRIVAL_BY_CALL);
        if (step == UNWIND_OUT_OF_BYTES)
            cut(walk, LOCATION_CUT_DUMP, dump_size_needed(unwinder, sample->layout));
        else if (!is_whole)
            cut(walk, trust == TRUST_GUESS ? LOCATION_CUT_NO_RULE : LOCATION_CUT_BROKEN, 0);
        return known->method;
    }
    cut(walk, LOCATION_CUT_DEPTH, 0);
    return STEP_UNDECIDED;
}

static void prefetch(Cursor bytes)
{
    enum {
        CACHE_LINE = 64,
        USUALLY_READ = 768
    };
    for (size_t at = 0; at < MIN(bytes.left, USUALLY_READ); at += CACHE_LINE)
        __builtin_prefetch(bytes.at + at);
}

void walk_prefetch(const PerfRecord *record)
{
    if (record->kind == PERF_SAMPLE) {
        prefetch(record->sample.chain);
        prefetch(record->sample.registers);
        prefetch(record->sample.stack);
    }
}

static bool is_in_function(const Walker *walker, const Site *site, const char *name)
{
    Binary *binary = modules_binary(walker->sites->modules, site->module);
    const Symbol *function = binary ? binary_function_at(binary, site->address - 1) : NULL;
    return function && strcmp(function->name, name) == 0;
}

/* Whether nothing is lost if the stack ends at its last site, which keeps no frame pointer. */
static bool starts_thread(const Walker *walker, const KnownAddress *known)
{
    Site *const *last = &vec_last(walker->found);
    return known->method == STEP_NONE || is_in_function(walker, last[0], "start_thread") ||
           is_in_function(walker, last[-1], "main");
}

/* Continues a stack that outgrew or left its dump with the return addresses that the kernel found
 * by frame pointers, for as long as the functions keep those. */
static void join_chain(const Walker *walker, Unwinder *unwinder, uint64_t first_frame,
                       const PerfSample *sample, PerfChain *chain, size_t kernel_frames,
                       Spaces spaces, Walk *walk)
{
    KnownAddress *known = find_step(walker, spaces, unwinder->address,
                                    unwinder->interrupted ? LOCATION_INSTRUCTION : LOCATION_RETURN);
    size_t passed, taken = 0;
    if (!known->keeps_frame || !unwind_count_frames(unwinder, first_frame, &passed))
        return;
    for (PerfFrame frame; walk->count < LIMIT_STACK_DEPTH - 1 && perf_chain_next(chain, &frame);) {
        if (taken++ < passed)
            continue;
        uint64_t address = frame.address & unwinder->address_bits;
        known = find_step(walker, spaces, address, LOCATION_RETURN);
        if (known->site->arrival == ARRIVAL_OF_FIBER) {
            add_planted(walker, spaces, address, walk);
            walk->is_cut = false;
            return;
        }
        if (!known->site->is_mapped || known->site->arrival > ARRIVAL_BY_CALL)
            return;
        add(walker, walk, known->site);
        if (!known->keeps_frame) {
            walk->is_cut = !starts_thread(walker, known);
            return;
        }
    }
    if (taken > passed && may_be_full(sample, kernel_frames + 1 + taken, 1 + taken))
        cut(walk, LOCATION_CUT_DEPTH, 0);
}

Walk walk_sample(const Walker *walker, const PerfRecord *record, Spaces spaces)
{
    const PerfSample *sample = &record->sample;
    const PerfEvent *layout = sample->layout;
    Walk walk = {.first = walker->found->count};
    Site *sampled = find_site(walker, spaces, record->mode, sample->ip, LOCATION_INSTRUCTION);
    bool has_dump = layout->stack_dump_size && sample->abi != PERF_ABI_NONE;
    Unwinder unwinder;
    bool can_unwind = has_dump && start_unwinder(&unwinder, walker->architecture, sample, spaces);
    bool has_both = can_unwind && layout->has_user_chain && !layout->has_lbr_stack;
    PerfChain chain = perf_chain(record);
    bool reached_user = follow_chain(walker, sample, &chain, spaces, has_both, &walk);

    if (!reached_user && has_dump) {
        size_t kernel_frames = walk.count;
        if (!walk.count && record->mode == PERF_MODE_KERNEL)
            add(walker, &walk, sampled);
        uint64_t frame = 0;
        has_both &=
            can_unwind && unwind_register(&unwinder, unwinder.architecture->frame_pointer, &frame);
        StepMethod last = STEP_UNDECIDED;
        walk.is_foreign = !can_unwind;
        if (can_unwind)
            last = unwind_user_stack(walker, &unwinder, record, spaces, &walk);
        else
            cut(&walk, LOCATION_CUT_NO_RULE, 0);
        if (has_both && walk.is_cut &&
            (walk.cut == LOCATION_CUT_DUMP || last == STEP_TO_OTHER_STACK))
            join_chain(walker, &unwinder, frame, sample, &chain, kernel_frames, spaces, &walk);
    }
    if (!walk.count)
        add(walker, &walk, sampled);
    if (sample->ip && walker->found->items[walk.first] != sampled)
        walk.sampled = sampled;
    walk.hash = hash_bytes(walker->found->items + walk.first, walk.count * sizeof(Site *));
    if (walk.is_cut)
        walk.hash = hash_mix(hash_mix(walk.hash + walk.cut) ^ walk.cut_detail);
    return walk;
}
