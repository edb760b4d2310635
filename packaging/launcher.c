/* The start of the one-file build. It is linked statically, unpacks the files that it carries into
 * a private directory once, and runs stackview there with the loader and libraries it was built
 * against. Those stay ordinary shared libraries, which the user can replace. */
#include "launcher.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The result lives until the exec. */
static char *join(const char *first, const char *second)
{
    char *path;
    if (asprintf(&path, "%s/%s", first, second) < 0)
        err(1, "cannot start");
    return path;
}

/* Code is run from here, so nobody else may be able to change it. */
static bool is_private(const char *path, int (*examine)(const char *, struct stat *))
{
    struct stat status;
    return examine(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & S_IWOTH);
}

static bool make_usable(const char *path)
{
    struct statvfs volume;
    return (mkdir(path, 0700) == 0 || errno == EEXIST) && is_private(path, lstat) &&
           statvfs(path, &volume) == 0 && !(volume.f_flag & (ST_NOEXEC | ST_RDONLY));
}

static char *choose_directory(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!cache || *cache != '/') {
        cache = home && is_private(home, stat) ? join(home, ".cache") : NULL;
        if (cache)
            mkdir(cache, 0700);
    }
    char *path = cache && is_private(cache, stat) ? join(cache, "stackview-bundle") : NULL;
    if (path && make_usable(path))
        return path;
    char name[48];
    snprintf(name, sizeof name, "stackview-bundle-%u", (unsigned)geteuid());
    path = join("/tmp", name);
    if (!make_usable(path))
        errx(1, "found no place to unpack to: set XDG_CACHE_HOME to a directory of your own "
                "where programs may run");
    return path;
}

static bool write_file(const char *directory, const BundledFile *file)
{
    char *path = join(directory, file->name);
    for (char *slash = path + strlen(directory); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    size_t size = (size_t)(file->end - file->start);
    FILE *out = fopen(path, "wx");
    return out && fwrite(file->start, 1, size, out) == size && fflush(out) == 0 &&
           fchmod(fileno(out), 0700) == 0 && fsync(fileno(out)) == 0 && fclose(out) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* The directory appears whole or not at all, also when two first runs race. */
static void unpack(const char *parent, const char *directory)
{
    char *staging = mkdtemp(join(parent, "unpacking-XXXXXX"));
    if (!staging)
        err(1, "cannot unpack to %s", parent);
    const BundledFile *file = bundled_files;
    while (file->name && write_file(staging, file))
        file++;
    if (!file->name && rename(staging, directory) == 0)
        return;
    int cause = errno;
    nftw(staging, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (access(directory, X_OK) != 0)
        errx(1, "cannot unpack to %s: %s", parent, strerror(cause));
}

/* Commands that stackview starts inherit the variable, so it is set only where it is needed. */
static void lend_terminfo(const char *directory)
{
    if (access("/usr/share/terminfo/x/xterm-256color", R_OK) != 0 &&
        access("/lib/terminfo/x/xterm-256color", R_OK) != 0)
        setenv("TERMINFO_DIRS", join(directory, "terminfo"), false);
}

int main(int count, char **arguments)
{
    char *parent = choose_directory(), *directory = join(parent, bundle_name);
    if (access(directory, X_OK) != 0)
        unpack(parent, directory);
    lend_terminfo(directory);

    char library_option[] = "--library-path";
    char *start[] = {join(directory, "lib/ld.so"), library_option, join(directory, "lib"),
                     join(directory, "stackview")};
    size_t start_count = sizeof start / sizeof *start;
    char **command = calloc(start_count + (size_t)count + 1, sizeof *command);
    if (!command)
        err(1, "cannot start");
    memcpy(command, start, sizeof start);
    for (int at = 1; at < count; at++)
        command[start_count + (size_t)at - 1] = arguments[at];
    execv(command[0], command);
    err(1, "cannot run %s; remove %s and try again", command[0], directory);
}
