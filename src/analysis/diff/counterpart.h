/* Which function of a new build an old one became, where their keys do not say: an edit renumbers
 * the closures below it, and may rename a type parameter or a function. */
#pragma once

#include "profile/profile.h"

/* Gives each function of `old` the names of its counterpart, in memory only, so that a diff's rows
 * and steps mean one function on both sides. Call it before `old` is analysed. */
void counterparts_share_keys(Profile *old, Profile *new);
