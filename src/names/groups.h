/* Which of a profile's functions come from one definition. */
#pragma once

#include "names/shorten.h"
#include "profile/profile.h"

/* The shortest text from which a function's short name can be made. */
Span function_source_text(const Function *function);

WrittenAt function_place(const Profile *profile, const Function *function);

/* Fills ShortNames.group. `facts` is indexed by function id, and `module_paths` by module id: it
 * holds equal numbers for equal paths. */
void groups_find(const Profile *profile, const NameFacts *facts, const Id *module_paths, Id *group);
