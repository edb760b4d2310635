#include "arch/architecture.h"

#include "arch/aarch64/aarch64.h"
#include "arch/x86_64/x86_64.h"

#include <elf.h>
#include <sys/utsname.h>

static const ArchitectureInfo *const table[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_X86_64] = &x86_64_info,
    [ARCHITECTURE_AARCH64] = &aarch64_info,
};

const ArchitectureInfo *architecture_info(Architecture architecture)
{
    return table[architecture];
}

const ArchitectureInfo *architecture_narrow(uint16_t elf_machine)
{
    for (Architecture each = ARCHITECTURE_OTHER + 1; each < ARCHITECTURE_COUNT; each++)
        if (table[each]->narrow && table[each]->narrow->elf_machine == elf_machine)
            return table[each]->narrow;
    return NULL;
}

Architecture architecture_named(const char *name)
{
    for (Architecture each = ARCHITECTURE_OTHER + 1; each < ARCHITECTURE_COUNT; each++)
        if (strcmp(name, table[each]->name) == 0 ||
            (table[each]->other_name && strcmp(name, table[each]->other_name) == 0))
            return each;
    return ARCHITECTURE_OTHER;
}

Architecture architecture_of_host(void)
{
    struct utsname system;
    return uname(&system) == 0 ? architecture_named(system.machine) : ARCHITECTURE_OTHER;
}

Architecture architecture_of_elf(uint16_t elf_machine)
{
    for (Architecture each = ARCHITECTURE_OTHER + 1; each < ARCHITECTURE_COUNT; each++)
        if (table[each]->elf_machine == elf_machine)
            return each;
    return ARCHITECTURE_OTHER;
}

Architecture architecture_of_perf_registers(uint64_t mask)
{
    for (Architecture each = ARCHITECTURE_OTHER + 1; each < ARCHITECTURE_COUNT; each++)
        if ((mask & table[each]->perf_mask) == table[each]->perf_sampled)
            return each;
    return ARCHITECTURE_OTHER;
}

bool architecture_samples_link_register(Architecture architecture, uint64_t perf_mask)
{
    const ArchitectureInfo *info = table[architecture];
    for (unsigned at = 0; info && !info->call_pushes && at < info->perf_registers; at++)
        if ((info->perf_order ? info->perf_order[at] : at) == info->link_register)
            return perf_mask >> at & 1;
    return false;
}

uint64_t architecture_symbol_address(uint16_t elf_machine, uint64_t value)
{
    return elf_machine == EM_ARM ? value & ~(uint64_t)1 : value; /* the mark of Thumb code */
}
