#include "import/collect/user_space.h"

#include "symbols/jit.h"

/* A child runs what its ancestors generated before the fork, but its own files come first. */
static bool find_generated(const UserSpace *space, Modules *modules, uint64_t address,
                           UserCode *code)
{
    for (unsigned level = 0; space && level <= USER_SPACE_ANCESTORS;
         level++, space = space->parent) {
        uint32_t version;
        if (jit_find(modules_binary(modules, space->generated), address, space->latest, &version)) {
            *code = (UserCode){.module = space->generated, .version = version};
            return true;
        }
    }
    return false;
}

/* Text that was moved to anonymous memory before the recording began shows only as a gap in its
 * file's mapping. `edge` is the nearest address of what may be left of that. */
static bool find_moved_text(const UserSpace *space, Modules *modules, uint64_t address,
                            uint64_t edge, UserCode *code)
{
    const Mapping *rest = address_space_find(space->mapped, edge);
    Binary *binary = rest && rest->module->request.kind == MODULE_USER
                         ? modules_binary(modules, rest->module)
                         : NULL;
    if (!binary)
        return false;
    uint64_t inside = modules_address(modules, rest->module, rest, edge);
    uint64_t wanted = inside + (address - edge);
    if (binary_bytes(binary, MIN(inside, wanted)).size <= MAX(inside, wanted) - MIN(inside, wanted))
        return false;
    *code = (UserCode){.module = rest->module, .mapping = rest};
    return true;
}

UserCode user_space_find(const UserSpace *space, Modules *modules, uint64_t address)
{
    const Mapping *mapping = address_space_find(space->mapped, address);
    UserCode code = {.module = mapping ? mapping->module : NULL, .mapping = mapping};
    if (mapping && !mapping->is_mutable && modules_binary(modules, mapping->module))
        return code;
    if (find_generated(space, modules, address, &code) || !mapping ||
        mapping->module->request.kind != MODULE_JIT || !mapping->is_permanent)
        return code;
    if (!find_moved_text(space, modules, address, mapping->start - 1, &code))
        find_moved_text(space, modules, address, mapping->end, &code);
    return code;
}
