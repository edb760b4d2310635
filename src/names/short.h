/* Short names for the screen. */
#pragma once

#include "profile/profile.h"

/* Both arrays are indexed by function id. */
typedef struct {
    /* Never empty but for row 0. Functions of one group share a text, and different groups get
     * enough path, parameters or place to differ; only their modules may be left to tell them
     * apart. */
    const char **text;
    /* The smallest id among the clones and instantiations of the same definition in the same
     * module. These become one row while names are short. */
    Id *group;
    Arena storage;
} ShortNames;

/* The result points into the profile, which must outlive it. */
ShortNames short_names_new(const Profile *profile);
void short_names_free(ShortNames *names);

/* Appends the short form of one demangled name, with no regard to other functions. A name that
 * cannot be parsed is appended unchanged. */
void names_shorten(Buffer *out, const char *name);
