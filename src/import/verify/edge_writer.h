/* Writes verdicts into a profile as Edge and Inferred rows. */
#pragma once

#include "import/callgraph/route.h"
#include "profile/build/builder.h"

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
} EdgeWriter;

/* Empties the profile's edges and inferred rows. */
EdgeWriter edge_writer_open(ProfileBuilder *builder);

/* Adds an edge. The three functions below append to the inferred frames of the latest one. The
 * target is a symbol or NULL, and the aliases are safe lines or NULL; both are copied. */
Id edge_writer_add(EdgeWriter *writer, Edge edge);
void edge_writer_infer_route(EdgeWriter *writer, const Route *route);
void edge_writer_infer_marker(EdgeWriter *writer, LocationKind kind);
void edge_writer_infer_as(EdgeWriter *writer, Id edge);

/* Has the inferred locations named, and reduces each open choice to what its places share. */
MUST_USE Error *edge_writer_settle(EdgeWriter *writer, LocationNamer namer);

void edge_writer_free(EdgeWriter *writer);
