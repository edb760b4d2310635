#pragma once

#include "arch/translate.h"

void x86_64_translate(csh handle, const cs_insn *source, Instruction *instruction);
