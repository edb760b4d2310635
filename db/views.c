/* No table has an index, so every join is on an `id`, and CROSS JOIN fixes their order: SQLite
 * misjudges the size of a recursive query, and would otherwise pick a quadratic plan. */
#include "db/views.h"

#include "profile/core.h"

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

/* The same with repairs: see profile/verdict.h. When an inline chain ends, the walk goes on at
 * `node`: with its own location if `next` is 0, and else with that inferred one from the innermost.
 * A negative `next` counts the nodes still to be dropped, each of which gives a row with no frame. */
#define REPAIRED_WALK(source) \
    "WITH RECURSIVE walk (total, depth, node, next, frame, inferred) AS (\n" \
    "  SELECT t.id, -1, s.id, 0, NULL, 0 FROM " source "stack s WHERE s.id = t.stack\n" \
    "  UNION ALL\n" \
    "  SELECT total, depth + (f.caller IS NOT NULL OR next >= 0),\n" \
    "    iif(f.caller OR next >= 0 AND next < x.inferred_count, node, s.parent),\n" \
    "    CASE WHEN f.caller THEN next WHEN next < ifnull(x.inferred_count, 0) THEN next + 1\n" \
    "      ELSE -ifnull(x.dropped, 0) END,\n" \
    "    ifnull(f.caller, (SELECT frame FROM location WHERE next >= 0 AND id = iif(next, (\n" \
    "      SELECT location FROM inferred WHERE id = x.first_inferred + x.inferred_count - next),\n" \
    "      s.location))),\n" \
    "    iif(f.caller, inferred, next > 0)\n" \
    "  FROM walk LEFT JOIN frame f ON f.id = walk.frame LEFT JOIN stack s ON s.id = node\n" \
    "  LEFT JOIN edge x ON x.id = s.edge WHERE f.caller OR node)\n"

/* The function `n` of frame `f`: itself, or the one that it is merged into with short names. */
#define OWN_FUNCTION "f.function"
#define MERGED_FUNCTION "(SELECT ifnull(merged_into, id) FROM short_name WHERE id = f.function)"
#define FULL_NAME "n.name"
#define SHORT_NAME "(SELECT iif(text = '', n.name, text) FROM short_name WHERE id = n.id)"

#define FRAMES(view, walk, function, name, more_columns) \
    "CREATE VIEW " view " AS\n" walk("stack_total t CROSS JOIN ") \
    "SELECT t.id AS total_id, t.stack AS stack_id, e.name AS event,\n" \
    "  " SCALED("t.samples") " AS samples,\n" \
    "  " SCALED("t.weight") " AS weight,\n" \
    "  depth, n.id AS function_id, " name " AS function, file.path AS file,\n" \
    "  nullif(f.line, 0) AS line, f.caller IS NOT NULL AS inlined" more_columns "\n" \
    "FROM walk CROSS JOIN frame f ON f.id = walk.frame\n" \
    "CROSS JOIN function n ON n.id = " function "\n" \
    "CROSS JOIN stack_total t ON t.id = total CROSS JOIN event e ON e.id = t.event\n" \
    "LEFT JOIN file ON file.id = f.file"

#define STACKS(view, walk, function, name) \
    "CREATE VIEW " view " AS\n" \
    "SELECT p.recording, e.name AS event, p.pid, p.name AS process, h.tid, h.name AS thread,\n" \
    "  t.stack AS stack_id, (" walk("") \
    "  SELECT ifnull(group_concat(name, ';'), '') FROM (\n" \
    "    SELECT " name " AS name FROM walk CROSS JOIN frame f ON f.id = walk.frame\n" \
    "    CROSS JOIN function n ON n.id = " function " ORDER BY depth DESC)) AS stack,\n" \
    "  " SCALED("sum(t.samples)") " AS samples,\n" \
    "  " SCALED("sum(t.weight)") " AS weight\n" \
    "FROM stack_total t\n" JOIN_EVENT_AND_THREAD \
    "GROUP BY e.id, h.id, t.stack"

/* Two sources of the same rows, those of table function_total. */
#define STORED_TOTALS(repaired) "SELECT * FROM function_total WHERE repaired = " repaired
#define WALKED_TOTALS(walk, function) \
    walk("stack_total t CROSS JOIN ") \
    "SELECT t.event, function, sum(leaf * t.samples) AS self_samples,\n" \
    "  sum(t.samples) AS total_samples, sum(leaf * t.weight) AS self_weight,\n" \
    "  sum(t.weight) AS total_weight\n" \
    "FROM (SELECT total, " function " AS function, min(depth) = 0 AS leaf\n" \
    "  FROM walk CROSS JOIN frame f ON f.id = walk.frame GROUP BY 1, 2)\n" \
    "CROSS JOIN stack_total t ON t.id = total GROUP BY 1, 2"

#define FUNCTIONS(view, name, totals) \
    "CREATE VIEW " view " AS\n" \
    "SELECT e.name AS event, " name " AS function, m.path AS module,\n" \
    "  " SCALED("self_samples") " AS self_samples,\n" \
    "  " SCALED("total_samples") " AS total_samples,\n" \
    "  " SCALED("self_weight") " AS self_weight,\n" \
    "  " SCALED("total_weight") " AS total_weight\n" \
    "FROM (" totals ") sums\n" \
    "CROSS JOIN event e ON e.id = sums.event CROSS JOIN function n ON n.id = sums.function\n" \
    "LEFT JOIN module m ON m.id = n.module ORDER BY e.id, 6 DESC, 7 DESC, 2, n.id"

static const char top_lines[] =
    "CREATE VIEW top_lines AS\n"
    "SELECT e.name AS event, file.path AS file, f.line, n.name AS function,\n"
    "  " SCALED("sum(t.samples)") " AS samples,\n"
    "  " SCALED("sum(t.weight)") " AS weight\n"
    "FROM stack_total t JOIN event e ON e.id = t.event LEFT JOIN stack s ON s.id = t.stack\n"
    "JOIN location l ON l.id = ifnull(t.sampled, s.location) JOIN frame f ON f.id = l.frame\n"
    "JOIN file ON file.id = f.file JOIN function n ON n.id = f.function\n"
    "GROUP BY e.id, file.id, f.line, n.id ORDER BY e.id, 6 DESC, 2, 3";

static const char samples_over_time[] =
    "CREATE VIEW samples_over_time AS\n"
    "SELECT p.recording, x.time / 1e9 AS seconds, e.name AS event, p.pid, p.name AS process,\n"
    "  h.tid, h.name AS thread, x.cpu, x.weight, t.stack AS stack_id, n.name AS function\n"
    "FROM sample x CROSS JOIN stack_total t ON t.id = x.total\n" JOIN_EVENT_AND_THREAD
    "LEFT JOIN stack s ON s.id = t.stack LEFT JOIN location l ON l.id = s.location\n"
    "LEFT JOIN frame f ON f.id = l.frame LEFT JOIN function n ON n.id = f.function";
/* clang-format on */

void views_append(Buffer *sql, bool has_function_totals)
{
    const char *const views[] = {
        FRAMES("stack_frames", WALK, OWN_FUNCTION, FULL_NAME, ""),
        has_function_totals
            ? FUNCTIONS("top_functions", FULL_NAME, STORED_TOTALS("0"))
            : FUNCTIONS("top_functions", FULL_NAME, WALKED_TOTALS(WALK, OWN_FUNCTION)),
        top_lines,
        STACKS("whole_stacks", WALK, OWN_FUNCTION, FULL_NAME),
        samples_over_time,
        FRAMES("repaired_frames", REPAIRED_WALK, MERGED_FUNCTION, SHORT_NAME, ", inferred"),
        has_function_totals ? FUNCTIONS("repaired_functions", SHORT_NAME, STORED_TOTALS("1"))
                            : FUNCTIONS("repaired_functions", SHORT_NAME,
                                        WALKED_TOTALS(REPAIRED_WALK, MERGED_FUNCTION)),
        STACKS("repaired_stacks", REPAIRED_WALK, MERGED_FUNCTION, SHORT_NAME),
    };
    for (size_t at = 0; at < COUNT_OF(views); at++)
        buffer_format(sql, ";%s", views[at]);
}
