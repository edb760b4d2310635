#include "profile/profile.h"
#include "profile/table.h"

static const Table inferred_table = TABLE(
    "inferred", Inferred, inferred, REFERENCE(Inferred, location, location_table, COLUMN_REQUIRED));

const Table edge_table =
    TABLE("edge", Edge, edges, ENUMERATION(Edge, verdict, VERDICT_COUNT),
          ENUMERATION(Edge, reason, REASON_COUNT), REFERENCE(Edge, caller, location_table, 0),
          REFERENCE(Edge, callee, location_table, 0), NUMBER(Edge, dropped),
          RUN(Edge, first_inferred, inferred_count, inferred_table), TEXT(Edge, target),
          LINES(Edge, aliases));

const Table *const verdict_tables[] = {&inferred_table, &edge_table, NULL};
