/* The seal is an unlikely value of the header's change counter, which SQLite raises with every
 * commit and on turning to WAL mode. The offsets are in its document "Database File Format". */
#include "db/seal.h"

#include <string.h>
#include <unistd.h>

enum {
    CHANGE_COUNTER = 24,
    VERSION_VALID_FOR = 92, /* must agree with it */
};

static const char seal[4] = {'S', 't', 'k', 'V'};

bool seal_apply(int descriptor)
{
    return pwrite(descriptor, seal, sizeof seal, CHANGE_COUNTER) == sizeof seal &&
           pwrite(descriptor, seal, sizeof seal, VERSION_VALID_FOR) == sizeof seal;
}

bool seal_is_intact(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    char counter[sizeof seal];
    return file && file->pMethods &&
           file->pMethods->xRead(file, counter, sizeof counter, CHANGE_COUNTER) == SQLITE_OK &&
           memcmp(counter, seal, sizeof seal) == 0;
}
