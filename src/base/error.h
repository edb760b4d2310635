/* Errors are returned values: NULL is success, and the receiver owns anything else. */
#pragma once

#include "base/compiler.h"

typedef enum {
    ERROR_FAILURE,
    ERROR_USAGE,     /* the command line is wrong */
    ERROR_CANCELLED, /* the user asked to stop */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char *message; /* safe text that names the cause and the next step; no final full stop */
} Error;

#define ERROR_MAKER MUST_USE __attribute__((returns_nonnull))

ERROR_MAKER Error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
ERROR_MAKER Error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
ERROR_MAKER Error *error_cancelled(void);

/* Appends ": " and the description of an errno value. */
ERROR_MAKER Error *error_system(int number, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "CONTEXT: " in front of the message. Passes NULL through. */
MUST_USE Error *error_context(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Accepts NULL. */
void error_free(Error *error);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Error *try_error = (call);                                                                 \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)
