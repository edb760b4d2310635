/* The locks and conditions that threads wait for, with the names of those that are globals. */
#pragma once

#include "import/collect/walk.h"

/* Set the first two, and leave the rest zero. For the tallying thread. */
typedef struct {
    Profile *profile;
    Modules *modules;
    RowIndex rows;
    VEC(struct Inspected) inspected;
} WaitObjects;

typedef struct {
    uint64_t address;
    bool is_shared; /* between processes */
    Id process;
    const UserSpace *space;
    Site *const *sites; /* the waiter's stack */
    size_t count;
} Futex;

Id wait_objects_row(WaitObjects *objects, Futex futex);

void wait_objects_free(WaitObjects *objects);
