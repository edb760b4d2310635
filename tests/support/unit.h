/* cmocka, with what every unit test needs beside it. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#define CMOCKA_DISABLE_DEPRECATION_WARNINGS /* cmocka 1 lacks what version 2 wants in their place  \
                                             */
#include <cmocka.h>

/* Defines a test function without the unused parameter. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) unit_expect_error(call, NULL, __FILE__, __LINE__)

/* The call fails with a message that contains `words`. */
#define assert_fails(call, words) unit_expect_error(call, words, __FILE__, __LINE__)

void unit_expect_error(Error *error, const char *words, const char *file, int line);

/* The next number of a seeded sequence, below `bound`. */
uint64_t unit_random(uint64_t *seed, uint64_t bound);

/* A path in a directory that is removed at exit. The result lives until then. */
const char *unit_scratch_path(const char *name);
