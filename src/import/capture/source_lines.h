/* The source lines that sampled functions need, and their way into the profile. */
#pragma once

#include "import/capture/source_file.h"
#include "import/dataflow/access.h"
#include "profile/annotation_codec.h"
#include "symbols/addr2line.h"

typedef struct {
    SourceRequest file; /* with only a path and a checksum */
    uint32_t first, last;
} LinesWanted;

typedef VEC(LinesWanted) LinesWantedVec;

/* The lines that a function has code on, and all the lines of itself and of the inlined functions
 * that have hits. `places` are those of its instructions. The caller frees the vector. */
LinesWantedVec lines_wanted_for(const FunctionCode *code, const HitVec *hits,
                                const CodePlace *places, size_t count);

/* Only the lines of the hits' own frames. */
LinesWantedVec lines_wanted_at(const Profile *profile, const Hit *hits, size_t count);

typedef struct {
    Id module;
    SourceRequest request;
    RangeVec lines;
    SourceState state;
    Blob packed;
} SourceJob;

/* All zero is empty. */
typedef struct {
    Interner keys;
    VEC(SourceJob) jobs;
} SourceJobs;

void source_jobs_add(SourceJobs *jobs, Id module, Binary *binary, const char *producer,
                     const LinesWantedVec *wanted);

/* Reads the files, adds their rows, and warns of those that have changed. */
void source_jobs_run(SourceJobs *jobs, ProfileBuilder *builder, const CaptureOptions *options,
                     unsigned threads);

void source_jobs_free(SourceJobs *jobs);
