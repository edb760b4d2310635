/* Valid profiles with random rows in every table, made from the tables' descriptions. */
#pragma once

#include "profile/profile.h"

typedef VEC(Sample) SampleVec;

/* Each table gets `rows` rows. The caller frees the profile. */
Profile *random_profile(uint64_t seed, size_t rows);

/* Samples of the profile's totals, mostly in time order. The caller frees the vector. */
SampleVec random_samples(uint64_t seed, const Profile *profile, size_t count);

/* Writes a database in the scratch directory, and returns its path. */
const char *write_database(const char *name, const Profile *profile, const SampleVec *samples);

/* Runs SQL on a database, as a person with the sqlite3 shell would. */
void alter_database(const char *path, const char *sql);

/* A sink that appends to a vector. */
SampleSink collect_samples(SampleVec *samples);
