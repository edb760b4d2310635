/* An analysis in other tools' formats. Each holds exactly the samples of the analysis's tree.
 * Failed writes are left for the caller to find in the stream. */
#pragma once

#include "analysis/tree/analysis.h"

#include <stdio.h>

/* One line for each distinct stack, sorted by name. `with_marks` adds _[r] to inferred frames, and
 * then _[i], _[k] or _[j] to inlined, kernel and JIT frames. */
void export_folded(const Analysis *analysis, bool with_marks, FILE *out);

/* A gzipped profile.proto message. */
MUST_USE Error *export_pprof(const Analysis *analysis, FILE *out);

/* The Firefox Profiler's processed format, with each sample at its time, and waits as markers. */
MUST_USE Error *export_firefox(const Analysis *analysis, bool is_gzipped, FILE *out);

void export_speedscope(const Analysis *analysis, FILE *out);

/* A flame graph that needs no other file. Its script adds zoom and search. */
void export_svg(const Analysis *analysis, FILE *out);
