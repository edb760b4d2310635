#include "input/unpack.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 << 10
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* A second process removes the directory, so that it goes however this one ends. */
static Error *create_directory(Unpack *unpack)
{
    AUTO_FREE char *path = temporary_pattern();
    int ends[2];
    if (!mkdtemp(path))
        return error_system(errno, "cannot make a temporary directory (set TMPDIR)");
    pid_t remover = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (remover < 0) {
        Error *error = error_system(errno, "cannot start a process");
        rmdir(path);
        return error;
    }
    if (remover == 0) {
        char byte;
        setsid(); /* beyond the reach of Ctrl-C */
        close(ends[1]);
        while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
            continue;
        _exit(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    }
    close(ends[0]);
    unpack->directory = string_copy(path);
    unpack->remover = remover;
    unpack->lifeline = ends[1];
    return NULL;
}

/* Binaries are found by the build ID inside them. kallsyms has none, so it goes where the link in
 * `perf archive`'s output would lead. */
static char *folder_for(Unpack *unpack, const char *name)
{
    Span id = span_of(name);
    const char *cache = strstr(name, "[kernel.kallsyms]/");
    id.start = cache ? strchr(cache, '/') + 1 : id.end;
    if (span_take_suffix(&id, "/kallsyms") && span_length(id) > 2 &&
        strspn(id.start, "0123456789abcdef") == span_length(id))
        return string_format("%s/.build-id/%.2s/%.*s", unpack->directory, id.start,
                             (int)span_length(id) - 2, id.start + 2);
    size_t length = (size_t)(path_base_name(name) - name);
    return string_format("%s/%u", unpack->directory,
                         interner_add(&unpack->folders, name, length, NULL));
}

/* As with tar, a later file of the same name replaces an earlier one. */
static Error *create_file(Unpack *unpack, const char *name, int *descriptor)
{
    if (!unpack->directory)
        TRY(create_directory(unpack));
    AUTO_FREE char *folder = folder_for(unpack, name);
    TRY(directory_create(folder));
    AUTO_FREE char *path = string_format("%s/%s", folder, path_base_name(name));
    if (access(path, F_OK) != 0)
        vec_push(&unpack->files, (UnpackedFile){string_copy(name), string_copy(path)});
    *descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return *descriptor < 0 ? error_system(errno, "cannot unpack %s", name) : NULL;
}

Error *unpack_file(Unpack *unpack, InputFile *file)
{
    AUTO_FREE char *name = string_format("%zu/input", unpack->files.count);
    int descriptor = -1;
    TRY(create_file(unpack, name, &descriptor));
    Error *error = input_file_copy(file, descriptor);
    close(descriptor);
    return error;
}

/* With no descriptor, the data is only counted. */
static Error *copy_entry(struct archive *reader, const InputFile *archive, int descriptor)
{
    char block[BLOCK_SIZE];
    for (ssize_t count; (count = archive_read_data(reader, block, sizeof block));) {
        if (count < 0)
            return input_damage(reader);
        TRY(expansion_add(archive->expansion, (uint64_t)count));
        TRY(progress_update(archive->expansion->progress, "unpacking",
                            (uint64_t)archive_filter_bytes(reader, -1),
                            (uint64_t)archive->status.st_size));
        if (descriptor >= 0)
            TRY(input_write(descriptor, block, (size_t)count));
    }
    return NULL;
}

static Error *unpack_entry(Unpack *unpack, struct archive *reader, struct archive_entry *entry,
                           const InputFile *archive, const char *prefix)
{
    if (++unpack->entries > UNPACK_LIMIT_ENTRIES)
        return error_new("the archive passes the limit of %s entries; unpack it first",
                         text_count(UNPACK_LIMIT_ENTRIES).text);
    if (archive_entry_is_encrypted(entry))
        return error_new("the archive is encrypted; unpack it first");
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return copy_entry(reader, archive, -1);
    /* A name that the locale cannot spell is missing. */
    const char *own = archive_entry_pathname(entry);
    AUTO_FREE char *name = own ? string_format("%s%s", prefix, own)
                               : string_format("%sfile %zu", prefix, unpack->entries);
    int descriptor = -1;
    TRY(create_file(unpack, name, &descriptor));
    Error *error = copy_entry(reader, archive, descriptor);
    /* A recording's time decides whether a binary without a build ID can be the one that ran. */
    struct timespec modified = {.tv_sec = archive_entry_mtime(entry),
                                .tv_nsec = archive_entry_mtime_nsec(entry)};
    futimens(descriptor, (struct timespec[]){modified, modified});
    close(descriptor);
    return error;
}

static Error *unpack_entries(Unpack *unpack, InputFile *archive, const char *prefix)
{
    TRY(input_file_make_seekable(archive));
    lseek(archive->descriptor, 0, SEEK_SET);
    struct archive *reader = archive_read_new();
    if (!reader)
        memory_exhausted();
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    struct archive_entry *entry;
    Error *error = NULL;
    int status = archive_read_open_fd(reader, archive->descriptor, BLOCK_SIZE);
    while (!error && (status == ARCHIVE_OK || status == ARCHIVE_WARN)) {
        status = archive_read_next_header(reader, &entry);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            error = unpack_entry(unpack, reader, entry, archive, prefix);
    }
    if (!error && status != ARCHIVE_EOF)
        error = input_damage(reader);
    archive_read_free(reader);
    return error;
}

static Error *unpack_if_archive(Unpack *unpack, UnpackedFile file, Expansion *expansion, int layer)
{
    AUTO_INPUT_FILE InputFile inner = {0};
    TRY(input_file_open(file.path, expansion, &inner));
    if (!input_file_is_archive(&inner))
        return NULL;
    if (layer == INPUT_LIMIT_LAYERS)
        return error_new("it passes the limit of %d archives within each other", layer);
    AUTO_FREE char *prefix = string_format("%s/", file.name);
    return unpack_entries(unpack, &inner, prefix);
}

Error *unpack_archive(Unpack *unpack, InputFile *archive)
{
    TRY(unpack_entries(unpack, archive, ""));
    size_t next = 0;
    for (int layer = 1; next < unpack->files.count; layer++) {
        for (size_t end = unpack->files.count; next < end; next++) {
            UnpackedFile file = unpack->files.items[next];
            TRY(error_context(unpack_if_archive(unpack, file, archive->expansion, layer), "%s",
                              file.name));
        }
    }
    return NULL;
}

void unpack_free(Unpack *unpack)
{
    if (unpack->directory) {
        close(unpack->lifeline);
        waitpid(unpack->remover, NULL, 0);
    }
    VEC_EACH (file, &unpack->files) {
        free(file->name);
        free(file->path);
    }
    vec_free(&unpack->files);
    interner_free(&unpack->folders);
    free(unpack->directory);
}
