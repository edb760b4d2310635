#include "import/tally/site_access.h"

#include "base/memory.h"
#include "input/records/format.h"

enum {
    LARGEST_FUNCTION = 1 << 20,
    STORE_WITHIN = 4, /* instructions after a load */
};

static uint8_t *sweep(Binary *binary, const Symbol *function)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    Blob code = binary_bytes(binary, function->start);
    size_t size = MIN(function->end - function->start, code.size);
    uint8_t *lengths = NEW_ARRAY(uint8_t, function->end - function->start);
    AUTO_VEC U64Vec targets = {0};
    for (size_t at = 0; at < size;) {
        Scanned found = info->scan(code.bytes + at, size - at, function->start + at);
        at += found.length;
        if (found.flow == FLOW_NEXT && at < size)
            lengths[at] = (uint8_t)found.length;
        if (found.direct && found.flow != FLOW_CALL && found.target - function->start < size)
            vec_push(&targets, found.target - function->start);
    }
    VEC_EACH (target, &targets)
        lengths[*target] = 0;
    return lengths;
}

/* The instruction that alone leads to the address, or 0. */
static uint64_t predecessor(SiteAccesses *known, Binary *binary, uint64_t address)
{
    const Symbol *function = binary_function_at(binary, address);
    if (!function || function->end - function->start > LARGEST_FUNCTION)
        return 0;
    uint32_t fresh = (uint32_t)known->functions.count + 1;
    uint32_t number = map_get_or_put(&known->by_function, (uintptr_t)function, fresh);
    if (number == fresh)
        vec_push(&known->functions, sweep(binary, function));
    uint8_t length = known->functions.items[number - 1][address - function->start];
    return length ? address - length : 0;
}

static bool decode(Decoding *decoding, Binary *binary, uint64_t address, Instruction *instruction)
{
    Blob code = binary_bytes(binary, address);
    if (!code.size)
        return false;
    Scanned scanned = scan_instruction(binary_architecture(binary), code.bytes, code.size, address);
    if (!scanned.valid || scanned.flow != FLOW_NEXT)
        return false;
    Step step = {.address = address, .bytes = code.bytes, .length = (uint8_t)scanned.length};
    decoding_get(decoding, &step, instruction);
    return instruction->known;
}

static bool is_kept(Register number, const Instruction *instruction, const ArchitectureInfo *info)
{
    return number == REGISTER_NONE || (number >= 0 && number < info->general_registers &&
                                       !(instruction->written >> number & 1));
}

static bool keeps_address(const Operand *memory, const Instruction *instruction, Binary *binary)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    return is_kept(memory->base, instruction, info) && is_kept(memory->index, instruction, info);
}

/* The samples of `count++` can all fall after its load. */
static bool is_stored_back(Decoding *decoding, Binary *binary, const Operand *loaded, uint64_t next)
{
    Instruction later;
    for (int left = STORE_WITHIN; left-- && decode(decoding, binary, next, &later);
         next += later.length) {
        const Operand *memory = instruction_memory(&later);
        if (memory && memory->written && memory->base == loaded->base &&
            memory->index == loaded->index && memory->scale == loaded->scale &&
            memory->value == loaded->value)
            return true;
        if (!keeps_address(loaded, &later, binary))
            break;
    }
    return false;
}

static SiteAccess describe(SiteAccesses *known, Binary *binary, const Site *site, bool is_exact)
{
    Decoding *decoding = &known->decodings[binary_architecture(binary)];
    if (!decoding->decoder)
        decoding->decoder = decoder_new(binary_architecture(binary));
    uint64_t address = is_exact ? site->address : predecessor(known, binary, site->address);
    Instruction instruction;
    if (!address || !decoding->decoder || !decode(decoding, binary, address, &instruction))
        return (SiteAccess){0};
    const Operand *memory = instruction_memory(&instruction);
    if (!memory || !(memory->read || memory->written))
        return (SiteAccess){0};
    bool is_intact = keeps_address(memory, &instruction, binary);
    uint64_t next = address + instruction.length;
    return (SiteAccess){.memory = *memory,
                        .writes = memory->written ||
                                  (is_intact && is_stored_back(decoding, binary, memory, next)),
                        .is_computable = is_intact && !memory->segment};
}

const SiteAccess *site_access_find(SiteAccesses *known, Binary *binary, const Site *site,
                                   bool is_exact)
{
    if (!binary || !site->length)
        return NULL;
    uint32_t fresh = (uint32_t)known->accesses.count + 1;
    uint32_t number = map_get_or_put(&known->by_site, (uintptr_t)site | is_exact, fresh);
    if (number == fresh)
        vec_push(&known->accesses, describe(known, binary, site, is_exact));
    const SiteAccess *access = &known->accesses.items[number - 1];
    return access->memory.kind == OPERAND_MEMORY ? access : NULL;
}

static bool read_register(const PerfSample *sample, const ArchitectureInfo *info, unsigned number,
                          uint64_t *value)
{
    unsigned bit = info->perf_order ? 0 : number;
    while (info->perf_order && bit < info->perf_registers && info->perf_order[bit] != number)
        bit++;
    uint64_t mask = sample->layout->user_registers;
    if (bit >= info->perf_registers || !(mask >> bit & 1) || sample->abi != PERF_ABI_64)
        return false;
    *value = word_at(sample->registers, size_of_fields(mask, (1ULL << bit) - 1));
    return true;
}

uint64_t sample_register(const PerfSample *sample, const ArchitectureInfo *info, unsigned number)
{
    uint64_t value;
    return read_register(sample, info, number, &value) ? value : 0;
}

uint64_t site_access_address(const SiteAccess *access, Binary *binary, const Site *site,
                             const PerfSample *sample)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    const Operand *memory = &access->memory;
    uint64_t after = sample->ip + (sample->exact_ip ? site->length : 0);
    uint64_t base = sample->ip - site->address, index = 0; /* no base: the binary's own address */
    if (!access->is_computable || sample_register(sample, info, info->program_counter) != after ||
        (memory->base >= 0 && !read_register(sample, info, (unsigned)memory->base, &base)) ||
        (memory->index >= 0 && !read_register(sample, info, (unsigned)memory->index, &index)))
        return 0;
    return base + index * memory->scale + (uint64_t)memory->value;
}

void site_accesses_free(SiteAccesses *known)
{
    map_free(&known->by_site);
    map_free(&known->by_function);
    vec_free(&known->accesses);
    VEC_EACH (lengths, &known->functions)
        free(*lengths);
    vec_free(&known->functions);
    for (size_t at = 0; at < COUNT_OF(known->decodings); at++)
        decoding_free(&known->decodings[at]);
}
