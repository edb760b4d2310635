/* The tables that the threads of a Firefox profile share: stacks, frames, functions, libraries and
 * strings. Rows are numbered from 1 here, and from 0 in the file, where our 0 becomes null. */
#pragma once

#include "analysis/tree/analysis.h"
#include "base/json.h"

typedef enum {
    CATEGORY_OTHER,
    CATEGORY_MINE,
    CATEGORY_LIBRARY,
    CATEGORY_KERNEL,
    CATEGORY_INFERRED,
    CATEGORY_WAITING,
    CATEGORY_COUNT,
} FirefoxCategory;

/* Start with `profile` set. Each table's keys are its rows. */
typedef struct {
    const Profile *profile;
    Interner strings, sources, libraries, symbols, functions, frames, stacks;
} FirefoxStacks;

/* By id in the profile's totals: its stack as the analysis shows it, or 0. The caller frees. */
uint32_t *firefox_stacks_add(FirefoxStacks *stacks, const Analysis *analysis);

uint32_t firefox_stacks_string(FirefoxStacks *stacks, const char *text);

/* Writes a row's number as the file has it. */
void firefox_stacks_write_index(Json *json, const char *key, uint32_t number);

/* Writes the members `libs` and `shared`. No row may be added afterwards. */
void firefox_stacks_write(FirefoxStacks *stacks, Json *json);

void firefox_stacks_free(FirefoxStacks *stacks);
