#include "cli/output.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void print_notice(const char *format, ...)
{
    AUTO_BUFFER Buffer raw = {0};
    BUFFER_FORMAT_REST(&raw, format);
    AUTO_BUFFER Buffer safe = {0};
    text_append_safe(&safe, raw.data, raw.length, TEXT_LINES);
    fprintf(stderr, "stackview: %s\n", buffer_text(&safe));
}

Error *output_check(const Arguments *arguments, const char *path, Replacement *replacement)
{
    bool force = option_given(arguments, "force");
    *replacement = force ? REPLACE_FILE : REPLACE_NOTHING;
    if (!force && access(path, F_OK) == 0)
        return error_new("%s exists; pass --force to replace it, or name another file with -o",
                         path);
    return NULL;
}

/* Takes the descriptor over. */
static Error *write_stream(int descriptor, const char *path, OutputWriter *write, void *context)
{
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out)
        return error_system(errno, "cannot write %s", path);
    Error *error = write(context, out);
    bool failed = ferror(out);
    errno = 0;
    if ((fclose(out) != 0 || failed) && !error)
        error = error_system(errno ? errno : EIO, "cannot write %s", path);
    return error;
}

Error *output_write(const Arguments *arguments, const char *path, OutputWriter *write,
                    void *context)
{
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return write(context, stdout);
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)))
        return write_stream(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), path, write, context);

    Replacement replacement;
    TRY(output_check(arguments, path, &replacement));
    SCOPED(staged_file_close) StagedFile file = {0};
    TRY(staged_file_open(path, &file));
    TRY(write_stream(dup(file.descriptor), path, write, context));
    return staged_file_commit(&file, replacement);
}
