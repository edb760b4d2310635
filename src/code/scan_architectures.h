/* scan_instruction for each architecture. */
#pragma once

#include "code/scan.h"

Scanned scan_x86_64(const uint8_t *bytes, size_t size, uint64_t address);
Scanned scan_aarch64(const uint8_t *bytes, size_t size, uint64_t address);
