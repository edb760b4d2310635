#include "ui/actions/notes.h"

#include "analysis/node_path.h"
#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "ui/browser/subject.h"
#include "ui/widgets/pane.h"
#include "ui/widgets/picker.h"
#include "ui/widgets/prompt.h"

#include <string.h>
#include <unistd.h>

/* A bookmark or a note. */
typedef struct {
    const Bookmark *bookmark;
    const Note *note;
    uint64_t created;
} Entry;

typedef VEC(Entry) Entries;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->created != b->created)
        return COMPARE(b->created, a->created);
    if (!a->note != !b->note)
        return a->note ? 1 : -1;
    return a->note ? COMPARE(b->note, a->note) : COMPARE(b->bookmark, a->bookmark);
}

/* Newest first. */
static Entries list_entries(const Profile *profile)
{
    Entries entries = {0};
    EACH_ID (id, &profile->bookmarks) {
        const Bookmark *bookmark = &profile->bookmarks.items[id];
        vec_push(&entries, (Entry){bookmark, NULL, bookmark->created});
    }
    EACH_ID (id, &profile->notes) {
        const Note *note = &profile->notes.items[id];
        vec_push(&entries, (Entry){NULL, note, note->created});
    }
    vec_sort(&entries, compare_entries);
    return entries;
}

static char *entry_text(const Browser *browser, const Entry *entry)
{
    if (entry->bookmark)
        return string_format("view \"%s\"", entry->bookmark->name);
    NodeId node = browser->note_nodes.items[entry->note - browser->profile->notes.items];
    const char *where = !*entry->note->path ? "the file"
                        : node              ? tree_label(browser->analysis->tree, node)->name
                                            : "a node that is filtered out";
    return string_format("%.*s (on %s)", (int)strcspn(entry->note->text, "\n"), entry->note->text,
                         where);
}

static const char *entry_author(const Entry *entry)
{
    return entry->bookmark ? entry->bookmark->author : entry->note->author;
}

static Subject subject_at_path(const Browser *browser, const char *path)
{
    NodeId node = *path ? analysis_find_path(browser->analysis, path) : 0;
    return node ? subject_of_node(browser->analysis->tree, node)
                : subject_of_label(browser->analysis, 0);
}

void notes_go_to_bookmark(Browser *browser, const Bookmark *bookmark)
{
    ViewId view = browser_find_view(browser, bookmark->view);
    Subject subject = subject_at_path(browser, bookmark->path);
    browser_show(browser, VIEW_TREE, subject);
    if (view != VIEW_COUNT && view != VIEW_TREE)
        browser_visit(browser, view, subject);
}

/* Returns false for a note that has no node to go to. */
static bool go_to(Browser *browser, const Entry *entry)
{
    if (entry->note) {
        Subject subject = subject_at_path(browser, entry->note->path);
        if (subject.node)
            browser_show(browser, VIEW_TREE, subject);
        return subject.node != 0;
    }
    AUTO_SHAPE Shape shape = {0};
    if (!browser_failed(browser, shape_parse(&shape, entry->bookmark->options)) &&
        browser_filter(browser, &shape))
        notes_go_to_bookmark(browser, entry->bookmark);
    return true;
}

void notes_greet(Browser *browser, bool go)
{
    AUTO_VEC Entries entries = list_entries(browser->profile);
    browser->greeting = entries.count > 0;
    VEC_EACH (entry, &entries)
        if (go && entry->bookmark)
            go = !go_to(browser, entry);
    VEC_EACH (entry, &entries)
        if (go)
            go = !go_to(browser, entry);
}

void notes_draw_greeting(const Browser *browser, Canvas *canvas)
{
    AUTO_VEC Entries entries = list_entries(browser->profile);
    Canvas room =
        canvas_take_bottom(canvas, 1 + (int)MIN(entries.count, (size_t)canvas->height / 4));
    Pen pen = pen_at(canvas_take_top(&room, 1), 1, 0);
    canvas_fill(pen.canvas, STYLE_NOTE, "─");
    pen_format(&pen, STYLE_TITLE, " Notes and bookmarks (%zu)  ", entries.count);
    screen_draw_hints(&browser->screen, &pen, (const Hint[]){{REQUEST_BOOKMARKS, "choose"}, {0}});
    for (int y = 0; y < room.height; y++) {
        AUTO_FREE char *text = entry_text(browser, &entries.items[y]);
        pen = pen_at(room, 1, y);
        pen_format(&pen, STYLE_NOTE, "✎ %s: ", entry_author(&entries.items[y]));
        pen_fitted(&pen, STYLE_PLAIN, text, pen_room(&pen) - 1, CUT_END);
    }
}

static void remove_entry(Browser *browser, const Entry *entry)
{
    Profile *profile = browser->profile;
    const Note *note = entry->note;
    Error *error =
        note ? profile->store->save_note(
                   profile, &(Note){.path = note->path, .text = "", .author = note->author})
             : profile->store->remove_bookmark(profile, entry->bookmark->name);
    if (!browser_failed(browser, error))
        browser_say(browser, "Removed");
    browser_place_notes(browser);
}

static void choose(Browser *browser)
{
    AUTO_VEC Entries entries = list_entries(browser->profile);
    AUTO_PICKER Picker picker = {.title = "Notes and bookmarks", .can_remove = true};
    VEC_EACH (entry, &entries) {
        AUTO_FREE char *text = entry_text(browser, entry);
        picker_add(&picker, (PickerItem){.label = text, .remark = entry_author(entry)});
    }
    if (!entries.count) {
        browser_say(browser, "No notes or bookmarks yet: %s leaves a note, and %s saves this view",
                    browser_key(browser, REQUEST_NOTE).text,
                    browser_key(browser, REQUEST_BOOKMARK).text);
        return;
    }
    Request request = picker_run(&browser->screen, &picker);
    const Entry *entry = &entries.items[picker.cursor];
    if (request == REQUEST_REMOVE)
        remove_entry(browser, entry);
    else if (request == REQUEST_OPEN && !go_to(browser, entry))
        pane_show_text(&browser->screen, entry_author(entry), entry->note->text);
}

static void add_selected_path(Browser *browser, Buffer *path)
{
    Subject subject = browser->view >= VIEW_TAB_COUNT ? browser->subject : browser_subject(browser);
    NodeId node = subject_node(&subject);
    if (node)
        analysis_node_path(browser->analysis, node, path);
}

bool notes_offer_file(Browser *browser, const char *label)
{
    Profile *profile = browser->profile;
    AUTO_FREE char *name = string_copy("perf.db");
    for (int number = 2; access(name, F_OK) == 0; number++) {
        free(name);
        name = string_format("perf-%d.db", number);
    }
    AUTO_FREE char *question = string_copy(label);
    while (profile->store && profile->store->save_as) {
        AUTO_FREE char *path = prompt_path(&browser->screen, question, name);
        if (!path)
            return false;
        Error *error = profile->store->save_as(profile, path);
        free(question);
        question = error ? string_format("%s. Save as: ", error->message) : NULL;
        error_free(error);
    }
    return true;
}

static void leave_note(Browser *browser)
{
    AUTO_BUFFER Buffer path = {0};
    add_selected_path(browser, &path);
    NodeId node = path.length ? analysis_find_path(browser->analysis, buffer_text(&path)) : 0;
    AUTO_FREE char *label = string_format(
        "Note on %s: ", node ? tree_label(browser->analysis->tree, node)->name : "the file");
    AUTO_FREE char *text = prompt_run(&browser->screen, (Prompt){.label = label});
    if (!text || !*text)
        return;
    Note note = {.path = buffer_text(&path), .text = text};
    if (!browser_failed(browser, browser->profile->store->save_note(browser->profile, &note)))
        browser_say(browser, "Saved the note in %s", browser->profile->path);
    browser_place_notes(browser);
}

static void save_bookmark(Browser *browser)
{
    AUTO_FREE char *name = prompt_run(&browser->screen, (Prompt){.label = "Save this view as: "});
    if (!name || !*name)
        return;
    AUTO_BUFFER Buffer path = {0}, options = {0};
    add_selected_path(browser, &path);
    shape_print(&browser->analysis->shape, SHAPE_AS_LINES, &options);
    Bookmark bookmark = {.name = name,
                         .view = browser_view(browser, browser->view)->name,
                         .options = buffer_text(&options),
                         .path = buffer_text(&path)};
    if (!browser_failed(browser,
                        browser->profile->store->save_bookmark(browser->profile, &bookmark)))
        browser_say(browser, "Saved the view in %s", browser->profile->path);
    browser_place_notes(browser);
}

bool notes_handle(Browser *browser, Request request)
{
    if (browser->diff || !browser->profile->store)
        return false;
    if ((request == REQUEST_NOTE || request == REQUEST_BOOKMARK) &&
        !notes_offer_file(browser, "This needs a file. Save the profile as: "))
        return true;
    if (request == REQUEST_NOTE)
        leave_note(browser);
    else if (request == REQUEST_BOOKMARK)
        save_bookmark(browser);
    else if (request == REQUEST_BOOKMARKS)
        choose(browser);
    else
        return false;
    return true;
}
