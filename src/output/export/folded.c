#include "output/export/export.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

/* Lines are merged by their text: rows of the tree can share a name, and one row can hold frames
 * with different marks. So they get a prefix tree of their own, whose root is path 0. */
typedef struct {
    uint32_t parent, text;
    uint32_t first_child, next_sibling;
    Amount self;
} Path;

typedef struct {
    const Analysis *analysis;
    bool with_marks;
    Interner texts;
    Map texts_by_frame, paths_by_step;
    VEC(Path) paths;
} Folder;

static const char *kind_mark(const Profile *profile, const Label *label, unsigned marks)
{
    if (marks & MARK_INLINED)
        return "_[i]";
    if (label->origin == ORIGIN_KERNEL)
        return "_[k]";
    return profile->modules.items[label->module].kind == MODULE_JIT ? "_[j]" : "";
}

static uint32_t text_of(Folder *folder, const Link *link)
{
    unsigned marks = folder->with_marks ? link->marks & (MARK_INLINED | MARK_INFERRED) : 0;
    uint32_t number = map_get(&folder->texts_by_frame, map_pair(link->label, marks));
    if (number)
        return number;
    const Label *label = &folder->analysis->labels.items[link->label];
    AUTO_BUFFER Buffer text = {0};
    for (const char *at = analysis_script_name(folder->analysis, link->label); *at; at++)
        buffer_add_char(&text, *at == ';' ? ':' : *at);
    if (folder->with_marks && (label->kind == LABEL_FUNCTION || label->kind == LABEL_UNKNOWN)) {
        buffer_add(&text, marks & MARK_INFERRED ? "_[r]" : "");
        buffer_add(&text, kind_mark(folder->analysis->profile, label, marks));
    }
    number = interner_add_string(&folder->texts, buffer_text(&text), NULL);
    map_put(&folder->texts_by_frame, map_pair(link->label, marks), number);
    return number;
}

static uint32_t path_of(Folder *folder, const U32Vec *links)
{
    uint32_t path = 0;
    VEC_EACH (link, links) {
        uint32_t text = text_of(folder, &folder->analysis->links.items[*link]);
        uint32_t fresh = (uint32_t)folder->paths.count, parent = path;
        path = map_get_or_put(&folder->paths_by_step, map_pair(parent, text), fresh);
        if (path == fresh)
            vec_push(&folder->paths, (Path){.parent = parent, .text = text});
    }
    return path;
}

static void gather_paths(Folder *folder)
{
    const Analysis *analysis = folder->analysis;
    AUTO_FREE uint32_t *leaf_paths = NEW_ARRAY(uint32_t, analysis_link_count(analysis));
    AUTO_VEC U32Vec links = {0};
    vec_push(&folder->paths, (Path){0});
    EACH_ID (total, &analysis->profile->totals) {
        LinkId leaf = analysis_leaves(analysis)[total];
        if (leaf && !leaf_paths[leaf]) {
            analysis_trace(analysis, total, &links);
            leaf_paths[leaf] = path_of(folder, &links);
        }
        amount_add(&folder->paths.items[leaf_paths[leaf]].self, analysis_amount(analysis, total));
    }
}

static int by_text(const void *left, const void *right, void *context)
{
    const Folder *folder = context;
    const Path *a = &folder->paths.items[*(const uint32_t *)left];
    const Path *b = &folder->paths.items[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    return strcmp(interner_key(&folder->texts, a->text), interner_key(&folder->texts, b->text));
}

static void link_children(Folder *folder)
{
    size_t count = folder->paths.count - 1;
    AUTO_FREE uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (uint32_t at = 0; at < count; at++)
        order[at] = at + 1;
    qsort_r(order, count, sizeof *order, by_text, folder);
    Path *paths = folder->paths.items;
    while (count--) {
        Path *path = &paths[order[count]];
        path->next_sibling = paths[path->parent].first_child;
        paths[path->parent].first_child = order[count];
    }
}

/* Exact, as a scale is a power of ten. */
static void write_count(FILE *out, uint64_t count, uint32_t scale)
{
    fprintf(out, " %" PRIu64 "%s", count / scale, count % scale ? "." : "");
    for (uint64_t rest = count % scale, unit = scale / 10; rest && unit; rest %= unit, unit /= 10)
        putc('0' + (int)(rest / unit % 10), out);
    putc('\n', out);
}

static void write_lines(const Folder *folder, FILE *out)
{
    const Path *paths = folder->paths.items;
    const InternedKey *texts = folder->texts.keys.items;
    AUTO_BUFFER Buffer line = {0}; /* each name is followed by a semicolon */
    for (uint32_t at = paths[0].first_child; at && !ferror(out);) {
        buffer_add(&line, texts[paths[at].text - 1].bytes);
        if (paths[at].self.samples) {
            fputs(buffer_text(&line), out);
            write_count(out, paths[at].self.weight, folder->analysis->selection.scale);
        }
        buffer_add_char(&line, ';');
        uint32_t next = paths[at].first_child;
        for (; !next && at; at = paths[at].parent) {
            buffer_truncate(&line, line.length - texts[paths[at].text - 1].length - 1);
            next = paths[at].next_sibling;
        }
        at = next;
    }
}

void export_folded(const Analysis *analysis, bool with_marks, FILE *out)
{
    Folder folder = {.analysis = analysis, .with_marks = with_marks};
    gather_paths(&folder);
    link_children(&folder);
    write_lines(&folder, out);
    interner_free(&folder.texts);
    map_free(&folder.texts_by_frame);
    map_free(&folder.paths_by_step);
    vec_free(&folder.paths);
}
