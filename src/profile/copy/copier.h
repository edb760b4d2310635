/* Copies the rows of one profile after another into a new one, by the tables' descriptions.
 *
 * Rows that are equal once their references are translated become one row. Recordings, and the
 * processes, threads, warnings and totals that belong to them, always stay distinct. Events become
 * one if they agree in name, kind and scale. Unlike events and bookmarks of one name get a numbered
 * suffix. `meta` describes a file, so it is not copied. Time is linear in the rows copied. */
#pragma once

#include "profile/table.h"

typedef struct Copier Copier;

/* `to` must be empty, and outlive the copier. */
Copier *copier_new(Profile *to);

/* Leaves out the totals with no samples and no weight, and the rows that only they need. A table
 * that nothing refers to is copied whole, unless one of its columns is an OWNER. */
void copier_add(Copier *copier, const Profile *from);

/* Makes rows that refer to the profile added last refer to the new one, and copies what they need.
 */
void copier_translate(Copier *copier, const Table *table, void *rows, size_t count);

/* A sink that translates samples of the profile added last and passes them to `next`, less those
 * whose totals were left out. */
SampleSink copier_samples(Copier *copier, SampleSink next);

/* Accepts NULL. */
void copier_free(Copier *copier);

#define AUTO_COPIER SCOPED(copier_free_variable)
void copier_free_variable(Copier **copier);
