#include "analysis/tree/fold.h"

#include "analysis/tree/links.h"
#include "base/memory.h"
#include "base/span.h"

#include <string.h>

/* Other libraries are built on these, so they take a stack only if no other library is on it. */
static const char STANDARD_PACKAGES[] =
    "[* std core alloc __rustc compiler_builtins hashbrown libc __gnu_cxx __cxxabiv1 libc.so* "
    "libc-2.* libc.musl* libm.so* libpthread* ld-* libstdc++* libc++* libgcc_s* runtime syscall "
    "mio bytes futures* parking_lot* lock_api crossbeam*";

static const uint16_t findable_marks = MARK_SUSPICIOUS | MARK_REPAIRED;

/* What is known of one of the links as they were. */
typedef struct {
    LinkId first;   /* of the run that ends here; 0 if the link is not folded */
    LinkId runtime; /* in a run that nothing called: its first frame that is not standard */
    LinkId taker;   /* in such a run: the frame whose library takes the stack */
    LinkId under_library;
    bool in_kept;           /* it is a kept function, or is inlined into one */
    uint16_t length, marks; /* of the run; the marks are of all but its first */
    Link link;
} Run;

typedef struct {
    LinkId shown; /* its copy among the new links, or 0 */
    uint32_t run; /* its place in `runs`; most have the blank at 0 */
} Fate;

struct Folder {
    Analysis *analysis;
    LinkId first;    /* of the links being folded */
    VEC(Fate) fates; /* see slot_of */
    VEC(Run) runs;
    bool *kept;             /* by label; NULL if none is */
    bool *leads_to_own;     /* by slot; NULL like the last */
    uint8_t *standard;      /* by function: 0 until known, then 1 + whether it is */
    const char **libraries; /* by function; NULL until known */
    Map library_rows;       /* by new parent and label */
    U32Vec chain;
};

/* The link above those being folded has slot 0. */
static size_t slot_of(const Folder *folder, LinkId id)
{
    return id < folder->first ? 0 : id - folder->first + 1;
}

static Fate *fate_of(const Folder *folder, LinkId id)
{
    return &folder->fates.items[slot_of(folder, id)];
}

static Run *run_of(const Folder *folder, LinkId id)
{
    return &folder->runs.items[fate_of(folder, id)->run];
}

/* A link as it was. One without a run has stayed so, but for its parent. */
static const Link *old_link(const Folder *folder, LinkId id)
{
    return fate_of(folder, id)->run ? &run_of(folder, id)->link
                                    : &folder->analysis->links.items[fate_of(folder, id)->shown];
}

static bool has_marker(const Analysis *analysis, const Link *link)
{
    return analysis->labels.items[link->label].kind == LABEL_MARKER;
}

static bool is_marker(const Folder *folder, LinkId id)
{
    return has_marker(folder->analysis, old_link(folder, id));
}

static Run continue_run(const Folder *folder, LinkId id)
{
    const Link *link = old_link(folder, id);
    Run above = *run_of(folder, link->parent);
    bool is_kept = folder->kept && folder->kept[link->label];
    bool is_inlined = link->marks & MARK_INLINED;
    bool folds = link->marks & MARK_LIBRARY ? !is_kept && (is_inlined || !above.in_kept)
                                            : above.first && link->frame && is_marker(folder, id);
    Run run = {.in_kept = is_kept || (is_inlined && above.in_kept), .link = *link};
    if (!folds)
        return run;
    bool crosses_focus = (link->marks ^ old_link(folder, link->parent)->marks) & MARK_OUTSIDE;
    bool goes_on = above.first && !crosses_focus;
    run.first = goes_on ? above.first : id;
    run.length = goes_on ? (uint16_t)MIN(above.length + 1, UINT16_MAX) : 1;
    run.marks = goes_on ? above.marks | (link->marks & findable_marks) : 0;
    return run;
}

static bool has_caller(const Folder *folder, LinkId id)
{
    do
        id = old_link(folder, id)->parent;
    while (is_marker(folder, id));
    return old_link(folder, id)->frame && !(old_link(folder, id)->marks & MARK_OUTSIDE);
}

static LinkId copy_link(Folder *folder, LinkId id, LinkId parent)
{
    Link link = *old_link(folder, id);
    link.parent = parent;
    return table_add(&folder->analysis->links, link);
}

/* Copies the link, with whichever of its callers have no copy yet. */
static LinkId show(Folder *folder, LinkId id)
{
    for (; id && !fate_of(folder, id)->shown; id = old_link(folder, id)->parent)
        vec_push(&folder->chain, id);
    LinkId shown = fate_of(folder, id)->shown;
    while (folder->chain.count) {
        id = folder->chain.items[--folder->chain.count];
        shown = fate_of(folder, id)->shown = copy_link(folder, id, shown);
    }
    return shown;
}

static LinkId hide_in(Folder *folder, LinkId shown, unsigned frames, uint16_t marks)
{
    Link *link = &folder->analysis->links.items[shown];
    link->hidden = (uint16_t)MAX(link->hidden, frames);
    link->marks |= marks & findable_marks;
    return shown;
}

/* A shared library is one, however many namespaces and classes it has; a crate is one by itself. */
static const char *library_of(const Folder *folder, LinkId id)
{
    const Profile *profile = folder->analysis->profile;
    Id function = link_function(folder->analysis, old_link(folder, id));
    if (!folder->libraries[function]) {
        const Function *row = &profile->functions.items[function];
        const char *module = path_base_name(profile->modules.items[row->module].path);
        bool is_shared =
            strstr(module, ".so") && !text_ends_with(profile->files.items[row->file].path, ".rs");
        folder->libraries[function] =
            is_shared ? module : analysis_function_package(folder->analysis, function);
    }
    return folder->libraries[function];
}

static bool is_standard(Folder *folder, LinkId id)
{
    const Profile *profile = folder->analysis->profile;
    Id function = link_function(folder->analysis, old_link(folder, id));
    if (!folder->standard[function]) {
        const char *package = library_of(folder, id);
        const char *module = profile->modules.items[profile->functions.items[function].module].path;
        /* Start-up code and stubs go by the name of the program that they are linked into. */
        bool is_glue = strcmp(package, path_base_name(module)) == 0 && !strstr(package, ".so");
        folder->standard[function] =
            is_glue || span_among(span_of(package), STANDARD_PACKAGES) ? 2 : 1;
    }
    return folder->standard[function] > 1;
}

/* Finds, for each link of a run that nothing called, the frame whose library takes the stack. What
 * hyper asks of the tokio that runs it is hyper's. */
static void note_library(Folder *folder, LinkId id)
{
    Run *run = run_of(folder, id);
    LinkId parent = run->first == id ? 0 : old_link(folder, id)->parent,
           above = run_of(folder, parent)->taker;
    LinkId runtime = run->runtime = run_of(folder, parent)->runtime;
    bool is_minor = is_marker(folder, id) || is_standard(folder, id);
    if (!runtime && !is_minor)
        run->runtime = id;
    bool yields = !runtime ? above && is_marker(folder, id)
                           : is_minor || (library_of(folder, id) == library_of(folder, runtime) &&
                                          library_of(folder, id) != library_of(folder, above));
    run->taker = yields ? above : id;
}

static LinkId library_row(Folder *folder, LinkId taker)
{
    Analysis *analysis = folder->analysis;
    LinkId parent = show(folder, old_link(folder, run_of(folder, taker)->first)->parent);
    const char *package = library_of(folder, taker);
    AUTO_FREE char *name = string_format(*package == '[' ? "%s" : "[%s]", package);
    LabelId label = label_for_text(analysis, LABEL_GROUP, name, NULL);
    analysis->labels.items[label].origin =
        analysis->labels.items[old_link(folder, taker)->label].origin;
    LinkId fresh = (LinkId)analysis->links.count;
    LinkId row = map_get_or_put(&folder->library_rows, map_pair(parent, label), fresh);
    if (row == fresh) {
        /* It ranks after its parent and after a group, and before any frame below. */
        Link above = analysis->links.items[parent];
        vec_push(
            &analysis->links,
            (Link){.parent = parent, .label = label, .stack = above.stack, .rank = above.rank + 2});
    }
    return row;
}

/* For a link that stays, and whose caller is folded. */
static void show_past_run(Folder *folder, LinkId id)
{
    const Link *link = old_link(folder, id);
    Run above = *run_of(folder, link->parent);
    const Link *first = old_link(folder, above.first);
    bool is_called = has_caller(folder, above.first);
    if (link->marks & MARK_UNFOLDED || (is_called && first->marks & MARK_UNFOLDED)) {
        show(folder, id);
        return;
    }
    bool is_stray = !is_called && link->marks & MARK_LIBRARY &&
                    !folder->leads_to_own[slot_of(folder, id)] && !(first->marks & MARK_OUTSIDE);
    LinkId parent = is_stray ? library_row(folder, above.taker)
                             : show(folder, is_called ? above.first : first->parent);
    LinkId shown = fate_of(folder, id)->shown = copy_link(folder, id, parent);
    if (!((link->marks ^ first->marks) & MARK_OUTSIDE))
        hide_in(folder, shown, above.length - is_called,
                above.marks | (is_called ? 0 : first->marks));
}

static void fold_link(Folder *folder, LinkId id, Link link)
{
    fate_of(folder, id)->run = table_add(&folder->runs, (Run){.link = link});
    Run run = *run_of(folder, id) = continue_run(folder, id), above = *run_of(folder, link.parent);
    if (run.first == id ? !has_caller(folder, id) : run.first && above.taker)
        note_library(folder, id);
    else if (!run.first && above.first)
        show_past_run(folder, id);
    else if (!run.first)
        show(folder, id);
}

LinkId fold_end(Folder *folder, LinkId id)
{
    Run run = *run_of(folder, id);
    LinkId taker = run.taker;
    if (!run.first)
        return fate_of(folder, id)->shown;
    if (old_link(folder, taker ? taker : run.first)->marks & MARK_UNFOLDED)
        return show(folder, id);
    LinkId *under_library = &run_of(folder, taker)->under_library;
    if (taker && !*under_library)
        *under_library = copy_link(folder, taker, library_row(folder, taker));
    return hide_in(folder, taker ? *under_library : show(folder, run.first), run.length - 1U,
                   run.marks | old_link(folder, run.first)->marks);
}

static bool *find_kept(const Analysis *analysis)
{
    Interner keys = {0};
    VEC_EACH (key, &analysis->shape.kept)
        interner_add_string(&keys, *key, NULL);
    bool *kept = NEW_ARRAY(bool, analysis->labels.capacity);
    EACH_ID (id, &analysis->labels) {
        const char *key = analysis->labels.items[id].key;
        kept[id] = interner_find(&keys, key, strlen(key));
    }
    interner_free(&keys);
    return kept;
}

bool fold_leaves_alone(const Analysis *analysis, const Link *link)
{
    return !(link->marks & MARK_LIBRARY || has_marker(analysis, link));
}

static void find_leads_to_own(Folder *folder)
{
    const Analysis *analysis = folder->analysis;
    free(folder->leads_to_own);
    bool *leads = folder->leads_to_own = NEW_ARRAY(bool, folder->fates.count);
    for (LinkId id = (LinkId)analysis->links.count; id-- > folder->first;) {
        const Link *link = &analysis->links.items[id];
        leads[slot_of(folder, link->parent)] |=
            leads[slot_of(folder, id)] || fold_leaves_alone(analysis, link);
    }
}

/* The new links take the place of the old. Only a kept function can put them ahead of those. */
void fold_links(Folder *folder, LinkId top, LinkId first)
{
    Analysis *analysis = folder->analysis;
    size_t count = analysis->links.count - first;
    folder->first = first;
    folder->fates.count = 0;
    folder->runs.count = 1;
    folder->runs.items[0] = (Run){0};
    vec_resize(&folder->fates, count + 1);
    folder->fates.items[0].shown = top;
    map_free(&folder->library_rows);

    const Link *links = &analysis->links.items[first];
    AUTO_FREE Link *spare = NULL;
    if (folder->kept) {
        find_leads_to_own(folder);
        spare = memory_alloc(count, sizeof *links);
        links = memcpy(spare, links, count * sizeof *links);
    }
    analysis->links.count = first;
    for (LinkId id = first; id < first + count; id++) {
        Link link = links[id - first];
        if (folder->kept || !fold_leaves_alone(analysis, &link) ||
            run_of(folder, link.parent)->first) {
            fold_link(folder, id, link);
        } else {
            link.parent = fate_of(folder, link.parent)->shown;
            fate_of(folder, id)->shown = table_add(&analysis->links, link);
        }
    }
}

Folder *folder_new(Analysis *analysis)
{
    Folder *folder = NEW(Folder);
    size_t functions = analysis->profile->functions.count;
    *folder = (Folder){.analysis = analysis,
                       .kept = analysis->shape.kept.count ? find_kept(analysis) : NULL,
                       .standard = NEW_ARRAY(uint8_t, functions),
                       .libraries = NEW_ARRAY(const char *, functions)};
    vec_reserve(&folder->runs, 1);
    return folder;
}

void folder_free(Folder *folder)
{
    if (!folder)
        return;
    vec_free(&folder->fates);
    vec_free(&folder->runs);
    free(folder->kept);
    free(folder->leads_to_own);
    free(folder->standard);
    free(folder->libraries);
    map_free(&folder->library_rows);
    vec_free(&folder->chain);
    free(folder);
}
