/* Puts a new database in the place of one that other programs may be using. */
#pragma once

#include "base/os/staged_file.h"

/* As staged_file_commit, while no one can write to the earlier database. If REPLACE_UNLESS_NOTED
 * forbids replacing that, this fails and the new one is kept under a name that the error gives. */
MUST_USE Error *database_replace(StagedFile *file, Replacement replacement);
