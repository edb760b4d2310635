#include "input/input_file.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "base/os/file.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

enum {
    HEAD_SIZE = 512,
    BLOCK_SIZE = 64 << 10
};

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    int (*support)(struct archive *archive); /* a decompressor; NULL for an archive */
} Packing;

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* A pipe cannot be offered to libarchive and then taken back, so the head decides. */
static const Packing packings[] = {
    {0, MAGIC("\x1f\x8b"), archive_read_support_filter_gzip},
    {0, MAGIC("\x28\xb5\x2f\xfd"), archive_read_support_filter_zstd},
    {0, MAGIC("\x50\x2a\x4d\x18"), archive_read_support_filter_zstd}, /* as pzstd starts */
    {0, MAGIC("\3757zXZ"), archive_read_support_filter_xz},
    {4, MAGIC("1AY&SY"), archive_read_support_filter_bzip2},
    {0, MAGIC("\x04\x22\x4d\x18"), archive_read_support_filter_lz4},
    {0, MAGIC("PK\3\4"), NULL},
    {256, MAGIC("\0ustar  \0"), NULL},
    {256, MAGIC("\0ustar\00000"), NULL},
};

static const Packing *packing_of(const InputFile *file)
{
    for (const Packing *packing = packings; packing < packings + COUNT_OF(packings); packing++)
        if (file->head.length >= packing->offset + packing->size &&
            memcmp(file->head.data + packing->offset, packing->magic, packing->size) == 0)
            return packing;
    return NULL;
}

bool input_file_is_archive(const InputFile *file)
{
    return packing_of(file) && !packing_of(file)->support;
}

Error *expansion_add(Expansion *expansion, uint64_t bytes)
{
    expansion->expanded += bytes;
    if (expansion->expanded <=
        INPUT_LIMIT_EXPANDED_BYTES + expansion->packed * INPUT_LIMIT_BYTES_PER_BYTE)
        return NULL;
    return error_new("it expands past the limit of %d times its size; if you trust it, unpack it "
                     "first",
                     INPUT_LIMIT_BYTES_PER_BYTE);
}

Error *input_damage(struct archive *archive)
{
    const char *cause = archive ? archive_error_string(archive) : "gzip";
    return error_new("the packed data is damaged or cut off (%s); copy the file again",
                     cause ? cause : "no cause given");
}

/* Reads what follows the head. */
static Error *read_on(InputFile *file, void *into, size_t room, size_t *count)
{
    room = MIN(room, (size_t)INT_MAX);
    ssize_t got = file->gzip     ? gzread(file->gzip, into, (unsigned)room)
                  : file->filter ? archive_read_data(file->filter, into, room)
                                 : read(file->descriptor, into, room);
    *count = (size_t)MAX(got, 0);
    if (!file->gzip && !file->filter) {
        if (got < 0)
            return errno == EINTR ? error_cancelled() : error_system(errno, "cannot read");
        return NULL;
    }
    int state = Z_OK;
    if (file->gzip)
        gzerror(file->gzip, &state); /* zlib 1.3.2 forgets a cut at the next read */
    file->is_cut |= state == Z_BUF_ERROR;
    if (got < 0 || (state != Z_OK && state != Z_BUF_ERROR))
        return input_damage(file->filter);
    return expansion_add(file->expansion, *count);
}

Error *input_file_peek(InputFile *file, size_t size)
{
    char block[BLOCK_SIZE];
    for (size_t count = 1; count > 0 && file->head.length < size;) {
        TRY(read_on(file, block, MIN(sizeof block, size - file->head.length), &count));
        buffer_append(&file->head, block, count);
    }
    return NULL;
}

Error *input_file_read(InputFile *file, void *into, size_t room, size_t *count)
{
    if (file->done < file->head.length) {
        *count = MIN(room, file->head.length - file->done);
        memcpy(into, file->head.data + file->done, *count);
    } else {
        TRY(read_on(file, into, room, count));
    }
    file->done += *count;
    if (!S_ISREG(file->status.st_mode))
        return progress_update(file->expansion->progress, "reading", file->done, 0);
    return progress_update(file->expansion->progress, "reading",
                           (uint64_t)lseek(file->descriptor, 0, SEEK_CUR),
                           (uint64_t)file->status.st_size);
}

Error *input_write(int descriptor, const void *bytes, size_t size)
{
    if (!file_write_all(descriptor, bytes, size))
        return error_system(errno, "cannot keep a temporary copy (set TMPDIR)");
    return NULL;
}

Error *input_file_copy(InputFile *file, int descriptor)
{
    char block[BLOCK_SIZE];
    for (size_t count = 1; count > 0;) {
        TRY(input_file_read(file, block, sizeof block, &count));
        TRY(input_write(descriptor, block, count));
    }
    return file->is_cut ? input_damage(NULL) : NULL;
}

static void close_source(InputFile *file)
{
    gzclose(file->gzip);
    archive_read_free(file->filter);
    file->gzip = NULL;
    file->filter = NULL;
    if (file->descriptor > STDIN_FILENO)
        close(file->descriptor);
}

Error *input_file_make_seekable(InputFile *file)
{
    if (file->gzip || file->filter || !S_ISREG(file->status.st_mode) ||
        lseek(file->descriptor, 0, SEEK_CUR) != (off_t)file->head.length) {
        int copy = temporary_file_open();
        if (copy < 0)
            return error_system(errno, "cannot make a temporary copy (set TMPDIR)");
        Error *error = input_file_copy(file, copy);
        close_source(file);
        file->descriptor = copy;
        file->done = 0;
        TRY(error);
        if (fstat(copy, &file->status) != 0 || lseek(copy, (off_t)file->head.length, SEEK_SET) < 0)
            return error_system(errno, "cannot read a temporary copy");
    }
    if (!file->expansion->packed)
        file->expansion->packed = (uint64_t)file->status.st_size;
    return NULL;
}

static Error *decompress(InputFile *file, const Packing *packing)
{
    TRY(input_file_make_seekable(file));
    lseek(file->descriptor, 0, SEEK_SET);
    buffer_truncate(&file->head, 0);
    file->is_compressed = true;
    /* libarchive ignores gzip's checksum, so a damaged count would pass for a true one. */
    if (packing->support == archive_read_support_filter_gzip) {
        file->gzip = gzdopen(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), "r");
        return file->gzip ? NULL : error_system(errno, "cannot read");
    }
    struct archive_entry *entry;
    file->filter = archive_read_new();
    if (!file->filter)
        memory_exhausted();
    packing->support(file->filter);
    archive_read_support_format_raw(file->filter);
    if (archive_read_open_fd(file->filter, file->descriptor, BLOCK_SIZE) != ARCHIVE_OK ||
        archive_read_next_header(file->filter, &entry) != ARCHIVE_OK)
        return input_damage(file->filter);
    return NULL;
}

Error *input_file_open(const char *path, Expansion *expansion, InputFile *file)
{
    *file = (InputFile){.expansion = expansion};
    if (strcmp(path, "-") != 0)
        file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file->descriptor < 0 && errno == EACCES)
        return error_new("permission denied; if root recorded it, give it to yourself with "
                         "`sudo chown $USER`");
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
        return error_system(errno, "cannot open");
    if (isatty(file->descriptor))
        return error_usage("the input is a terminal; pipe a recording in, or name a file");
    if (S_ISREG(file->status.st_mode) || S_ISDIR(file->status.st_mode))
        file->modified = nanoseconds_of(file->status.st_mtim);
    for (int layers = 0; !S_ISDIR(file->status.st_mode); layers++) {
        TRY(input_file_peek(file, HEAD_SIZE));
        if (!packing_of(file) || input_file_is_archive(file))
            break;
        if (layers == INPUT_LIMIT_LAYERS)
            return error_new("it passes the limit of %d layers of compression", layers);
        TRY(decompress(file, packing_of(file)));
    }
    return NULL;
}

void input_file_close(InputFile *file)
{
    close_source(file);
    buffer_free(&file->head);
    *file = (InputFile){0};
}
