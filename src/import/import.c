#include "import/import.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/parallel.h"
#include "db/reader.h"
#include "db/writer.h"
#include "import/offsets.h"
#include "import/pipeline.h"
#include "import/provenance.h"
#include "input/perf/reader.h"
#include "input/pprof/reader.h"
#include "input/text/text_input.h"
#include "input/unpack.h"
#include "profile/build/stack_order.h"

#include <libgen.h>
#include <unistd.h>

/* The file to read, which may have come out of an archive. */
typedef struct {
    InputFile file;
    char *path; /* of that file, or of the directory that perf record --threads wrote */
    Expansion expansion;
    Unpack unpack;
} Input;

typedef struct {
    Input *input;
    const ImportJob *job;
    RecordingInput *recording;
    ProfileBuilder *builder;
    SampleSink sink;
} Reading;

typedef struct {
    bool (*recognises)(Span head);
    Error *(*read)(const Reading *reading);
} InputFormat;

static bool is_perf_data(Span head)
{
    return perf_has_magic(head.start, span_length(head));
}

static Error *read_perf_data(const Reading *reading)
{
    InputFile *file = &reading->input->file;
    RecordingInput *recording = reading->recording;
    recording->modified = file->modified;
    if (file->is_compressed)
        TRY(input_file_make_seekable(file));
    TRY(S_ISDIR(file->status.st_mode)
            ? perf_reader_open(reading->input->path, &recording->source)
            : perf_reader_open_descriptor(file->descriptor, file->head.data, file->head.length,
                                          &recording->source));
    Pipeline *pipeline =
        pipeline_new(recording, reading->job->options, reading->builder, reading->sink);
    Error *error = pipeline_finish(pipeline, reading->job->progress);
    pipeline_free(pipeline);
    provenance_note_missing_files(reading->builder->profile, recording->finder);
    return error;
}

static Error *read_more_pprof(void *context, void *into, size_t room, size_t *count)
{
    InputFile *file = context;
    TRY(input_file_read(file, into, room, count));
    return file->is_cut ? input_damage(NULL) : NULL;
}

static Error *read_pprof(const Reading *reading)
{
    RecordingInput *recording = reading->recording;
    TRY(pprof_read(recording->name, read_more_pprof, &reading->input->file, reading->builder));
    TRY(offsets_name(reading->builder, recording->finder, reading->job->options,
                     reading->job->progress));
    provenance_note_missing_files(reading->builder->profile, recording->finder);
    return NULL;
}

static Error *read_more_text(void *context, void *into, size_t room, size_t *count, bool *is_cut)
{
    InputFile *file = context;
    TRY(input_file_read(file, into, room, count));
    *is_cut = file->is_cut && *count == 0;
    return NULL;
}

static Error *read_text(const Reading *reading)
{
    TextInput text = {reading->recording->name, {0}, read_more_text, &reading->input->file};
    return text_import(&text, reading->builder, reading->sink);
}

/* The first also takes directories. The last takes what none recognises, and explains it. */
static const InputFormat formats[] = {
    {is_perf_data, read_perf_data},
    {pprof_recognises, read_pprof},
    {text_is_stacks, read_text},
};

static const InputFormat *const last_format = &formats[COUNT_OF(formats) - 1];

static const InputFormat *format_of(const InputFile *file)
{
    const InputFormat *format = formats;
    while (format != last_format && !S_ISDIR(file->status.st_mode) &&
           !format->recognises(input_file_head(file)))
        format++;
    return format;
}

static bool is_database(const InputFile *file)
{
    return span_starts(input_file_head(file), "SQLite format 3");
}

/* How well a file of an archive would serve as the input. Much else can look like text's forms,
 * and the earlier recording that perf keeps is seldom meant. */
static Error *rank_file(Input *input, const UnpackedFile *unpacked, int *rank)
{
    enum {
        TEXT_HEAD_SIZE = 256 << 10
    };
    AUTO_INPUT_FILE InputFile file = {0};
    TRY(input_file_open(unpacked->path, &input->expansion, &file));
    *rank = 0;
    if (is_database(&file) || format_of(&file) != last_format) {
        *rank = text_ends_with(unpacked->name, ".old") ? 2 : 3;
    } else if (!input_file_is_archive(&file)) {
        TRY(input_file_peek(&file, TEXT_HEAD_SIZE));
        *rank = last_format->recognises(input_file_head(&file));
    }
    return NULL;
}

static Error *choose_file(Input *input)
{
    const UnpackedFile *best = NULL, *rival = NULL;
    int best_rank = 0, rank = 0;
    VEC_EACH (file, &input->unpack.files) {
        TRY(error_context(rank_file(input, file, &rank), "%s", file->name));
        if (rank > best_rank) {
            best = file;
            best_rank = rank;
            rival = NULL;
        } else if (rank == best_rank && !rival) {
            rival = file;
        }
    }
    if (!best)
        return error_new("the archive holds no recording, stacks or database; pack perf.data too, "
                         "as `perf archive` leaves it out");
    if (rival)
        return error_new("the archive holds both %s and %s; unpack it, and name one", best->name,
                         rival->name);
    free(input->path);
    input->path = string_copy(best->path);
    AUTO_FREE char *first_part = string_format("%s.0", best->path);
    if (strcmp(path_base_name(best->path), "data") == 0 && access(first_part, F_OK) == 0)
        *strrchr(input->path, '/') = '\0';
    return NULL;
}

static Error *open_input(const char *path, Input *input)
{
    input->path = string_copy(path);
    TRY(input_file_open(path, &input->expansion, &input->file));
    if (!input_file_is_archive(&input->file))
        return NULL;
    TRY(unpack_archive(&input->unpack, &input->file));
    TRY(choose_file(input));
    input_file_close(&input->file);
    return input_file_open(input->path, &input->expansion, &input->file);
}

static void close_input(Input *input)
{
    input_file_close(&input->file);
    unpack_free(&input->unpack);
    free(input->path);
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* A file of an archive is loaded where it lies, as its write-ahead log may lie beside it. */
static Error *load_database(const char *path, Input *input, Profile **database)
{
    const char *copy = input->path;
    if (!input->unpack.directory || input->file.is_compressed) {
        TRY(unpack_file(&input->unpack, &input->file));
        copy = vec_last(&input->unpack.files).path;
    }
    AUTO_PROFILE Profile *profile = NULL;
    Error *error = database_load(copy, &profile);
    if (!error)
        error = profile->store->load_annotations(profile);
    if (error && text_starts_with(error->message, copy)) {
        Error *reworded = error_new("the database%s", error->message + strlen(copy));
        error_free(error);
        return reworded;
    }
    TRY(error);
    TRY(database_attach_temporary(copy, profile));
    profile->path = profile_text(profile, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    *database = profile;
    profile = NULL;
    return NULL;
}

Error *import_load_database(const char *path, Profile **database)
{
    SCOPED(close_input) Input input = {0};
    *database = NULL;
    Error *error = open_input(path, &input);
    if (!error && is_database(&input.file))
        error = load_database(path, &input, database);
    return error_context(error, "%s", name_of(path));
}

/* An archive's other files are searched as those of --debug-dir are. */
static Error *new_finder(const ImportJob *job, const Input *input, BinaryFinder **finder)
{
    BinarySearch search = job->options->search;
    AUTO_VEC StringVec directories = {0};
    AUTO_FREE char *path = string_copy(input->path);
    VEC_EACH (directory, &search.debug_dirs)
        vec_push(&directories, *directory);
    if (input->unpack.directory) {
        vec_push(&directories, dirname(path)); /* perf maps are looked for by name */
        vec_push(&directories, input->unpack.directory);
    }
    search.debug_dirs = directories;
    return finder_new(&search, import_jobs(job->options), finder);
}

/* A temporary path would mean nothing to whoever reads the database. */
static void name_unpacked_sources(Profile *profile, const Unpack *unpack)
{
    EACH_ID (id, &profile->modules) {
        const char **source = &profile->modules.items[id].symbol_source;
        if (unpack->directory && strstr(*source, strrchr(unpack->directory, '/')))
            *source = "the archive";
    }
}

static void close_recording(RecordingInput *recording)
{
    finder_free(recording->finder);
    if (recording->source)
        recording->source->close(recording->source);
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
    SCOPED(close_input) Input input = {.expansion = {.progress = job->progress}};
    provenance_note_input(builder->profile, job->input, job->options);
    TRY(error_context(open_input(job->input, &input), "%s", recording->name));
    if (is_database(&input.file) && job->database)
        return error_context(load_database(job->input, &input, job->database), "%s",
                             recording->name);
    if (is_database(&input.file))
        return error_new("%s is a database, not a recording; open it with `stackview FILE`",
                         job->input);
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(job->output, &writer));
    TRY(new_finder(job, &input, &recording->finder));

    Reading reading = {&input, job, recording, builder, database_writer_samples(writer)};
    TRY(error_context(files_check(format_of(&input.file)->read(&reading)), "%s", recording->name));
    name_unpacked_sources(builder->profile, &input.unpack);
    TRY(progress_update(job->progress, "writing", 0, 0));
    Ending ending = {job, builder->profile, writer, recording, NULL};
    parallel_for(2, import_jobs(job->options), write_or_close, &ending);
    return ending.error;
}

Error *import_run(const ImportJob *job, Profile *profile)
{
    RecordingInput recording = {.name = name_of(job->input)};
    ProfileBuilder builder = {.profile = profile};
    Error *error = read_and_write(job, &recording, &builder);
    close_recording(&recording);
    builder_free(&builder);
    return error;
}
