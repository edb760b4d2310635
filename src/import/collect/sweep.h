/* Frees what a machine knows of ended processes, so that a long recording does not grow with them.
 * A thread's last records follow its exit, so it lasts until the second sweep after that. */
#pragma once

#include "import/collect/machine.h"

/* Sweeps if enough tasks have started since the last time, and returns whether it did. All tasks,
 * programs and spaces have then moved, so call it while no other thread is at work. */
bool sweep_if_due(Machine *machine);
