#include "ui/actions/detail.h"

#include "analysis/about.h"
#include "analysis/about_text.h"
#include "analysis/diff/diff_caveats.h"
#include "analysis/node.h"
#include "analysis/select/event.h"
#include "base/memory.h"
#include "names/instantiated.h"
#include "ui/browser/cells.h"
#include "ui/browser/subject.h"
#include "ui/widgets/pane.h"

#include <string.h>

static const char *full_name(const Analysis *analysis, Id function)
{
    return analysis_function_name(analysis, function, SHAPE_NAMES_FULL);
}

/* The function that a link stands for, which may be another instantiation than its label's. */
static Id function_of(const Subject *subject)
{
    const Label *label = subject_frame(subject);
    if (!label || label->kind != LABEL_FUNCTION)
        return 0;
    if (!subject->tree)
        return label->function;
    const Link *link =
        &subject->analysis->links.items[subject->tree->nodes.items[subject->node].link];
    return subject->analysis->profile->frames.items[link->frame].function;
}

const char *detail_full_name(const Subject *subject)
{
    const Profile *profile = subject->analysis->profile;
    return function_of(subject) ? full_name(subject->analysis, function_of(subject))
           : subject->label     ? subject->analysis->labels.items[subject->label].name
           : subject->tree      ? "all samples"
           : subject->file      ? profile->files.items[subject->file].path
                                : profile->modules.items[subject->module].path;
}

static Shares instantiations_of(const Subject *subject)
{
    Shares shares = {0};
    if (subject->tree && function_of(subject))
        tree_instantiations(subject->tree, subject->node, &shares);
    return shares;
}

static void add_closures(const Analysis *analysis, Id function, Buffer *out)
{
    analysis = analysis_function_source(analysis, &function);
    if (function &&
        analysis->labels.items[analysis->function_labels[function]].origin != ORIGIN_MINE)
        names_instantiated_with(out, analysis_short_names(analysis), analysis->profile, function);
}

static void add_samples(const Subject *subject, Buffer *out)
{
    const Selection *selection = &subject->analysis->selection;
    buffer_format(out, "%s %s%s",
                  selection_samples_text(selection, subject->values.total.samples).text,
                  event_sample_noun(&subject->analysis->profile->events.items[selection->event]),
                  subject->values.total.samples == selection->scale ? "" : "s");
    if (subject->tree && subject->tree->inverted)
        return;
    buffer_format(out, ", %s self",
                  subject->values.self.samples == subject->values.total.samples ? "all"
                  : subject->values.self.samples
                      ? selection_samples_text(selection, subject->values.self.samples).text
                      : "none");
}

static void add_change(const Diff *diff, const Subject *subject, Part part, Buffer *out)
{
    Change change = values_change(&subject->values, part);
    buffer_format(out, "%s %s → ", part == PART_SELF ? "self" : "total",
                  selection_weight_text(&diff->old->selection, change.old.weight).text);
    buffer_format(out, "%s: %+.2f%% of the %s, %s the noise of ±%.2f%%",
                  selection_weight_text(&diff->new->selection, change.new.weight).text,
                  change.percent, diff->basis == DIFF_BY_WEIGHT ? "old total" : "whole",
                  change.significant ? "beyond" : "within", change.noise);
}

static void add_whereabouts(const Browser *browser, const Subject *subject, Buffer *out)
{
    const Profile *profile = subject->analysis->profile;
    NodePlace place = subject_place(subject);
    if (browser->view == VIEW_FLAME)
        buffer_format(out, "%.1f%% · ",
                      amount_percent(subject->values.total, subject->analysis->selection.sum));
    if (place.file) {
        place_text(profile, 0, place, out);
        buffer_add(out, " · ");
    }
    if (subject_module(subject))
        buffer_format(out, "%s · ",
                      path_base_name(profile->modules.items[subject_module(subject)].path));
    add_samples(subject, out);
}

static void add_instantiations(const Subject *subject, const Shares *shares, Buffer *out)
{
    enum {
        LISTED = 4
    };
    buffer_format(out, "%zu instantiations: ", shares->count);
    for (size_t at = 0; at < MIN(shares->count, LISTED); at++)
        buffer_format(out, "%s%.0f%%", at ? ", " : "",
                      amount_percent(shares->items[at].amount, subject->values.total));
    buffer_add(out, shares->count > LISTED ? ", …" : "");
}

static void separate(Buffer *out)
{
    buffer_add(out, out->length ? " · " : "");
}

static void add_remarks(const Browser *browser, const Subject *subject, const Shares *shares,
                        Id function, Buffer *out)
{
    const Node *node = subject->tree ? &subject->tree->nodes.items[subject->node] : NULL;
    AUTO_BUFFER Buffer closures = {0};
    add_closures(subject->analysis, function, &closures);
    if (node && node->marks & (MARK_SUSPICIOUS | MARK_INFERRED))
        buffer_format(out, "%s (%s: why)",
                      node->marks & MARK_SUSPICIOUS ? "this call cannot have happened"
                                                    : "inferred from the code",
                      browser_key(browser, REQUEST_WHY).text);
    if (closures.length) {
        separate(out);
        buffer_format(out, "with %s", buffer_text(&closures));
    }
    if (shares->count > 1) {
        separate(out);
        add_instantiations(subject, shares, out);
        buffer_format(out, " (%s: list)", browser_key(browser, REQUEST_DETAILS).text);
    }
    if (node && node->hidden) {
        separate(out);
        buffer_format(out, "hides %u library frame%s (%s: open)", node->hidden,
                      node->hidden == 1 ? "" : "s", browser_key(browser, REQUEST_UNFOLD).text);
    }
}

static const Note *note_on(const Browser *browser, const Subject *subject)
{
    return subject->tree == browser->analysis->tree ? browser_note_at(browser, subject->node)
                                                    : NULL;
}

/* In plain style, since every cursor move sends these rows anew. */
void detail_draw(const Browser *browser, const Subject *subject, Canvas canvas)
{

    if (!subject->analysis || (!subject->values.yardstick && !subject->values.total.samples))
        return;
    int width = canvas.width - 2;
    AUTO_VEC Shares shares = instantiations_of(subject);
    Id function = shares.count ? shares.items[0].id : function_of(subject);
    pen_name(&(Pen){canvas, 1, 0}, STYLE_PLAIN,
             function ? full_name(subject->analysis, function) : detail_full_name(subject), width);
    AUTO_BUFFER Buffer second = {0}, third = {0};
    const Note *note = note_on(browser, subject);
    if (subject->values.yardstick) {
        add_change(browser->diff, subject, PART_SELF, &second);
        add_change(browser->diff, subject, PART_TOTAL, &third);
    } else {
        add_whereabouts(browser, subject, &second);
        if (note)
            buffer_format(&third, "✎ %s: %.*s", note->author, (int)strcspn(note->text, "\n"),
                          note->text);
        add_remarks(browser, subject, &shares, function, &third);
    }
    pen_fitted(&(Pen){canvas, 1, 1}, STYLE_PLAIN, buffer_text(&second), width, CUT_MIDDLE);
    pen_fitted(&(Pen){canvas, 1, 2}, note ? STYLE_NOTE : STYLE_PLAIN, buffer_text(&third), width,
               CUT_END);
}

static void list_function(Document *document, const Analysis *analysis, Id function,
                          const char *label)
{
    AUTO_BUFFER Buffer closures = {0};
    document_entry(document, label, full_name(analysis, function));
    add_closures(analysis, function, &closures);
    if (closures.length)
        document_entry(document, "  with", buffer_text(&closures));
}

static void list_facts(Document *document, const Browser *browser, const Subject *subject)
{
    static const char *const origins[ORIGIN_COUNT] = {"your code", "library", "kernel"};
    const Profile *profile = subject->analysis->profile;
    Id function = function_of(subject);
    NodePlace place = subject_place(subject);
    AUTO_BUFFER Buffer text = {0};
    if (function) {
        list_function(document, subject->analysis, function, "Name");
        document_entry(document, "Symbol", profile->functions.items[function].raw);
        document_entry(document, "Kind", origins[subject_frame(subject)->origin]);
    }
    AUTO_FREE char *source = string_format(place.line ? "%s:%u" : "%s",
                                           profile->files.items[place.file].path, place.line);
    if (place.file)
        document_entry(document, "Source", source);
    if (subject_module(subject))
        document_entry(document, "Module", profile->modules.items[subject_module(subject)].path);
    if (subject->values.yardstick) {
        add_change(browser->diff, subject, PART_SELF, &text);
        buffer_add_char(&text, '\n');
        add_change(browser->diff, subject, PART_TOTAL, &text);
    } else if (subject->values.total.samples) {
        add_samples(subject, &text);
        buffer_format(
            &text, "; weight %s",
            selection_weight_text(&subject->analysis->selection, subject->values.total.weight)
                .text);
    }
    if (text.length)
        document_entry(document, "Amount", buffer_text(&text));
}

void detail_show(Browser *browser)
{
    Subject subject = browser_subject(browser);
    if (!subject.analysis)
        return;
    AUTO_DOCUMENT Document document = {0};
    list_facts(&document, browser, &subject);
    EACH_ID (note, &browser->note_nodes)
        if (note_on(browser, &subject) && browser->note_nodes.items[note] == subject.node)
            document_entry(&document, browser->profile->notes.items[note].author,
                           browser->profile->notes.items[note].text);
    AUTO_VEC Shares shares = instantiations_of(&subject);
    if (shares.count > 1)
        document_heading(&document, "Instantiations");
    for (size_t at = 0; shares.count > 1 && at < shares.count; at++) {
        AUTO_FREE char *share =
            string_format("%5.1f%%", amount_percent(shares.items[at].amount, subject.values.total));
        list_function(&document, subject.analysis, shares.items[at].id, share);
    }
    pane_show(&browser->screen, subject.analysis->labels.items[subject.label].name, &document);
}

void detail_show_why(Browser *browser)
{
    Subject subject = browser_subject(browser);
    NodeId node = subject_node(&subject);
    if (!node || !browser->analysis->tree->nodes.items[node].total.samples) {
        browser_say(browser, "Select a node of the %stree first",
                    browser->diff ? "new profile's " : "");
        return;
    }
    AUTO_BUFFER Buffer text = {0};
    tree_explain(browser->analysis->tree, node, &text);
    AUTO_FREE char *title =
        string_format("Why %s is here", tree_label(browser->analysis->tree, node)->name);
    pane_show_text(&browser->screen, title, buffer_text(&text));
}

static void list_file(Browser *browser, Document *document, const Analysis *analysis)
{
    AUTO_BUFFER Buffer caveats = {0}, text = {0};
    analysis_caveats(analysis, &caveats);
    if (caveats.length)
        document_text(document, STYLE_WARNING, buffer_text(&caveats));
    browser_failed(browser, about_text(analysis->profile, &text));
    document_text(document, STYLE_PLAIN, buffer_text(&text));
}

void detail_show_file(Browser *browser)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_BUFFER Buffer unlike = {0};
    if (browser->diff)
        diff_caveats(browser->diff, &unlike);
    if (unlike.length)
        document_text(&document, STYLE_WARNING, buffer_text(&unlike));
    if (browser->diff) {
        document_heading(&document, "Old");
        list_file(browser, &document, browser->diff->old);
        document_heading(&document, "New");
    }
    list_file(browser, &document, browser->analysis->columns.items->source);
    pane_show(&browser->screen, "About this file", &document);
}
