#include "import/symbolise_again.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "import/passes.h"
#include "symbols/addr2line.h"

static Binary *find_binary(BinaryFinder *finder, const Module *module)
{
    /* The database keeps neither where the kernel was loaded nor when JIT names were valid. */
    if (module->kind != MODULE_USER && module->kind != MODULE_VDSO)
        return NULL;
    if (module->addressing == ADDRESSING_ABSOLUTE)
        return NULL;
    BinaryRequest request = {.kind = module->kind,
                             .path = module->path,
                             .build_id = module->build_id,
                             .architecture = module->architecture};
    AUTO_FREE char *advice = NULL;
    Binary *binary = finder_open(finder, &request, &advice);
    if (binary)
        binary_prefetch(binary);
    return binary;
}

/* A debug file alone cannot name PLT stubs, which the first import may have. */
static bool would_lose_name(const Profile *profile, Binary *binary, const Location *location)
{
    Id function = profile->frames.items[location->frame].function;
    return !binary_has_code(binary) &&
           text_ends_with(profile->functions.items[function].raw, "@plt");
}

/* Forgets the frames of the modules that `is_improved` marks, and gives them ELF addresses. */
static void forget_names(Profile *profile, Binary *const *binaries, const bool *is_improved)
{
    EACH_ID (id, &profile->locations) {
        Location *location = &profile->locations.items[id];
        if (!is_improved[location->module] || !location_kind_is_code(location->kind) ||
            would_lose_name(profile, binaries[location->module], location))
            continue;
        location->frame = 0;
        if (profile->modules.items[location->module].addressing == ADDRESSING_OFFSET)
            location->address = binary_address(binaries[location->module], 0, location->address);
    }
    EACH_ID (id, &profile->modules) {
        Module *module = &profile->modules.items[id];
        if (!is_improved[id])
            continue;
        module->addressing = ADDRESSING_ELF;
        module->architecture = binary_architecture(binaries[id]);
    }
}

static void find_better_files(Profile *profile, BinaryFinder *finder, Binary **binaries,
                              U32Vec *improved)
{
    EACH_ID (id, &profile->modules)
        binaries[id] = find_binary(finder, &profile->modules.items[id]);
    AUTO_FREE bool *is_improved = NEW_ARRAY(bool, profile->modules.count);
    EACH_ID (id, &profile->modules) {
        const Module *module = &profile->modules.items[id];
        SymbolLevel level = binaries[id] ? binary_symbol_level(binaries[id]) : SYMBOLS_NONE;
        is_improved[id] = level > module->symbols;
        if (is_improved[id])
            vec_push(improved, id);
        else if (level < module->symbols || module->addressing != ADDRESSING_ELF)
            binaries[id] = NULL;
    }
    forget_names(profile, binaries, is_improved);
}

/* The verdicts of the first import, which may have had code that is not to be had here. */
typedef struct {
    VEC(Edge) edges;
    VEC(Inferred) inferred;
    U32Vec edge_of_stack;
} Verdicts;

static Verdicts verdicts_copy(const Profile *profile)
{
    Verdicts copy = {0};
    VEC_EACH (edge, &profile->edges)
        vec_push(&copy.edges, *edge);
    VEC_EACH (inferred, &profile->inferred)
        vec_push(&copy.inferred, *inferred);
    VEC_EACH (stack, &profile->stacks)
        vec_push(&copy.edge_of_stack, stack->edge);
    return copy;
}

static void verdicts_free(Verdicts *verdicts)
{
    vec_free(&verdicts->edges);
    vec_free(&verdicts->inferred);
    vec_free(&verdicts->edge_of_stack);
}

static bool lacks_code(const Profile *profile, Binary *const *binaries, Id stack)
{
    Id module = profile->locations.items[profile->stacks.items[stack].location].module;
    return module && !(binaries[module] && binary_has_code(binaries[module]));
}

static Id add_earlier_edge(Profile *profile, const Verdicts *earlier, Id number)
{
    Edge edge = earlier->edges.items[number];
    const Inferred *inferred = earlier->inferred.items + edge.first_inferred;
    edge.first_inferred = edge.inferred_count ? (Id)profile->inferred.count : 0;
    for (uint32_t at = 0; at < edge.inferred_count; at++)
        vec_push(&profile->inferred, inferred[at]);
    return table_add(&profile->edges, edge);
}

static void keep_better_verdicts(Profile *profile, Binary *const *binaries, const Verdicts *earlier)
{
    AUTO_FREE Id *added = NEW_ARRAY(Id, earlier->edges.count);
    EACH_ID (id, &earlier->edge_of_stack) {
        Stack *stack = &profile->stacks.items[id];
        Id number = earlier->edge_of_stack.items[id];
        bool is_blind = profile->edges.items[stack->edge].reason == REASON_NO_CODE ||
                        lacks_code(profile, binaries, id) ||
                        lacks_code(profile, binaries, stack->parent);
        if (!is_blind || earlier->edges.items[number].verdict == VERDICT_UNVERIFIABLE)
            continue;
        if (!added[number])
            added[number] = add_earlier_edge(profile, earlier, number);
        stack->edge = added[number];
    }
}

static Error *run_passes(Profile *profile, Binary *const *binaries, const ImportOptions *options,
                         const Progress *progress)
{
    SCOPED(verdicts_free) Verdicts earlier = verdicts_copy(profile);
    SCOPED(builder_free) ProfileBuilder builder = {.profile = profile};
    TRY(passes_run(&builder, binaries, options, progress));
    keep_better_verdicts(profile, binaries, &earlier);
    return NULL;
}

Error *symbolise_again(Profile *profile, const ImportOptions *options, const Progress *progress,
                       U32Vec *improved)
{
    BinaryFinder *finder;
    TRY(finder_new(&options->search, import_jobs(options), &finder));
    AUTO_FREE Binary **binaries = NEW_ARRAY(Binary *, profile->modules.count);
    find_better_files(profile, finder, binaries, improved);
    Error *error = improved->count ? run_passes(profile, binaries, options, progress) : NULL;
    error = files_check(error);
    finder_free(finder);
    return error;
}
