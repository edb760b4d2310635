/* The crate, outermost C++ namespace, or Go or Java package that a function belongs to. */
#pragma once

#include "profile/profile.h"

typedef struct {
    uint32_t *numbers; /* by function id */
    Interner names;
} Packages;

/* Code without a package, such as C, goes by the base name of its module. */
Packages packages_new(const Profile *profile);
void packages_free(Packages *packages);

static inline const char *package_name(const Packages *packages, Id function)
{
    return interner_key(&packages->names, packages->numbers[function]);
}

/* Appends a source file as a place shows it: its base name, after the crate where the name alone
 * says too little, as in "hashbrown/mod.rs". */
void package_append_file(Buffer *out, const char *path);
