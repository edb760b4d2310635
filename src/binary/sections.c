#include "binary/sections.h"

#include "base/text.h"
#include "binary/dwarf.h"

#include <gelf.h>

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
    Elf *elf = binary_open_elf(binary);
    GElf_Ehdr file;
    size_t names;
    if (elf && gelf_getehdr(elf, &file) && file.e_ident[EI_CLASS] == ELFCLASS64 &&
        file.e_ident[EI_DATA] == ELFDATA2LSB && elf_getshdrstrndx(elf, &names) == 0) {
        sections.is_fixed = file.e_type == ET_EXEC;
        for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));) {
            GElf_Shdr header;
            const char *name =
                gelf_getshdr(each, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
            Section section;
            if (!name || !classify(&header, name, &section.kind))
                continue;
            section.address = header.sh_addr;
            section.contents = binary_bytes(binary, header.sh_addr);
            section.contents.size = MIN(section.contents.size, header.sh_size);
            if (section.contents.size)
                vec_push(&sections.list, section);
        }
    }
    elf_end(elf);
    return sections;
}
