#pragma once

#include "arch/scan.h"

Scanned aarch64_scan(const uint8_t *bytes, size_t size, uint64_t address);
