#include "db/descriptor_vfs.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FLUSHED_AT_ONCE = 1 << 20
};

typedef struct {
    sqlite3_file base;
    int descriptor;
    int failure; /* an errno value */
} DescriptorFile;

static int fail(DescriptorFile *file, int status)
{
    if (!file->failure)
        file->failure = errno;
    return status;
}

static int read_bytes(sqlite3_file *base, void *bytes, int size, sqlite3_int64 offset)
{
    DescriptorFile *file = (DescriptorFile *)base;
    ssize_t got = pread(file->descriptor, bytes, (size_t)size, offset);
    if (got < 0)
        return fail(file, SQLITE_IOERR_READ);
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_bytes(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    DescriptorFile *file = (DescriptorFile *)base;
    for (ssize_t done = 0; done < size;) {
        ssize_t put = pwrite(file->descriptor, (const char *)bytes + done, (size_t)(size - done),
                             offset + done);
        if (put < 0 && errno != EINTR)
            return fail(file, SQLITE_IOERR_WRITE);
        done += MAX(put, 0);
    }
    /* The disk works meanwhile, which leaves little for the last fsync to wait for. */
    if (offset && offset % FLUSHED_AT_ONCE == 0)
        sync_file_range(file->descriptor, offset - FLUSHED_AT_ONCE, FLUSHED_AT_ONCE,
                        SYNC_FILE_RANGE_WRITE);
    return SQLITE_OK;
}

static int set_size(sqlite3_file *base, sqlite3_int64 size)
{
    DescriptorFile *file = (DescriptorFile *)base;
    return ftruncate(file->descriptor, size) == 0 ? SQLITE_OK : fail(file, SQLITE_IOERR_TRUNCATE);
}

static int get_size(sqlite3_file *base, sqlite3_int64 *size)
{
    DescriptorFile *file = (DescriptorFile *)base;
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return fail(file, SQLITE_IOERR_FSTAT);
    *size = status.st_size;
    return SQLITE_OK;
}

/* The methods below have nothing to do, or nothing to tell. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int answer_zero(sqlite3_file *file)
{
    return 0;
}

static int ignore_request(sqlite3_file *file, int level)
{
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *file, int *locked)
{
    *locked = 0;
    return SQLITE_OK;
}

static int control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

static int check_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    *exists = 0;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
    sqlite3_snprintf(size, full, "%s", name);
    return SQLITE_OK;
}

static int remove_nothing(sqlite3_vfs *vfs, const char *name, int sync_directory)
{
    return SQLITE_OK;
}

/* The file's name is its descriptor, in decimal. */
static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *used)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = answer_zero,
        .xRead = read_bytes,
        .xWrite = write_bytes,
        .xTruncate = set_size,
        .xSync = ignore_request,
        .xFileSize = get_size,
        .xLock = ignore_request,
        .xUnlock = ignore_request,
        .xCheckReservedLock = check_lock,
        .xFileControl = control,
        .xSectorSize = answer_zero,
        .xDeviceCharacteristics = answer_zero,
    };
    base->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(DescriptorFile *)base = (DescriptorFile){{&methods}, (int)strtol(name, NULL, 10), 0};
    if (used)
        *used = flags;
    return SQLITE_OK;
}

static sqlite3_vfs descriptor_vfs;

static void register_vfs(void)
{
    descriptor_vfs = *sqlite3_vfs_find(NULL); /* for its clock and randomness */
    descriptor_vfs.zName = "stackview-descriptor";
    descriptor_vfs.szOsFile = sizeof(DescriptorFile);
    descriptor_vfs.xOpen = open_file;
    descriptor_vfs.xDelete = remove_nothing;
    descriptor_vfs.xAccess = check_access;
    descriptor_vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&descriptor_vfs, 0);
}

int descriptor_database_open(int descriptor, sqlite3 **db)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    AUTO_FREE char *name = string_format("%d", descriptor);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(name, db, flags, descriptor_vfs.zName);
    if (status != SQLITE_OK)
        return status;
    return sqlite3_exec(
        *db,
        "PRAGMA page_size = 4096; PRAGMA cache_size = 64; PRAGMA journal_mode = OFF;"
        "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = OFF",
        NULL, NULL, NULL);
}

int descriptor_database_errno(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods ? ((DescriptorFile *)file)->failure : 0;
}
