#include "symbols/elf/elf_file.h"

#include "base/memory.h"
#include "base/text.h"

#include <pthread.h>

enum {
    PERF_BUILD_ID_DIGITS = 40,
    NOTE_ALIGNMENT = 4
};

static BuildId build_id_from_bytes(Blob bytes)
{
    AUTO_BUFFER Buffer hex = {0};
    buffer_add_hex(&hex, bytes.bytes, MIN(bytes.size, BUILD_ID_MAX_BYTES));
    BuildId id = {0};
    memcpy(id.hex, buffer_text(&hex), hex.length);
    return id;
}

static Blob take_note_field(Cursor *notes, uint32_t size)
{
    const uint8_t *bytes = cursor_take(notes, size);
    cursor_take(notes, MIN(-size % NOTE_ALIGNMENT, notes->left));
    return (Blob){bytes, bytes ? size : 0};
}

BuildId build_id_from_notes(Cursor notes)
{
    while (notes.left) {
        uint32_t owner_size = cursor_u32(&notes);
        uint32_t value_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        Blob owner = take_note_field(&notes, owner_size);
        Blob value = take_note_field(&notes, value_size);
        if (type == NT_GNU_BUILD_ID && owner.size == 4 && memcmp(owner.bytes, "GNU", 4) == 0)
            return build_id_from_bytes(value);
    }
    return (BuildId){0};
}

BuildId build_id_from_text(const char *text)
{
    BuildId id = {0};
    size_t length = text ? strlen(text) : 0;
    if (length > 2 && length < sizeof id.hex && strspn(text, "0123456789abcdef") == length &&
        strspn(text, "0") < length)
        memcpy(id.hex, text, length + 1);
    return id;
}

bool build_id_matches(const BuildId *recorded, const BuildId *actual)
{
    size_t recorded_length = strlen(recorded->hex);
    size_t shared = MIN(recorded_length, strlen(actual->hex));
    if (!shared || memcmp(recorded->hex, actual->hex, shared) != 0)
        return false;
    if (actual->hex[shared])
        return recorded_length == PERF_BUILD_ID_DIGITS;
    return shared + strspn(recorded->hex + shared, "0") == recorded_length;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

Elf *elf_handle_over(Blob bytes)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    return bytes.size ? elf_memory((char *)bytes.bytes, bytes.size) : NULL;
}

static Blob slice(const ElfFile *file, uint64_t offset, uint64_t size)
{
    if (!size || offset > file->bytes.size || size > file->bytes.size - offset)
        return (Blob){0};
    return (Blob){file->bytes.bytes + offset, size};
}

const char *elf_file_string(const ElfFile *file, size_t section, uint64_t offset)
{
    Blob strings = section < file->sections.count ? file->sections.items[section].bytes : (Blob){0};
    if (offset >= strings.size || strings.bytes[strings.size - 1])
        return NULL;
    return (const char *)strings.bytes + offset;
}

static void read_sections(ElfFile *file, Elf *elf)
{
    size_t count, names;
    if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (size_t number = 0; number < count; number++) {
        ElfSection section = {0};
        if (!gelf_getshdr(elf_getscn(elf, number), &section.header))
            break;
        if (section.header.sh_type != SHT_NOBITS)
            section.bytes = slice(file, section.header.sh_offset, section.header.sh_size);
        vec_push(&file->sections, section);
    }
    VEC_EACH (section, &file->sections) {
        const char *name = elf_file_string(file, names, section->header.sh_name);
        section->name = name ? name : "";
    }
}

static void read_segments(ElfFile *file, Elf *elf)
{
    size_t count;
    if (elf_getphdrnum(elf, &count) != 0)
        return;
    GElf_Phdr segment;
    for (size_t at = 0; at < MIN(count, PN_XNUM) && gelf_getphdr(elf, (int)at, &segment); at++)
        vec_push(&file->segments, segment);
}

/* DWARF 5's .debug_sup, which has the same checksum in the shared file and in those that use it. */
static const char *read_supplement(const ElfFile *file, bool of_shared_file, BuildId *id)
{
    const ElfSection *section = elf_file_section(file, ".debug_sup");
    if (!section)
        return NULL;
    Cursor link = elf_file_cursor(file, section->bytes);
    cursor_u16(&link); /* the version */
    bool is_shared_file = cursor_u8(&link);
    const char *name = cursor_string(&link);
    Cursor checksum = cursor_slice(&link, cursor_u8(&link));
    if (is_shared_file != of_shared_file)
        return NULL;
    *id = build_id_from_bytes((Blob){checksum.at, checksum.left});
    return name;
}

const char *elf_file_shared_debug_link(const ElfFile *file, BuildId *id)
{
    const ElfSection *section = elf_file_section(file, ".gnu_debugaltlink");
    if (!section)
        return read_supplement(file, false, id);
    Cursor link = elf_file_cursor(file, section->bytes);
    const char *name = cursor_string(&link);
    *id = build_id_from_bytes((Blob){link.at, link.left});
    return name;
}

static void read_build_id(ElfFile *file)
{
    read_supplement(file, true, &file->build_id);
    VEC_EACH (section, &file->sections)
        if (section->header.sh_type == SHT_NOTE && !file->build_id.hex[0])
            file->build_id = build_id_from_notes(elf_file_cursor(file, section->bytes));
    VEC_EACH (segment, &file->segments) {
        Blob notes = slice(file, segment->p_offset, segment->p_filesz);
        if (segment->p_type == PT_NOTE && !file->build_id.hex[0])
            file->build_id = build_id_from_notes(elf_file_cursor(file, notes));
    }
}

static ElfFile *read_headers(const char *path, Blob bytes, MappedFile mapping)
{
    ElfFile *file = NEW(ElfFile);
    *file = (ElfFile){.path = string_copy(path), .bytes = bytes, .mapping = mapping};
    bool has_magic = bytes.size >= EI_NIDENT && memcmp(bytes.bytes, ELFMAG, SELFMAG) == 0;
    Elf *elf = has_magic ? elf_handle_over(bytes) : NULL;
    if (elf && gelf_getehdr(elf, &file->header)) {
        bool is_little = file->header.e_ident[EI_DATA] == ELFDATA2LSB;
        file->swap = is_little != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
        read_sections(file, elf);
        read_segments(file, elf);
        read_build_id(file);
    } else {
        elf_file_close(file);
        file = NULL;
    }
    elf_end(elf);
    return file;
}

static ElfFile *read_mapped(const char *path, const MappedFile *mapped, Error *error)
{
    if (!error)
        return read_headers(path, (Blob){mapped->bytes, mapped->size}, *mapped);
    error_free(error);
    return NULL;
}

ElfFile *elf_file_open(const char *path)
{
    MappedFile mapped;
    return read_mapped(path, &mapped, file_map(path, &mapped));
}

ElfFile *elf_file_open_descriptor(int descriptor, const char *path)
{
    MappedFile mapped;
    return read_mapped(path, &mapped, file_map_descriptor(descriptor, path, &mapped));
}

ElfFile *elf_file_adopt(const char *name, void *bytes, size_t size)
{
    return read_headers(name, (Blob){bytes, size}, (MappedFile){0});
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    if (file->mapping.bytes)
        file_unmap(&file->mapping);
    else
        free((void *)file->bytes.bytes);
    vec_free(&file->segments);
    vec_free(&file->sections);
    free(file->path);
    free(file);
}

Architecture elf_file_architecture(const ElfFile *file)
{
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return ARCHITECTURE_OTHER;
    return architecture_of_elf(file->header.e_machine);
}

const ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
    VEC_EACH (section, &file->sections) {
        bool is_old_compressed = text_starts_with(section->name, ".zdebug_");
        if (section->bytes.size && (is_old_compressed ? strcmp(section->name + 2, name + 1)
                                                      : strcmp(section->name, name)) == 0)
            return section;
    }
    return NULL;
}

const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type)
{
    VEC_EACH (section, &file->sections)
        if (section->header.sh_type == type && section->bytes.size)
            return section;
    return NULL;
}

bool elf_file_is_cut_short(const ElfFile *file)
{
    uint64_t size = (uint64_t)file->header.e_shnum * file->header.e_shentsize;
    return size && !slice(file, file->header.e_shoff, size).size;
}

bool elf_file_has_code(const ElfFile *file)
{
    VEC_EACH (section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR && section->bytes.size)
            return true;
    return file->sections.count <= 1;
}

bool elf_file_has_dwarf(const ElfFile *file)
{
    return file->header.e_type != ET_REL && elf_file_section(file, ".debug_info");
}

/* Segments can share a page of the file, so only executable ones count, and the nearest wins. */
uint64_t elf_file_code_address(const ElfFile *file, uint64_t offset)
{
    uint64_t address = offset, nearest = UINT64_MAX, previous_end = 0;
    VEC_EACH (segment, &file->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        bool is_code = segment->p_flags & PF_X;
        uint64_t start = segment->p_offset;
        /* objcopy zeroes sizes and offsets in a debug file. Linkers put each segment at the first
         * offset that agrees with its address modulo its alignment. */
        if (segment->p_filesz < segment->p_memsz && !elf_file_has_code(file))
            start = previous_end + (segment->p_vaddr - previous_end) % MAX(segment->p_align, 1);
        previous_end = start + segment->p_memsz;
        uint64_t distance = offset < start ? start - offset : 0;
        if (offset >= previous_end)
            distance = offset - previous_end + 1;
        if (is_code && distance < nearest) {
            nearest = distance;
            address = offset - start + segment->p_vaddr;
        }
    }
    return address;
}

Blob elf_file_bytes_at(const ElfFile *file, uint64_t address)
{
    VEC_EACH (segment, &file->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz)
            return slice(file, segment->p_offset + into, segment->p_filesz - into);
    }
    return (Blob){0};
}
