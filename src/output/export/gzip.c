#include "output/export/gzip.h"

#include "base/memory.h"

#include <libdeflate.h>

enum {
    COMPRESSION_LEVEL = 6
};

Error *gzip_write(const void *bytes, size_t size, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_gzip_compress_bound(compressor, size);
    AUTO_FREE void *packed = memory_alloc(room, 1);
    size_t packed_size = libdeflate_gzip_compress(compressor, bytes, size, packed, room);
    libdeflate_free_compressor(compressor);
    if (!packed_size)
        return error_new("cannot compress the profile");
    fwrite(packed, 1, packed_size, out);
    return NULL;
}
