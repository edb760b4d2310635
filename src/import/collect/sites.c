#include "import/collect/sites.h"

#include "import/collect/step.h"
#include "import/unwind/signal.h"

void sites_init(Sites *sites, Modules *modules)
{
    *sites = (Sites){.modules = modules};
    pthread_mutex_init(&sites->lock, NULL);
    pthread_mutex_init(&sites->reader_lock, NULL);
}

void sites_free(Sites *sites)
{
    pthread_mutex_destroy(&sites->lock);
    interner_free(&sites->keys);
    vec_free(&sites->all);
    pthread_mutex_destroy(&sites->reader_lock);
    frame_reader_free(&sites->reader);
    VEC_EACH (index, &sites->call_indexes)
        call_index_free(*index);
    vec_free(&sites->call_indexes);
}

static Site describe_site(Modules *modules, MappedModule *module, uint64_t address,
                          LocationKind kind)
{
    Site site = {module, address, kind, .is_mapped = module->request.kind != MODULE_UNMAPPED};
    Binary *binary = modules_binary(modules, module);
    if (!binary || module->request.kind == MODULE_JIT)
        return site;
    Architecture architecture = binary_architecture(binary);
    Blob code = binary_bytes(binary, address);
    site.is_trampoline = signal_is_trampoline(architecture, code.bytes, code.size);
    if (site.is_trampoline) {
        /* No call comes before a trampoline, so the byte before it belongs to something else. */
        site.kind = LOCATION_INSTRUCTION;
    } else if (kind == LOCATION_RETURN) {
        site.arrival = (uint8_t)step_arrival(module, binary, address);
    } else if (code.size && architecture_info(architecture)) {
        Scanned found = scan_instruction(architecture, code.bytes, code.size, address);
        site.length = found.valid ? (uint8_t)found.length : 0;
        site.flow = (uint8_t)found.flow;
    }
    return site;
}

Site *sites_resolve(Sites *sites, Spaces spaces, PerfMode mode, uint64_t address, LocationKind kind)
{
    /* A call can be the last instruction of its mapping. */
    uint64_t inside = address - (kind == LOCATION_RETURN);
    UserCode code = {0};
    if (mode == PERF_MODE_USER) {
        code = user_space_find(spaces.user, sites->modules, inside);
    } else if (mode == PERF_MODE_KERNEL) {
        code.mapping = address_space_find(spaces.kernel->loaded, inside);
        code.module = code.mapping ? code.mapping->module : spaces.kernel->image;
    }
    MappedModule *module = code.module ? code.module : spaces.kernel->unmapped;
    address = modules_address(sites->modules, module, code.mapping, address);
    Site site = describe_site(sites->modules, module, address, kind);
    site.version = code.version;

    uint64_t key[] = {address, map_pair(module->number, site.kind), site.version};
    bool is_new;
    pthread_mutex_lock(&sites->lock);
    uint32_t number = interner_add(&sites->keys, key, sizeof key, &is_new);
    if (is_new)
        vec_push(&sites->all, arena_copy(&sites->keys.storage, &site, sizeof site));
    Site *shared = sites->all.items[number - 1];
    pthread_mutex_unlock(&sites->lock);
    return shared;
}

const CallIndex *sites_call_index(Sites *sites, Binary *binary)
{
    pthread_mutex_lock(&sites->reader_lock);
    CallIndex *found = NULL;
    VEC_EACH (index, &sites->call_indexes)
        found = (*index)->binary == binary ? *index : found;
    if (!found)
        vec_push(&sites->call_indexes, found = call_index_new(binary));
    pthread_mutex_unlock(&sites->reader_lock);
    return found;
}
