#include "import/collect/modules.h"

#include "base/memory.h"
#include "symbols/jit.h"

#include <inttypes.h>
#include <string.h>

static const char kernel_path[] = "[kernel.kallsyms]";

Architecture recording_architecture(const PerfHeader *header)
{
    if (*header->architecture)
        return architecture_named(header->architecture);
    /* A killed perf wrote no header, but each architecture has its own set of registers. */
    VEC_EACH (event, &header->events) {
        Architecture found = architecture_of_perf_registers((*event)->user_registers);
        if (found)
            return found;
    }
    return ARCHITECTURE_OTHER;
}

static const char *keep_text(Modules *modules, const char *text)
{
    return arena_string(&modules->keys.storage, text);
}

static void append_build_id(Buffer *hex, const Modules *modules, const char *path,
                            const PerfMmap *mmap)
{
    const PerfBuildId *listed = perf_header_build_id(modules->header, path);
    if (mmap && mmap->build_id_size)
        buffer_add_hex(hex, mmap->build_id, mmap->build_id_size);
    else if (listed)
        buffer_add_hex(hex, listed->bytes, listed->size);
}

static MappedModule *new_module(const Modules *modules, BinaryRequest request, uint32_t number)
{
    request.path = string_copy(request.path);
    request.host = modules->header->host;
    request.kernel_release = modules->header->kernel_release;
    request.architecture = recording_architecture(modules->header);
    request.recorded_at = modules->recorded_at;
    MappedModule *module = NEW(MappedModule);
    module->request = request;
    module->number = number;
    pthread_mutex_init(&module->lock, NULL);
    return module;
}

static void free_module(MappedModule *module)
{
    pthread_mutex_destroy(&module->lock);
    free((char *)module->request.path);
    free(module->advice);
    free(module);
}

/* `distinction` tells apart modules of one kind, path and build ID. */
static MappedModule *intern_module(Modules *modules, BinaryRequest request, const PerfMmap *mmap,
                                   uint64_t distinction)
{
    AUTO_BUFFER Buffer build_id = {0}, key = {0};
    append_build_id(&build_id, modules, request.path, mmap);
    buffer_format(&key, "%d %" PRIu64 " %s %s", request.kind, distinction, buffer_text(&build_id),
                  request.path);
    bool is_new;
    uint32_t number = interner_add(&modules->keys, key.data, key.length, &is_new);
    if (!is_new)
        return modules->all.items[number - 1];

    request.build_id = keep_text(modules, buffer_text(&build_id));
    if (request.kind == MODULE_KERNEL) {
        request.reference_symbol = modules->kernel_symbol;
        request.reference_address = modules->kernel_address;
        request.kernel_build_id = modules->kernel_build_id;
    }
    vec_push(&modules->all, new_module(modules, request, number));
    return vec_last(&modules->all);
}

MappedModule *modules_for_generated(Modules *modules, uint32_t pid, uint32_t incarnation)
{
    AUTO_FREE char *map_file = string_format("/tmp/perf-%" PRIu32 ".map", pid);
    BinaryRequest request = {.kind = MODULE_JIT, .path = map_file, .build_id = "", .pid = pid};
    vec_push(&modules->generated, new_module(modules, request, UINT32_MAX - incarnation));
    return vec_last(&modules->generated);
}

MappedModule *modules_for_mmap(Modules *modules, const PerfRecord *record)
{
    const PerfMmap *mmap = &record->mmap;
    BinaryRequest request = {.kind = MODULE_USER,
                             .path = mmap->path,
                             .pid = record->pid,
                             .start = mmap->start,
                             .end = mmap->start + mmap->size,
                             .inode = mmap->inode,
                             .inode_generation = mmap->inode_generation};
    if (record->mode == PERF_MODE_KERNEL) {
        request.kind = MODULE_KERNEL;
        return intern_module(modules, request, mmap, mmap->start);
    }
    if (strcmp(mmap->path, "[vdso]") == 0)
        request.kind = MODULE_VDSO;
    return intern_module(modules, request, mmap, mmap->inode);
}

MappedModule *modules_for_ksymbol(Modules *modules, const PerfKsymbol *ksymbol)
{
    BinaryRequest request = {.kind = MODULE_KERNEL, .path = "[kernel.generated]"};
    size_t known = modules->all.count;
    MappedModule *module =
        intern_module(modules, request, NULL, hash_bytes(ksymbol->name, strlen(ksymbol->name)));
    if (modules->all.count > known) {
        module->symbol = keep_text(modules, ksymbol->name);
        module->was_sought = true;
    }
    return module;
}

MappedModule *modules_for_kernel(Modules *modules, const PerfRecord *record)
{
    BinaryRequest request = {.kind = MODULE_KERNEL, .path = kernel_path};
    if (!record)
        return intern_module(modules, request, NULL, 0);
    const char *bracket = strchr(record->mmap.path, ']');
    modules->kernel_symbol = keep_text(modules, bracket ? bracket + 1 : "");
    modules->kernel_address = record->mmap.offset;
    if (!*modules->kernel_symbol && record->time) { /* `perf inject -B` keeps only the start */
        modules->kernel_symbol = "_text";
        modules->kernel_address = record->mmap.start;
    }
    request.start = record->mmap.start;
    request.end = record->mmap.start + record->mmap.size;
    MappedModule *kernel = intern_module(modules, request, &record->mmap, record->mmap.offset);
    modules->kernel_build_id = kernel->request.build_id;
    return kernel;
}

MappedModule *modules_for_unmapped(Modules *modules)
{
    BinaryRequest request = {.kind = MODULE_UNMAPPED, .path = "[unknown]"};
    return intern_module(modules, request, NULL, 0);
}

Binary *modules_binary(Modules *modules, MappedModule *module)
{
    pthread_mutex_lock(&module->lock);
    if (!module->was_sought && module->request.kind != MODULE_UNMAPPED) {
        module->binary = finder_open(modules->finder, &module->request, &module->advice);
        if (module->binary)
            binary_prefetch(module->binary);
    }
    module->was_sought = true;
    pthread_mutex_unlock(&module->lock);
    return module->binary;
}

static Addressing addressing_of(const MappedModule *module)
{
    if (module->binary)
        return binary_addressing(module->binary);
    bool is_file = module->request.kind == MODULE_USER || module->request.kind == MODULE_VDSO;
    return is_file ? ADDRESSING_OFFSET : ADDRESSING_ABSOLUTE;
}

uint64_t modules_address(Modules *modules, MappedModule *module, const Mapping *mapping,
                         uint64_t sampled)
{
    uint64_t file_offset = mapping ? sampled - mapping->start + mapping->file_offset : sampled;
    Binary *binary = modules_binary(modules, module);
    if (binary)
        return binary_address(binary, sampled, file_offset);
    return addressing_of(module) == ADDRESSING_OFFSET ? file_offset : sampled;
}

Id modules_row(Modules *modules, MappedModule *module, Profile *profile)
{
    if (module->row)
        return module->row;
    const BinaryRequest *request = &module->request;
    Binary *binary = modules_binary(modules, module);
    const char *build_id =
        binary && *binary_build_id(binary) ? binary_build_id(binary) : request->build_id;

    /* Mappings of one file under several inodes, as in containers, share a row. */
    bool stands_alone = binary && (!*build_id || request->kind != MODULE_USER);
    AUTO_FREE char *key = string_format("%u %d %s %s", stands_alone ? module->number : 0,
                                        binary != NULL, build_id, request->path);
    Id *row = row_index_slot(&modules->rows, key, strlen(key));
    if (!*row) {
        Module added = {
            .path = profile_text(profile, request->path),
            .build_id = profile_text(profile, build_id),
            .symbol_source = module->symbol ? "the recording" : "",
            .advice = profile_text(profile, module->advice),
            .kind = request->kind,
            .architecture = binary ? binary_architecture(binary) : request->architecture,
            .addressing = addressing_of(module),
            .symbols = module->symbol ? SYMBOLS_NAMES : SYMBOLS_NONE,
        };
        *row = table_add(&profile->modules, added);
        vec_resize(&modules->binaries, profile->modules.count);
        modules->binaries.items[*row] = binary;
    }
    return module->row = *row;
}

bool *modules_refresh(Modules *modules, const Profile *profile)
{
    vec_resize(&modules->binaries, profile->modules.count);
    bool *is_renamed = NEW_ARRAY(bool, profile->modules.count);
    VEC_EACH (entry, &modules->generated)
        if ((*entry)->row && jit_refresh((*entry)->binary))
            is_renamed[(*entry)->row] = true;
    return is_renamed;
}

void modules_sweep(Modules *modules)
{
    size_t kept = 0;
    VEC_EACH (entry, &modules->generated) {
        MappedModule *module = *entry;
        bool is_needed = module->is_mapped || module->was_sought;
        module->is_mapped = false;
        if (is_needed)
            modules->generated.items[kept++] = module;
        else
            free_module(module);
    }
    modules->generated.count = kept;
}

void modules_free(Modules *modules)
{
    VEC_EACH (module, &modules->all)
        free_module(*module);
    VEC_EACH (module, &modules->generated)
        free_module(*module);
    vec_free(&modules->generated);
    vec_free(&modules->all);
    interner_free(&modules->keys);
    row_index_free(&modules->rows);
    vec_free(&modules->binaries);
}
