#include "symbols/finder.h"

#include "base/memory.h"
#include "symbols/binary_fields.h"
#include "symbols/find/search_order.h"

struct BinaryFinder {
    SearchPaths paths;
    KallsymsCache kallsyms;
    DebugLoader loader;
    pthread_mutex_t lock; /* guards `binaries` */
    VEC(Binary *) binaries;
};

Error *finder_new(const BinarySearch *search, unsigned jobs, BinaryFinder **finder)
{
    *finder = NEW(BinaryFinder);
    (*finder)->loader.jobs = MAX(jobs, 1);
    (*finder)->loader.background.limit = jobs > 1 ? jobs : 0;
    Error *error = search_paths_open(&(*finder)->paths, search);
    if (!error)
        error = section_cache_open(&(*finder)->loader.cache);
    if (error) {
        finder_free(*finder);
        *finder = NULL;
    }
    return error;
}

static Binary *binary_new(BinaryFinder *finder, const BinaryRequest *request)
{
    Binary *binary = NEW(Binary);
    dso_init(&binary->dso, &finder->paths, request);
    binary->cfi = cfi_table_new();
    binary->debug_info = (DebugInfo){.dso = &binary->dso, .loader = &finder->loader};
    return binary;
}

static void binary_free(Binary *binary)
{
    cfi_table_free(binary->cfi);
    jit_free(binary->jit);
    debug_info_free(&binary->debug_info);
    links_free(&binary->links);
    symbol_table_free(&binary->functions);
    symbol_table_free(&binary->data);
    dso_free(&binary->dso);
    free(binary);
}

static bool locate(BinaryFinder *finder, Binary *binary, Buffer *advice)
{
    switch (binary->dso.request.kind) {
    case MODULE_JIT:
        binary->jit = jit_new();
        return true;
    case MODULE_KERNEL:
        return kernel_open(&binary->kernel, &binary->dso, &finder->kallsyms, advice);
    case MODULE_VDSO:
        binary->dso.file = search_vdso(&binary->dso, advice);
        break;
    case MODULE_USER:
        binary->dso.file = search_user_binary(&binary->dso, advice);
        break;
    default:
        buffer_add(advice, "the recording has no mapping for these addresses");
    }
    if (binary->dso.file && elf_file_has_code(binary->dso.file)) {
        binary->code = binary->dso.file;
        links_init(&binary->links, binary->code);
    }
    return binary->dso.file;
}

void finder_hold(BinaryFinder *finder, const BinaryRequest *request)
{
    held_files_add(&finder->paths.held, request);
}

Binary *finder_open(BinaryFinder *finder, const BinaryRequest *request, char **advice)
{
    Binary *binary = binary_new(finder, request);
    AUTO_BUFFER Buffer reason = {0};
    *advice = NULL;
    if (!locate(finder, binary, &reason)) {
        binary_free(binary);
        *advice = buffer_take(&reason);
        return NULL;
    }
    if (binary->dso.file)
        binary->dso.build_id = binary->dso.file->build_id;
    pthread_mutex_lock(&finder->lock);
    vec_push(&finder->binaries, binary);
    pthread_mutex_unlock(&finder->lock);
    return binary;
}

void finder_missing_paths(BinaryFinder *finder, StringVec *paths)
{
    /* The list must not depend on how far prefetching has come. */
    VEC_EACH (binary, &finder->binaries)
        if (atomic_load(&(*binary)->is_prefetched))
            binary_symbol_level(*binary);
    search_paths_list_missing(&finder->paths, paths);
}

void finder_free(BinaryFinder *finder)
{
    if (!finder)
        return;
    thread_pool_close(&finder->loader.background);
    VEC_EACH (binary, &finder->binaries)
        binary_free(*binary);
    vec_free(&finder->binaries);
    kallsyms_cache_free(&finder->kallsyms);
    search_paths_close(&finder->paths);
    section_cache_close(&finder->loader.cache);
    free(finder);
}
