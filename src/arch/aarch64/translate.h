#pragma once

#include "arch/translate.h"

void aarch64_translate(csh handle, const cs_insn *source, Instruction *instruction);
