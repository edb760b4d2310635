/* Closures in Rust programs that were built with line tables only. */
#pragma once

#include "profile/profile.h"

/* Such a closure is named "{closure#1}" and no more. But the function that it is inlined into
 * often has its type, with the whole path, as a generic argument. Where those functions give one
 * answer, the closure's name and key take that path. */
void names_qualify_closures(Profile *profile);
