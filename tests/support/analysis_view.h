/* Analyses of profiles written as text, and their trees as text again. */
#pragma once

#include "analysis/tree/tree.h"
#include "tests/support/analysis_profile.h"

/* `options` are shaping options with spaces between them. Fails the test on an error. */
Analysis *analyse(Profile *profile, const char *options);

/* The node at a path of names joined by semicolons. Fails the test if there is none. */
NodeId node_at(Tree *tree, const char *path);

/* Appends the names down to a node, joined by semicolons. */
void append_node_path(const Tree *tree, NodeId node, Buffer *out);

/* The nodes with self time as folded lines, in the order of the rows, equal `expected`. */
void assert_folded(Tree *tree, const char *expected);
