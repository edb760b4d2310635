#include "import/tally/wait_objects.h"

#include <inttypes.h>

static void name_global(Globals *globals, Futex futex, Buffer *name)
{
    enum {
        LARGEST_LOCK = 56
    };
    Global global = globals_find(globals, futex.space, futex.address);
    if (!global.symbol)
        return;
    global_append_name(global, name);
    if (!globals_append_field(globals, global, futex.address, futex.stack, false, name) &&
        global.symbol->end - global.symbol->start > LARGEST_LOCK)
        buffer_format(name, "+%" PRIu64, futex.address - global.bias - global.symbol->start);
}

Id wait_objects_row(WaitObjects *objects, Globals *globals, Futex futex)
{
    /* Processes that share memory since a fork have it at the same address. */
    uint64_t key[] = {futex.address, futex.is_shared ? 0 : futex.process};
    Id *row = row_index_slot(&objects->rows, key, sizeof key);
    if (*row)
        return *row;
    Profile *profile = globals->profile;
    AUTO_BUFFER Buffer name = {0};
    name_global(globals, futex, &name);
    WaitObject object = {futex.process, (uint32_t)objects->rows.ids.count, futex.address,
                         profile_text(profile, buffer_text(&name))};
    return *row = table_add(&profile->wait_objects, object);
}

void wait_objects_free(WaitObjects *objects)
{
    row_index_free(&objects->rows);
}
