#include "symbols/sections.h"

#include "base/text.h"
#include "symbols/binary_fields.h"

#include <string.h>

static bool classify(const GElf_Shdr *header, const char *name, SectionKind *kind)
{
    if (!(header->sh_flags & SHF_ALLOC) || text_starts_with(name, ".eh_frame"))
        return false;
    switch (header->sh_type) {
    case SHT_RELA:
        *kind = SECTION_RELOCATIONS;
        return true;
    case SHT_DYNSYM:
        *kind = SECTION_EXPORTS;
        return true;
    case SHT_PROGBITS:
    case SHT_DYNAMIC:
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
    case SHT_PREINIT_ARRAY:
        *kind = header->sh_flags & SHF_EXECINSTR ? SECTION_CODE
                : text_starts_with(name, ".got") ? SECTION_GOT
                                                 : SECTION_DATA;
        return true;
    default:
        return false;
    }
}

Sections binary_sections(const Binary *binary)
{
    Sections sections = {0};
    const ElfFile *file = binary->code;
    if (!file || file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return sections;
    sections.is_fixed = file->header.e_type == ET_EXEC;
    VEC_EACH (each, &file->sections) {
        Section section = {.address = each->header.sh_addr,
                           .contents = elf_file_bytes_at(file, each->header.sh_addr)};
        section.contents.size = MIN(section.contents.size, each->header.sh_size);
        section.has_stubs = strstr(each->name, "plt") != NULL;
        if (each->header.sh_type == SHT_DYNSYM && each->header.sh_link < file->sections.count)
            section.names = file->sections.items[each->header.sh_link].bytes;
        if (section.contents.size && classify(&each->header, each->name, &section.kind))
            vec_push(&sections.list, section);
    }
    return sections;
}
