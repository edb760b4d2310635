#include "import/collect/walk.h"

#include "base/bounds.h"
#include "import/unwind/expression.h"
#include "import/unwind/signal.h"
#include "input/records/chain.h"

enum {
    KERNEL_DEFAULT_MAX_STACK = 127,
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

static Site *find_site(const Walker *walker, Spaces spaces, PerfMode mode, uint64_t address,
                       LocationKind kind)
{
    if (mode == PERF_MODE_UNKNOWN)
        mode = (int64_t)address < 0 ? PERF_MODE_KERNEL : PERF_MODE_USER;
    return sites_find(walker->sites, walker->cache, spaces, mode, address, kind)->site;
}

static size_t chain_limit(const PerfEvent *layout)
{
    return layout->max_stack ? layout->max_stack : KERNEL_DEFAULT_MAX_STACK;
}

/* Takes the chain's frames, or with `kernel_only` those before the user's, and passes over the
 * first of these. Returns whether it took any of the user's. */
static bool follow_chain(const Walker *walker, PerfChain *chain, Spaces spaces, bool kernel_only,
                         Walk *walk)
{
    PerfFrame frame;
    bool reached_user = false;
    while (walk->count < LIMIT_STACK_DEPTH - 2 && perf_chain_next(chain, &frame) &&
           !(kernel_only && frame.mode == PERF_MODE_USER)) {
        LocationKind kind =
            frame.kind == PERF_FRAME_RETURN ? LOCATION_RETURN : LOCATION_INSTRUCTION;
        add(walker, walk, find_site(walker, spaces, frame.mode, frame.address, kind));
        reached_user |= frame.mode == PERF_MODE_USER;
    }
    return reached_user;
}

static UnwindStep take_step(Unwinder *unwinder, const KnownAddress *known)
{
    switch (known->method) {
    case STEP_BY_ROW:
        return unwind_by_row(unwinder, known->row);
    case STEP_BY_FRAME_POINTER:
        return unwind_by_frame_pointer(unwinder);
    case STEP_FRAMELESS:
        return unwind_frameless(unwinder);
    case STEP_OUT_OF_SIGNAL:
        return unwind_signal_frame(unwinder);
    default:
        return UNWIND_OUTERMOST;
    }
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

static void unwind_user_stack(const Walker *walker, Unwinder *unwinder, const PerfEvent *layout,
                              Spaces spaces, Walk *walk)
{
    LocationKind failure = LOCATION_CUT_BROKEN;
    for (size_t leaf = walk->count; walk->count < LIMIT_STACK_DEPTH - 1;) {
        LocationKind kind = unwinder->interrupted ? LOCATION_INSTRUCTION : LOCATION_RETURN;
        KnownAddress *known = sites_find(walker->sites, walker->cache, spaces, PERF_MODE_USER,
                                         unwinder->address, kind);
        if (!known->site->is_mapped && walk->count > leaf) {
            cut(walk, failure, 0);
            return;
        }
        add(walker, walk, known->site);
        if (known->method == STEP_UNDECIDED)
            sites_decide_step(walker->sites, known);
        failure =
            known->method == STEP_BY_FRAME_POINTER ? LOCATION_CUT_NO_RULE : LOCATION_CUT_BROKEN;

        UnwindStep step = take_step(unwinder, known);
        if (step == UNWIND_OUT_OF_BYTES)
            cut(walk, LOCATION_CUT_DUMP, dump_size_needed(unwinder, layout));
        else if (step == UNWIND_BROKEN)
            cut(walk, failure, 0);
        if (step != UNWIND_STEPPED)
            return;
    }
    cut(walk, LOCATION_CUT_DEPTH, 0);
}

static bool start_unwinder(Unwinder *unwinder, Architecture architecture, const PerfSample *sample)
{
    bool is_little_endian = sample->registers.swap == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return sample->abi == PERF_ABI_64 && is_little_endian &&
           unwind_start(unwinder, architecture, sample->layout->user_registers,
                        sample->registers.at, sample->registers.left, sample->stack.at,
                        sample->stack.left);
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

static bool keeps_frame(const Unwinder *unwinder, const KnownAddress *known)
{
    return known->method == STEP_BY_FRAME_POINTER ||
           (known->method == STEP_BY_ROW && unwind_row_keeps_frame(unwinder, known->row));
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
    return known->method == STEP_NONE ||
           (known->method == STEP_BY_ROW && known->row->return_address.kind == CFI_UNDEFINED) ||
           is_in_function(walker, last[0], "start_thread") ||
           is_in_function(walker, last[-1], "main");
}

/* Continues a stack that outgrew its dump with the return addresses that the kernel found by frame
 * pointers, for as long as the functions keep those. `room` is how many it had room for. */
static void join_chain(const Walker *walker, Unwinder *unwinder, uint64_t first_frame,
                       PerfChain *chain, size_t room, Spaces spaces, Walk *walk)
{
    KnownAddress *known =
        sites_find(walker->sites, walker->cache, spaces, PERF_MODE_USER, unwinder->address,
                   unwinder->interrupted ? LOCATION_INSTRUCTION : LOCATION_RETURN);
    size_t passed, taken = 0;
    if (!keeps_frame(unwinder, known) || !unwind_count_frames(unwinder, first_frame, &passed))
        return;
    for (PerfFrame frame; walk->count < LIMIT_STACK_DEPTH - 1 && perf_chain_next(chain, &frame);) {
        if (taken++ < passed)
            continue;
        known = sites_find(walker->sites, walker->cache, spaces, PERF_MODE_USER,
                           frame.address & unwinder->architecture->address_bits, LOCATION_RETURN);
        if (!known->site->is_mapped)
            return;
        add(walker, walk, known->site);
        if (known->method == STEP_UNDECIDED)
            sites_decide_step(walker->sites, known);
        if (!keeps_frame(unwinder, known)) {
            walk->is_cut = !starts_thread(walker, known);
            return;
        }
    }
    if (taken > passed && taken == room)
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
    bool can_unwind = has_dump && start_unwinder(&unwinder, walker->architecture, sample);
    bool has_both = can_unwind && layout->has_user_chain && !layout->has_lbr_stack;
    PerfChain chain = perf_chain(record);
    bool reached_user = follow_chain(walker, &chain, spaces, has_both, &walk);
    if (!has_both && layout->has_user_chain && walk.count == chain_limit(layout))
        cut(&walk, LOCATION_CUT_DEPTH, 0);

    if (!reached_user && has_dump) {
        size_t room = chain_limit(layout) - walk.count - 1;
        if (!walk.count && record->mode == PERF_MODE_KERNEL)
            add(walker, &walk, sampled);
        uint64_t frame = 0;
        has_both &=
            can_unwind && unwind_register(&unwinder, unwinder.architecture->frame_pointer, &frame);
        if (can_unwind)
            unwind_user_stack(walker, &unwinder, layout, spaces, &walk);
        else
            cut(&walk, LOCATION_CUT_NO_RULE, 0);
        if (has_both && walk.is_cut && walk.cut == LOCATION_CUT_DUMP)
            join_chain(walker, &unwinder, frame, &chain, room, spaces, &walk);
    }
    if (!walk.count)
        add(walker, &walk, sampled);
    if (sample->ip && walker->found->items[walk.first] != sampled)
        walk.sampled = sampled;
    return walk;
}
