#include "symbols/find/dso.h"

void dso_init(Dso *dso, SearchPaths *paths, const BinaryRequest *request)
{
    dso->paths = paths;
    dso->request = *request;
    BinaryRequest *own = &dso->request;
    const char **texts[] = {&own->path, &own->build_id,       &own->reference_symbol,
                            &own->host, &own->kernel_release, &own->kernel_build_id};
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        *texts[at] = arena_string(&dso->texts, *texts[at] ? *texts[at] : "");
    size_t length = request_path_length(own);
    dso->was_deleted = own->path[length];
    own->path = arena_copy(&dso->texts, own->path, length);
    dso->build_id = build_id_from_text(own->build_id);
}

void dso_free(Dso *dso)
{
    elf_file_close(dso->file);
    elf_file_close(dso->debug_file);
    free(dso->cut_debug_file);
    arena_free(&dso->texts);
}
