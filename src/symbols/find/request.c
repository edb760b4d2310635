#include "symbols/find/request.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void path_list_free(PathList *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    vec_free(paths);
}

size_t request_path_length(const BinaryRequest *request)
{
    const char *path = request->path;
    return strlen(path) - (text_ends_with(path, DELETED_MARK) ? strlen(DELETED_MARK) : 0);
}

PathList request_local_paths(const BinaryRequest *request, const char *path)
{
    PathList paths = {0};
    if (path[0] == '/')
        vec_push(&paths, string_copy(path));
    if (request->pid) {
        vec_push(&paths, string_format("/proc/%" PRIu32 "/root%s", request->pid, path));
        vec_push(&paths, string_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
                                       request->pid, request->start, request->end));
    }
    return paths;
}
