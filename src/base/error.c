#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Messages quote file names and symbols, so they are made safe here, once. */
PRINTF_LIKE(3, 0)
static Error *error_build(ErrorKind kind, const char *cause, const char *format, va_list arguments)
{
    AUTO_BUFFER Buffer raw = {0};
    buffer_vformat(&raw, format, arguments);
    if (cause)
        buffer_format(&raw, ": %s", cause);
    Buffer safe = {0};
    text_append_safe(&safe, raw.data, raw.length, TEXT_LINES);
    Error *error = NEW(Error);
    *error = (Error){kind, buffer_take(&safe)};
    return error;
}

Error *error_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = error_build(ERROR_FAILURE, NULL, format, arguments);
    va_end(arguments);
    return error;
}

Error *error_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = error_build(ERROR_USAGE, NULL, format, arguments);
    va_end(arguments);
    return error;
}

Error *error_cancelled(void)
{
    Error *error = error_new("cancelled");
    error->kind = ERROR_CANCELLED;
    return error;
}

Error *error_system(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = error_build(ERROR_FAILURE, strerror(number), format, arguments);
    va_end(arguments);
    return error;
}

Error *error_context(Error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Error *wrapped = error_build(error->kind, error->message, format, arguments);
    va_end(arguments);
    error_free(error);
    return wrapped;
}

void error_free(Error *error)
{
    if (error)
        free(error->message);
    free(error);
}
