#include "code/scan.h"

#include "code/scan_architectures.h"

Scanned scan_instruction(Architecture architecture, const uint8_t *bytes, size_t size,
                         uint64_t address)
{
    return architecture == ARCHITECTURE_X86_64 ? scan_x86_64(bytes, size, address)
                                               : scan_aarch64(bytes, size, address);
}
