#include "analysis/listing/listing.h"

#include "analysis/listing/listing_copies.h"
#include "base/memory.h"
#include "names/describe.h"
#include "names/package.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_GAP = 10000
}; /* lines without code that are still taken to be in one function */

/* The subject's own place for one instruction. */
typedef struct {
    Id module;
    SourcePlace place;
    uint32_t from; /* the line at which the function starts, if that is in this file; else 0 */
    uint32_t instruction;
    bool is_elsewhere; /* in another file than the subject's definition */
} OwnPlace;

typedef VEC(OwnPlace) OwnPlaces;

const char *listing_source_text(const Listing *listing, Id module, SourcePlace place)
{
    const SourceExcerpt *source = code_store_source(listing->store, module, place.file);
    size_t at = source ? source_excerpt_search(source, place.line) : 0;
    bool kept = source && at < source->lines.count && source->lines.items[at].number == place.line;
    return kept ? source->lines.items[at].text : NULL;
}

void source_place_describe(Buffer *out, SourcePlace place)
{
    package_append_file(out, place.file);
    buffer_format(out, ":%" PRIu32, place.line);
}

void access_describe(const Profile *profile, Id access, Buffer *out)
{
    const MemoryAccess *row = &profile->annotations.accesses.items[access];
    if (!row->type) {
        buffer_add(out, "unknown");
        return;
    }
    buffer_format(out, "%s +%#" PRIx64, profile->annotations.types.items[row->type].name,
                  row->offset);
    if (*row->field)
        buffer_format(out, " (%s)", row->field);
}

static void add_notice(Listing *listing, const char *format, ...) PRINTF_LIKE(2, 3);

static void add_notice(Listing *listing, const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    BUFFER_FORMAT_REST(&text, format);
    vec_push(&listing->notices, arena_string(&listing->storage, buffer_text(&text)));
}

static OwnPlaces find_own_places(Listing *listing)
{
    OwnPlaces places = {0};
    for (uint32_t at = 0; at < listing->instructions.count; at++) {
        ListedInstruction *instruction = &listing->instructions.items[at];
        const InlineCall *call = instruction->chain;
        SourcePlace place = instruction->place;
        for (; call->outer && !call->is_subject; call = call->outer) {
            place = call->call;
            instruction->inlined = call->label;
        }
        instruction->line = NO_INDEX;
        bool is_elsewhere = strcmp(place.file, call->definition.file) != 0;
        if (*place.file && place.line)
            vec_push(&places,
                     (OwnPlace){instruction->module, place,
                                is_elsewhere ? 0 : call->definition.line, at, is_elsewhere});
    }
    return places;
}

static int compare_own_places(const void *left, const void *right)
{
    const OwnPlace *a = left, *b = right;
    int order = a->is_elsewhere != b->is_elsewhere ? a->is_elsewhere - b->is_elsewhere
                                                   : strcmp(a->place.file, b->place.file);
    if (order || a->place.line != b->place.line)
        return order ? order : COMPARE(a->place.line, b->place.line);
    return COMPARE(a->instruction, b->instruction);
}

/* Adds the kept lines without code from `from` up to but not including `to`. */
static void add_plain_lines(Listing *listing, const OwnPlace *near, uint32_t from, uint64_t to)
{
    const SourceExcerpt *source = code_store_source(listing->store, near->module, near->place.file);
    if (!source || from >= to || to - from > LONGEST_GAP)
        return;
    for (size_t at = source_excerpt_search(source, from);
         at < source->lines.count && source->lines.items[at].number < to; at++) {
        SourceLine line = source->lines.items[at];
        vec_push(&listing->lines, (ListedLine){near->module,
                                               {near->place.file, line.number},
                                               line.text,
                                               .hottest = NO_INDEX});
    }
}

static void charge_line(Listing *listing, uint32_t index)
{
    ListedLine *line = &vec_last(&listing->lines);
    ListedInstruction *all = listing->instructions.items;
    all[index].line = (uint32_t)listing->lines.count - 1;
    cost_add(&line->cost, all[index].cost);
    branch_counts_add(&line->branches, all[index].branch);
    for (size_t at = 0; all[index].values && at < listing->analysis->columns.count; at++)
        listing_add_value(listing, &line->values, at, all[index].values[at]);
    if (line->hottest == NO_INDEX ||
        cost_total(all[index].cost).weight > cost_total(all[line->hottest].cost).weight)
        line->hottest = index;
}

static void check_source(Listing *listing, const OwnPlace *own)
{
    const SourceExcerpt *source = code_store_source(listing->store, own->module, own->place.file);
    const char *name = path_base_name(own->place.file);
    if (source && source->state == SOURCE_DIFFERS)
        add_notice(listing, "%s has changed since the build: its checksum differs", name);
    else if (source && source->state == SOURCE_NEWER)
        add_notice(listing, "%s may have changed: it is newer than the binary", name);
    else if (!source && !listing->lines.count)
        add_notice(listing, "no source text for %s was stored: see import --source-dir", name);
}

/* Adds the lines of a run of places in one file. */
static void add_file(Listing *listing, const OwnPlace *first, const OwnPlace *end)
{
    check_source(listing, first);
    uint32_t previous = 0;
    for (const OwnPlace *own = first; own < end; own++) {
        if (own->place.line != previous) {
            if (own->from && own->from <= own->place.line)
                add_plain_lines(listing, own, MAX(own->from, previous + 1), own->place.line);
            vec_push(&listing->lines,
                     (ListedLine){own->module, own->place,
                                  listing_source_text(listing, own->module, own->place),
                                  .hottest = NO_INDEX});
        }
        charge_line(listing, own->instruction);
        previous = own->place.line;
    }
    const char *after =
        listing_source_text(listing, first->module, (SourcePlace){first->place.file, previous + 1});
    if (first->from && after && after[strspn(after, " ")] == '}')
        add_plain_lines(listing, first, previous + 1, (uint64_t)previous + 2);
}

static void add_lines(Listing *listing)
{
    AUTO_VEC OwnPlaces places = find_own_places(listing);
    vec_sort(&places, compare_own_places);
    for (size_t first = 0, end = 0; first < places.count; first = end) {
        const OwnPlace *own = &places.items[first];
        while (end < places.count && places.items[end].is_elsewhere == own->is_elsewhere &&
               strcmp(places.items[end].place.file, own->place.file) == 0)
            end++;
        add_file(listing, own, places.items + end);
    }
}

static void note_what_is_missing(Listing *listing)
{
    bool has_code = false, is_partial = false;
    VEC_EACH (copy, &listing->copies) {
        has_code |= copy->has_code;
        is_partial |= copy->excerpt || !copy->has_code;
    }
    if (listing->copies.count && !has_code)
        add_notice(listing,
                   "the database has no code for this function, only its sampled addresses");
    else if (is_partial)
        add_notice(listing,
                   "only the code around samples was kept: import with --all-code for the rest");
    if (listing->copies.count && !listing->lines.count)
        add_notice(listing, "no line numbers: its module has no debug info for it");
    if (listing->unplaced.samples)
        add_notice(
            listing, "%s more samples have no address in this function",
            selection_samples_text(&listing->analysis->selection, listing->unplaced.samples).text);
}

Error *listing_build(const Analysis *analysis, CodeStore *store, ListingRequest request,
                     Listing *listing)
{
    *listing = (Listing){.analysis = analysis, .store = store, .label = request.label};
    AUTO_VEC Spots spots = {0};
    listing->unplaced = listing_count(analysis, request, &spots);
    /* A branch stack does not say on which call path each branch was taken. */
    if (!request.path)
        TRY(listing_count_branches(listing, &spots));
    VEC_EACH (spot, &spots)
        listing_add_spot(listing, &listing->cost, &listing->values, spot);
    listing_add_copies(listing, &spots, request.syntax);
    add_lines(listing);
    note_what_is_missing(listing);
    return code_store_check(store);
}

void listing_release(Listing *listing)
{
    vec_free(&listing->copies);
    vec_free(&listing->instructions);
    vec_free(&listing->lines);
    vec_free(&listing->notices);
    arena_free(&listing->storage);
    *listing = (Listing){0};
}
