#include "symbols/find/held_files.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LIMIT_HELD_FILES = 4096,
    LARGEST_COPY = 32 << 20,
    ALL_COPIES = 256 << 20,
};

static char *key_of(const BinaryRequest *request, const char *path)
{
    return string_format("%s %" PRIu64 " %s", request->build_id, request->inode, path);
}

static bool is_right_file(int descriptor, const BinaryRequest *request)
{
    struct stat status;
    /* overlayfs may put the number of a layer in an inode's high bits. */
    if (!*request->build_id)
        return fstat(descriptor, &status) == 0 &&
               (uint32_t)status.st_ino == (uint32_t)request->inode;
    ElfFile *file = elf_file_open_descriptor(descriptor, request->path);
    BuildId wanted = build_id_from_text(request->build_id);
    bool is_right = file && build_id_matches(&wanted, &file->build_id);
    elf_file_close(file);
    return is_right;
}

/* The process's own view comes first, since the file at the same path here may only look alike. */
static int open_mapped_file(const BinaryRequest *request, const char *path, uint64_t *size)
{
    SCOPED(path_list_free) PathList paths = request_local_paths(request, path);
    vec_push(&paths, string_format("/proc/%" PRIu32 "/exe", request->pid));
    for (size_t left = paths.count; left; left--) {
        int descriptor = file_open_regular(paths.items[left - 1], size);
        if (descriptor >= 0 && is_right_file(descriptor, request))
            return descriptor;
        if (descriptor >= 0)
            close(descriptor);
    }
    return -1;
}

/* Linkers and package managers make a new file, but `cp` writes into the old one. */
static int copy_to_memory(int descriptor, uint64_t size)
{
    int copy = memfd_create("binary", MFD_CLOEXEC);
    bool is_whole = copy >= 0 && sendfile(copy, descriptor, NULL, size) == (ssize_t)size;
    if (copy >= 0)
        close(is_whole ? descriptor : copy);
    return is_whole ? copy : descriptor;
}

void held_files_add(HeldFiles *held, const BinaryRequest *request)
{
    if (request->path[0] != '/' || (!*request->build_id && !request->inode))
        return;
    AUTO_FREE char *path = string_copy_n(request->path, request_path_length(request));
    AUTO_FREE char *key = key_of(request, path);
    pthread_mutex_lock(&held->lock);
    uint32_t number = interner_find(&held->keys, key, strlen(key));
    if (!number && held->descriptors.count < LIMIT_HELD_FILES) {
        number = interner_add_string(&held->keys, key, NULL);
        vec_push(&held->descriptors, -1);
    }
    int *descriptor = number ? &held->descriptors.items[number - 1] : NULL;
    uint64_t size;
    if (descriptor && *descriptor < 0 &&
        (*descriptor = open_mapped_file(request, path, &size)) >= 0 && *request->build_id &&
        !text_starts_with(path, "/usr/") && size <= MIN(LARGEST_COPY, ALL_COPIES - held->copied)) {
        *descriptor = copy_to_memory(*descriptor, size);
        held->copied += size;
    }
    pthread_mutex_unlock(&held->lock);
}

ElfFile *held_files_open(HeldFiles *held, const BinaryRequest *request)
{
    AUTO_FREE char *path = string_copy_n(request->path, request_path_length(request));
    AUTO_FREE char *key = key_of(request, path);
    pthread_mutex_lock(&held->lock);
    uint32_t number = interner_find(&held->keys, key, strlen(key));
    int descriptor = number ? held->descriptors.items[number - 1] : -1;
    pthread_mutex_unlock(&held->lock);
    return descriptor < 0 ? NULL : elf_file_open_descriptor(descriptor, path);
}

void held_files_close(HeldFiles *held)
{
    VEC_EACH (descriptor, &held->descriptors)
        if (*descriptor >= 0)
            close(*descriptor);
    vec_free(&held->descriptors);
    interner_free(&held->keys);
}
