#include "ui/actions/handover.h"

#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "base/os/staged_file.h"
#include "ui/actions/detail.h"
#include "ui/browser/cells.h"
#include "ui/browser/hierarchy.h"
#include "ui/browser/subject.h"
#include "ui/widgets/pane.h"
#include "ui/widgets/picker.h"
#include "ui/widgets/prompt.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LIMIT_COPIED_BYTES = 70000
}; /* terminals drop longer OSC 52 sequences */

static const char *chosen_editor(void)
{
    const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");
    return visual && *visual ? visual : editor && *editor ? editor : "vi";
}

/* The editor is the user's own shell command. The path is someone else's text: it is passed as an
 * argument, in a form that cannot be taken for an option. */
static void edit(Browser *browser)
{
    Subject subject = browser_subject(browser);
    NodePlace place = subject_place(&subject);
    if (!place.file) {
        browser_say(browser, "This row has no source file");
        return;
    }
    const char *recorded = subject.analysis->profile->files.items[place.file].path;
    AUTO_FREE char *path = string_format("%s%s", *recorded == '/' ? "" : "./", recorded);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        browser_say(browser, "%s is not on this machine: %s shows any source that was stored",
                    recorded, browser_key(browser, REQUEST_ANNOTATE).text);
        return;
    }
    AUTO_FREE char *script = string_format("exec %s \"$@\"", chosen_editor());
    AUTO_FREE char *line = string_format("+%u", MAX(place.line, 1));
    const char *const arguments[] = {"/bin/sh", "-c", script, "sh", line, path, NULL};
    browser_failed(browser,
                   error_context(terminal_run(arguments), "the editor (%s)", chosen_editor()));
}

static void write_stack(Browser *browser, Buffer *out)
{
    Subject subject = browser_subject(browser);
    Tree *tree = browser->analysis->tree;
    NodeId node = hierarchy_find(tree, &subject, 0);
    bool inverted = subject.tree && subject.tree->inverted;
    if (inverted) {
        tree = (Tree *)subject.tree;
        node = subject.node;
    }
    AUTO_VEC U32Vec path = {0};
    for (; node; node = tree_parent(tree, node))
        vec_push(&path, node);
    for (size_t at = 0; at < path.count; at++) {
        node = path.items[inverted ? at : path.count - 1 - at];
        Subject frame = subject_of_node(tree, node);
        const char *marks = marks_text(tree->nodes.items[node].marks);
        buffer_format(out, "%s%s%s", hierarchy_name(tree, node), *marks ? " " : "", marks);
        buffer_add(out, subject_module(&frame) ? "  " : "");
        place_text(frame.analysis->profile, subject_module(&frame), subject_place(&frame), out);
        buffer_add_char(out, '\n');
    }
}

static void write_view(Browser *browser, Buffer *out)
{
    const View *view = browser_view(browser, browser->view);
    if (view->write) {
        view->write(browser, browser->states[browser->view], out);
        return;
    }
    screen_begin(&browser->screen);
    for (int y = 0; y < browser->body.height; y++) {
        grid_row_text(&browser->screen.grid, browser->body.top + y, out);
        buffer_add_char(out, '\n');
    }
    while (text_ends_with(buffer_text(out), "\n\n"))
        buffer_truncate(out, out->length - 1);
}

static void write_name(Browser *browser, Buffer *out)
{
    Subject subject = browser_subject(browser);
    buffer_add(out, subject.analysis ? detail_full_name(&subject) : "");
}

static void write_command(Browser *browser, Buffer *out)
{
    buffer_add(out, browser->diff ? "stackview diff " : "stackview ");
    if (browser->diff) {
        shell_quote(out, browser->diff->old->profile->path);
        buffer_add_char(out, ' ');
    }
    shell_quote(out, browser->profile->path);
    buffer_format(out, " --view=%s", browser_view(browser, browser->view)->name);
    const Label *function = subject_frame(&browser->subject);
    if (browser->view >= VIEW_TAB_COUNT && function) {
        buffer_add(out, " --function=");
        shell_quote(out, function->name);
    }
    if (browser->diff && browser->basis == DIFF_BY_SHARE)
        buffer_add(out, " --by=share");
    if (browser->min_percent > 0)
        buffer_format(out, " --min-percent=%g", browser->min_percent);
    shape_print(&browser->analysis->shape, SHAPE_AS_SHELL, out);
    shape_print_resets(&browser->analysis->shape, &browser->defaults, out);
}

/* Returns false if the user cancelled. */
static bool choose_text(Browser *browser, const char *title, Buffer *out)
{
    static const char *const labels[] = {"the selected stack", "the view as text", "the full name",
                                         "the command line for this view"};
    static void (*const writers[])(Browser *, Buffer *) = {write_stack, write_view, write_name,
                                                           write_command};
    int chosen = picker_choose(&browser->screen, title, labels, COUNT_OF(labels), -1);
    if (chosen >= 0)
        writers[chosen](browser, out);
    return chosen >= 0;
}

static void copy(Browser *browser)
{
    AUTO_BUFFER Buffer text = {0};
    if (!choose_text(browser, "Copy", &text))
        return;
    bool fits = text.length <= LIMIT_COPIED_BYTES;
    if (fits)
        terminal_copy(buffer_text(&text));
    browser_say(browser, "%s: %s saves to a file",
                fits ? "Sent to the clipboard. If the terminal drops it" : "Too long to copy",
                browser_key(browser, REQUEST_SAVE).text);
}

static Error *write_new_file(const char *path, const char *text)
{
    SCOPED(staged_file_close) StagedFile file = {0};
    TRY(staged_file_open(path, &file));
    if (dprintf(file.descriptor, "%s%s", text, text_ends_with(text, "\n") ? "" : "\n") < 0)
        return error_system(errno, "cannot write %s", path);
    return staged_file_commit(&file, REPLACE_NOTHING);
}

static void save(Browser *browser)
{
    AUTO_BUFFER Buffer text = {0};
    if (!choose_text(browser, "Save", &text))
        return;
    AUTO_FREE char *path = prompt_path(&browser->screen, "Save as a new file: ", NULL);
    if (!path)
        return;
    struct stat status;
    if (lstat(path, &status) == 0)
        browser_say(browser, "%s exists: choose another name", path);
    else if (!browser_failed(browser, write_new_file(path, buffer_text(&text))))
        browser_say(browser, "Saved %s", path);
}

static void show_command(Browser *browser)
{
    AUTO_BUFFER Buffer text = {0};
    write_command(browser, &text);
    buffer_format(&text, "\n\nInto a pipe or a file it prints a report. %s copies it.",
                  browser_key(browser, REQUEST_COPY).text);
    pane_show_text(&browser->screen, "The command line for this view", buffer_text(&text));
}

bool handover_handle(Browser *browser, Request request)
{
    if (request == REQUEST_EDIT)
        edit(browser);
    else if (request == REQUEST_COPY)
        copy(browser);
    else if (request == REQUEST_SAVE)
        save(browser);
    else if (request == REQUEST_COMMAND)
        show_command(browser);
    else
        return false;
    return true;
}
