#include "ui/browser/subject.h"

#include "analysis/node_path.h"

#include <string.h>

Subject subject_of_label(const Analysis *analysis, LabelId label)
{
    return (Subject){.analysis = analysis, .label = label};
}

Subject subject_of_node(const Tree *tree, NodeId node)
{
    const Node *row = &tree->nodes.items[node];
    NodePlace place = node ? tree_source_place(tree, node) : (NodePlace){0};
    return (Subject){tree->analysis,          row->label, tree, node, 0, place.file, place.line,
                     tree_values(tree, node), 0};
}

Subject subject_of_row(const Analysis *analysis, const FlatRow *row)
{
    return (Subject){analysis,  row->label, NULL,        0, row->module,
                     row->file, row->line,  row->values, 0};
}

Subject subject_of_site(const Analysis *analysis, const CostSite *site)
{
    return (Subject){analysis, site->label, .module = site->module, .file = site->file,
                     .line = site->line};
}

const Label *subject_frame(const Subject *subject)
{
    const Label *label = subject->label ? &subject->analysis->labels.items[subject->label] : NULL;
    return label && label_is_frame(label) ? label : NULL;
}

NodeId subject_node(const Subject *subject)
{
    if (subject->tree && !subject->tree->inverted)
        return subject->node;
    return subject->label ? tree_heaviest(subject->analysis->tree, subject->label) : 0;
}

Id subject_module(const Subject *subject)
{
    const Label *label = subject_frame(subject);
    return subject->module || !label ? subject->module : label->module;
}

NodePlace subject_place(const Subject *subject)
{
    const Label *label = subject_frame(subject);
    if (subject->file || !label)
        return (NodePlace){subject->file, subject->line};
    const Function *function = &subject->analysis->profile->functions.items[label->function];
    return (NodePlace){function->file, function->line};
}

static Id same_module(const Profile *from, Id module, const Profile *to)
{
    for (Id id = 1; module && from != to && id < to->modules.count; id++)
        if (strcmp(to->modules.items[id].path, from->modules.items[module].path) == 0)
            return id;
    return from == to ? module : 0;
}

static Id same_file(const Profile *from, Id file, const Profile *to)
{
    for (Id id = 1; file && from != to && id < to->files.count; id++)
        if (strcmp(to->files.items[id].path, from->files.items[file].path) == 0)
            return id;
    return from == to ? file : 0;
}

Subject subject_carry(const Subject *subject, const Analysis *to)
{
    const Analysis *from = subject->analysis;
    if (subject->tree == from->tree)
        return subject_of_node(to->tree, tree_counterpart(from->tree, subject->node, to->tree));
    Subject carried = subject_of_label(to, analysis_same_label(from, subject->label, to));
    carried.module = same_module(from->profile, subject->module, to->profile);
    carried.file = same_file(from->profile, subject->file, to->profile);
    carried.line = subject->line;
    carried.address = subject->address;
    return carried;
}
