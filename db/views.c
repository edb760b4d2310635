/* The views of docs/database.md. Their names and columns are kept for good. stackview itself never
 * runs them.
 *
 * No table has an index, so every join is on an `id`, and CROSS JOIN fixes their order: SQLite
 * misjudges the size of a recursive query, and would otherwise pick a quadratic plan. */
#include "db/format.h"

_Static_assert(LOCATION_CUT_DUMP == 3, "WALK leaves out locations from this kind on");

/* clang-format off */
#define SCALED(sum) "iif(e.scale = 1, " sum ", 1.0 * " sum " / e.scale)"

#define JOIN_EVENT_AND_THREAD \
    "CROSS JOIN event e ON e.id = t.event\n" \
    "CROSS JOIN thread h ON h.id = t.thread\n" \
    "CROSS JOIN process p ON p.id = h.process\n"

/* Each frame of the stack of total `t`, from the leaf up. `source` brings `t` in if need be. */
#define WALK(source) \
    "WITH RECURSIVE walk (total, depth, node, frame) AS (\n" \
    "  SELECT t.id, 0, s.id, l.frame FROM " source "stack s CROSS JOIN location l\n" \
    "  WHERE s.id = t.stack AND l.id = s.location\n" \
    "  UNION ALL\n" \
    "  SELECT total, depth + 1, iif(f.caller, node, s.parent), ifnull(f.caller, (\n" \
    "    SELECT l.frame FROM stack up CROSS JOIN location l\n" \
    "    WHERE up.id = s.parent AND l.id = up.location AND l.kind < 3))\n" \
    "  FROM walk CROSS JOIN frame f ON f.id = walk.frame CROSS JOIN stack s ON s.id = node)\n"

static const char stack_frames[] =
    "CREATE VIEW stack_frames AS\n" WALK("stack_total t CROSS JOIN ")
    "SELECT t.id AS total_id, t.stack AS stack_id, e.name AS event,\n"
    "  " SCALED("t.samples") " AS samples,\n"
    "  " SCALED("t.weight") " AS weight,\n"
    "  depth, n.id AS function_id, n.name AS function, file.path AS file,\n"
    "  nullif(f.line, 0) AS line, f.caller IS NOT NULL AS inlined\n"
    "FROM walk CROSS JOIN frame f ON f.id = walk.frame CROSS JOIN function n ON n.id = f.function\n"
    "CROSS JOIN stack_total t ON t.id = total CROSS JOIN event e ON e.id = t.event\n"
    "LEFT JOIN file ON file.id = f.file";

static const char top_functions[] =
    "CREATE VIEW top_functions AS\n" WALK("stack_total t CROSS JOIN ")
    "SELECT e.name AS event, n.name AS function, m.path AS module,\n"
    "  " SCALED("sum(leaf * t.samples)") " AS self_samples,\n"
    "  " SCALED("sum(t.samples)") " AS total_samples,\n"
    "  " SCALED("sum(leaf * t.weight)") " AS self_weight,\n"
    "  " SCALED("sum(t.weight)") " AS total_weight\n"
    "FROM (SELECT total, f.function AS function_id, min(depth) = 0 AS leaf\n"
    "  FROM walk CROSS JOIN frame f ON f.id = walk.frame GROUP BY 1, 2)\n"
    "CROSS JOIN stack_total t ON t.id = total CROSS JOIN event e ON e.id = t.event\n"
    "CROSS JOIN function n ON n.id = function_id LEFT JOIN module m ON m.id = n.module\n"
    "GROUP BY e.id, n.id ORDER BY e.id, self_weight DESC, total_weight DESC, n.name";

static const char top_lines[] =
    "CREATE VIEW top_lines AS\n"
    "SELECT e.name AS event, file.path AS file, f.line, n.name AS function,\n"
    "  " SCALED("sum(t.samples)") " AS samples,\n"
    "  " SCALED("sum(t.weight)") " AS weight\n"
    "FROM stack_total t JOIN event e ON e.id = t.event LEFT JOIN stack s ON s.id = t.stack\n"
    "JOIN location l ON l.id = ifnull(t.sampled, s.location) JOIN frame f ON f.id = l.frame\n"
    "JOIN file ON file.id = f.file JOIN function n ON n.id = f.function\n"
    "GROUP BY e.id, file.id, f.line, n.id ORDER BY e.id, 6 DESC, 2, 3";

static const char whole_stacks[] =
    "CREATE VIEW whole_stacks AS\n"
    "SELECT p.recording, e.name AS event, p.pid, p.name AS process, h.tid, h.name AS thread,\n"
    "  t.stack AS stack_id, (" WALK("")
    "  SELECT ifnull(group_concat(name, ';'), '') FROM (\n"
    "    SELECT n.name FROM walk CROSS JOIN frame f ON f.id = walk.frame\n"
    "    CROSS JOIN function n ON n.id = f.function ORDER BY depth DESC)) AS stack,\n"
    "  " SCALED("sum(t.samples)") " AS samples,\n"
    "  " SCALED("sum(t.weight)") " AS weight\n"
    "FROM stack_total t\n" JOIN_EVENT_AND_THREAD
    "GROUP BY e.id, h.id, t.stack";

static const char samples_over_time[] =
    "CREATE VIEW samples_over_time AS\n"
    "SELECT p.recording, x.time / 1e9 AS seconds, e.name AS event, p.pid, p.name AS process,\n"
    "  h.tid, h.name AS thread, x.cpu, x.weight, t.stack AS stack_id, n.name AS function\n"
    "FROM sample x CROSS JOIN stack_total t ON t.id = x.total\n" JOIN_EVENT_AND_THREAD
    "LEFT JOIN stack s ON s.id = t.stack LEFT JOIN location l ON l.id = s.location\n"
    "LEFT JOIN frame f ON f.id = l.frame LEFT JOIN function n ON n.id = f.function";
/* clang-format on */

const char *const view_definitions[] = {stack_frames, top_functions,     top_lines,
                                        whole_stacks, samples_over_time, NULL};
