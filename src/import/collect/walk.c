#include "import/collect/walk.h"

#include "base/bounds.h"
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

/* Returns whether the chain reached user code. */
static bool follow_chain(const Walker *walker, const PerfRecord *record, Spaces spaces, Walk *walk)
{
    PerfChain chain = perf_chain(record);
    PerfFrame frame;
    bool reached_user = false;
    while (walk->count < LIMIT_STACK_DEPTH - 2 && perf_chain_next(&chain, &frame)) {
        LocationKind kind =
            frame.kind == PERF_FRAME_RETURN ? LOCATION_RETURN : LOCATION_INSTRUCTION;
        add(walker, walk, find_site(walker, spaces, frame.mode, frame.address, kind));
        reached_user |= frame.mode == PERF_MODE_USER;
    }
    const PerfEvent *layout = record->sample.layout;
    size_t limit = layout->max_stack ? layout->max_stack : KERNEL_DEFAULT_MAX_STACK;
    if (layout->has_user_chain && walk->count == limit)
        cut(walk, LOCATION_CUT_DEPTH, 0);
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

Walk walk_sample(const Walker *walker, const PerfRecord *record, Spaces spaces)
{
    const PerfSample *sample = &record->sample;
    Walk walk = {.first = walker->found->count};
    Site *sampled = find_site(walker, spaces, record->mode, sample->ip, LOCATION_INSTRUCTION);
    bool reached_user = follow_chain(walker, record, spaces, &walk);

    if (!reached_user && sample->layout->stack_dump_size && sample->abi != PERF_ABI_NONE) {
        if (!walk.count && record->mode == PERF_MODE_KERNEL)
            add(walker, &walk, sampled);
        Unwinder unwinder;
        if (start_unwinder(&unwinder, walker->architecture, sample))
            unwind_user_stack(walker, &unwinder, sample->layout, spaces, &walk);
        else
            cut(&walk, LOCATION_CUT_NO_RULE, 0);
    }
    if (!walk.count)
        add(walker, &walk, sampled);
    if (sample->ip && walker->found->items[walk.first] != sampled)
        walk.sampled = sampled;
    return walk;
}
