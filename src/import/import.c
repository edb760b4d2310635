#include "import/import.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parallel.h"
#include "db/writer.h"
#include "import/provenance.h"
#include "import/recording.h"
#include "profile/stack_order.h"
#include "text/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    struct stat status;
    uint8_t prefix[16];
    size_t prefix_size;
} Input;

static void close_input(Input *input)
{
    if (input->descriptor > STDIN_FILENO)
        close(input->descriptor);
}

static Error *open_input(const char *path, Input *input)
{
    bool is_stdin = strcmp(path, "-") == 0;
    input->descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->descriptor < 0 && errno == EACCES)
        return error_new("cannot read %s: permission denied; if root recorded it, give it to "
                         "yourself with `sudo chown $USER`",
                         path);
    if (input->descriptor < 0 || fstat(input->descriptor, &input->status) != 0)
        return error_system(errno, "cannot open %s", path);
    if (isatty(input->descriptor))
        return error_usage("the input is a terminal; pipe a recording in, or name a file");
    while (!S_ISDIR(input->status.st_mode) && input->prefix_size < sizeof input->prefix) {
        ssize_t got = read(input->descriptor, input->prefix + input->prefix_size,
                           sizeof input->prefix - input->prefix_size);
        if (got < 0)
            return error_system(errno, "cannot read %s", path);
        if (got == 0)
            break;
        input->prefix_size += (size_t)got;
    }
    if (memcmp(input->prefix, "SQLite format 3", sizeof input->prefix) == 0)
        return error_new("%s is a database, not a recording; open it with `stackview FILE`", path);
    return NULL;
}

static Error *open_reader(const ImportJob *job, const Input *input, RecordingInput *recording)
{
    bool is_named_file = input->descriptor != STDIN_FILENO && S_ISREG(input->status.st_mode);
    if (S_ISREG(input->status.st_mode) || S_ISDIR(input->status.st_mode))
        recording->modified = nanoseconds_of(input->status.st_mtim);
    if (is_named_file || S_ISDIR(input->status.st_mode))
        return perf_reader_open(job->input, &recording->reader);
    return perf_reader_open_descriptor(input->descriptor, input->prefix, input->prefix_size,
                                       &recording->reader);
}

static Error *read_input(const ImportJob *job, const Input *input, RecordingInput *recording,
                         ProfileBuilder *builder, SampleSink sink)
{
    if (!S_ISDIR(input->status.st_mode) && !perf_has_magic(input->prefix, input->prefix_size)) {
        TextInput text = {recording->name, input->descriptor, input->prefix, input->prefix_size};
        return text_import(&text, builder, sink, job->progress);
    }
    TRY(open_reader(job, input, recording));
    TRY(import_recording(recording, job->options, builder, sink, job->progress));
    provenance_note_missing_files(builder->profile, recording->finder);
    return NULL;
}

static void close_recording(RecordingInput *recording)
{
    finder_free(recording->finder);
    perf_reader_close(recording->reader);
    *recording = (RecordingInput){0};
}

typedef struct {
    const ImportJob *job;
    Profile *profile;
    DatabaseWriter *writer;
    RecordingInput *recording;
    Error *error;
} Ending;

/* Unmapping large debug info takes about as long as writing the tables. */
static void write_or_close(void *context, size_t task, unsigned worker)
{
    (void)worker;
    Ending *ending = context;
    if (task) {
        close_recording(ending->recording);
        return;
    }
    profile_order_stacks(ending->profile);
    ending->error =
        database_writer_finish(ending->writer, ending->profile, ending->job->replacement);
}

static Error *read_and_write(const ImportJob *job, RecordingInput *recording,
                             ProfileBuilder *builder)
{
    SCOPED(close_input) Input input = {0};
    TRY(open_input(job->input, &input));
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(job->output, &writer));
    TRY(finder_new(&job->options->search, import_jobs(job->options), &recording->finder));
    provenance_note_input(builder->profile, job->input, job->options);

    Error *error = read_input(job, &input, recording, builder, database_writer_samples(writer));
    TRY(error_context(files_check(error), "%s", recording->name));
    TRY(progress_update(job->progress, "writing", 0, 0));
    Ending ending = {job, builder->profile, writer, recording, NULL};
    parallel_for(2, import_jobs(job->options), write_or_close, &ending);
    return ending.error;
}

Error *import_run(const ImportJob *job, Profile *profile)
{
    RecordingInput recording = {.name = strcmp(job->input, "-") ? job->input : "standard input"};
    ProfileBuilder builder = {.profile = profile};
    Error *error = read_and_write(job, &recording, &builder);
    close_recording(&recording);
    builder_free(&builder);
    return error;
}
