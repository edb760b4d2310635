/* Finds the user's closures among a function's generic arguments. */
#pragma once

#include "names/short.h"

/* Appends the short names, joined by ", ", of the user's closures and futures among a function's
 * generic arguments. Returns how many there are. Meant for one function at a time. */
size_t names_instantiated_with(Buffer *out, const ShortNames *names, const Profile *profile,
                               Id function);
