#include "tests/support/analysis_view.h"

#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <string.h>

Analysis *analyse(Profile *profile, const char *options)
{
    AUTO_FREE char *lines = string_copy(options);
    for (char *space = lines; (space = strstr(space, " --"));)
        *space = '\n';
    AUTO_SHAPE Shape shape = {0};
    assert_ok(shape_parse(&shape, lines));
    Analysis *analysis = NULL;
    assert_ok(analysis_new(profile, &shape, NULL, NULL, &analysis));
    return analysis;
}

NodeId node_at(Tree *tree, const char *path)
{
    AUTO_FREE char *names = string_copy(path);
    char *rest = NULL;
    NodeId node = 0;
    for (char *name = strtok_r(names, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
        Children children = tree_children(tree, node);
        node = 0;
        for (size_t at = 0; !node && at < children.count; at++)
            if (strcmp(tree_label(tree, children.items[at])->name, name) == 0)
                node = children.items[at];
        if (!node)
            fail_msg("the tree lacks %s in %s", name, path);
    }
    return node;
}

void append_node_path(const Tree *tree, NodeId node, Buffer *out)
{
    AUTO_VEC StringVec names = {0};
    for (; node; node = tree->nodes.items[node].parent)
        vec_push(&names, tree_label(tree, node)->name);
    for (size_t left = names.count; left; left--)
        buffer_format(out, "%s%s", names.items[left - 1], left > 1 ? ";" : "");
}

void assert_folded(Tree *tree, const char *expected)
{
    AUTO_BUFFER Buffer text = {0};
    for (NodeId node = 0; (node = tree_next(tree, node, 0, true));)
        if (tree->nodes.items[node].self.samples) {
            append_node_path(tree, node, &text);
            buffer_format(&text, " %" PRIu64 "\n", tree->nodes.items[node].self.samples);
        }
    assert_string_equal(buffer_text(&text), expected);
}
