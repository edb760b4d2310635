/* A type as the rows that the database keeps of it. */
#pragma once

#include "base/arena.h"
#include "profile/annotation_codec.h"
#include "symbols/dwarf/type.h"

/* Lists the members, and theirs as deep as leaves the list short. Texts are the type's own or in
 * the arena. The caller frees the vector. */
TypeFieldVec layout_describe(Type *type, Arena *arena);
