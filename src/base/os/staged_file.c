#include "base/os/staged_file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HIDDEN_NAMES = 64
}; /* writers of one path at one time */

void file_give_to_invoker(int descriptor)
{
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
    if (geteuid() != 0 || !user || !group)
        return;
    /* Some file systems have no owners to change, and the file is still of use. */
    if (fchown(descriptor, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)) != 0)
        errno = 0;
}

static char *directory_of(const char *path)
{
    size_t length = (size_t)(path_base_name(path) - path);
    return length ? string_copy_n(path, length) : string_copy("./");
}

/* A writer holds a lock on its file, so an unlocked one was left by a writer that was killed. */
static void remove_if_abandoned(const char *hidden)
{
    int descriptor = open(hidden, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct stat held, named;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &held) == 0 &&
        lstat(hidden, &named) == 0 && held.st_ino == named.st_ino)
        unlink(hidden);
    close(descriptor);
}

static bool link_descriptor(int descriptor, const char *path)
{
    AUTO_FREE char *self = string_format("/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_locked(StagedFile *file, const char *hidden)
{
    int descriptor = open(hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    /* Until it is locked, another writer may take the file for abandoned. */
    flock(descriptor, LOCK_EX);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && status.st_nlink == 0) {
        close(descriptor);
        errno = EEXIST;
        return false;
    }
    file->descriptor = descriptor;
    return true;
}

/* Gives the file a hidden name beside its final one, and creates it if it is not open yet. */
static bool take_hidden_name(StagedFile *file)
{
    AUTO_FREE char *directory = directory_of(file->path);
    for (int attempt = 0; attempt < HIDDEN_NAMES; attempt++) {
        char *hidden =
            string_format("%s.%.200s.stackview-%d", directory, path_base_name(file->path), attempt);
        remove_if_abandoned(hidden);
        if (file->descriptor >= 0 ? link_descriptor(file->descriptor, hidden)
                                  : create_locked(file, hidden)) {
            file->hidden = hidden;
            return true;
        }
        free(hidden);
        if (errno != EEXIST)
            break;
    }
    return false;
}

Error *staged_file_open(const char *path, StagedFile *file)
{
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode))
        return error_new("cannot write %s: it is not a regular file", path);
    if (!exists && (errno != ENOENT || !*path_base_name(path)))
        return error_system(errno, "cannot write '%s'", path);
    struct stat link;
    char *target = lstat(path, &link) == 0 && S_ISLNK(link.st_mode) ? realpath(path, NULL) : NULL;
    *file = (StagedFile){.descriptor = -1, .path = target ? target : string_copy(path)};

    AUTO_FREE char *directory = directory_of(file->path);
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (file->descriptor < 0 && !take_hidden_name(file)) {
        Error *error = error_system(errno, "cannot write %s", path);
        staged_file_close(file);
        return error;
    }
    flock(file->descriptor, LOCK_EX);
    if (exists)
        fchmod(file->descriptor, earlier.st_mode & 0777);
    file_give_to_invoker(file->descriptor);
    return NULL;
}

/* A second link keeps the path valid throughout; a file system without links gets a rename. */
static Error *keep_as_old(const char *path)
{
    if (access(path, F_OK) != 0)
        return NULL;
    AUTO_FREE char *old = string_format("%s.old", path);
    if ((unlink(old) != 0 && errno != ENOENT) ||
        (link(path, old) != 0 && errno != EEXIST && rename(path, old) != 0))
        return error_system(errno, "cannot keep the earlier %s as %s", path, old);
    return NULL;
}

static bool take_free_name(const StagedFile *file)
{
    if (!file->hidden)
        return link_descriptor(file->descriptor, file->path);
    if (link(file->hidden, file->path) == 0)
        return unlink(file->hidden) == 0;
    if (access(file->path, F_OK) != 0)
        return rename(file->hidden, file->path) == 0;
    errno = EEXIST;
    return false;
}

Error *staged_file_commit(StagedFile *file, Replacement replacement)
{
    if (fsync(file->descriptor) != 0 && errno != EINVAL)
        return error_system(errno, "cannot write %s", file->path);
    if (!take_free_name(file)) {
        if (errno != EEXIST || replacement == REPLACE_NOTHING)
            return error_system(errno, "cannot write %s", file->path);
        if (replacement != REPLACE_FILE)
            TRY(keep_as_old(file->path));
        if (!(file->hidden || take_hidden_name(file)) || rename(file->hidden, file->path) != 0)
            return error_system(errno, "cannot replace %s", file->path);
    }
    flock(file->descriptor, LOCK_UN);
    free(file->hidden);
    file->hidden = NULL;
    return NULL;
}

void staged_file_close(StagedFile *file)
{
    if (file->hidden)
        unlink(file->hidden);
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->hidden);
    free(file->path);
    *file = (StagedFile){0};
}
