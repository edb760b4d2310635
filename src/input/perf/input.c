#include "input/perf/input.h"

#include "base/memory.h"
#include "base/text.h"
#include "input/perf/container.h"
#include "input/records/bounds.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_stream(Input *input, ByteSource source)
{
    Catalogue *catalogue = input->catalogue;
    vec_push(&input->streams, (Stream){.source = source,
                                       .swap = catalogue->header.swapped,
                                       .pool = &input->pool,
                                       .trouble = &catalogue->trouble});
}

static Error *open_first_file(Input *input, MappedFile file, ChunkKind kind, DataSection *data)
{
    TRY(container_read(input->catalogue, file.bytes, file.size, data));
    add_stream(input, byte_source_over(file.bytes, data->offset, data->size, kind));
    input->size = data->offset + data->size;
    return NULL;
}

static Error *open_only_file(Input *input, MappedFile file, ChunkKind kind)
{
    DataSection data;
    TRY(open_first_file(input, file, kind, &data));
    if (data.has_more_files)
        return error_new("this is one file of a recording made with --threads; name its directory");
    return NULL;
}

static Error *open_regular(Input *input, int descriptor)
{
    MappedFile file;
    TRY(file_map_descriptor(descriptor, "the recording", &file));
    vec_push(&input->mappings, file);
    return open_only_file(input, file, CHUNK_WINDOW);
}

static Error *read_pipe(void *context, uint8_t *into, size_t room, size_t *count)
{
    Input *input = context;
    *count = MIN(room, input->prefix.length - input->prefix_used);
    if (*count > 0) {
        memcpy(into, input->prefix.data + input->prefix_used, *count);
        input->prefix_used += *count;
        return NULL;
    }
    ssize_t got = read(input->pipe, into, room);
    if (got < 0)
        return errno == EINTR ? error_cancelled() : error_system(errno, "cannot read");
    *count = (size_t)got;
    return NULL;
}

static Error *take_error(ByteSource *source)
{
    Error *error = source->error;
    source->error = NULL;
    return error;
}

static Error *copy_to_file(ByteSource *source, int descriptor)
{
    while (byte_source_has(source, 1)) {
        ssize_t written = write(descriptor, source->at, source->left);
        if (written < 0)
            return error_system(errno, "cannot keep a temporary copy (name the file itself, or "
                                       "set TMPDIR)");
        byte_source_advance(source, (size_t)written);
    }
    return take_error(source);
}

/* File mode keeps its build IDs at the end, and they are needed first. */
static Error *open_through_copy(Input *input, ByteSource *source)
{
    int copy = temporary_file_open();
    if (copy < 0)
        return error_system(errno, "cannot make a temporary copy (name the file itself, or set "
                                   "TMPDIR)");
    Error *error = copy_to_file(source, copy);
    if (!error)
        error = open_regular(input, copy);
    close(copy);
    return error;
}

static Error *open_pipe(Input *input)
{
    /* Only a wish: a larger pipe means fewer reads, and fewer samples lost while we are busy. */
    fcntl(input->pipe, F_SETPIPE_SZ, CHUNK_BUFFER_SIZE);
    ByteSource source = byte_source_from(read_pipe, input, &input->pool);
    byte_source_has(&source, PIPE_HEADER_SIZE);
    Error *error = take_error(&source);
    if (!error)
        error = container_identify(&input->catalogue->header, source.at, source.left);
    if (!error && input->catalogue->header.is_pipe) {
        byte_source_advance(&source, PIPE_HEADER_SIZE);
        add_stream(input, source);
        return NULL;
    }
    if (!error)
        error = open_through_copy(input, &source);
    byte_source_close(&source);
    return error;
}

Error *input_open_descriptor(Input *input, int descriptor, const void *prefix, size_t prefix_size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_system(errno, "cannot read");
    if (S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == (off_t)prefix_size)
        return open_regular(input, descriptor);
    input->pipe = descriptor;
    if (prefix_size > 0)
        buffer_append(&input->prefix, prefix, prefix_size);
    return open_pipe(input);
}

static Error *map_member(Input *input, const char *directory, const char *name, MappedFile *file)
{
    AUTO_FREE char *path = string_format("%s/%s", directory, name);
    TRY(error_context(file_map(path, file), "not a directory that perf record wrote"));
    vec_push(&input->mappings, *file);
    return NULL;
}

static int is_data_file(const struct dirent *entry)
{
    if (!text_starts_with(entry->d_name, "data."))
        return false;
    const char *number = entry->d_name + strlen("data.");
    return *number && !number[strspn(number, "0123456789")];
}

static Error *open_data_files(Input *input, const char *directory, struct dirent **entries,
                              int count)
{
    if (count > PERF_LIMIT_DIRECTORY_FILES)
        return error_new("the directory passes the limit of %d data files; record without "
                         "--threads",
                         PERF_LIMIT_DIRECTORY_FILES);
    for (int index = 0; index < count; index++) {
        MappedFile file = {0};
        TRY(map_member(input, directory, entries[index]->d_name, &file));
        add_stream(input, byte_source_over(file.bytes, 0, file.size, CHUNK_WINDOW));
        input->size += file.size;
    }
    /* perf numbers the files from 0. */
    input->catalogue->trouble.lacks_data_files =
        count == 0 || strtol(entries[count - 1]->d_name + strlen("data."), NULL, 10) != count - 1;
    return NULL;
}

static Error *open_directory(Input *input, const char *directory)
{
    MappedFile file = {0};
    DataSection data;
    TRY(map_member(input, directory, "data", &file));
    TRY(open_first_file(input, file, CHUNK_WINDOW, &data));
    if (!data.has_more_files)
        return NULL;

    struct dirent **entries;
    int count = scandir(directory, &entries, is_data_file, versionsort);
    if (count < 0)
        return error_system(errno, "cannot list the directory");
    Error *error = open_data_files(input, directory, entries, count);
    for (int index = 0; index < count; index++)
        free(entries[index]);
    free(entries);
    return error;
}

Error *input_open_path(Input *input, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(errno, "cannot open");
    if (S_ISDIR(status.st_mode))
        return open_directory(input, path);
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))
        return error_new("not a file, a directory or a pipe");
    input->pipe = open(path, O_RDONLY | O_CLOEXEC);
    if (input->pipe < 0)
        return errno == EINTR ? error_cancelled() : error_system(errno, "cannot open");
    input->owns_pipe = true;
    return input_open_descriptor(input, input->pipe, NULL, 0);
}

Error *input_open_memory(Input *input, const void *bytes, size_t size)
{
    return open_only_file(input, (MappedFile){.bytes = bytes, .size = size}, CHUNK_BORROWED);
}

void input_open_feed(Input *input, const Feed *feed)
{
    input->feed = feed;
    add_stream(input, byte_source_from(feed->supply, feed->context, &input->pool));
}

Error *input_check(const Input *input)
{
    VEC_EACH (file, &input->mappings)
        if (file_saw_loss(file))
            return files_check(NULL);
    return NULL;
}

void input_close(Input *input)
{
    VEC_EACH (stream, &input->streams)
        error_free(stream_close(stream));
    VEC_EACH (file, &input->mappings)
        file_unmap(file);
    if (input->owns_pipe)
        close(input->pipe);
    vec_free(&input->streams);
    vec_free(&input->mappings);
    chunk_pool_free(&input->pool);
    buffer_free(&input->prefix);
}
