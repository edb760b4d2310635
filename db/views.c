/* The views of docs/database.md. Their names and columns are kept for good. stackview itself never
 * runs them. */
#include "db/format.h"

_Static_assert(LOCATION_CUT_DUMP == 3, "stack_frames leaves out locations from this kind on");

#define SCALED(sum) "iif(e.scale = 1, " sum ", 1.0 * " sum " / e.scale)"

#define JOIN_EVENT_AND_THREAD                                                                      \
    "JOIN event e ON e.id = t.event\n"                                                             \
    "JOIN thread h ON h.id = t.thread\n"                                                           \
    "JOIN process p ON p.id = h.process\n"

static const char stack_frames[] =
    "CREATE VIEW stack_frames AS\n"
    "WITH RECURSIVE walk (stack_id, depth, node, frame) AS (\n"
    "  SELECT s.id, 0, s.id, l.frame FROM stack s JOIN location l ON l.id = s.location\n"
    "  WHERE s.id IN (SELECT stack FROM stack_total)\n"
    "  UNION ALL\n"
    "  SELECT stack_id, depth + 1, iif(f.caller, node, up.id), ifnull(f.caller, l.frame)\n"
    "  FROM walk JOIN frame f ON f.id = walk.frame JOIN stack s ON s.id = node\n"
    "  LEFT JOIN stack up ON up.id = s.parent LEFT JOIN location l ON l.id = up.location\n"
    "  WHERE f.caller OR l.kind < 3)\n"
    "SELECT stack_id, depth, n.id AS function_id, n.name AS function, file.path AS file,\n"
    "  nullif(f.line, 0) AS line, f.caller IS NOT NULL AS inlined\n"
    "FROM walk JOIN frame f ON f.id = walk.frame JOIN function n ON n.id = f.function\n"
    "LEFT JOIN file ON file.id = f.file";

/* clang-format off */
static const char top_functions[] =
    "CREATE VIEW top_functions AS\n"
    "SELECT e.name AS event, n.name AS function, m.path AS module,\n"
    "  " SCALED("sum(leaf * t.samples)") " AS self_samples,\n"
    "  " SCALED("sum(t.samples)") " AS total_samples,\n"
    "  " SCALED("sum(leaf * t.weight)") " AS self_weight,\n"
    "  " SCALED("sum(t.weight)") " AS total_weight\n"
    "FROM (SELECT stack_id, function_id, min(depth) = 0 AS leaf FROM stack_frames GROUP BY 1, 2)\n"
    "JOIN stack_total t ON t.stack = stack_id JOIN event e ON e.id = t.event\n"
    "JOIN function n ON n.id = function_id LEFT JOIN module m ON m.id = n.module\n"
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
    "  t.stack AS stack_id, ifnull(names, '') AS stack,\n"
    "  " SCALED("sum(t.samples)") " AS samples,\n"
    "  " SCALED("sum(t.weight)") " AS weight\n"
    "FROM stack_total t\n" JOIN_EVENT_AND_THREAD
    "LEFT JOIN (SELECT * FROM (\n"
    "    SELECT stack_id, depth,\n"
    "      group_concat(function, ';') OVER (PARTITION BY stack_id ORDER BY depth DESC) AS names\n"
    "    FROM stack_frames) WHERE depth = 0) ON stack_id = t.stack\n"
    "GROUP BY e.id, h.id, t.stack";

static const char samples_over_time[] =
    "CREATE VIEW samples_over_time AS\n"
    "SELECT p.recording, x.time / 1e9 AS seconds, e.name AS event, p.pid, p.name AS process,\n"
    "  h.tid, h.name AS thread, x.cpu, x.weight, t.stack AS stack_id, n.name AS function\n"
    "FROM sample x JOIN stack_total t ON t.id = x.total\n" JOIN_EVENT_AND_THREAD
    "LEFT JOIN stack s ON s.id = t.stack LEFT JOIN location l ON l.id = s.location\n"
    "LEFT JOIN frame f ON f.id = l.frame LEFT JOIN function n ON n.id = f.function";
/* clang-format on */

const char *const view_definitions[] = {stack_frames, top_functions,     top_lines,
                                        whole_stacks, samples_over_time, NULL};
