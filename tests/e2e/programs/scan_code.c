/* usage: scan_code x86_64|aarch64 ADDRESS < CODE
 * Sweeps raw code with our scanner, and prints each instruction's address, flow and target. */
#include "arch/aarch64/scan.h"
#include "arch/x86_64/scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint8_t code[1 << 26];

int main(int argc, char **argv)
{
    static const char *const flows[] = {"next", "call", "jump", "branch", "return", "stop"};
    if (argc != 3)
        return 2;
    __typeof__(x86_64_scan) *scan = strcmp(argv[1], "x86_64") == 0 ? x86_64_scan : aarch64_scan;
    uint64_t address = strtoull(argv[2], NULL, 0);
    size_t size = fread(code, 1, sizeof code, stdin);
    for (size_t at = 0; at < size;) {
        Scanned found = scan(code + at, size - at, address + at);
        printf("%" PRIx64 " %s %" PRIx64 "\n", address + at, flows[found.flow],
               found.direct || found.through_slot ? found.target : 0);
        at += found.length;
    }
    return 0;
}
