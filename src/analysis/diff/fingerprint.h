/* Hashes of what a function is made of, which outlast its name and its place. Each is 0 if the
 * database does not hold what it takes. */
#pragma once

#include "analysis/listing/code_store.h"

/* Of its source up to the closing brace, or of only the first line. Spaces, comments, its own
 * name and the usual names of type parameters do not count. */
uint64_t fingerprint_source(CodeStore *store, const Profile *profile, Id function,
                            bool first_line_only);

/* Of its instructions in the copy that holds the location, without the addresses that they name.
 * It is 0 for fewer than `least` instructions. */
uint64_t fingerprint_code(CodeStore *store, const Profile *profile, Id function, Id location,
                          size_t least);
