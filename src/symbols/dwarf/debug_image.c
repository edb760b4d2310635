#include "symbols/dwarf/debug_image.h"

#include "base/interner.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/parallel.h"
#include "base/os/thread_pool.h"
#include "base/text.h"
#include "symbols/elf/once.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static const struct {
    const char *name;
    DwarfParts part;
} SECTIONS[] = {
    /* Roughly by size, so that the longest work starts first. */
    {".debug_info", DWARF_UNITS},         {".debug_str", DWARF_UNITS},
    {".debug_line", DWARF_UNITS},         {".debug_ranges", DWARF_UNITS},
    {".debug_rnglists", DWARF_UNITS},     {".debug_abbrev", DWARF_UNITS},
    {".debug_types", DWARF_UNITS},        {".debug_addr", DWARF_UNITS},
    {".debug_str_offsets", DWARF_UNITS},  {".debug_line_str", DWARF_UNITS},
    {".debug_aranges", DWARF_UNITS},      {".debug_loc", DWARF_LOCATIONS},
    {".debug_loclists", DWARF_LOCATIONS}, {".debug_frame", DWARF_FRAMES},
};

enum {
    STORED = 0,
    COMPRESSED_ZLIB = 1,
    COMPRESSED_ZSTD = 2
}; /* as in Elf64_Chdr */
enum {
    SLOT_ALIGNMENT = 64 * 1024,
    SMALLEST_PARALLEL_LOAD = 256 * 1024,
    LARGEST_IN_MEMORY = 16 << 20,
    BEST_LIKELY_RATIO = 64, /* a damaged size must not fill the disk */
    CACHE_KEY_BYTES = 4096
};
static const uint64_t MAX_SECTION_SIZE = UINT64_C(8) << 30;

typedef struct {
    DebugImage *image;
    const char *name;
    DwarfParts part;
    uint32_t format;
    Blob stored;
    uint64_t size, offset; /* in the image */
    Once loaded;
    bool is_intact;
} Slot;

struct DebugImage {
    DebugLoader *loader;
    const ElfFile *file;
    uint8_t *memory; /* NULL if the file serves as it is */
    size_t size;
    Slot slots[COUNT_OF(SECTIONS)];
    size_t slot_count;
    atomic_uint loaded_parts;
};

static void read_compression(const ElfFile *file, const ElfSection *section, Slot *slot)
{
    Cursor bytes = elf_file_cursor(file, section->bytes);
    slot->size = bytes.left;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        bool is_wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
        slot->format = cursor_u32(&bytes);
        cursor_take(&bytes, is_wide ? sizeof(uint32_t) : 0);
        slot->size = is_wide ? cursor_u64(&bytes) : cursor_u32(&bytes);
        cursor_take(&bytes, is_wide ? sizeof(uint64_t) : sizeof(uint32_t)); /* the alignment */
        if (slot->format == STORED)
            slot->format = UINT32_MAX;
    } else if (text_starts_with(section->name, ".zdebug_")) {
        cursor_take(&bytes, strlen("ZLIB"));
        bytes.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
        slot->format = COMPRESSED_ZLIB;
        slot->size = cursor_u64(&bytes);
    }
    slot->stored = (Blob){bytes.at, bytes.left};
}

static void store_in_file_order(const DebugImage *image, size_t offset, void *value, size_t size,
                                Elf_Type type)
{
    Elf_Data from = {.d_buf = value, .d_type = type, .d_version = EV_CURRENT, .d_size = size};
    Elf_Data to = from;
    to.d_buf = image->memory + offset;
    elf64_xlatetof(&to, &from, image->file->header.e_ident[EI_DATA]);
}

/* The first slot-sized block holds the ELF header, the section headers and their names. */
static void write_headers(const DebugImage *image)
{
    Elf64_Shdr sections[COUNT_OF(SECTIONS) + 2] = {0};
    size_t count = image->slot_count + 2, names_at = sizeof(Elf64_Ehdr) + sizeof sections;
    char *names = (char *)image->memory + names_at, *name = names + 1;
    for (size_t at = 0; at < image->slot_count; at++) {
        const Slot *slot = &image->slots[at];
        sections[at + 2] = (Elf64_Shdr){.sh_name = (Elf64_Word)(name - names),
                                        .sh_type = SHT_PROGBITS,
                                        .sh_offset = slot->offset,
                                        .sh_size = slot->size,
                                        .sh_addralign = 1};
        name = stpcpy(name, slot->name) + 1;
    }
    sections[1] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = name - names};
    Elf64_Ehdr header = image->file->header;
    header.e_ident[EI_CLASS] = ELFCLASS64;
    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = header.e_ehsize = sizeof header;
    header.e_shentsize = sizeof *sections;
    header.e_shnum = (Elf64_Half)count;
    header.e_shstrndx = 1;
    store_in_file_order(image, 0, &header, sizeof header, ELF_T_EHDR);
    store_in_file_order(image, sizeof header, sections, sizeof sections, ELF_T_SHDR);
}

/* A file whose mapping is not aligned to a huge page faults very slowly. */
static size_t alignment_of(const Slot *slot)
{
    return slot->size < HUGE_PAGE_SIZE ? SLOT_ALIGNMENT : HUGE_PAGE_SIZE;
}

/* Pages cost nothing until their section is loaded. Zeros follow every section. */
static bool reserve(DebugImage *image)
{
    Slot *end = image->slots + image->slot_count;
    image->size = SLOT_ALIGNMENT;
    for (Slot *slot = image->slots; slot < end; slot++) {
        if (slot->size > MAX_SECTION_SIZE)
            return false;
        image->size += alignment_of(slot) + slot->size + SLOT_ALIGNMENT;
    }
    void *memory = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    image->memory = memory;
    size_t used = SLOT_ALIGNMENT;
    for (Slot *slot = image->slots; slot < end; slot++) {
        slot->offset = used + -((uintptr_t)memory + used) % alignment_of(slot);
        used = slot->offset + slot->size + SLOT_ALIGNMENT;
    }
    if (mprotect(memory, SLOT_ALIGNMENT, PROT_READ | PROT_WRITE) != 0)
        return false;
    write_headers(image);
    return true;
}

static bool has_compressed_section(const ElfFile *file)
{
    VEC_EACH (section, &file->sections)
        if (section->header.sh_flags & SHF_COMPRESSED ||
            text_starts_with(section->name, ".zdebug_"))
            return true;
    return false;
}

DebugImage *debug_image_new(DebugLoader *loader, const ElfFile *file, unsigned parts)
{
    DebugImage *image = NEW(DebugImage);
    image->loader = loader;
    image->file = file;
    for (size_t at = 0; at < COUNT_OF(SECTIONS); at++) {
        const ElfSection *section = elf_file_section(file, SECTIONS[at].name);
        if (!section || !(SECTIONS[at].part & parts))
            continue;
        Slot *slot = &image->slots[image->slot_count++];
        *slot = (Slot){.image = image, .name = SECTIONS[at].name, .part = SECTIONS[at].part};
        read_compression(file, section, slot);
    }
    if (!has_compressed_section(file) || reserve(image))
        return image;
    debug_image_free(image);
    return NULL;
}

/* Tools such as dwz rewrite debug info and keep the build ID, so the key covers the contents too.
 * A zlib stream ends with a checksum of them. The caller frees the key. */
static char *cache_key(const Slot *slot)
{
    size_t hashed = slot->stored.size;
    if (slot->format == COMPRESSED_ZLIB)
        hashed = MIN(hashed, CACHE_KEY_BYTES);
    uint64_t hash = hash_bytes(slot->stored.bytes + slot->stored.size - hashed, hashed);
    return string_format("%s%s-%" PRIx64 "-%016" PRIx64, slot->image->file->build_id.hex,
                         slot->name, slot->size, hash);
}

static void store_in_cache(void *context)
{
    const Slot *slot = context;
    AUTO_FREE char *key = cache_key(slot);
    Blob contents = {slot->image->memory + slot->offset, slot->size};
    section_cache_store(&slot->image->loader->cache, key, contents);
}

static bool inflate(const Slot *slot, uint8_t *place)
{
    if (slot->format == STORED)
        return memcpy(place, slot->stored.bytes, slot->size);
    if (slot->format == COMPRESSED_ZSTD)
        return ZSTD_decompress(place, slot->size, slot->stored.bytes, slot->stored.size) ==
               slot->size;
    if (slot->format != COMPRESSED_ZLIB)
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        memory_exhausted();
    bool is_whole = libdeflate_zlib_decompress(inflater, slot->stored.bytes, slot->stored.size,
                                               place, slot->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

static bool is_large(const Slot *slot)
{
    return slot->size > LARGEST_IN_MEMORY && slot->size / BEST_LIKELY_RATIO < slot->stored.size;
}

/* Of a large section little is ever read, and the kernel can evict the pages of a file. The space
 * is claimed first, because a full disk would otherwise show as SIGBUS. */
static bool make_writable(const Slot *slot, uint8_t *place)
{
    size_t size = slot->size;
    int descriptor = is_large(slot) ? temporary_file_open() : -1;
    bool has_file = descriptor >= 0 && fallocate(descriptor, 0, 0, (off_t)size) == 0;
    int access = PROT_READ | PROT_WRITE;
    bool is_writable =
        (has_file && mmap(place, size, access, MAP_FIXED | MAP_SHARED, descriptor, 0) == place) ||
        mmap(place, size, access, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == place;
    if (descriptor >= 0)
        close(descriptor);
    madvise(place, size, MADV_HUGEPAGE);
    return is_writable;
}

typedef struct {
    uint8_t *place;
    size_t size;
} Pages;

/* From the end, so as not to wait for the page that the inflater is waiting for. */
static void populate(void *context)
{
    enum {
        POPULATE_WRITE = 23
    }; /* of Linux 5.14, which older headers lack */
    const Pages *pages = context;
    for (size_t at = pages->size / HUGE_PAGE_SIZE; at--;)
        madvise(pages->place + at * HUGE_PAGE_SIZE, HUGE_PAGE_SIZE, POPULATE_WRITE);
}

/* Clearing fresh pages takes nearly as long as inflating, so another thread does it. */
static bool inflate_in_company(const Slot *slot, uint8_t *place)
{
    ThreadPool pool = {.limit = is_large(slot) && slot->image->loader->jobs > 1};
    Pages pages = {place, slot->size};
    thread_pool_add(&pool, (PoolJob){.run = populate, .context = &pages});
    bool is_whole = inflate(slot, place);
    thread_pool_close(&pool);
    return is_whole;
}

static bool fill(Slot *slot)
{
    DebugImage *image = slot->image;
    DebugLoader *loader = image->loader;
    uint8_t *place = image->memory + slot->offset;
    bool is_cacheable = slot->format != STORED && image->file->build_id.hex[0] &&
                        section_cache_wants(&loader->cache, slot->size);
    AUTO_FREE char *key = is_cacheable ? cache_key(slot) : NULL;
    if (key && section_cache_map(&loader->cache, key, place, slot->size))
        return true;
    if (slot->size && !make_writable(slot, place))
        return false;
    if (!inflate_in_company(slot, place))
        return false;
    if (key)
        thread_pool_add(&loader->background, (PoolJob){store_in_cache, slot, true});
    return true;
}

static void load_slot(void *slots, size_t index, unsigned worker)
{
    (void)worker;
    Slot *slot = ((Slot **)slots)[index];
    if (once_begin(&slot->loaded)) {
        slot->is_intact = fill(slot);
        once_end(&slot->loaded);
    }
}

bool debug_image_load(DebugImage *image, unsigned parts)
{
    if (!image->memory || (atomic_load(&image->loaded_parts) & parts) == parts)
        return true;
    Slot *wanted[COUNT_OF(SECTIONS)];
    size_t count = 0, size = 0;
    for (Slot *slot = image->slots; slot < image->slots + image->slot_count; slot++) {
        if (slot->part & parts) {
            wanted[count++] = slot;
            size += slot->size;
        }
    }
    parallel_for(count, size < SMALLEST_PARALLEL_LOAD ? 1 : image->loader->jobs, load_slot, wanted);
    for (size_t at = 0; at < count; at++)
        if (!wanted[at]->is_intact)
            return false;
    atomic_fetch_or(&image->loaded_parts, parts);
    return true;
}

Cursor debug_image_section(const DebugImage *image, const char *name)
{
    for (const Slot *slot = image->slots; slot < image->slots + image->slot_count; slot++)
        if (strcmp(slot->name, name) == 0)
            return cursor_over(image->memory ? image->memory + slot->offset : slot->stored.bytes,
                               slot->size, image->file->swap);
    return (Cursor){0};
}

DwarfHandle debug_image_open(const DebugImage *image)
{
    Blob bytes = image->memory ? (Blob){image->memory, image->size} : image->file->bytes;
    Elf *elf = elf_handle_over(bytes);
    return (DwarfHandle){elf, elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL};
}

void dwarf_handle_close(DwarfHandle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
}

void debug_image_free(DebugImage *image)
{
    if (image->memory)
        munmap(image->memory, image->size);
    free(image);
}
