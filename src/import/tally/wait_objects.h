/* The locks and conditions that threads wait for, with the names of those that are globals. */
#pragma once

#include "import/tally/globals.h"

/* All zero is empty. For the tallying thread. */
typedef struct {
    RowIndex rows;
} WaitObjects;

typedef struct {
    uint64_t address;
    bool is_shared; /* between processes */
    Id process;
    const UserSpace *space;
    Id stack; /* the waiter's */
} Futex;

Id wait_objects_row(WaitObjects *objects, Globals *globals, Futex futex);

void wait_objects_free(WaitObjects *objects);
