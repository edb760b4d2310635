/* Decodes each distinct instruction once: code repeats itself, and capstone is slow. */
#pragma once

#include "base/map.h"
#include "import/dataflow/blocks.h"

/* Start with the first field. */
typedef struct {
    Decoder *decoder;
    Map numbers; /* by an instruction's bytes */
    VEC(Instruction) instructions;
} Decoding;

/* As decoder_decode, but the operands of a direct call, jump or branch may be another's. */
void decoding_get(Decoding *decoding, const Step *step, Instruction *instruction);

/* Frees the decoder too. */
void decoding_free(Decoding *decoding);
