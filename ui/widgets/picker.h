/* A dialog for choosing one item of a list, or ticking several. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "ui/terminal/screen.h"

typedef struct {
    const char *label;
    const char *remark; /* at the right, or NULL */
    double share;       /* from 0 to 1, if the picker has shares */
    bool ticked;        /* in a picker of one item, the present choice */
    size_t value;       /* the caller's */
} PickerItem;

typedef struct {
    const char *title;
    bool several, has_shares, can_remove;
    VEC(PickerItem) items;
    size_t cursor; /* where it opens, and then where it was closed */
    Arena storage;
} Picker;

#define AUTO_PICKER SCOPED(picker_free)

/* Copies the texts. */
void picker_add(Picker *picker, PickerItem item);

/* Returns REQUEST_OPEN, REQUEST_REMOVE, or REQUEST_NONE if the user cancelled. With `several`,
 * choosing without having changed a tick ticks the cursor's item alone. */
Request picker_run(Screen *screen, Picker *picker);

/* A picker of one of some labels. Returns its index, or -1. */
int picker_choose(Screen *screen, const char *title, const char *const *labels, size_t count,
                  int present);

void picker_free(Picker *picker);
