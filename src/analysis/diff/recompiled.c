#include "analysis/diff/recompiled.h"

#include "analysis/flat.h"
#include "analysis/listing/code_store.h"
#include "analysis/tree/links.h"
#include "arch/instruction.h"
#include "base/bisect.h"
#include "base/memory.h"
#include "base/span.h"
#include "names/describe.h"

#include <math.h>

enum {
    MOST_REPORTED = 3,
    LEAST_SAMPLES = 20,
};

static const double least_percent = 2;

/* Percentages of a function's samples. */
static const double nearly_all = 90, much = 40, hardly_any = 5;

/* How one side compiled a function. */
typedef struct {
    Amount inlined, called;
    LinkId heaviest_call;
    Amount read, in_vectors; /* of its own and its inlined library code */
} Form;

typedef struct {
    const Analysis *joined;
    const LinkId *owners;
    CodeStore *stores[2]; /* by column; NULL if it cannot be read */
    double *moves;        /* by label: the size of a change beyond noise, or 0 */
    bool *is_heavy;       /* by label */
    Form (*forms)[2];     /* by label, then by column */
    Recompilations found;
} Search;

const char *recompilation_words(RecompilationKind kind)
{
    static const char *const words[] = {"no longer inlined", "now inlined", "no longer vectorised",
                                        "now vectorised"};
    return words[kind];
}

static void measure_moves(Search *search)
{
    const Diff *diff = search->joined->diff;
    AUTO_VEC FlatRows rows = {0};
    flat_list(search->joined, FLAT_BY_FUNCTION, &rows);
    VEC_EACH (row, &rows) {
        Change change = values_change(&row->values, PART_TOTAL);
        search->moves[row->label] = change.significant ? fabs(change.percent) : 0;
        search->is_heavy[row->label] =
            search->joined->labels.items[row->label].kind == LABEL_FUNCTION &&
            (amount_percent(change.old, diff->old->selection.sum) >= least_percent ||
             amount_percent(change.new, diff->new->selection.sum) >= least_percent);
    }
}

static void count_calls(Search *search)
{
    const Analysis *joined = search->joined;
    const Amount *totals = links_totals(joined);
    EACH_ID (id, &joined->links) {
        const Link *link = &joined->links.items[id];
        if (!link_is_listed(joined, link))
            continue;
        Form *form = &search->forms[link->label][link_column(joined, id)];
        amount_add(link->marks & MARK_INLINED ? &form->inlined : &form->called, totals[id]);
        if (!form->heaviest_call || totals[id].weight > totals[form->heaviest_call].weight)
            form->heaviest_call = id;
    }
}

static const FunctionCode *code_at(const Search *search, size_t column, Id location)
{
    const Location *at =
        &search->joined->columns.items[column].source->profile->locations.items[location];
    if (!search->stores[column] || !location || !location_kind_is_code(at->kind))
        return NULL;
    return code_store_function(search->stores[column], at->module,
                               at->address - (at->kind == LOCATION_RETURN));
}

/* A small function may get no sample where it is inlined, but its caller's code still lists it. */
static bool is_inlined_unsampled(const Search *search, size_t column, LabelId label, LabelId caller)
{
    const Analysis *joined = search->joined;
    const Link *host = &joined->links.items[search->forms[caller][column].heaviest_call];
    const FunctionCode *code = code_at(search, column, host->location);
    SCOPED(function_names_free) FunctionNames names = {0};
    const char *key = joined->labels.items[label].key;
    /* A static function may be listed without its namespace and parameters. */
    Span plain = {key, key + strcspn(key, "(")};
    while (span_find(plain, "::"))
        span_split(&plain, "::");
    for (size_t at = 1; code && at < code->scopes.count; at++) {
        names_describe(&names, code->scopes.items[at].name, NULL);
        if (strcmp(buffer_text(&names.key), key) == 0 ||
            span_is(plain, code->scopes.items[at].name))
            return true;
    }
    return false;
}

static bool is_nearly_all(Amount part, Amount rest)
{
    amount_add(&rest, part);
    return part.samples && amount_percent(part, rest) >= nearly_all;
}

/* Whether it is called in the column, and inlined in the other. */
static void compare_inlining(Search *search, LabelId label, size_t column, RecompilationKind kind)
{
    const Link *links = search->joined->links.items;
    const Form *form = &search->forms[label][column], *other = &search->forms[label][!column];
    LabelId caller = links[links[form->heaviest_call].parent].label;
    double size = fmax(search->moves[label], search->moves[caller]);
    if (size > 0 && is_nearly_all(form->called, form->inlined) &&
        (other->heaviest_call ? is_nearly_all(other->inlined, other->called)
                              : is_inlined_unsampled(search, !column, label, caller)))
        vec_push(&search->found, (Recompilation){label, kind, size});
}

/* Appends the start and end of each run of instructions, up to a jump, that computes on vectors.
 * Of a run that ends in a loop of its own, only the loop counts. */
static void find_vector_runs(Decoder *decoder, const FunctionCode *code, U64Vec *bounds)
{
    VEC_EACH (piece, &code->pieces) {
        uint64_t start = piece->address, last_vector = 0;
        Instruction each;
        for (uint32_t done = 0; done < piece->size; done += each.length) {
            decoder_decode(decoder, piece->bytes + done, piece->size - done, piece->address + done,
                           &each);
            /* What capstone cannot name is from a recent extension, and those are for vectors. */
            if (each.arithmetic >= ARITHMETIC_VECTOR || !each.known)
                last_vector = each.address + 1;
            if (each.flow == FLOW_NEXT)
                continue;
            if (each.direct && each.target > start && each.target <= each.address)
                start = each.target;
            if (last_vector > start) {
                vec_push(bounds, start);
                vec_push(bounds, each.address + each.length);
            }
            start = each.address + each.length;
        }
    }
}

/* The runs of each function that has been read. */
typedef struct {
    Map numbers; /* by the address of its code */
    VEC(U64Vec) bounds;
} VectorRuns;

static void vector_runs_free(VectorRuns *runs)
{
    VEC_EACH (bounds, &runs->bounds)
        vec_free(bounds);
    vec_free(&runs->bounds);
    map_free(&runs->numbers);
}

static bool is_in_vector_run(VectorRuns *runs, Architecture architecture, const FunctionCode *code,
                             uint64_t address)
{
    uint32_t fresh = (uint32_t)runs->bounds.count + 1;
    uint32_t number = map_get_or_put(&runs->numbers, (uintptr_t)code, fresh);
    if (number == fresh) {
        vec_push(&runs->bounds, (U64Vec){0});
        Decoder *decoder = decoder_new(architecture);
        if (decoder)
            find_vector_runs(decoder, code, &vec_last(&runs->bounds));
        decoder_free(decoder);
    }
    const U64Vec *bounds = &runs->bounds.items[number - 1];
    return BISECT(at, bounds->count, bounds->items[at] <= address) % 2;
}

static void count_vectors(Search *search, size_t column)
{
    const ValueColumn *side = &search->joined->columns.items[column];
    const Profile *profile = side->source->profile;
    SCOPED(vector_runs_free) VectorRuns runs = {0};
    const LinkId *leaves = analysis_leaves(side->source);
    EACH_ID (total, &profile->totals) {
        const Link *owner =
            &search->joined->links.items[search->owners[leaves[total] + side->link_offset]];
        Id sampled = profile_sampled_location(profile, &profile->totals.items[total]);
        if (!leaves[total] || owner->location != sampled || !search->is_heavy[owner->label] ||
            search->moves[owner->label] <= 0)
            continue;
        const FunctionCode *code = code_at(search, column, sampled);
        const Location *at = &profile->locations.items[sampled];
        Architecture architecture = profile->modules.items[at->module].architecture;
        if (!code || code->excerpt || !code->pieces.items->bytes ||
            !architecture_info(architecture))
            continue;
        Form *form = &search->forms[owner->label][column];
        amount_add(&form->read, analysis_amount(side->source, total));
        if (is_in_vector_run(&runs, architecture, code, at->address))
            amount_add(&form->in_vectors, analysis_amount(side->source, total));
    }
}

/* Whether it runs on vectors in the column, and not in the other. */
static void compare_vectors(Search *search, LabelId label, size_t column, RecompilationKind kind)
{
    const Form *form = &search->forms[label][column], *other = &search->forms[label][!column];
    if (MIN(form->read.samples, other->read.samples) >= LEAST_SAMPLES &&
        amount_percent(form->in_vectors, form->read) >= much &&
        amount_percent(other->in_vectors, other->read) <= hardly_any)
        vec_push(&search->found, (Recompilation){label, kind, search->moves[label]});
}

static int largest_first(const void *left, const void *right)
{
    const Recompilation *a = left, *b = right;
    int order = COMPARE(b->size, a->size);
    return order ? order : COMPARE(map_pair(a->label, a->kind), map_pair(b->label, b->kind));
}

Recompilations recompilations_find(const Analysis *joined, const LinkId *owners)
{
    size_t count = joined->labels.count;
    Search search = {joined, owners, .moves = NEW_ARRAY(double, count),
                     .is_heavy = NEW_ARRAY(bool, count),
                     .forms = memory_zeroed(count, sizeof *search.forms)};
    measure_moves(&search);
    count_calls(&search);
    for (size_t column = 0; column < COUNT_OF(search.stores); column++) {
        error_free(
            code_store_open(joined->columns.items[column].source->profile, &search.stores[column]));
        count_vectors(&search, column);
    }
    EACH_ID (label, &joined->labels) {
        if (!search.is_heavy[label])
            continue;
        compare_inlining(&search, label, COLUMN_NEW, RECOMPILED_NOT_INLINED);
        compare_inlining(&search, label, COLUMN_OLD, RECOMPILED_INLINED);
        compare_vectors(&search, label, COLUMN_OLD, RECOMPILED_NOT_VECTORISED);
        compare_vectors(&search, label, COLUMN_NEW, RECOMPILED_VECTORISED);
    }
    vec_sort(&search.found, largest_first);
    search.found.count = MIN(search.found.count, MOST_REPORTED);
    for (size_t column = 0; column < COUNT_OF(search.stores); column++)
        code_store_free(search.stores[column]);
    free(search.moves);
    free(search.is_heavy);
    free(search.forms);
    return search.found;
}
