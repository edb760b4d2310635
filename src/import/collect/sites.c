#include "import/collect/sites.h"

#include "import/unwind/signal.h"

void sites_init(Sites *sites, Modules *modules)
{
    *sites = (Sites){.modules = modules};
    pthread_mutex_init(&sites->lock, NULL);
}

void sites_free(Sites *sites)
{
    pthread_mutex_destroy(&sites->lock);
    interner_free(&sites->keys);
    vec_free(&sites->all);
}

static Site describe_site(Modules *modules, MappedModule *module, uint64_t address,
                          LocationKind kind)
{
    Site site = {module, address, kind, .is_mapped = module->request.kind != MODULE_UNMAPPED};
    Binary *binary = modules_binary(modules, module);
    if (binary && module->request.kind != MODULE_JIT) {
        Blob code = binary_bytes(binary, address);
        site.is_trampoline =
            signal_is_trampoline(binary_architecture(binary), code.bytes, code.size);
    }
    /* No call comes before a trampoline, so the byte before it belongs to something else. */
    if (site.is_trampoline)
        site.kind = LOCATION_INSTRUCTION;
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

static StepMethod step_without_row(Binary *binary, const Site *site)
{
    /* The entry code of musl and of the dynamic loader has no CFI, and not always a symbol. */
    enum {
        ENTRY_CODE_SIZE = 96
    };
    const Symbol *function = binary_function_at(binary, site->address);
    uint64_t entry = binary_entry(binary);
    if (entry && site->address - entry < ENTRY_CODE_SIZE && (!function || function->start <= entry))
        return STEP_NONE;
    bool has_no_frame_yet = function && (function->is_stub || function->start == site->address);
    return site->kind == LOCATION_INSTRUCTION && has_no_frame_yet ? STEP_FRAMELESS
                                                                  : STEP_BY_FRAME_POINTER;
}

void sites_decide_step(Sites *sites, KnownAddress *known)
{
    const Site *site = known->site;
    Binary *binary = modules_binary(sites->modules, site->module);
    if (site->is_trampoline) {
        known->method = STEP_OUT_OF_SIGNAL;
    } else if (!binary || site->module->request.kind == MODULE_JIT) {
        known->method = STEP_BY_FRAME_POINTER;
    } else {
        known->row = cfi_row(binary, site->address - (site->kind == LOCATION_RETURN));
        known->method = (uint8_t)(known->row ? STEP_BY_ROW : step_without_row(binary, site));
    }
}
