#include "arch/instruction.h"

#include "arch/scan.h"
#include "arch/translate.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

/* A capstone handle with its one instruction. */
typedef struct {
    csh handle;
    cs_insn *instruction;
} Engine;

struct Decoder {
    Architecture architecture;
    Engine details, text[SYNTAX_INTEL + 1]; /* each is opened on first use */
};

static void engine_open(Engine *engine, Architecture architecture, Syntax syntax, bool details)
{
    const ArchitectureInfo *info = architecture_info(architecture);
    if (cs_open(info->capstone_architecture, info->capstone_mode, &engine->handle) != CS_ERR_OK)
        return;
    if (info->has_att_syntax && syntax == SYNTAX_ATT)
        cs_option(engine->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_option(engine->handle, CS_OPT_DETAIL, details ? CS_OPT_ON : CS_OPT_OFF);
    engine->instruction = cs_malloc(engine->handle);
}

static void engine_close(Engine *engine)
{
    if (engine->instruction)
        cs_free(engine->instruction, 1);
    if (engine->handle)
        cs_close(&engine->handle);
}

/* Capstone's reading counts only where it agrees on the length. */
static const cs_insn *engine_decode(Engine *engine, const uint8_t *bytes, const Scanned *scanned,
                                    uint64_t address)
{
    size_t left = scanned->length;
    bool decoded = scanned->valid && engine->instruction &&
                   cs_disasm_iter(engine->handle, &bytes, &left, &address, engine->instruction);
    return decoded && left == 0 ? engine->instruction : NULL;
}

/* Capstone 4 sorts some global tables on first use, without a lock. */
static void prepare_capstone(void)
{
    static const uint8_t add[] = {0x04, 0x01};
    Scanned scanned = {.length = sizeof add, .valid = true};
    for (Syntax syntax = SYNTAX_ATT; syntax <= SYNTAX_INTEL; syntax++) {
        Engine engine = {0};
        engine_open(&engine, ARCHITECTURE_X86_64, syntax, true);
        engine_decode(&engine, add, &scanned, 0);
        engine_close(&engine);
    }
}

Decoder *decoder_new(Architecture architecture)
{
    if (!architecture_info(architecture))
        return NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_capstone);
    Decoder *decoder = NEW(Decoder);
    decoder->architecture = architecture;
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    engine_close(&decoder->details);
    for (size_t syntax = 0; syntax < COUNT_OF(decoder->text); syntax++)
        engine_close(&decoder->text[syntax]);
    free(decoder);
}

void decoder_decode(Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                    Instruction *instruction)
{
    Scanned scanned = scan_instruction(decoder->architecture, bytes, size, address);
    *instruction = (Instruction){.address = address,
                                 .length = scanned.length,
                                 .flow = scanned.flow,
                                 .direct = scanned.direct,
                                 .target = scanned.direct ? scanned.target : 0};
    Engine *engine = &decoder->details;
    if (!engine->handle)
        engine_open(engine, decoder->architecture, SYNTAX_INTEL, true);
    const cs_insn *source = engine_decode(engine, bytes, &scanned, address);
    instruction->known = source != NULL;
    if (!source)
        instruction->written = UINT32_MAX;
    else
        architecture_info(decoder->architecture)->translate(engine->handle, source, instruction);
}

uint32_t decoder_text(Decoder *decoder, Syntax syntax, const uint8_t *bytes, size_t size,
                      uint64_t address, Buffer *text)
{
    Scanned scanned = scan_instruction(decoder->architecture, bytes, size, address);
    Engine *engine = &decoder->text[syntax];
    if (!engine->handle)
        engine_open(engine, decoder->architecture, syntax, false);
    const cs_insn *source = engine_decode(engine, bytes, &scanned, address);
    if (source) {
        buffer_format(text, "%s%s%s", source->mnemonic, *source->op_str ? " " : "", source->op_str);
        return scanned.length;
    }
    for (uint32_t at = 0; at < scanned.length; at++)
        buffer_format(text, "%s0x%02x", at ? ", " : ".byte ", bytes[at]);
    return scanned.length;
}

const Operand *instruction_memory(const Instruction *instruction)
{
    for (uint32_t at = 0; at < instruction->operand_count; at++)
        if (instruction->operands[at].kind == OPERAND_MEMORY)
            return &instruction->operands[at];
    return NULL;
}
