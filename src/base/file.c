#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path, uint64_t *size)
{
    /* Merely opening a device can have effects, so look first. */
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    if (size)
        *size = (uint64_t)status.st_size;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

Error *file_map(const char *path, MappedFile *file)
{
    *file = (MappedFile){0};
    uint64_t size;
    int descriptor = file_open_regular(path, &size);
    if (descriptor < 0)
        return error_system(errno, "cannot open %s", path);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    int cause = errno;
    close(descriptor);
    if (bytes == MAP_FAILED)
        return error_system(cause, "cannot read %s", path);
    *file = (MappedFile){bytes, size};
    return NULL;
}

void file_unmap(MappedFile *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (MappedFile){0};
}

Error *directory_create(const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *prefix = string_copy_n(path, (size_t)(end - path));
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST)
            return error_system(errno, "cannot create %s", prefix);
    }
    return NULL;
}

static char *xdg_directory(const char *variable, const char *under_home)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        return string_format("%s/stackview", base);
    const char *home = getenv("HOME");
    return home && home[0] == '/' ? string_format("%s/%s/stackview", home, under_home) : NULL;
}

char *directory_for_cache(void)
{
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}

char *directory_for_config(void)
{
    return xdg_directory("XDG_CONFIG_HOME", ".config");
}
