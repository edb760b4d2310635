#pragma once

#include "arch/scan.h"

Scanned x86_64_scan(const uint8_t *bytes, size_t size, uint64_t address);
