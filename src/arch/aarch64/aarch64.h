#pragma once

#include "arch/architecture.h"

extern const ArchitectureInfo aarch64_info;
