/* Making and reading Subjects. */
#pragma once

#include "analysis/costs/costs.h"
#include "analysis/flat.h"
#include "ui/browser/view.h"

Subject subject_of_label(const Analysis *analysis, LabelId label);
Subject subject_of_node(const Tree *tree, NodeId node);
Subject subject_of_row(const Analysis *analysis, const FlatRow *row);
Subject subject_of_site(const Analysis *analysis, const CostSite *site);

/* NULL unless the subject is a frame. */
const Label *subject_frame(const Subject *subject);

/* The subject's node in the top-down tree, else the heaviest of its function, else 0. */
NodeId subject_node(const Subject *subject);

/* These fall back on the function's module and definition. */
Id subject_module(const Subject *subject);
NodePlace subject_place(const Subject *subject);

/* The same function or call path in another analysis, of the profile or of a newer snapshot. */
Subject subject_carry(const Subject *subject, const Analysis *to);
