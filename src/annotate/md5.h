/* MD5, which DWARF 5 uses as the checksum of a source file. */
#pragma once

#include "base/compiler.h"

typedef struct {
    uint8_t bytes[16];
} Md5;

Md5 md5_of(const void *bytes, size_t size);
