#pragma once

#include "arch/architecture.h"

extern const ArchitectureInfo x86_64_info;
