/* Writes verdicts into a profile as Edge and Inferred rows. */
#pragma once

#include "profile/builder.h"
#include "verify/route.h"

/* An inferred frame whose function leads on from several places. */
typedef struct {
    Id row;
    uint32_t first, count; /* in `candidates` */
    bool precedes_gap;
} OpenChoice;

typedef struct {
    ProfileBuilder *builder;
    U32Vec candidates; /* locations */
    VEC(OpenChoice) choices;
    U64Vec copies; /* pairs of an inferred row and the earlier row that it repeats */
} Ledger;

/* Empties the profile's edges and inferred rows. */
Ledger ledger_open(ProfileBuilder *builder);

/* Adds an edge. The three functions below append to the inferred frames of the latest one. The
 * target is a symbol or NULL, and the aliases are safe lines or NULL; both are copied. */
Id ledger_add(Ledger *ledger, Edge edge);
void ledger_infer_route(Ledger *ledger, const Route *route);
void ledger_infer_marker(Ledger *ledger, LocationKind kind);
void ledger_infer_as(Ledger *ledger, Id edge);

/* Has the inferred locations named, and reduces each open choice to what its places share. */
MUST_USE Error *ledger_settle(Ledger *ledger, LocationNamer namer);

void ledger_free(Ledger *ledger);
